//! `convert` and `summary`: every output, Paje as input, and windows.

mod csv;
mod from_c;
mod growth;
mod kinds;
mod long_traces;
mod manners;
mod paje_input;
mod parquet;
mod parts;
mod perfetto;
mod scene;
mod sql;
mod summary;
mod svg;
mod window;

pub use scene::{Scene, summary_of};
