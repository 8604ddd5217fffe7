//! How C describes a type of event.

use core::ffi::c_char;

/// Kinds that only declared fields have, besides TK_U8 to TK_TEXT.
pub const TK_I8: u32 = 20;
pub const TK_I16: u32 = 21;
pub const TK_I32: u32 = 22;
/// An address, shown in hex.
pub const TK_POINTER: u32 = 23;
/// An address that `--symbols` turns into a name.
pub const TK_CODE: u32 = 24;
/// A call stack, given as the address of uint64_t entries that end in a zero, as tk_unwind writes them. Each file stores
/// a stack only once. An event may have up to four, and only in a directory.
pub const TK_STACK: u32 = 25;

/// A moment.
pub const TK_EVENT_INSTANT: u32 = 1;
/// From tk_record to tk_record_end on the same thread or task. Spans nest.
pub const TK_EVENT_SPAN: u32 = 2;
/// Each number in it is a curve of its process.
pub const TK_EVENT_COUNTER: u32 = 3;
/// An arrow from tk_record to the tk_record_end in the same process whose first value, an integer or
/// address, is the same.
pub const TK_EVENT_FLOW: u32 = 4;

#[repr(C)]
pub struct tk_declared_field {
    /// TK_U8 to TK_STACK.
    pub kind: usize,
    pub name: *const c_char,
}

/// Names are copied. One of more than 99 bytes is cut, and ends in `...`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_declaration {
    pub size: usize,
    /// With NULL, each instant or span is named by its first value.
    pub name: *const c_char,
    /// Up to 12, of which up to 8 are texts.
    pub fields: *const tk_declared_field,
    pub field_count: usize,
    /// Likewise for the end of a span or flow. A flow's are by default its first field.
    pub end_fields: *const tk_declared_field,
    pub end_field_count: usize,
    /// TK_EVENT_INSTANT, TK_EVENT_SPAN, TK_EVENT_COUNTER or TK_EVENT_FLOW.
    pub meaning: u32,
    /// Its rastro type, 1 to 16351; by default, one above the highest so far. An end has the next.
    pub number: u32,
}
