//! Where the named report goes: a descriptor, a file, or a file for each process.

use crate::files::output::standard_output;
use anyhow::{Context, bail};
use std::collections::HashSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use tracekit_analysis::text::escape::Printable;

pub enum Log<'a> {
    Open(Box<dyn Write + Send>),
    /// Its name may depend on the pid of the process that reports.
    File {
        pattern: &'a [u8],
        has_children: bool,
    },
}

impl Log<'_> {
    /// With the path for the first process, `pid`, if it has one.
    pub fn open(self, pid: u32) -> anyhow::Result<(Box<dyn Write + Send>, Option<PathBuf>)> {
        let (pattern, has_children) = match self {
            Self::Open(stream) => return Ok((stream, None)),
            Self::File { pattern, has_children } => (pattern, has_children),
        };
        let context = || format!("--log-file={}", Printable(pattern));
        let path = expand(pattern, pid).with_context(context)?;
        let file = File::create(&path).with_context(context)?;
        if !has_children || expand(pattern, 0)? == path {
            return Ok((Box::new(file), Some(path)));
        }
        let files =
            FilePerProcess { pattern: pattern.into(), created: [pid].into(), pid, file, line: Vec::new() };
        Ok((Box::new(files), Some(path)))
    }
}

/// Sends each line to the file of the process that it names, or else to that of the line before.
struct FilePerProcess {
    pattern: Vec<u8>,
    created: HashSet<u32>,
    /// Only the latest file is open, since a script may start any number of processes.
    pid: u32,
    file: File,
    /// The start of the next line.
    line: Vec<u8>,
}

/// The pid at the start of a line: `==5845==`, `--5845--`, `**5845**`, or `==00:00:00:01.250 5845==`.
fn reporter(line: &[u8]) -> Option<u32> {
    let (mark, rest) = line.split_at_checked(2).filter(|(mark, _)| matches!(*mark, b"==" | b"--" | b"**"))?;
    let margin = &rest[..rest.windows(2).position(|pair| pair == mark)?];
    str::from_utf8(margin).ok()?.rsplit(' ').next()?.parse().ok()
}

impl FilePerProcess {
    fn write_line(&mut self) -> io::Result<()> {
        let line = std::mem::take(&mut self.line);
        if let Some(pid) = reporter(&line).filter(|&pid| pid != self.pid) {
            let path = expand(&self.pattern, pid).map_err(io::Error::other)?;
            let is_new = self.created.insert(pid);
            let opened = if is_new {
                File::create(&path)
            } else {
                File::options().append(true).create(true).open(&path)
            };
            self.file = opened.map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
            self.pid = pid;
        }
        self.file.write_all(&line)
    }
}

impl Write for FilePerProcess {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.write_line()?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for FilePerProcess {
    fn drop(&mut self) {
        _ = self.write_line();
    }
}

pub fn open_descriptor(number: &[u8]) -> anyhow::Result<Box<dyn Write + Send>> {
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
