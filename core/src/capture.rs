//! Reads what was captured from a ring, as packets or as a dump of memory, and gives it as rastro.

mod dump;
mod embedded;
mod image;
mod input;
mod names;
mod output;
mod packet;
mod reader;
mod segments;
mod stream;
mod survey;

pub use image::Image;
pub(crate) use reader::Capture;
