//! Names, numbers and tables as people read them.

pub mod escape;
pub mod table;
pub mod time;
pub mod units;
