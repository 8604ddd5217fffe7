//! Java traces, from JRastro's agent or ours. The three views share JVMs, their definitions, memory and garbage
//! collection, and a stack of open calls and waits for each thread. They differ only in their `Tracks`.

#[allow(missing_docs, reason = "only the other crates use it")]
mod events;
mod machines;
mod marks;
mod objects;
mod open_calls;
mod text;
mod thread_table;
mod threads;
mod tracks;
mod view;
mod wait_stacks;

pub(super) use events::tie_rank;
pub use events::{JavaEvent, LockEvent, Rare, Wait, WaitMode, is_definition, is_java};
pub(super) use view::{object_view, thread_view};
