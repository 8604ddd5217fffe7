//! The cycle counter, and wall time that is read through it.

mod counter;
mod wall;

pub use counter::{cycle_counter_rate, system_ns};
pub(crate) use wall::{Clock, Segment};
