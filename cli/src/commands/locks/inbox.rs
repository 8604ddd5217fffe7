//! Receives each process's file from its agent. The files are in memory and the socket has no path, so
//! nothing depends on a directory, and nothing is left behind.

use super::image::Image;
use super::names::Names;
use super::profile::Profile;
use crate::report::warn;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::kill;
use nix::sys::socket::{ControlMessageOwned, MsgFlags, getsockopt, recvmsg, sockopt::PeerCredentials};
use nix::time::{ClockId, clock_gettime};
use nix::unistd::{Pid, geteuid};
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, IoSliceMut};
use std::os::fd::{AsFd, AsRawFd, FromRawFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::time::Duration;

pub const VARIABLE: &str = "TRACEKIT_LOCKS_COMMAND";

/// An agent sends as soon as it has connected, so more than these are strangers.
const MAX_SILENT_CALLERS: usize = 256;
/// After so many arrivals, those that have ended are read and their memory is given back.
const SWEEP_INTERVAL: usize = 32;

struct Arrival {
    image: Image,
    pid: Pid,
    /// When the process went on to another program.
    replaced_ns: Option<u64>,
}

pub struct Inbox {
    listener: UnixListener,
    name: String,
    password: String,
    callers: VecDeque<UnixStream>,
    arrivals: Vec<Arrival>,
    next_sweep: usize,
    ended: Vec<Profile>,
}

pub fn now_ns() -> u64 {
    clock_gettime(ClockId::CLOCK_MONOTONIC).map_or(0, |time| Duration::from(time).as_nanos() as u64)
}

impl Inbox {
    pub fn open() -> anyhow::Result<Self> {
        let random = || getrandom::u64().map_err(anyhow::Error::msg);
        let (name, password) =
            (format!("tracekit-{:x}", random()?), format!("{:x}{:x}", random()?, random()?));
        let listener = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name)?)?;
        listener.set_nonblocking(true)?;
        let (callers, arrivals, ended) = Default::default();
        Ok(Self { listener, name, password, callers, arrivals, next_sweep: SWEEP_INTERVAL, ended })
    }

    /// What the agent needs in `VARIABLE`.
    pub fn directions(&self) -> String {
        format!("{} {} {}", geteuid(), self.name, self.password)
    }

    pub fn receive_until_readable(&mut self, other: &impl AsFd, names: &mut Names) -> io::Result<()> {
        loop {
            let sources = [other.as_fd(), self.listener.as_fd()]
                .into_iter()
                .chain(self.callers.iter().map(AsFd::as_fd));
            let mut sources: Vec<_> = sources.map(|source| PollFd::new(source, PollFlags::POLLIN)).collect();
            match poll(&mut sources, PollTimeout::NONE) {
                Ok(_) if sources[0].any() == Some(true) => return Ok(()),
                Ok(_) | Err(Errno::EINTR) => self.receive(names),
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// All so far, of processes that have ended and of those that have not.
    pub fn profiles(&mut self, names: &mut Names) -> Vec<Profile> {
        self.receive(names);
        let read = self.arrivals.iter().filter_map(|arrival| arrival.profile(names));
        self.ended.iter().cloned().chain(read).collect()
    }

    fn receive(&mut self, names: &mut Names) {
        // In order of connection, so that one process's programs stay in theirs.
        loop {
            for caller in std::mem::take(&mut self.callers) {
                match self.hear(&caller) {
                    Err(error) if error.downcast_ref() == Some(&Errno::EAGAIN) => {
                        self.callers.push_back(caller)
                    }
                    Err(error) => warn(format_args!("a process is left out: {error:#}")),
                    Ok(()) => {}
                }
            }
            if self.arrivals.len() >= self.next_sweep {
                let ended = self.arrivals.extract_if(.., |arrival| !arrival.is_running());
                self.ended.extend(ended.filter_map(|arrival| arrival.profile(names)));
                self.next_sweep = self.arrivals.len() + SWEEP_INTERVAL;
            }
            let Ok((caller, _)) = self.listener.accept() else { return };
            if self.callers.len() == MAX_SILENT_CALLERS {
                self.callers.pop_front();
            }
            self.callers.push_back(caller);
        }
    }

    fn hear(&mut self, caller: &UnixStream) -> anyhow::Result<()> {
        let (mut text, mut control) = ([0; 64], nix::cmsg_space!([i32; 253]));
        let mut parts = [IoSliceMut::new(&mut text)];
        let flags = MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_CMSG_CLOEXEC;
        let message = recvmsg::<()>(caller.as_raw_fd(), &mut parts, Some(&mut control), flags)?;
        let (len, mut files) = (message.bytes, Vec::new());
        for part in message.cmsgs()? {
            if let ControlMessageOwned::ScmRights(numbers) = part {
                #[allow(unsafe_code)]
                // SAFETY: the kernel has just opened these for us.
                files.extend(numbers.into_iter().map(|number| unsafe { File::from_raw_fd(number) }));
            }
        }
        let Some(file) = files.first().filter(|_| text[..len] == *self.password.as_bytes()) else {
            return Ok(());
        };
        // As this command sees it, which in a container is not as the process does.
        let pid = Pid::from_raw(getsockopt(caller, PeerCredentials)?.pid());
        let mut image = Image::open(file)?;
        image.header.pid = pid.as_raw().cast_unsigned();
        for earlier in self.arrivals.iter_mut().filter(|earlier| earlier.pid == pid) {
            earlier.replaced_ns.get_or_insert(image.header.started_ns);
        }
        self.arrivals.push(Arrival { image, pid, replaced_ns: None });
        Ok(())
    }
}

impl Arrival {
    fn is_running(&self) -> bool {
        self.replaced_ns.is_none() && kill(self.pid, None) != Err(Errno::ESRCH)
    }

    fn profile(&self, names: &mut Names) -> Option<Profile> {
        let profile =
            Profile::read(&self.image, names, self.is_running(), self.replaced_ns.or(Some(now_ns())));
        profile.inspect_err(|error| warn(format_args!("pid {} is left out: {error:#}", self.pid))).ok()
    }
}
