//! Source files, lines and inlined calls, from DWARF.

use crate::input::SystemFiles;
use crate::report::{explain, warn};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use tracekit_core::symbols::Loader;

pub struct Dwarf(addr2line::Loader);

/// A function at an address, and the place in it.
pub struct Frame {
    /// As the compiler spelled it.
    pub function: Vec<u8>,
    /// `file:line`, or empty.
    pub place: String,
}

impl Dwarf {
    /// `None` if the source has none. Names do not depend on it, so DWARF that is broken is a warning.
    pub fn open(source: &Path, loader: &mut Loader<'_, SystemFiles>) -> Option<Self> {
        let opened =
            loader.dwarf_path(source.as_os_str().as_bytes()).map_err(|error| format!("{:#}", explain(error)));
        let open =
            |path: &[u8]| addr2line::Loader::new(OsStr::from_bytes(path)).map_err(|error| error.to_string());
        let opened = opened.and_then(|path| path.map(|path| open(&path)).transpose());
        opened
            .inspect_err(|cause| warn(format_args!("{}: no source lines: {cause}", source.display())))
            .ok()?
            .map(Self)
    }

    /// The innermost inlined function first, and last the one that holds the code.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        let Ok(mut frames) = self.0.find_frames(address) else { return Vec::new() };
        std::iter::from_fn(|| frames.next().ok()?)
            .map(|frame| Frame {
                function: frame.function.map(|function| function.name.to_vec()).unwrap_or_default(),
                place: frame
                    .location
                    .and_then(|place| Some(format!("{}:{}", place.file?, place.line.unwrap_or(0))))
                    .unwrap_or_default(),
            })
            .collect()
    }
}
