//! The reports: a module for each format, which sees only the model. The two for people, `text` and `html`,
//! share `columns` and `ranking`.

mod columns;
mod folded;
mod format;
mod html;
mod json;
mod mutrace;
mod options;
mod profiles;
mod ranking;
#[cfg(test)]
mod tests;
mod text;

pub use format::Format;
pub use options::{CONDVAR_KEY, Filter, LOCK_WAIT_KEY, Options};
pub use text::problems::write_deadlocks;
