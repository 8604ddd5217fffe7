//! The output formats, each an implementation of `Timeline`. Paje's is in core, since it needs no `std`.

mod number;
mod perfetto;
mod profiler;
mod samples;
mod summary;
mod svg;
mod table;

pub use perfetto::Perfetto;
pub use profiler::Profiler;
pub use summary::{Style, Summary};
pub use svg::Svg;
pub use table::{Csv, Parquet, Table};
