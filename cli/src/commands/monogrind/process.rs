//! Stands in for a child process: signals go to it, and its end becomes ours.

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::libc::SI_KERNEL;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::Signal::{self, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use nix::sys::signal::{SigSet, kill};
use nix::sys::signalfd::SignalFd;
use nix::unistd::Pid;
use std::io;
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::process::ExitStatusExt;
use std::process::{self, Child, ExitStatus};

/// Leaves a descriptor open in children, and gives its number.
pub fn inherited(descriptor: &impl AsFd) -> io::Result<RawFd> {
    fcntl(descriptor, FcntlArg::F_SETFD(FdFlag::empty()))?;
    Ok(descriptor.as_fd().as_raw_fd())
}

pub struct Signals(SignalFd);

impl Signals {
    /// To be called after the child starts, lest it inherit the mask, and before any thread does.
    pub fn intercept() -> io::Result<Self> {
        let signals = SigSet::from_iter([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2]);
        signals.thread_block()?;
        Ok(Self(SignalFd::new(&signals)?))
    }

    pub fn forward_until_exit(&self, child: &mut Child) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            let Some(received) = self.0.read_signal()? else { continue };
            match Signal::try_from(received.ssi_signo.cast_signed())? {
                SIGCHLD => {}
                // The terminal has sent these to the child as well.
                SIGINT | SIGQUIT if received.ssi_code == SI_KERNEL => {}
                _ if received.ssi_pid == child.id() => {}
                signal => _ = kill(Pid::from_raw(child.id().cast_signed()), signal),
            }
        }
    }
}

pub fn exit_like(status: ExitStatus) -> ! {
    let Some(signal) = status.signal() else { process::exit(status.code().unwrap_or(1)) };
    // A core dump of this process would only mislead.
    _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    _ = signal_hook::low_level::emulate_default_handler(signal);
    process::exit(128 + signal)
}
