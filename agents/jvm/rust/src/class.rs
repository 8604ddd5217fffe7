//! A class file, opened only as far as rewriting its methods' code needs. All else is copied as it is.

mod attributes;
mod bytes;
mod code;
mod constructor;
mod file;
mod frames;
mod instructions;
mod monitors;
mod phase;
mod pool;
mod refusal;

pub use bytes::Put;
pub use code::{Code, Wrapper};
pub use constructor::Construction;
pub use file::{BRIDGE, Class, MAGIC, Method, STATIC};
pub use instructions::opcode;
pub use monitors::is_in_synchronized_block;
pub use pool::Pool;
pub use refusal::{Outcome, Refusal};
