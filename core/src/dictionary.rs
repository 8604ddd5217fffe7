//! Reads a self-describing trace: it learns the declarations and names, and labels the other events.

mod code_names;
mod decoded;
mod kernel;
mod long_texts;
mod modules;
mod named;
mod plain;
mod processes;
mod reader;
mod schema;
mod stacks;
mod strings;

pub use code_names::{BuildMark, CodeNames, NoCodeNames};
pub use decoded::{Declared, Decoded, Emitter, KernelEvent, Name, StackKey};
pub use modules::Modules;
pub use named::{NamedEvent, NamedField, NamedKind, NamedReader};
pub use plain::{PlainType, Values};
pub(crate) use processes::Processes;
pub use reader::{Dictionary, Labels};
pub(crate) use schema::unsigned;
pub use stacks::CallStack;
