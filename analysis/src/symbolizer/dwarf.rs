//! Source files, lines and inlined calls, from DWARF.

use super::frame::{Frame, SourceLocation};
use std::path::Path;

pub struct Dwarf(addr2line::Loader);

impl Dwarf {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        addr2line::Loader::new(path).map(Self).map_err(|error| anyhow::anyhow!("{error}"))
    }

    /// The innermost inlined function first, and last the one that holds the code.
    pub fn frames(&self, address: u64) -> Vec<Frame<'_>> {
        let Ok(mut frames) = self.0.find_frames(address) else { return Vec::new() };
        std::iter::from_fn(|| frames.next().ok()?)
            .map(|frame| Frame {
                function: frame
                    .function
                    .map(|function| function.name.slice())
                    .filter(|name| !name.is_empty()),
                location: frame.location.and_then(|location| {
                    Some(SourceLocation { file: location.file?.as_bytes(), line: location.line.unwrap_or(0) })
                }),
            })
            .collect()
    }
}
