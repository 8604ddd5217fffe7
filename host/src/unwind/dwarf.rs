//! A step by `.eh_frame`'s call frame information or, where there is none, by the frame pointer.
//!
//! gimli and framehop read tables as slices, which a `dlclose` on another thread can turn into a fault.

mod cursor;
mod entry;
mod expression;
mod frame_pointer;
mod index;
mod rows;
mod stepper;

pub use index::index_entries;
pub use stepper::{Workspace, step};
