//! The list of formats: which one a file's name asks for, and how each is opened.

use super::destination::Destination;
use super::options::Options;
use super::outputs::{Csv, Parquet, Perfetto, Profiler, Style, Summary, Svg, Table};
use crate::diagnostics::write_failure;
use crate::profile::ProfileFormat;
use std::fmt;
use std::path::Path;
use tracekit_core::Cause;
use tracekit_core::memory::Heap;
use tracekit_core::timeline::{Paje, Timeline};

/// Each promises a certain format, ours or not. Those that promise nothing, such as `.txt`, `.log`, `.out` and
/// `.trace`, are not among them.
const KNOWN_EXTENSIONS: &str = "\
    paje pftrace perfetto perfetto-trace pb proto protobuf fxt systrace ctf otf otf2 prv slog2 clog2 vcd etl tracy \
    nettrace svdat pcap pcapng \
    folded collapsed pprof prof profraw profdata pstats speedscope cpuprofile heapprofile heapsnapshot jfr hprof nps \
    callgrind cachegrind gmon flamegraph \
    csv tsv psv json jsonl ndjson json5 xml yaml yml toml cbor msgpack bson parquet arrow feather ipc avro orc \
    h5 hdf5 nc npy npz pkl pickle rds mat db sqlite sqlite3 duckdb sql xls xlsx ods ipynb \
    svg svgz png apng jpg jpeg gif webp avif bmp tif tiff ico pdf ps eps dot gv mp4 webm \
    html htm xhtml doc docx odt rtf tex ppt pptx \
    gz bz2 xz zst zstd lz lz4 lzma br z zip tar tgz tbz2 txz 7z rar";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Paje,
    Perfetto,
    Svg,
    Csv,
    Parquet,
    SummaryText,
    SummaryJson,
    Profile(ProfileFormat),
}

/// A file's name promises a format that is not among the choices.
#[derive(Debug)]
pub struct UnsupportedExtension {
    extension: String,
    choices: &'static [Format],
}

/// Whether an extension, in lower case and without its dot, promises a certain format.
pub fn is_known_extension(extension: &str) -> bool {
    KNOWN_EXTENSIONS.split(' ').any(|known| known == extension)
}

impl Format {
    pub const ALL: &[Self] = &[
        Self::Paje,
        Self::Perfetto,
        Self::Svg,
        Self::Csv,
        Self::Parquet,
        Self::SummaryText,
        Self::SummaryJson,
        Self::FOLDED,
        Self::PPROF,
        Self::FLAME_GRAPH_PAGE,
    ];
    /// Among these, `.svg` is a flame graph.
    pub const PROFILES: &[Self] = &[Self::PPROF, Self::FOLDED, Self::FLAME_GRAPH, Self::FLAME_GRAPH_PAGE];

    pub const PPROF: Self = Self::Profile(ProfileFormat::Pprof);
    pub const FOLDED: Self = Self::Profile(ProfileFormat::Folded);
    pub const FLAME_GRAPH: Self = Self::Profile(ProfileFormat::FlameGraph);
    pub const FLAME_GRAPH_PAGE: Self = Self::Profile(ProfileFormat::FlameGraphPage);

    /// A page for a name that asks for one, and otherwise a picture.
    pub fn flame_graph_for(path: &Path) -> Self {
        Self::for_path(path, &[Self::FLAME_GRAPH, Self::FLAME_GRAPH_PAGE]).unwrap_or(Self::FLAME_GRAPH)
    }

    /// Whether it sums by name, so that all addresses of a function should have one.
    pub fn adds_up(self) -> bool {
        matches!(self, Self::SummaryText | Self::SummaryJson | Self::Profile(_))
    }

    /// Whether it can be a part of a run.
    pub fn is_table(self) -> bool {
        matches!(self, Self::Csv | Self::Parquet)
    }

    /// The one among `choices` that has the path's extension, or the first if that extension promises no format.
    pub fn for_path(path: &Path, choices: &'static [Self]) -> Result<Self, UnsupportedExtension> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let name = path.file_name().unwrap_or_default().as_encoded_bytes().to_ascii_lowercase();
        let ends_in = |own: &&str| name.strip_suffix(own.as_bytes()).is_some_and(|stem| stem.ends_with(b"."));
        let own = choices.iter().find(|format| format.extensions().iter().any(ends_in));
        let default = choices.first().filter(|_| !is_known_extension(&extension));
        own.or(default).copied().ok_or(UnsupportedExtension { extension, choices })
    }

    /// The usual one comes first.
    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Paje => &["paje"],
            Self::Perfetto => &["pftrace", "perfetto", "perfetto-trace"],
            Self::Svg | Self::Profile(ProfileFormat::FlameGraph) => &["svg"],
            Self::Csv => &["csv"],
            Self::Parquet => &["parquet"],
            Self::SummaryText => &["txt"],
            Self::SummaryJson => &["json"],
            Self::Profile(ProfileFormat::Folded) => &["folded", "collapsed"],
            Self::Profile(ProfileFormat::Pprof) => &["pprof", "pb.gz"],
            Self::Profile(ProfileFormat::FlameGraphPage) => &["html", "htm"],
        }
    }

    /// The output is complete after `Timeline::finish`, which `TimelineWriter::finish` calls.
    pub fn open(self, destination: Destination, options: &Options) -> Result<Box<dyn Timeline>, Cause> {
        let &Options { ticks_per_second: rate, ref warn, .. } = options;
        Ok(match self {
            Self::Paje => Box::new(open_paje(destination, rate)?),
            Self::Perfetto => Box::new(Perfetto::new(destination, rate, warn)?),
            Self::Svg => Box::new(Svg::new(destination, rate, warn)?),
            Self::Csv => Box::new(Table::new(Csv::new(destination), options)?),
            Self::Parquet => {
                Box::new(Table::new(Parquet::new(destination, warn).map_err(write_failure)?, options)?)
            }
            Self::SummaryText => Box::new(Summary::new(destination, options, Style::Text)?),
            Self::SummaryJson => Box::new(Summary::new(destination, options, Style::Json)?),
            Self::Profile(format) => Box::new(Profiler::new(destination, options, format)?),
        })
    }
}

fn open_paje(destination: Destination, ticks_per_second: u64) -> Result<Paje<Destination>, Cause> {
    let is_file = matches!(destination, Destination::File(_));
    let mut paje = Paje::new(destination, ticks_per_second, Heap::GLOBAL)?;
    if is_file {
        paje.move_late_definitions();
    }
    Ok(paje)
}

impl fmt::Display for UnsupportedExtension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot write a .{} file; end its name in", self.extension)?;
        self.choices.iter().enumerate().try_for_each(|(position, format)| {
            let separator = match position {
                0 => "",
                _ if position + 1 == self.choices.len() => " or",
                _ => ",",
            };
            write!(f, "{separator} .{}", format.extensions()[0])
        })
    }
}

impl std::error::Error for UnsupportedExtension {}
