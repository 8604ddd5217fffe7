//! The cycle counter, and wall time that is read through it.

mod counter;
mod wall;

pub use crate::system::system_ns;
pub use counter::cycle_counter_rate;
pub(crate) use wall::{Clock, Segment};
