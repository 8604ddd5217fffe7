//! What the user's Valgrind options mean for us: which defaults apply, and where the report goes.

use super::log::{Log, open_descriptor};
use anyhow::{Context, bail};
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::{env, fs, io};
use tracekit_analysis::text::escape::Printable;

/// Each applies unless the user has an option that starts with its first part.
const DEFAULTS: [(&str, &str); 3] = [
    // P/Invoke libraries are unloaded before the leak report.
    ("--keep-debuginfo=", "yes"),
    // Mono's wrappers use up the usual 12 frames.
    ("--num-callers=", "30"),
    // The debugger's pipes would be left behind if the program were killed.
    ("--vgdb", "=no"),
];

/// Every option that Valgrind will see, in its order: the last of a kind wins.
pub struct Options(Vec<Vec<u8>>);

impl Options {
    pub fn gather(command_line: &[OsString]) -> Self {
        let texts = [
            env::var_os("HOME").and_then(|home| fs::read(Path::new(&home).join(".valgrindrc")).ok()),
            env::var_os("VALGRIND_OPTS").map(OsString::into_vec),
            fs::read(".valgrindrc").ok(),
        ];
        let stored = texts.iter().flatten().flat_map(|text| text.split(u8::is_ascii_whitespace));
        Self(stored.chain(command_line.iter().map(|option| option.as_bytes())).map(Vec::from).collect())
    }

    pub fn defaults(&self) -> impl Iterator<Item = String> {
        let is_set = |name: &str| self.0.iter().any(|option| option.starts_with(name.as_bytes()));
        DEFAULTS.iter().filter(move |(name, _)| !is_set(name)).map(|(name, value)| format!("{name}{value}"))
    }

    pub fn traces_children(&self) -> bool {
        self.0.iter().rev().find_map(|option| option.strip_prefix(b"--trace-children=")) == Some(b"yes")
    }

    /// Where Valgrind would have written.
    pub fn log(&self) -> anyhow::Result<Log<'_>> {
        for option in self.0.iter().rev() {
            if let Some(pattern) = option.strip_prefix(b"--log-file=") {
                return Ok(Log::File { pattern, has_children: self.traces_children() });
            } else if let Some(number) = option.strip_prefix(b"--log-fd=") {
                return open_descriptor(number).map(Log::Open).with_context(|| Printable(option).to_string());
            } else if option.starts_with(b"--log-socket=") {
                bail!("--log-socket is not supported; use --log-file or --log-fd");
            }
        }
        Ok(Log::Open(Box::new(io::stderr())))
    }
}
