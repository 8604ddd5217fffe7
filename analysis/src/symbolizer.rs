//! Functions, variables, source lines and inlined calls for addresses.

mod demangle;
mod dwarf;
mod files;
mod frame;
mod module;
mod sources;
mod space;
mod trace;

pub use demangle::demangle;
pub use frame::{Frame, GUESS_MARK, SourceLocation};
pub use module::{Module, ModuleId, Symbolizer};
pub use sources::GivenSource;
pub use space::{Role, Shortfall, SpaceSymbolizer, Spelling};
pub use trace::TraceSymbolizer;
