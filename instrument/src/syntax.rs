//! Reads C as it is written: nothing is preprocessed, and every branch of an `#if` counts.

mod declarations;
pub mod depth;
pub mod head;
pub mod lexer;
pub mod outline;
pub mod parameter;
pub mod scope;
pub mod types;
