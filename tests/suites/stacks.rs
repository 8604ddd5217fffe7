//! Taking stacks, recording them, and writing profiles.

mod flame_graph;
mod from_c;
pub mod pprof;
mod real_programs;
pub mod tools;
mod traces;
mod unwinding;
