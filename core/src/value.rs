//! The value of a field.

/// A field of an event, or an extra field in a timeline.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names are the types")]
pub enum Value<'a> {
    U8(u8),
    U16(u16),
    U32(u32),
    U64(u64),
    /// Rastro has no signed kind, and stores this as the `U64` with the same bits.
    I64(i64),
    F32(f32),
    F64(f64),
    /// Bytes in no declared encoding.
    Text(&'a [u8]),
}
