//! Programs and libraries at their load addresses.

mod loaded;
mod space;

pub use loaded::{Loaded, loaded_modules};
pub use space::{Module, Space};
