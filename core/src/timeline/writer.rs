//! Keeps a timeline valid: it checks handles and types, and knows the depth of every state stack.

mod containers;
mod definitions;
mod handles;
mod links;
mod records;
mod state;
mod teardown;

pub use handles::{ContainerId, LinkId};
pub use state::TimelineWriter;
