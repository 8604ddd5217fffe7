//! The one event model: a type, a time in integer ticks, and typed fields.

use crate::rastro::Fields;

/// An event, borrowing the bytes it was decoded from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Event<'a> {
    /// The application's type number.
    pub kind: u16,
    /// The time, in ticks of the writer's clock.
    pub ticks: u64,
    /// The rate of that clock; never 0.
    pub ticks_per_second: u64,
    /// The values, in stored order.
    pub fields: Fields<'a>,
}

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
