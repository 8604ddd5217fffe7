//! Events and their fields, as C sees them.

pub(crate) mod filling;

use crate::arguments::{self, BAD_ARGUMENT};
use crate::memory::tk_allocator;
use crate::status::Status;
use core::ffi::c_char;
use tracekit_core::Value;
use tracekit_core::memory::Heap;
use tracekit_core::rastro::Generation;

/// The rastro of libRastro and JRastro: 32-bit time words, microseconds.
pub const TK_RASTRO_G1: u32 = 1;
/// The rastro of librastro and akypuera: 64-bit time words, and any clock rate.
pub const TK_RASTRO_G2: u32 = 2;

/// Kinds of field. The four unsigned ones use `value.u64`, and equal their width in bytes.
pub const TK_U8: u32 = 1;
pub const TK_U16: u32 = 2;
pub const TK_U32: u32 = 4;
pub const TK_U64: u32 = 8;
/// Rastro has no signed kind, and stores this as the TK_U64 with the same bits.
pub const TK_I64: u32 = 16;
pub const TK_F32: u32 = 17;
pub const TK_F64: u32 = 18;
pub const TK_TEXT: u32 = 19;

/// Bytes in no declared encoding. In a decoded event, a NUL follows them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_text {
    pub data: *const c_char,
    pub len: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub union tk_field_value {
    pub u64: u64,
    pub i64: i64,
    pub f32: f32,
    pub f64: f64,
    pub text: tk_text,
}

/// A typed value: a field of an event, or an extra field in a timeline.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_field {
    /// TK_U8, TK_U16, TK_U32, TK_U64, TK_I64, TK_F32, TK_F64 or TK_TEXT.
    pub kind: u32,
    /// Ignored.
    pub reserved: u32,
    pub value: tk_field_value,
}

/// A decoded event. It belongs to its decoder or reader, and lasts until the next call on that.
/// Later versions may add members at the end.
#[repr(C)]
pub struct tk_event {
    /// The time, corrected by the sync file if there is one.
    pub ticks: u64,
    pub ticks_per_second: u64,
    /// The writer's two ids: by custom the process or rank, and the thread.
    pub id1: u64,
    pub id2: u64,
    /// 0 to 16381.
    pub r#type: u32,
    /// TK_RASTRO_G1 or TK_RASTRO_G2.
    pub generation: u32,
    /// In stored order: writers sort by kind (F64, U64, F32, U32, U16, U8, TEXT).
    pub fields: *const tk_field,
    pub field_count: usize,
    /// The writer's host name.
    pub host: *const c_char,
    /// Which of a reader's inputs, from 0.
    pub input: usize,
}

/// For a decoder or a reader.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_read_options {
    pub size: usize,
    pub allocator: *const tk_allocator,
    /// TK_RASTRO_G1 or TK_RASTRO_G2 overrides detection.
    pub generation: u64,
}

pub(crate) unsafe fn read_options(
    options: *const tk_read_options,
) -> Result<(Option<Generation>, Heap), Status> {
    // SAFETY: the header's contract.
    unsafe {
        let options = arguments::options(options)?;
        Ok((generation_from(options.generation)?, crate::memory::heap_from(options.allocator)?))
    }
}

pub(crate) fn generation_from(number: u64) -> Result<Option<Generation>, Status> {
    match u32::try_from(number) {
        Ok(0) => Ok(None),
        Ok(TK_RASTRO_G1) => Ok(Some(Generation::G1)),
        Ok(TK_RASTRO_G2) => Ok(Some(Generation::G2)),
        _ => Err(BAD_ARGUMENT),
    }
}

impl tk_field {
    /// Fails for an unknown kind, or a number too large for its kind.
    #[inline]
    pub(crate) unsafe fn to_value<'a>(self) -> Result<Value<'a>, Status> {
        let (value, too_large) = (self.value, |_| BAD_ARGUMENT);
        // SAFETY: the header's contract that the kind names the member that is set.
        unsafe {
            Ok(match self.kind {
                TK_U8 => Value::U8(value.u64.try_into().map_err(too_large)?),
                TK_U16 => Value::U16(value.u64.try_into().map_err(too_large)?),
                TK_U32 => Value::U32(value.u64.try_into().map_err(too_large)?),
                TK_U64 => Value::U64(value.u64),
                TK_I64 => Value::I64(value.i64),
                TK_F32 => Value::F32(value.f32),
                TK_F64 => Value::F64(value.f64),
                TK_TEXT => Value::Text(arguments::slice(value.text.data.cast(), value.text.len)?),
                _ => return Err(BAD_ARGUMENT),
            })
        }
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, value: Value<'_>) {
        match value {
            Value::U8(number) => (self.kind, self.value.u64) = (TK_U8, number.into()),
            Value::U16(number) => (self.kind, self.value.u64) = (TK_U16, number.into()),
            Value::U32(number) => (self.kind, self.value.u64) = (TK_U32, number.into()),
            Value::U64(number) => (self.kind, self.value.u64) = (TK_U64, number),
            Value::I64(number) => (self.kind, self.value.i64) = (TK_I64, number),
            Value::F32(number) => (self.kind, self.value.f32) = (TK_F32, number),
            Value::F64(number) => (self.kind, self.value.f64) = (TK_F64, number),
            Value::Text(text) => {
                (self.kind, self.value.text) =
                    (TK_TEXT, tk_text { data: text.as_ptr().cast(), len: text.len() });
            }
        }
    }
}
