//! Receives each process's file from its agent. The files are in memory and the socket has no path, so
//! nothing depends on a directory, and nothing is left behind.

use crate::terminal::messages::warn;
use nix::errno::Errno;
use nix::sys::signal::kill;
use nix::sys::socket::{ControlMessageOwned, MsgFlags, getsockopt, recvmsg, sockopt::PeerCredentials};
use nix::unistd::{Pid, geteuid};
use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::fs::File;
use std::io::IoSliceMut;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use tracekit_analysis::locks::model::{LockProfile, Process};
use tracekit_analysis::locks::sources::NativeNames;
use tracekit_analysis::locks::sources::lock_file::{LockFile, Sighting};
use tracekit_analysis::locks::sources::sampled::{mapped_files, now_ns, thread_count};
use tracekit_core::locks::file::layout::{FLAG_IN_CONDVAR, FLAG_MAY_END, FLAG_TIMED_WAIT, FLAG_UNOWNED};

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
    /// As of the last `endless_waits`.
    asleep: Vec<(u32, u64)>,
    is_stuck: bool,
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
    pids: HashSet<u32>,
}

impl Receiver {
    pub fn open() -> anyhow::Result<Self> {
        let random = || getrandom::u64().map_err(anyhow::Error::msg);
        let (name, password) =
            (format!("tracekit-{:x}", random()?), format!("{:x}{:x}", random()?, random()?));
        let listener = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name)?)?;
        listener.set_nonblocking(true)?;
        let (connections, programs, ended, forkers, pids) = Default::default();
        Ok(Self {
            listener,
            name,
            password,
            connections,
            programs,
            next_sweep: SWEEP_INTERVAL,
            ended,
            forkers,
            pids,
        })
    }

    /// What the agent needs in `VARIABLE`.
    pub fn address(&self) -> String {
        format!("{} {} {}", geteuid(), self.name, self.password)
    }

    /// When one is readable, call `receive`.
    pub fn descriptors(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        [self.listener.as_fd()].into_iter().chain(self.connections.iter().map(AsFd::as_fd))
    }

    pub fn has_heard_from(&self, pid: u32) -> bool {
        self.pids.contains(&pid)
    }

    pub fn latest_files(&mut self) -> HashMap<u32, &mut LockFile> {
        let latest = self.programs.iter_mut().filter(|program| program.replaced_ns.is_none());
        latest.map(|program| (program.lock_file.pid, &mut program.lock_file)).collect()
    }

    /// The threads that may be in a deadlock, and since when they wait. To be called about once a second.
    pub fn endless_waits(&mut self) -> impl Iterator<Item = (u32, u64)> {
        self.programs.iter_mut().filter(|program| program.is_running()).flat_map(Program::endless_waits)
    }

    /// Leaves out all that has been counted so far.
    pub fn skip(&mut self, names: &mut NativeNames) {
        self.receive(names);
        self.ended.clear();
        self.programs
            .retain_mut(|program| program.is_running() && program.lock_file.skip_until(now_ns()).is_ok());
    }

    /// Those that have ended, and those that have not.
    pub fn processes(&mut self, names: &mut NativeNames, ends_stretch: bool) -> Vec<Process> {
        self.receive(names);
        let read = self.programs.iter().filter_map(|program| program.read(names, ends_stretch));
        self.ended.iter().cloned().chain(read).collect()
    }

    /// For when the program has ended. A fork that has used no lock yet has no file, and is told of by its parent.
    pub fn note_survivors(&mut self, profile: &mut LockProfile) {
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
    }

    pub fn receive(&mut self, names: &mut NativeNames) {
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
                self.ended.extend(ended.iter().filter_map(|program| program.read(names, false)));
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
        self.pids.insert(lock_file.pid);
        for earlier in self.programs.iter_mut().filter(|earlier| earlier.pid == pid) {
            earlier.replaced_ns.get_or_insert(lock_file.started_ns());
        }
        self.programs.push(Program {
            lock_file,
            inode: file.metadata()?.ino(),
            pid,
            replaced_ns: None,
            asleep: Vec::new(),
            is_stuck: false,
        });
        Ok(())
    }
}

impl Program {
    /// Those for a lock with an owner; or all, if no thread is left to wake another.
    fn endless_waits(&mut self) -> Vec<(u32, u64)> {
        let waits = self.lock_file.waits();
        let without = |flags: u32| -> Vec<_> {
            let kept =
                waits.iter().filter(|(_, wait)| wait.address != 0 && wait.flags & u64::from(flags) == 0);
            kept.map(|(id, wait)| (*id, wait.began)).collect()
        };
        let asleep = without(FLAG_TIMED_WAIT | FLAG_MAY_END);
        let are_all_asleep = !asleep.is_empty()
            && thread_count(self.lock_file.pid).is_ok_and(|count| count == asleep.len() as u64);
        self.is_stuck = are_all_asleep && asleep == self.asleep;
        self.asleep = asleep;
        if self.is_stuck {
            self.asleep.clone()
        } else {
            without(FLAG_TIMED_WAIT | FLAG_IN_CONDVAR | FLAG_UNOWNED)
        }
    }

    fn as_forker(&self) -> Option<(u64, (u32, u64))> {
        self.lock_file.has_forked().then(|| (self.inode, (self.lock_file.pid, self.lock_file.started_ns())))
    }

    fn is_running(&self) -> bool {
        self.replaced_ns.is_none() && kill(self.pid, None) != Err(Errno::ESRCH)
    }

    fn read(&self, names: &mut NativeNames, ends_stretch: bool) -> Option<Process> {
        let sighting = Sighting {
            is_running: self.is_running(),
            at_ns: self.replaced_ns.or(Some(now_ns())),
            ends_stretch,
            is_stuck: self.is_stuck,
        };
        self.lock_file
            .read(names, sighting)
            .inspect_err(|error| warn(format_args!("pid {} is left out: {error:#}", self.pid)))
            .ok()
    }
}

/// Each process that has one of the agent's files in memory, with that file's inode.
fn all_mappers() -> impl Iterator<Item = (u32, u64)> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let files_of = |pid| {
        mapped_files(pid).into_iter().filter(|file| file.is_agents()).map(move |file| (pid, file.inode))
    };
    pids.filter(|&pid| pid != std::process::id()).flat_map(files_of)
}
