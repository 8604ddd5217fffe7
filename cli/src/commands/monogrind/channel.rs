//! How the processes under Valgrind reach this one. Mono closes every descriptor when it starts a child, so they
//! open ours by path.

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use std::fs;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, AsRawFd};

/// The path by which another process can open one of our descriptors.
pub fn path_of(descriptor: &impl AsFd) -> io::Result<String> {
    Ok(format!("/proc/{}/fd/{}", fs::read_link("/proc/self")?.display(), descriptor.as_fd().as_raw_fd()))
}

/// Valgrind's output. It ends when `end` is closed and the pipe is empty, even if a process that the program left
/// running still holds the pipe.
pub struct Report {
    pub pipe: PipeReader,
    pub end: PipeReader,
}

impl Read for Report {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut both = [&self.pipe, &self.end].map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLIN));
        while poll(&mut both, PollTimeout::NONE) == Err(Errno::EINTR) {}
        // What was written just before the end may have come after the pipe was looked at.
        if poll(&mut both[..1], PollTimeout::ZERO)? == 0 { Ok(0) } else { self.pipe.read(buffer) }
    }
}
