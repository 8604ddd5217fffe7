//! The configuration, and the TOML file that it is read from.

mod file;
pub mod hdf5;
pub mod hints;
mod model;
mod spellings;

pub use model::{Config, Rules, any_matches};
