//! How bytes come in and go out. The caller does the I/O.

#[cfg(feature = "alloc")]
mod buffered;
#[cfg(feature = "alloc")]
mod lines;
mod stream;
#[cfg(feature = "alloc")]
mod utf16;
#[cfg(feature = "alloc")]
mod window;

pub(crate) use stream::copy_front;
#[doc(hidden)]
pub use stream::{ReadAt, TraceSource};
pub use stream::{Sink, Source};
#[cfg(feature = "alloc")]
#[doc(hidden)]
pub use {buffered::BufferedSink, lines::for_each_line};
#[cfg(feature = "alloc")]
pub(crate) use {lines::for_each_line_from, window::Window};
