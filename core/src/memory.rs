//! Memory for what must grow. It all comes from a [`Heap`] that the caller supplies, and every
//! container here reports exhaustion as [`Cause::NoMemory`](crate::Cause::NoMemory).

mod arena;
mod boxed;
mod heap;
mod list;
mod map;
mod names;
mod slab;

pub use heap::{ALIGN, Heap};
pub(crate) use map::{HashIndex, Map, hash_of};
pub(crate) use names::Names;
pub(crate) use slab::{Handle, Slab};
#[doc(hidden)]
pub use {boxed::Boxed, heap::ResizeFn, list::List};
