//! Reads what was captured from a ring, as packets or as a dump of memory, and gives it as rastro.

mod dump;
mod input;
mod output;
mod packets;
mod reader;

pub(crate) use reader::Capture;
