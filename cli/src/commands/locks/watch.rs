//! Watches running processes: samples them, keeps to `--from` and `--to`, and tells of deadlocks.

use super::options::Arguments;
use super::receiver::Receiver;
use super::verdict::Fault;
use crate::terminal::messages::{say, warn};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, ppoll};
use std::collections::{BTreeSet, HashSet};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::time::Duration;
use tracekit_analysis::locks::model::{Blocked, LockProfile};
use tracekit_analysis::locks::outputs::write_deadlocks;
use tracekit_analysis::locks::sources::NativeNames;
use tracekit_analysis::locks::sources::sampled::{Survey, now_ns};

const DEADLOCK_INTERVAL_NS: u64 = 1_000_000_000;

pub enum Event {
    /// The descriptor that was given is readable.
    Signal,
    /// It is the time of `--to`.
    EndOfStretch,
    /// These processes have one, and `--fail-on` is for that.
    FatalDeadlock(Vec<u32>),
    /// Only for a process that is no child of ours.
    Exit,
}

pub struct Watch {
    names: NativeNames,
    /// None if the process has no agent.
    receiver: Option<Receiver>,
    survey: Survey,
    /// Each is taken when its time has come.
    from_ns: Option<u64>,
    to_ns: Option<u64>,
    fails_on_deadlock: bool,
    check_ns: u64,
    /// Threads and the starts of their waits: at the last check, and those that have been looked into.
    waits: BTreeSet<(u32, u64)>,
    examined: BTreeSet<(u32, u64)>,
    told: HashSet<(u32, BTreeSet<u64>)>,
}

impl Watch {
    pub fn new(
        names: NativeNames,
        receiver: Option<Receiver>,
        survey: Survey,
        arguments: &Arguments,
    ) -> Self {
        let (now, (waits, examined, told)) = (now_ns(), Default::default());
        let [from_ns, to_ns] =
            [arguments.from.filter(|&ns| ns > 0), arguments.to].map(|ns| Some(now.saturating_add(ns?)));
        let (fails_on_deadlock, check_ns) =
            (arguments.fail_on.contains(&Fault::Deadlock), now + DEADLOCK_INTERVAL_NS);
        Self { names, receiver, survey, from_ns, to_ns, fails_on_deadlock, check_ns, waits, examined, told }
    }

    pub fn next_event(&mut self, signals: &impl AsFd) -> io::Result<Event> {
        loop {
            let now = now_ns();
            if self.from_ns.take_if(|from_ns| *from_ns <= now).is_some() {
                self.receiver.iter_mut().for_each(|receiver| receiver.skip(&mut self.names));
                self.survey.skip();
            }
            if self.to_ns.take_if(|to_ns| *to_ns <= now).is_some() {
                return Ok(Event::EndOfStretch);
            }
            if self.survey.due_ns() <= now {
                self.survey.sweep(self.receiver.as_mut().map(Receiver::latest_files).unwrap_or_default());
                if self.receiver.is_none() && self.survey.has_ended() {
                    return Ok(Event::Exit);
                }
            }
            if self.check_ns <= now {
                self.check_ns = now + DEADLOCK_INTERVAL_NS;
                let stuck = self.tell_new_deadlocks();
                if self.fails_on_deadlock && !stuck.is_empty() {
                    return Ok(Event::FatalDeadlock(stuck));
                }
            }
            let due_ns = [self.from_ns, self.to_ns]
                .into_iter()
                .flatten()
                .fold(self.survey.due_ns().min(self.check_ns), u64::min);
            if self.wait_until(due_ns, signals)? {
                return Ok(Event::Signal);
            }
        }
    }

    /// Returns early, with whether there is a signal.
    fn wait_until(&mut self, due_ns: u64, signals: &impl AsFd) -> io::Result<bool> {
        let sources =
            [signals.as_fd()].into_iter().chain(self.receiver.iter().flat_map(Receiver::descriptors));
        let mut sources: Vec<_> = sources.map(|source| PollFd::new(source, PollFlags::POLLIN)).collect();
        match ppoll(&mut sources, Some(Duration::from_nanos(due_ns.saturating_sub(now_ns())).into()), None) {
            Ok(_) if sources[0].any() == Some(true) => return Ok(true),
            Ok(0) | Err(Errno::EINTR) => {}
            Ok(_) => self.receiver.iter_mut().for_each(|receiver| receiver.receive(&mut self.names)),
            Err(error) => return Err(error.into()),
        }
        Ok(false)
    }

    /// Reading a profile takes time, so that is done only for a wait that has lasted since the check before.
    fn tell_new_deadlocks(&mut self) -> Vec<u32> {
        let waits = self.receiver.iter_mut().flat_map(Receiver::endless_waits).collect();
        let before = std::mem::replace(&mut self.waits, waits);
        let long: BTreeSet<_> =
            before.intersection(&self.waits).copied().chain(self.survey.long_waits()).collect();
        if long.is_subset(&std::mem::replace(&mut self.examined, long.clone())) {
            return Vec::new();
        }
        let mut stuck = Vec::new();
        for mut process in self.read(false).processes {
            let is_new = |threads: &Vec<_>| {
                self.told.insert((process.pid, threads.iter().map(|it: &Blocked| it.thread).collect()))
            };
            process.deadlocks.retain(is_new);
            if process.is_running && !process.deadlocks.is_empty() {
                say(format_args!("{} is stuck", process.title()));
                let mut text = Vec::new();
                _ = write_deadlocks(&mut text, &process, false).and_then(|()| io::stderr().write_all(&text));
                stuck.push(process.pid);
            }
        }
        stuck
    }

    fn read(&mut self, ends_stretch: bool) -> LockProfile {
        let counted =
            self.receiver.as_mut().map(|receiver| receiver.processes(&mut self.names, ends_stretch));
        let mut processes = counted.unwrap_or_default();
        self.survey.add_to(&mut processes, &mut self.names);
        LockProfile::new(processes)
    }

    /// All so far.
    pub fn profile(&mut self, ends_stretch: bool) -> LockProfile {
        if self.from_ns.is_some() {
            warn("the time of --from has not come, so nothing was counted");
            return LockProfile::new(Vec::new());
        }
        self.read(ends_stretch)
    }

    /// Likewise, once the program has ended.
    pub fn final_profile(&mut self) -> LockProfile {
        let mut profile = self.profile(false);
        self.receiver.iter_mut().for_each(|receiver| receiver.note_survivors(&mut profile));
        profile
    }

    pub fn has_agent_in(&mut self, pid: u32) -> bool {
        self.receiver.iter_mut().for_each(|receiver| receiver.receive(&mut self.names));
        self.receiver.as_ref().is_some_and(|receiver| receiver.has_heard_from(pid))
    }
}
