//! Functions, variables, source lines and inlined calls for addresses.

mod demangle;
mod dwarf;
mod frame;
mod module;
mod trace;

pub use demangle::demangle;
pub use frame::{Frame, SourceLocation};
pub use module::{Module, ModuleId, Symbolizer};
pub use trace::{GivenSource, TraceSymbolizer};
