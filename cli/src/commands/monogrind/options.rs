//! What the user's Valgrind options mean for us: which defaults apply, and where the report goes.

use crate::output::standard_output;
use anyhow::{Context, bail};
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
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

    /// Where Valgrind would have written.
    pub fn log(&self) -> anyhow::Result<Log<'_>> {
        for option in self.0.iter().rev() {
            if let Some(pattern) = option.strip_prefix(b"--log-file=") {
                return Ok(Log::File { pattern });
            } else if let Some(number) = option.strip_prefix(b"--log-fd=") {
                return open_descriptor(number).map(Log::Open).with_context(|| Printable(option).to_string());
            } else if option.starts_with(b"--log-socket=") {
                bail!("--log-socket is not supported; use --log-file or --log-fd");
            }
        }
        Ok(Log::Open(Box::new(io::stderr())))
    }
}

pub enum Log<'a> {
    Open(Box<dyn Write + Send>),
    /// Its name may depend on the program's pid.
    File {
        pattern: &'a [u8],
    },
}

impl Log<'_> {
    /// With its path, if it has one.
    pub fn open(self, pid: u32) -> anyhow::Result<(Box<dyn Write + Send>, Option<PathBuf>)> {
        match self {
            Self::Open(stream) => Ok((stream, None)),
            Self::File { pattern } => {
                let context = || format!("--log-file={}", Printable(pattern));
                let path = expand(pattern, pid).with_context(context)?;
                Ok((Box::new(File::create(&path).with_context(context)?), Some(path)))
            }
        }
    }
}

fn open_descriptor(number: &[u8]) -> anyhow::Result<Box<dyn Write + Send>> {
    Ok(match str::from_utf8(number)?.parse::<i32>()? {
        -1 => Box::new(io::sink()),
        1 => Box::new(standard_output()?),
        2 => Box::new(io::stderr()),
        number => Box::new(File::options().append(true).open(format!("/proc/self/fd/{number}"))?),
    })
}

/// Valgrind's file name patterns: `%p`, `%n`, `%q{VARIABLE}` and `%%`.
fn expand(mut pattern: &[u8], pid: u32) -> anyhow::Result<PathBuf> {
    let mut path = Vec::new();
    loop {
        let (part, rest) = match pattern {
            [] => return Ok(OsString::from_vec(path).into()),
            [b'%', b'p', rest @ ..] => (pid.to_string().into_bytes(), rest),
            [b'%', b'n', rest @ ..] => (vec![b'1'], rest),
            [b'%', b'%', rest @ ..] => (vec![b'%'], rest),
            [b'%', b'q', b'{', rest @ ..] => {
                let end = rest.iter().position(|&byte| byte == b'}').context("%q{ has no }")?;
                let name = OsStr::from_bytes(&rest[..end]);
                let value = env::var_os(name).with_context(|| format!("{} is not set", name.display()))?;
                (value.into_vec(), &rest[end + 1..])
            }
            [b'%', ..] => bail!("expected p, n, q{{VARIABLE}} or % after %"),
            [byte, rest @ ..] => (vec![*byte], rest),
        };
        path.extend(part);
        pattern = rest;
    }
}
