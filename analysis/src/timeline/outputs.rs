//! The output formats, each an implementation of `Timeline`. Paje's is in core, since it needs no `std`.

mod csv;
mod folded;
mod number;
mod perfetto;
mod summary;
mod svg;

pub use csv::Csv;
pub use folded::Folded;
pub use perfetto::Perfetto;
pub use summary::{Style, Summary};
pub use svg::Svg;
