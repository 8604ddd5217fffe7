//! Functions, variables, source lines and inlined calls for addresses.

mod demangle;
mod dwarf;
mod files;
mod frame;
mod module;
mod space;
mod trace;

pub use demangle::demangle;
pub use frame::{Frame, SourceLocation};
pub use module::{Module, ModuleId, Symbolizer};
pub use space::{Shortfall, SpaceSymbolizer, Spelling};
pub use trace::{GivenSource, TraceSymbolizer};
