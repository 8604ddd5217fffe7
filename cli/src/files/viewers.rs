//! The closing line: what was written, and how to open it.

use crate::files::input::is_standard_stream;
use crate::files::output::is_descriptor;
use crate::terminal::messages::say;
use std::fmt::Display;
use std::path::Path;

/// What opens a result.
#[derive(Clone, Copy)]
pub enum Viewer {
    Pager,
    Jq,
    Browser,
    FlameGraph,
    Perfetto,
    Pprof,
    Spreadsheet,
    Vite,
    /// Only a program can, in this way.
    Program(&'static str),
}

impl Viewer {
    fn advice(self, path: &Path) -> String {
        let word = shell_word(path);
        match self {
            Self::Pager => format!("read it with: less {word}"),
            Self::Jq => format!("read it with: jq . {word}"),
            Self::Browser => format!("open it in a browser: xdg-open {word}"),
            Self::FlameGraph => format!("draw them with speedscope, or: flamegraph.pl {word} > flames.svg"),
            Self::Perfetto => "open it at https://ui.perfetto.dev".into(),
            Self::Pprof => format!("read it with: go tool pprof -top {word}"),
            Self::Spreadsheet => "open it with pandas, DuckDB or a spreadsheet".into(),
            Self::Vite => format!("open it with: vite {word}"),
            Self::Program(way) => way.into(),
        }
    }
}

/// Says nothing of a pipe or a device, which leaves nothing to open.
pub fn say_written(what: impl Display, path: &Path, viewer: Viewer) {
    if path.is_file() && !is_standard_stream(path) && !is_descriptor(path) {
        say(format_args!("wrote {what} to {}; {}", path.display(), viewer.advice(path)));
    }
}

/// A path as it is typed in a command: one word, and not an option.
pub fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    let text = if text.starts_with('-') { format!("./{text}") } else { text.into() };
    shlex::Quoter::new().allow_nul(true).quote(&text).unwrap_or_default().into()
}
