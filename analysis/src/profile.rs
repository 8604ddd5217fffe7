//! Profiles: weighted stacks, and the formats that they are written in.
//!
//! ```text
//! a timeline's stacks, samples or spans --+--> Profile --> pprof, folded stacks, a flame graph, a table of functions
//! the running process (`collected`) ------+
//! ```

mod collected;
mod model;
mod name_tree;
mod outputs;

pub use collected::{name_samples, own_perf_map};
pub use model::{FunctionRow, Profile, Sample, Sums, Weight};
pub use outputs::ProfileFormat;
pub(crate) use outputs::{flame_graph, pprof};
