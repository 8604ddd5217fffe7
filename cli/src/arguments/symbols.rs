//! `--symbols`: names for the code addresses in a trace.

use crate::terminal::messages::warnings;
use clap::Args;
use std::path::{Path, PathBuf};
use tracekit_analysis::symbolizer::{GivenSource, Symbolizer, TraceSymbolizer};

#[derive(Args)]
pub struct SymbolArguments {
    /// Name code addresses by this ELF file or map, or by the files in this directory; may be repeated.
    /// A recorded module that none of them matches is read from where it was loaded. ID=SOURCE is for
    /// the ring with that id alone
    #[arg(long, value_name = "SOURCE")]
    symbols: Vec<PathBuf>,
}

impl SymbolArguments {
    pub fn open(&self) -> anyhow::Result<TraceSymbolizer> {
        let given =
            self.symbols.iter().map(|given| split_id(given)).map(|(ring, path)| GivenSource { path, ring });
        TraceSymbolizer::new(Symbolizer::new(None, warnings()), given)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.symbols.iter().map(|given| split_id(given).1)
    }
}

fn split_id(given: &Path) -> (Option<u64>, &Path) {
    let parts = given.to_str().filter(|_| !given.exists()).and_then(|text| text.split_once('='));
    parts.and_then(|(id, path)| Some((Some(id.parse().ok()?), Path::new(path)))).unwrap_or((None, given))
}
