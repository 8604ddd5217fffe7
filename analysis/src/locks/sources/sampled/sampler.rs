//! Looks at the threads of one program of one process.

use super::mappings::mapped_files;
use super::stacks::Memory;
use super::tally::{Sample, Tally, Waiter};
use super::tasks::{self, Asleep, FutexWait};
use crate::locks::model::Process;
use crate::locks::sources::counts::contents::{Hold, Thread, Wait};
use crate::locks::sources::counts::describe;
use crate::locks::sources::lock_file::LockFile;
use crate::locks::sources::native::NativeNames;
use std::collections::{BTreeMap, HashMap};
use std::io;
use tracekit_core::locks::file::layout::{self, FLAG_TIMED_WAIT, Use};

/// A thread that has been found behind one holder for so long is taken to be blocked.
const BLOCKED_NS: u64 = 1_000_000_000;

#[derive(Default)]
struct Watched {
    inner_id: u32,
    /// What it was last found with, and the stack that that came to.
    last_stack: Option<(Asleep, Vec<u8>, u64)>,
    wait: Option<Sighted>,
}

#[derive(Clone, Copy)]
struct Sighted {
    waiter: Waiter,
    futex: FutexWait,
    holder: Option<u32>,
    since_ns: u64,
}

pub struct Sampler {
    pid: u32,
    program: String,
    /// The start of the lock file that counts the rest of its waits, if it has one.
    pub counted_since_ns: Option<u64>,
    pub started_ns: u64,
    pub looked_ns: u64,
    threads: BTreeMap<u32, Watched>,
    /// It is opened at the first wait that needs it.
    memory: Option<Memory>,
    /// The ids of the stacks that have been seen, and of what stands in for others.
    stack_ids: HashMap<Result<Vec<u64>, String>, u64>,
    listed_ns: u64,
    pub tally: Tally,
}

impl Sampler {
    pub fn new(pid: u32, file: Option<&LockFile>, now_ns: u64) -> Self {
        let file = file.filter(|_| mapped_files(pid).iter().any(|mapped| mapped.is_agents()));
        let (threads, memory, stack_ids, tally) = Default::default();
        let (program, counted_since_ns) = (tasks::name_of(pid, pid), file.map(LockFile::started_ns));
        Self {
            pid,
            program,
            counted_since_ns,
            started_ns: now_ns,
            looked_ns: now_ns,
            threads,
            memory,
            stack_ids,
            listed_ns: 0,
            tally,
        }
    }

    /// Each wait that is found, and that `file` does not count, stands for `ns`.
    pub fn look(
        &mut self,
        thread_count: u64,
        mut file: Option<&mut LockFile>,
        ns: u64,
        now_ns: u64,
    ) -> io::Result<()> {
        self.looked_ns = now_ns;
        if thread_count != self.threads.len() as u64 {
            let mut known = std::mem::take(&mut self.threads);
            let fresh = |id| Watched { inner_id: tasks::inner_id(self.pid, id), ..Watched::default() };
            self.threads = tasks::threads_of(self.pid)
                .into_iter()
                .map(|id| (id, known.remove(&id).unwrap_or_else(|| fresh(id))))
                .collect();
        }
        let mut counted_waits = || {
            // A record that an ended thread has left may have the same id as a later one.
            let mut waits = file.as_mut().map(|file| file.waits()).unwrap_or_default();
            waits.sort_by_key(|(_, wait)| wait.began);
            HashMap::<u32, layout::Wait>::from_iter(waits)
        };
        let (before, mut found, mut ended) = (counted_waits(), Vec::new(), Vec::new());
        for (&id, thread) in &mut self.threads {
            let is_counted = before.get(&thread.inner_id).is_some_and(|wait| wait.address != 0);
            match if is_counted { Ok(None) } else { tasks::look_at(self.pid, id) } {
                Ok(Some(asleep @ Asleep { futex: Some(futex), .. })) => found.push((id, asleep, futex)),
                Ok(_) => thread.wait = None,
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied && id != self.pid => {
                    return Err(error);
                }
                Err(_) if id == self.pid => thread.wait = None,
                Err(_) => ended.push(id),
            }
        }
        ended.iter().for_each(|id| _ = self.threads.remove(id));
        // A wait that the agent counts may have begun and ended meanwhile.
        let after = if found.is_empty() { HashMap::new() } else { counted_waits() };
        found.retain(|(id, ..)| {
            before.get(&self.threads[id].inner_id) == after.get(&self.threads[id].inner_id)
        });
        found.into_iter().for_each(|(id, asleep, futex)| self.add(id, asleep, futex, ns));
        Ok(())
    }

    fn add(&mut self, id: u32, asleep: Asleep, futex: FutexWait, ns: u64) {
        if self.memory.is_none() {
            self.memory = Memory::open(self.pid);
        }
        let owner = self.memory.as_ref().and_then(|memory| memory.owner_of_mutex(futex.address));
        let holder =
            self.threads.iter().find(|(_, thread)| Some(thread.inner_id) == owner).map(|(&id, _)| id);
        let holder_state = holder.and_then(|holder| tasks::look_at(self.pid, holder).ok()?);
        let holder_stack = holder.map(|holder| self.stack_of_holder(holder, holder_state));
        let is_like_lock = self.memory.as_ref().is_some_and(|memory| memory.is_like_lock(asleep, futex));
        let waiter =
            Waiter { address: futex.address, stack: self.stack_of(id, asleep).unwrap_or(0), thread: id };
        if !self.tally.places.contains_key(&futex.address) {
            self.list_modules();
            self.tally
                .places
                .extend(self.memory.as_ref().map(|memory| (futex.address, memory.place_of(futex.address))));
        }
        let Some(thread) = self.threads.get_mut(&id) else { return };
        let same = thread.wait.filter(|last| last.waiter == waiter && last.holder == holder);
        thread.wait = Some(Sighted {
            waiter,
            futex,
            holder,
            since_ns: same.map_or(self.looked_ns, |last| last.since_ns),
        });
        self.tally.add(Sample {
            waiter,
            ns,
            is_new_wait: same.is_none(),
            is_like_lock,
            is_behind_event_loop: holder_state.is_some_and(|state| state.is_in_event_loop),
            holder_stack,
        });
    }

    /// Linux shows no registers of a thread that is running.
    fn stack_of_holder(&mut self, id: u32, asleep: Option<Asleep>) -> u64 {
        let stack = asleep.and_then(|asleep| self.stack_of(id, asleep));
        stack.unwrap_or_else(|| {
            self.stack_id(Err(format!("thread {id} '{}', while it ran", tasks::name_of(self.pid, id))))
        })
    }

    /// `None` if the thread has gone on before its stack was copied.
    fn stack_of(&mut self, id: u32, asleep: Asleep) -> Option<u64> {
        if self.listed_ns == 0 {
            self.list_modules();
        }
        let memory = self.memory.as_ref()?;
        let copy = memory.copy_stack(asleep);
        if let Some((_, _, stack)) =
            self.threads.get(&id)?.last_stack.as_ref().filter(|last| last.0 == asleep && last.1 == copy)
        {
            return Some(*stack);
        }
        tasks::look_at(self.pid, id).ok()?.filter(|&again| again == asleep)?;
        let stack = self.stack_id(Ok(memory.unwind(asleep, &copy)));
        self.threads.get_mut(&id)?.last_stack = Some((asleep, copy, stack));
        Some(stack)
    }

    fn stack_id(&mut self, stack: Result<Vec<u64>, String>) -> u64 {
        if let Some(&id) = self.stack_ids.get(&stack) {
            return id;
        }
        let id = self.stack_ids.len() as u64 + 1;
        match &stack {
            Ok(frames) => {
                self.list_modules();
                self.tally.stacks.extend(self.memory.as_ref().map(|memory| (id, memory.calls(frames))));
            }
            Err(words) => _ = self.tally.stand_ins.insert(id, words.clone()),
        }
        self.stack_ids.insert(stack, id);
        id
    }

    /// At most once in a look.
    fn list_modules(&mut self) {
        if std::mem::replace(&mut self.listed_ns, self.looked_ns) != self.looked_ns {
            self.memory.iter_mut().for_each(|memory| memory.list_modules(&mut self.tally.modules));
        }
    }

    /// Gives back what only looking needs.
    pub fn stop(&mut self) {
        (self.memory, self.stack_ids) = Default::default();
        self.threads.values_mut().for_each(|thread| thread.last_stack = None);
    }

    fn blocked(&self) -> impl Iterator<Item = (u32, Sighted)> {
        let waits = self.threads.iter().filter_map(|(&id, thread)| Some((id, thread.wait?)));
        waits.filter(|(_, wait)| wait.holder.is_some() && self.looked_ns - wait.since_ns >= BLOCKED_NS)
    }

    /// Each such thread, and since when.
    pub fn long_waits(&self) -> impl Iterator<Item = (u32, u64)> {
        self.blocked().map(|(id, wait)| (id, wait.since_ns))
    }

    pub fn read(&self, names: &mut NativeNames) -> Process {
        let (mut contents, sites) = self.tally.contents();
        let blocked: Vec<_> =
            self.blocked().filter_map(|(id, wait)| Some((id, wait, *sites.get(&wait.waiter)?))).collect();
        let lock = |wait: &Sighted, site, stack| Use {
            lifetime: wait.futex.address,
            site,
            address: wait.futex.address,
            is_shared: 0,
            stack,
        };
        for (id, wait, site) in &blocked {
            let wanted = blocked.iter().filter(|(_, other, _)| other.holder == Some(*id));
            let held: BTreeMap<_, _> =
                wanted.map(|(_, other, site)| (other.futex.address, lock(other, *site, 0))).collect();
            contents.threads.push(Thread {
                id: (*id).into(),
                name: tasks::name_of(self.pid, *id),
                wait: Some(Wait {
                    lock: lock(wait, *site, wait.waiter.stack),
                    since_ns: wait.since_ns,
                    flags: if wait.futex.has_deadline { FLAG_TIMED_WAIT } else { 0 },
                    holder: wait.holder.map(u64::from),
                    holder_stack: 0,
                    condvar: None,
                }),
                holds: held.into_values().map(|lock| Hold { lock, open: None }).collect(),
            });
        }
        Process {
            pid: self.pid,
            program: self.program.clone(),
            started_ns: self.started_ns,
            elapsed_ns: Some(self.looked_ns - self.started_ns),
            is_only_sampled: self.counted_since_ns.is_none(),
            ..describe(contents, names, Some(self.looked_ns))
        }
    }
}
