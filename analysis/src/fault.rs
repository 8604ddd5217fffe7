//! The backtrace of a fault on a Cortex-M, from a dump of the RAM and the firmware's ELF file.
//!
//! `tracekit/fault.h` leaves the registers in RAM. Each caller is found by `.debug_frame`, or else by `.ARM.exidx`, or
//! else from the function's first instructions, and is believed only if its address follows a call.

mod backtrace;
mod cfi;
mod exidx;
mod memory;
mod record;
mod registers;
mod thumb;
mod unwinder;

pub use backtrace::{Backtrace, CallFrame};
pub use memory::NoFault;
#[doc(hidden)]
pub use unwinder::fuzz;
