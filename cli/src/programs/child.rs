//! Stands in for a child process: signals go to it, and its end becomes ours.

use crate::terminal::messages::say;
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::libc::{self, SI_KERNEL};
use nix::sys::prctl;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::Signal::{
    self, SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
};
use nix::sys::signal::{SigHandler, SigSet, SigmaskHow, kill, signal};
use nix::sys::signalfd::SignalFd;
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid, waitpid};
use nix::unistd::Pid;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{self, Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

// Rust's runtime ignores SIGPIPE and opens any closed standard descriptor. A child gets them as we did.
static IGNORED_SIGPIPE: AtomicBool = AtomicBool::new(false);
static WAS_CLOSED: [AtomicBool; 3] = [const { AtomicBool::new(false) }; 3];

#[allow(unsafe_code, reason = "it has to run before main")]
#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_INHERITANCE: extern "C" fn() = {
    extern "C" fn note() {
        // SAFETY: the action is no handler, and the runtime is about to set it anyway. The rest only asks.
        unsafe {
            IGNORED_SIGPIPE.store(libc::signal(libc::SIGPIPE, libc::SIG_IGN) == libc::SIG_IGN, Relaxed);
            for (descriptor, was_closed) in (0..).zip(&WAS_CLOSED) {
                was_closed.store(libc::fcntl(descriptor, libc::F_GETFD) < 0, Relaxed);
            }
        }
    }
    note
};

/// Leaves a descriptor open in children, and gives its number.
pub fn inherited(descriptor: &impl AsFd) -> io::Result<RawFd> {
    fcntl(descriptor, FcntlArg::F_SETFD(FdFlag::empty()))?;
    Ok(descriptor.as_fd().as_raw_fd())
}

/// Makes descendants whose parents end our own children, for [`Running::forward_until_all_exit`].
pub fn adopt_orphans() -> io::Result<()> {
    Ok(prctl::set_child_subreaper(true)?)
}

/// A running child, and the signals that were sent to us meanwhile.
pub struct Running {
    pub child: Child,
    signals: SignalFd,
}

impl Running {
    /// To be called before any thread starts, so that all have the signals blocked.
    #[allow(unsafe_code, reason = "no signal may be lost while the child starts, nor stay blocked in it")]
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let caught =
            SigSet::from_iter([SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2]);
        let old_mask = caught.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
        // SAFETY: no action is a handler, and all these calls are safe between fork and exec.
        unsafe {
            // Ignored, it would take the child's status with it.
            let old_action = signal(SIGCHLD, SigHandler::SigDfl)?;
            command.pre_exec(move || {
                if IGNORED_SIGPIPE.load(Relaxed) {
                    signal(SIGPIPE, SigHandler::SigIgn)?;
                }
                for (descriptor, _) in
                    (0..).zip(&WAS_CLOSED).filter(|(_, was_closed)| was_closed.load(Relaxed))
                {
                    libc::close(descriptor);
                }
                Ok(signal(SIGCHLD, old_action).and(old_mask.thread_set_mask())?)
            });
        }
        Ok(Self { signals: SignalFd::new(&caught)?, child: command.spawn()? })
    }

    /// If it cannot start, this process ends as a shell would.
    pub fn start_or_exit(command: &mut Command) -> Self {
        Self::start(command).unwrap_or_else(|error| {
            let program = Path::new(command.get_program());
            say(format_args!("{}: {error}", program.display()));
            if program.exists() && which::which(Path::new(".").join(program)).is_err() {
                say("to read a recording rather than run a program, use `tracekit locks --report`");
            } else if program.parent() == Some(Path::new(""))
                && program.is_file()
                && which::which(program).is_err()
            {
                say(format_args!("the file in this directory is ./{}", program.display()));
            }
            process::exit(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
        })
    }

    /// Waits for a signal, and returns it if it is `kept`. Others are passed on.
    pub fn next_signal(&self, kept: Option<Signal>) -> io::Result<Option<Signal>> {
        let Some(received) = self.signals.read_signal()? else { return Ok(None) };
        match Signal::try_from(received.ssi_signo.cast_signed())? {
            signal if Some(signal) == kept => return Ok(kept),
            SIGCHLD => {}
            // The terminal has sent these to the child as well.
            SIGINT | SIGQUIT if received.ssi_code == SI_KERNEL => {}
            _ if received.ssi_pid == self.child.id() => {}
            signal => _ = kill(Pid::from_raw(self.child.id().cast_signed()), signal),
        }
        Ok(None)
    }

    pub fn forward_until_exit(&mut self) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = self.child.try_wait()? {
                return Ok(status);
            }
            self.next_signal(None)?;
        }
    }

    /// Also waits for the orphans that we have adopted. Once the child has ended, a signal ends that wait.
    pub fn forward_until_all_exit(&mut self) -> io::Result<ExitStatus> {
        let child = Pid::from_raw(self.child.id().cast_signed());
        let ended = || {
            waitid(Id::All, WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT).ok()?.pid()
        };
        let status = loop {
            while let Some(orphan) = ended().filter(|&pid| pid != child) {
                _ = waitpid(orphan, None);
            }
            match self.child.try_wait()? {
                Some(status) => break status,
                None => _ = self.next_signal(None)?,
            }
        };
        let mut has_said_so = false;
        loop {
            match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
                Err(Errno::ECHILD) => return Ok(status),
                Ok(WaitStatus::StillAlive) => {}
                _ => continue,
            }
            if !std::mem::replace(&mut has_said_so, true) {
                say("the program has ended; waiting for the processes that it left running, or for Ctrl-C");
            }
            if self.signals.read_signal()?.is_some_and(|received| received.ssi_signo != SIGCHLD as u32) {
                return Ok(status);
            }
        }
    }
}

/// Readable when there is a signal, as there is when the child ends.
impl AsFd for Running {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.signals.as_fd()
    }
}

pub fn exit_like(status: ExitStatus) -> ! {
    let Some(signal) = status.signal() else { process::exit(status.code().unwrap_or(1)) };
    // A core dump of this process would only mislead.
    _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    _ = signal_hook::low_level::emulate_default_handler(signal);
    process::exit(128 + signal)
}

/// Has all that the program starts recorded as one run, even processes that follow each other.
pub fn record_as_one_run(command: &mut Command) -> anyhow::Result<()> {
    const VARIABLE: &str = "TRACEKIT_RUN";
    if std::env::var_os(VARIABLE).is_none() {
        command.env(VARIABLE, getrandom::u64().map_err(anyhow::Error::msg)?.to_string());
    }
    Ok(())
}
