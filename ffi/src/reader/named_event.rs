//! An event with its names, as C sees it.

use crate::event::tk_field;
use crate::recorder::schema::tk_declared_field;
use core::ffi::c_char;

/// Kinds of named event, beside those that can be declared. This one's type has no declaration, as in other tools'
/// files. Its name and its fields' names are empty, and the fields are in stored order.
pub const TK_EVENT_UNDECLARED: u32 = 0;
/// Events are missing here. It has the fields `count`, which is 0 if unknown, and `cause`.
pub const TK_EVENT_LOST: u32 = 64;
/// A task runs from now on. It has the task's name, and the field `task`.
pub const TK_EVENT_SWITCH: u32 = 65;
/// A handler begins, with the interrupt's name and the field `interrupt`; or, with `is_end`, the newest one ends.
pub const TK_EVENT_INTERRUPT: u32 = 66;
/// The firmware started again.
pub const TK_EVENT_RESTART: u32 = 67;
/// The thread is over.
pub const TK_EVENT_THREAD_END: u32 = 68;

/// An event as its program declared it. It belongs to its reader, and lasts until the next call on that.
/// No string in it is NULL. Later versions may add members at the end.
#[repr(C)]
pub struct tk_named_event {
    /// Corrected by the sync file if there is one. In a recorder's directory, it counts from 1970.
    pub time_ns: u64,
    /// Usually the pid and the tid. In a ring, its id and the core.
    pub id1: u64,
    pub id2: u64,
    /// It changes whenever the modules of tk_reader_module do, and no two processes share one. 0 if there are none.
    pub modules_version: u64,
    /// A TK_EVENT_ constant.
    pub kind: u32,
    /// 1 for the end of a span, flow or handler, else 0.
    pub is_end: u32,
    /// Processes and threads are each numbered from 0 over the whole trace. Those with equal ids get their own numbers.
    pub process: u32,
    pub thread: u32,
    /// As stored.
    pub r#type: u32,
    /// 1 if it is from tk_record_at or tk_record_end_at. Such spans nest among themselves, apart from the thread's others.
    pub has_given_time: u32,
    /// As declared. An end has the name of its beginning.
    pub name: *const c_char,
    /// In declared order. Signed numbers are TK_I64, addresses and stacks TK_U64, and long texts whole.
    pub fields: *const tk_field,
    /// The name and declared kind of each.
    pub declared: *const tk_declared_field,
    pub field_count: usize,
    pub host: *const c_char,
    /// As timelines show them: `process 12` and `thread 13` if they were given no name.
    pub process_name: *const c_char,
    pub thread_name: *const c_char,
    /// Which of the reader's inputs, from 0.
    pub input: usize,
}
