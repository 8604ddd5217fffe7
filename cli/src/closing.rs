//! The closing line: what was written, and how to open it.

use crate::input::is_standard_stream;
use crate::report::say;
use std::fmt::Display;
use std::path::Path;

/// Says nothing of a pipe or a device, which leaves nothing to open.
pub fn say_written(what: impl Display, path: &Path, advice: impl Display) {
    let is_descriptor = path.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc"));
    if path.is_file() && !is_standard_stream(path) && !is_descriptor {
        say(format_args!("wrote {what} to {}; {advice}", path.display()));
    }
}

/// A path as it is typed in a command: one word, and not an option.
pub fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    let text = if text.starts_with('-') { format!("./{text}") } else { text.into() };
    shlex::Quoter::new().allow_nul(true).quote(&text).unwrap_or_default().into()
}
