//! Reads a self-describing trace: it learns the declarations and names, and labels the other events.

mod code_names;
mod decoded;
mod long_texts;
mod reader;
mod schema;

pub use code_names::{CodeNames, NoCodeNames};
pub use decoded::{Declared, Decoded, Emitter, Name};
pub(crate) use reader::is_hello;
pub use reader::{Dictionary, Labels};
