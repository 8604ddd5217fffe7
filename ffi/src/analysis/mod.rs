//! What `libtracekit-analysis` adds, declared in `tracekit/analysis.h`. Unlike the rest, it has `std` inside.

pub mod faults;
pub mod lock_reports;
pub mod names;
pub mod output_options;
pub mod outputs;
pub mod profiles;

/// cbindgen:ignore
mod any_format;
mod boundary;
/// cbindgen:ignore
mod headroom;
/// cbindgen:ignore
mod math;
