//! Names, numbers and tables as people read them.

pub mod digits;
pub mod escape;
pub mod svg;
pub mod table;
pub mod time;
pub mod units;
