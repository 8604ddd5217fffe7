//! What `libtracekit-analysis` adds, declared in `tracekit/analysis.h`. Unlike the rest, it has `std` inside.

pub mod names;
pub mod outputs;

/// cbindgen:ignore
mod any_format;
mod boundary;
/// cbindgen:ignore
mod headroom;
