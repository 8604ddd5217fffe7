//! Samples a process, and perhaps all that it starts, at a cost of about 2% of one processor.

use super::sampler::Sampler;
use super::tasks::{self, now_ns};
use crate::locks::model::Process;
use crate::locks::sources::lock_file::LockFile;
use crate::locks::sources::native::NativeNames;
use anyhow::{bail, ensure};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;
use tracekit_host::system::system_ns;

const LEAST_INTERVAL_NS: u64 = 3_000_000;
const UNTHREADED_INTERVAL_NS: u64 = 12_000_000;
const GREATEST_INTERVAL_NS: u64 = 250_000_000;
const CHILDREN_INTERVAL_NS: u64 = 100_000_000;
/// A process that is ending refuses a look or two.
const LEAST_REFUSALS: u32 = 5;

#[derive(Default)]
struct Member {
    /// The inode of its program, and the start of its lock file. Either changes when it runs another.
    identity: (u64, Option<u64>),
    sampler: Option<Sampler>,
    refusals: u32,
}

pub struct Survey {
    root: u32,
    /// Otherwise the root was started without us, and is all that is wanted.
    has_descendants: bool,
    members: BTreeMap<u32, Member>,
    ended: Vec<Sampler>,
    /// The pid and start of each lock file that has been seen. Once its process has ended, the pid may be a stranger's.
    known_files: HashSet<(u32, u64)>,
    /// By pid: its name, and why it cannot be looked into.
    refusers: BTreeMap<u32, (String, String)>,
    swept_ns: u64,
    due_ns: u64,
    children_due_ns: u64,
    /// The processor time from one sweep to the next on average, and all of it at the last.
    cost_ns: u64,
    used_ns: u64,
}

impl Survey {
    /// Of a child of ours, and of its descendants.
    pub fn of_child(root: u32) -> Self {
        let (now, members, (ended, known_files, refusers)) =
            (now_ns(), [(root, Member::default())].into(), Default::default());
        let due_ns = now + LEAST_INTERVAL_NS;
        Self {
            root,
            has_descendants: true,
            members,
            ended,
            known_files,
            refusers,
            swept_ns: now,
            due_ns,
            children_due_ns: now,
            cost_ns: 0,
            used_ns: 0,
        }
    }

    /// Of one process that is running already.
    pub fn attach(pid: u32) -> anyhow::Result<Self> {
        ensure!(!tasks::has_ended(pid), "there is no process {pid}");
        let last_thread = tasks::threads_of(pid).last().copied().unwrap_or(pid);
        if tasks::look_at(pid, last_thread)
            .is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
        {
            bail!("no right to look into process {pid}: {}", tasks::missing_right(pid));
        }
        Ok(Self { has_descendants: false, ..Self::of_child(pid) })
    }

    pub fn has_ended(&self) -> bool {
        tasks::has_ended(self.root)
    }

    /// When to call `sweep`, on `CLOCK_MONOTONIC`.
    pub fn due_ns(&self) -> u64 {
        self.due_ns
    }

    /// `files` has the latest lock file of each process that has any.
    pub fn sweep(&mut self, mut files: HashMap<u32, &mut LockFile>) {
        let now = now_ns();
        // Nothing is known of a time in which this process was stopped.
        let ns = (now - std::mem::replace(&mut self.swept_ns, now)).min(2 * GREATEST_INTERVAL_NS);
        let fresh = files.iter().filter(|(pid, file)| self.known_files.insert((**pid, file.started_ns())));
        let mut pids: Vec<_> = fresh.map(|(&pid, _)| pid).collect();
        if self.has_descendants && now >= self.children_due_ns {
            pids.extend(self.members.keys().flat_map(|&pid| tasks::children_of(pid)));
            self.children_due_ns = now + CHILDREN_INTERVAL_NS;
        }
        pids.into_iter().for_each(|pid| _ = self.members.entry(pid).or_default());
        for (pid, mut member) in std::mem::take(&mut self.members) {
            match tasks::thread_count(pid) {
                Ok(count) => {
                    // Only another thread can keep one waiting for a lock that the agent does not see.
                    if count > 1 || !self.has_descendants {
                        self.look(pid, &mut member, count, files.remove(&pid), ns);
                    }
                    self.members.insert(pid, member);
                }
                Err(_) => self.retire(member.sampler),
            }
        }
        // The first sight of a module or a stack costs far more than any later one.
        let used_before = std::mem::replace(&mut self.used_ns, system_ns(libc::CLOCK_THREAD_CPUTIME_ID));
        let cost_ns = self.used_ns.saturating_sub(used_before).min(2 * self.cost_ns + 100_000);
        self.cost_ns = (7 * self.cost_ns + cost_ns) / 8;
        let has_threads = self.members.values().any(|member| member.sampler.is_some());
        let least_ns = if has_threads { LEAST_INTERVAL_NS } else { UNTHREADED_INTERVAL_NS };
        let interval = (50 * self.cost_ns).clamp(least_ns, GREATEST_INTERVAL_NS);
        // The clock's low digits keep the looks out of step with the program's own timers.
        self.due_ns = now_ns() + interval + now % 1021 * interval / 2048;
    }

    fn look(
        &mut self,
        pid: u32,
        member: &mut Member,
        thread_count: u64,
        file: Option<&mut LockFile>,
        ns: u64,
    ) {
        let program =
            std::fs::metadata(format!("/proc/{pid}/exe")).map_or(member.identity.0, |found| found.ino());
        let identity = (program, file.as_deref().map(LockFile::started_ns));
        if std::mem::replace(&mut member.identity, identity) != identity {
            self.retire(member.sampler.take());
        }
        let sampler =
            member.sampler.get_or_insert_with(|| Sampler::new(pid, file.as_deref(), self.swept_ns - ns));
        let file = file.filter(|_| sampler.counted_since_ns.is_some());
        member.refusals = sampler
            .look(thread_count, file, ns, self.swept_ns)
            .map_or(member.refusals.saturating_add(1), |()| 0);
        if member.refusals == LEAST_REFUSALS {
            self.refusers.insert(pid, (tasks::name_of(pid, pid), tasks::missing_right(pid)));
        }
    }

    fn retire(&mut self, sampler: Option<Sampler>) {
        if let Some(mut sampler) =
            sampler.filter(|sampler| !sampler.tally.is_empty() || !self.has_descendants)
        {
            sampler.stop();
            self.ended.push(sampler);
        }
    }

    /// Leaves out all that has been seen so far.
    pub fn skip(&mut self) {
        self.ended.clear();
        for sampler in self.members.values_mut().filter_map(|member| member.sampler.as_mut()) {
            sampler.tally.clear();
            sampler.started_ns = sampler.looked_ns;
        }
    }

    /// For a process with no agent, until it ends or the time is up.
    pub fn run_for(&mut self, duration: Duration) {
        let start = std::time::Instant::now();
        while start.elapsed() < duration && !self.has_ended() {
            std::thread::sleep(Duration::from_nanos(self.due_ns.saturating_sub(now_ns())));
            self.sweep(HashMap::new());
        }
    }

    /// The threads that may be in a deadlock, and since when.
    pub fn long_waits(&self) -> impl Iterator<Item = (u32, u64)> {
        self.members.values().flat_map(|member| &member.sampler).flat_map(Sampler::long_waits)
    }

    /// Adds to the processes that the agent has counted, and adds those that it has not.
    pub fn add_to(&self, processes: &mut Vec<Process>, names: &mut NativeNames) {
        let live = self.members.values().flat_map(|member| &member.sampler).map(|sampler| (sampler, true));
        for (sampler, is_member) in self.ended.iter().map(|sampler| (sampler, false)).chain(live) {
            let mut found = sampler.read(names);
            let is_same = |process: &&mut Process| {
                (process.pid, Some(process.started_ns)) == (found.pid, sampler.counted_since_ns)
            };
            match processes.iter_mut().find(is_same) {
                Some(process) => process.add(found),
                None if found.has_locks() || !self.has_descendants => {
                    found.is_running = is_member && !tasks::has_ended(found.pid);
                    processes.push(found);
                }
                None => {}
            }
        }
        for (&pid, (program, reason)) in &self.refusers {
            let warnings = vec![format!(
                "waits in stdio, malloc and all else that the agent cannot see were not sampled: {reason}"
            )];
            let found = Process {
                pid,
                program: program.clone(),
                warnings,
                is_partly_unseen: true,
                ..Process::default()
            };
            match processes.iter_mut().rfind(|process| process.pid == pid) {
                Some(process) => process.add(found),
                None => processes.push(found),
            }
        }
    }
}
