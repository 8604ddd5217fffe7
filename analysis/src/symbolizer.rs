//! Functions, variables, source lines and inlined calls for addresses.

mod builds;
mod call_tree;
mod demangle;
mod dwarf;
mod files;
mod frame;
mod image;
mod jit;
mod module;
mod sources;
mod space;
mod stacks;
mod trace;
mod unmapped;

pub use builds::{mismatch, misplaced};
pub use call_tree::{CallTree, Interned, LocationId, NodeId, ROOT, SharedCallTree};
pub use demangle::demangle;
pub use frame::{Frame, GUESS_MARK, SourceLocation};
pub use image::LoadedImage;
pub use module::{Module, ModuleId, Symbolizer};
pub use sources::GivenSource;
pub use space::{Role, Shortfall, SpaceSymbolizer, Spelling};
pub use trace::TraceSymbolizer;
