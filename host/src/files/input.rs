//! A file as a source. A regular one is open only during each read, so any number can be read side by side.

use super::descriptor::Descriptor;
use super::follower::POLL_INTERVAL_MS;
use super::path::Path;
use crate::system::system_ns;
use tracekit_core::Cause;
use tracekit_core::io::{Source, TraceSource};
use tracekit_core::recorder::{TAIL_EXTENSION, read_with_tail};

/// The most that a pipe holds, unless an administrator has allowed more.
const PIPE_BYTES: u64 = 1 << 20;

pub struct InputFile {
    access: Access,
    offset: u64,
    end: End,
}

enum Access {
    Regular { path: Path, tail_path: Path },
    Stream { descriptor: Descriptor, next_pause_ms: u64 },
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    /// Where the system says.
    Usual,
    /// A read with nothing to give is pending.
    Growing,
    /// At the first read with nothing to give, or at this offset if the writer keeps ahead.
    Stopped(u64),
}

impl InputFile {
    pub fn open(path: &Path) -> Result<Self, Cause> {
        let descriptor = Descriptor::open(path, libc::O_RDONLY).map_err(Cause::Read)?;
        if path.file_type()? == libc::S_IFREG { Self::regular(path) } else { Ok(Self::stream(descriptor)) }
    }

    /// What is wrong with the file is reported by the first read.
    pub fn regular(path: &Path) -> Result<Self, Cause> {
        let path = path.absolute()?;
        let tail_path = Path::new(&[path.bytes(), TAIL_EXTENSION], path.heap())?;
        Ok(Self { access: Access::Regular { path, tail_path }, offset: 0, end: End::Usual })
    }

    pub fn stream(descriptor: Descriptor) -> Self {
        Self { access: Access::Stream { descriptor, next_pause_ms: 0 }, offset: 0, end: End::Usual }
    }

    /// Has a serial device pass its bytes on as they are.
    pub fn make_raw(&self) {
        if let Access::Stream { descriptor, .. } = &self.access {
            descriptor.make_raw();
        }
    }

    /// Makes it a source for a merge. A pipe or device is then read as it arrives: when it has nothing to give, a
    /// read is pending, at most once in each poll interval. With `follows`, so is a read at a regular file's end.
    pub fn for_merge(mut self, follows: bool) -> Self {
        self.make_raw();
        if let Access::Stream { next_pause_ms, .. } = &mut self.access {
            (*next_pause_ms, self.end) = (now_ms() + POLL_INTERVAL_MS, End::Growing);
        } else if follows {
            self.end = End::Growing;
        }
        self
    }
}

fn now_ms() -> u64 {
    system_ns(libc::CLOCK_MONOTONIC) / 1_000_000
}

impl Source for InputFile {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        let count = match (&mut self.access, self.end) {
            (_, End::Stopped(limit)) if self.offset >= limit => 0,
            (Access::Stream { descriptor, .. }, End::Stopped(_)) if !descriptor.is_readable_within(0) => 0,
            (Access::Stream { descriptor, next_pause_ms }, End::Growing) => {
                if !descriptor.is_readable_within(next_pause_ms.saturating_sub(now_ms()) as i32) {
                    *next_pause_ms = now_ms() + POLL_INTERVAL_MS;
                    return Err(Cause::Pending);
                }
                descriptor.read_stream(buffer)?
            }
            (Access::Stream { descriptor, .. }, _) => descriptor.read_stream(buffer)?,
            (Access::Regular { path, tail_path }, end) => {
                let open = |path| Descriptor::open(path, libc::O_RDONLY).map_err(Cause::Read);
                match read_with_tail(open(path)?, || open(tail_path).ok(), self.offset, buffer)? {
                    0 if end == End::Growing => return Err(Cause::Pending),
                    count => count,
                }
            }
        };
        self.offset += count as u64;
        Ok(count)
    }
}

impl TraceSource for InputFile {
    fn reopen(&self) -> Result<Option<Self>, Cause> {
        if let Access::Regular { path, .. } = &self.access { Self::regular(path).map(Some) } else { Ok(None) }
    }

    fn stop_growing(&mut self) -> bool {
        if self.end != End::Growing {
            return false;
        }
        let size = |path: &Path| path.status().map_or(0, |status| status.st_size as u64);
        self.end = End::Stopped(match &self.access {
            // The buffer first, since its events move to the file.
            Access::Regular { path, tail_path } => size(tail_path) + size(path),
            Access::Stream { .. } => self.offset + PIPE_BYTES,
        });
        true
    }
}
