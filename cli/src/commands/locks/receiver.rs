//! Receives each process's file from its agent. The files are in memory and the socket has no path, so
//! nothing depends on a directory, and nothing is left behind.

use super::mappers::all_mappers;
use crate::terminal::messages::warn;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::kill;
use nix::sys::socket::{ControlMessageOwned, MsgFlags, getsockopt, recvmsg, sockopt::PeerCredentials};
use nix::time::{ClockId, clock_gettime};
use nix::unistd::{Pid, geteuid};
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::fs::File;
use std::io::{self, IoSliceMut};
use std::os::fd::{AsFd, AsRawFd, FromRawFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::time::Duration;
use tracekit_analysis::locks::model::{LockProfile, Process};
use tracekit_analysis::locks::sources::NativeNames;
use tracekit_analysis::locks::sources::lock_file::{LockFile, Sighting};

pub const VARIABLE: &str = "TRACEKIT_LOCKS_COMMAND";

/// An agent sends as soon as it has connected, so more than these are not agents.
const MAX_IDLE_CONNECTIONS: usize = 256;
/// After so many more programs, those that have ended are read and their memory is given back.
const SWEEP_INTERVAL: usize = 32;

struct Program {
    lock_file: LockFile,
    inode: u64,
    pid: Pid,
    /// When the process went on to another program.
    replaced_ns: Option<u64>,
}

pub struct Receiver {
    listener: UnixListener,
    name: String,
    password: String,
    connections: VecDeque<UnixStream>,
    programs: Vec<Program>,
    next_sweep: usize,
    ended: Vec<Process>,
    /// By the inode of their file: the pid and start of the programs that have forked.
    forkers: HashMap<u64, (u32, u64)>,
    names: NativeNames,
}

pub fn now_ns() -> u64 {
    clock_gettime(ClockId::CLOCK_MONOTONIC).map_or(0, |time| Duration::from(time).as_nanos() as u64)
}

impl Receiver {
    pub fn open(names: NativeNames) -> anyhow::Result<Self> {
        let random = || getrandom::u64().map_err(anyhow::Error::msg);
        let (name, password) =
            (format!("tracekit-{:x}", random()?), format!("{:x}{:x}", random()?, random()?));
        let listener = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name)?)?;
        listener.set_nonblocking(true)?;
        let (connections, programs, ended, forkers) = Default::default();
        Ok(Self {
            listener,
            name,
            password,
            connections,
            programs,
            next_sweep: SWEEP_INTERVAL,
            ended,
            forkers,
            names,
        })
    }

    /// What the agent needs in `VARIABLE`.
    pub fn address(&self) -> String {
        format!("{} {} {}", geteuid(), self.name, self.password)
    }

    pub fn receive_until_readable(&mut self, other: &impl AsFd) -> io::Result<()> {
        loop {
            let sources = [other.as_fd(), self.listener.as_fd()]
                .into_iter()
                .chain(self.connections.iter().map(AsFd::as_fd));
            let mut sources: Vec<_> = sources.map(|source| PollFd::new(source, PollFlags::POLLIN)).collect();
            match poll(&mut sources, PollTimeout::NONE) {
                Ok(_) if sources[0].any() == Some(true) => return Ok(()),
                Ok(_) | Err(Errno::EINTR) => self.receive(),
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// All so far, of processes that have ended and of those that have not.
    pub fn profile(&mut self) -> LockProfile {
        self.receive();
        let read = self.programs.iter().filter_map(|program| program.read(&mut self.names));
        LockProfile::new(self.ended.iter().cloned().chain(read).collect())
    }

    /// Likewise, once the program has ended. A fork that has used no lock yet has no file, and is told of by its parent.
    pub fn final_profile(&mut self) -> LockProfile {
        let mut profile = self.profile();
        self.forkers.extend(self.programs.iter().filter_map(Program::as_forker));
        let mappers = (!self.forkers.is_empty()).then(all_mappers).into_iter().flatten();
        for (pid, inode) in mappers.collect::<BTreeSet<_>>() {
            let is_parent =
                |process: &&mut Process| self.forkers.get(&inode) == Some(&(process.pid, process.started_ns));
            if let Some(parent) =
                profile.processes.iter_mut().find(is_parent).filter(|parent| parent.pid != pid)
            {
                parent.is_partly_unseen = true;
                parent.warnings.push(format!(
                    "its fork {pid} lives on in the background, and is not in this report; to see it, preload the agent \
                     with TRACEKIT_LOCKS_DIR set"
                ));
            }
        }
        profile
    }

    fn receive(&mut self) {
        // In order of connection, so that one process's programs stay in theirs.
        loop {
            for connection in std::mem::take(&mut self.connections) {
                match self.receive_file(&connection) {
                    Err(error) if error.downcast_ref() == Some(&Errno::EAGAIN) => {
                        self.connections.push_back(connection)
                    }
                    Err(error) => warn(format_args!("a process is left out: {error:#}")),
                    Ok(()) => {}
                }
            }
            if self.programs.len() >= self.next_sweep {
                let ended = self.programs.extract_if(.., |program| !program.is_running()).collect::<Vec<_>>();
                self.forkers.extend(ended.iter().filter_map(Program::as_forker));
                self.ended.extend(ended.iter().filter_map(|program| program.read(&mut self.names)));
                self.next_sweep = self.programs.len() + SWEEP_INTERVAL;
            }
            let Ok((connection, _)) = self.listener.accept() else { return };
            if self.connections.len() == MAX_IDLE_CONNECTIONS {
                self.connections.pop_front();
            }
            self.connections.push_back(connection);
        }
    }

    fn receive_file(&mut self, connection: &UnixStream) -> anyhow::Result<()> {
        let (mut text, mut control) = ([0; 64], nix::cmsg_space!([i32; 253]));
        let mut parts = [IoSliceMut::new(&mut text)];
        let flags = MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_CMSG_CLOEXEC;
        let message = recvmsg::<()>(connection.as_raw_fd(), &mut parts, Some(&mut control), flags)?;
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
        let pid = Pid::from_raw(getsockopt(connection, PeerCredentials)?.pid());
        let mut lock_file = LockFile::open(file)?;
        lock_file.pid = pid.as_raw().cast_unsigned();
        for earlier in self.programs.iter_mut().filter(|earlier| earlier.pid == pid) {
            earlier.replaced_ns.get_or_insert(lock_file.started_ns());
        }
        self.programs.push(Program { lock_file, inode: file.metadata()?.ino(), pid, replaced_ns: None });
        Ok(())
    }
}

impl Program {
    fn as_forker(&self) -> Option<(u64, (u32, u64))> {
        self.lock_file.has_forked().then(|| (self.inode, (self.lock_file.pid, self.lock_file.started_ns())))
    }

    fn is_running(&self) -> bool {
        self.replaced_ns.is_none() && kill(self.pid, None) != Err(Errno::ESRCH)
    }

    fn read(&self, names: &mut NativeNames) -> Option<Process> {
        let sighting = Sighting { is_running: self.is_running(), at_ns: self.replaced_ns.or(Some(now_ns())) };
        self.lock_file
            .read(names, sighting)
            .inspect_err(|error| warn(format_args!("pid {} is left out: {error:#}", self.pid)))
            .ok()
    }
}
