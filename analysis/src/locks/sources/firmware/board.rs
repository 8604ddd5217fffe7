//! Follows one board's waits, and who runs during them.

use super::objects::Object;
use super::tasks::{NameId, Tasks, spelled};
use crate::locks::model::{Blocked, Charge, LockName, PriorityInversion, Process, StackOf, Use};
use crate::locks::sources::sums::Ending;
use crate::text::time::decimal;
use crate::text::units::counted;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;
use tracekit_core::dictionary::{Decoded, Dictionary, Emitter, KernelEvent};
use tracekit_core::recorder::{Loss, ObjectAction, ObjectKind, TaskChange, TrackKind};

/// Of the holders that each wait for the next, this many are followed.
const CHAIN_LIMIT: usize = 16;
/// A task that only ever takes a semaphore would be listed as its holder without end.
const HOLDER_LIMIT: usize = 64;

struct Wait {
    object: u64,
    name: NameId,
    start: u64,
    is_timed: bool,
    /// Since when the lock has been held. `None` from its release until it is taken again.
    held_since: Option<u64>,
    /// By the holder and the task at the end of its chain. Their waits are filled in at the end.
    inversions: BTreeMap<(u64, u64), PriorityInversion>,
}

pub struct Board {
    emitter: Emitter,
    window: Range<u64>,
    start: u64,
    now: u64,
    tasks: Tasks,
    /// By task.
    waits: BTreeMap<u64, Wait>,
    objects: BTreeMap<u64, Object>,
    /// By name.
    retired: BTreeMap<String, Object>,
    /// Those from before a gap or a restart too.
    deadlocks: Vec<Vec<Blocked>>,
    lost_events: u64,
}

impl Board {
    pub fn new(emitter: Emitter, start: u64, window: Range<u64>) -> Self {
        let (tasks, (waits, objects, retired)) = (Tasks::new(emitter.process), Default::default());
        Self {
            emitter,
            window,
            start,
            now: start,
            tasks,
            waits,
            objects,
            retired,
            deadlocks: Vec::new(),
            lost_events: 0,
        }
    }

    /// The part of the time since `start` that is in the window.
    fn since(&self, start: u64) -> u64 {
        self.now.saturating_sub(start.max(self.window.start))
    }

    fn is_counting(&self) -> bool {
        self.now >= self.window.start
    }

    pub fn event(&mut self, dictionary: &Dictionary, core: u64, time: u64, event: &Decoded<'_>) {
        self.advance(dictionary, time);
        match *event {
            Decoded::Switch(task, priority) => self.tasks.switch(core, task, priority),
            Decoded::Running(task) => self.tasks.switch(core, task, None),
            Decoded::Interrupt(_) => self.tasks.interrupt(core, true),
            Decoded::Return => self.tasks.interrupt(core, false),
            Decoded::Kernel(KernelEvent::Task { task, change, value }, _) => {
                if matches!(change, TaskChange::Deleted | TaskChange::Suspended) {
                    self.end_wait(dictionary, task, Ending::GaveUp);
                }
                self.tasks.change(task, change, value);
            }
            Decoded::Kernel(KernelEvent::Object { object, kind, action, value }, _) => {
                let is_handler =
                    matches!(action, ObjectAction::TookFromInterrupt | ObjectAction::GaveFromInterrupt);
                self.act(
                    dictionary,
                    self.tasks.on(core).filter(|_| !is_handler),
                    (object, kind),
                    action,
                    value,
                );
            }
            Decoded::Lost(_, Some(Loss::Mismatched | Loss::Undeclared)) => {}
            Decoded::Lost(count, _) => {
                // A ring that overwrites always starts so.
                if self.now > self.start && self.is_counting() {
                    self.lost_events = self.lost_events.saturating_add(count.max(1));
                }
                self.forget(dictionary);
            }
            Decoded::Restart => {
                self.forget(dictionary);
                self.retire_all(dictionary);
            }
            _ => {}
        }
    }

    /// Charges the time up to `time` to the tasks that ran while a more urgent one waited for a preempted holder.
    pub fn advance(&mut self, dictionary: &Dictionary, time: u64) {
        let before = self.now;
        self.now = time.max(before);
        let elapsed = self.since(before);
        let stalled = self
            .waits
            .keys()
            .filter(|_| elapsed > 0)
            .filter_map(|&waiter| Some((waiter, self.preempted_holder(waiter)?)));
        for (waiter, (holder, preempted)) in stalled.collect::<Vec<_>>() {
            let (tasks, Some(wait)) = (&self.tasks, self.waits.get_mut(&waiter)) else { continue };
            let is_less_urgent =
                |task: &u64| tasks.priority(*task).is_some_and(|own| Some(own) < tasks.priority(waiter));
            for other in tasks
                .running()
                .filter(|&task| !dictionary.is_idle(self.emitter.process, task))
                .filter(is_less_urgent)
            {
                let describe = |task| tasks.describe(dictionary, task);
                let inversion =
                    wait.inversions.entry((holder, preempted)).or_insert_with(|| PriorityInversion {
                        waiter: describe(waiter),
                        holder: describe(holder),
                        preempted: describe(preempted),
                        ..PriorityInversion::default()
                    });
                inversion.add_run(&describe(other), elapsed);
            }
        }
    }

    fn holder_for(&self, waiter: u64) -> Option<u64> {
        let wait = self.waits.get(&waiter).filter(|wait| wait.held_since.is_some())?;
        self.objects.get(&wait.object)?.only_holder().filter(|&holder| holder != waiter)
    }

    /// The holder that a task waits for, that one's, and so on.
    fn chain(&self, waiter: u64) -> impl Iterator<Item = u64> {
        std::iter::successors(self.holder_for(waiter), |&holder| self.holder_for(holder)).take(CHAIN_LIMIT)
    }

    /// The holder and the last of its chain, if all that keeps the last from going on is that others run.
    fn preempted_holder(&self, waiter: u64) -> Option<(u64, u64)> {
        Some((
            self.holder_for(waiter)?,
            self.chain(waiter).last().filter(|&last| self.tasks.is_preempted(last))?,
        ))
    }

    /// `task` is `None` for a handler, and where it is not known who runs.
    fn act(
        &mut self,
        dictionary: &Dictionary,
        task: Option<u64>,
        (id, kind): (u64, ObjectKind),
        action: ObjectAction,
        value: u32,
    ) {
        use ObjectAction::*;
        task.into_iter().for_each(|task| {
            self.tasks
                .set_can_run(task, !matches!(action, BlockedTaking | BlockedWithTimeout | BlockedGiving))
        });
        if matches!(action, Created | Deleted) {
            return self.retire(dictionary, id);
        }
        if !matches!(kind, ObjectKind::Mutex | ObjectKind::Semaphore | ObjectKind::CountingSemaphore) {
            return;
        }
        let (now, is_counting) = (self.now, self.is_counting());
        let was_waiting = task.and_then(|task| self.waits.get(&task)).is_some_and(|wait| wait.object == id);
        let object = self.objects.entry(id).or_insert_with(|| Object::new(kind));
        match (action, task) {
            (BlockedTaking | BlockedWithTimeout, Some(task)) => {
                if kind == ObjectKind::Mutex && object.holders.is_empty() && value != 0 {
                    object.holders.push((value.into(), None));
                }
                if !was_waiting {
                    self.end_wait(dictionary, task, Ending::GaveUp);
                }
                let (name, inversions) = (self.tasks.name_id(dictionary, task), BTreeMap::new());
                let wait = self.waits.entry(task).or_insert(Wait {
                    object: id,
                    name,
                    start: now,
                    is_timed: action == BlockedWithTimeout,
                    held_since: None,
                    inversions,
                });
                wait.held_since.get_or_insert(now);
            }
            (TakeFailed | Peeked, Some(task)) if was_waiting => {
                self.end_wait(dictionary, task, Ending::GaveUp)
            }
            (TakeFailed, _) => object.sums.stats.failed_tries += u64::from(is_counting),
            (Took | TookFromInterrupt, _) => {
                object.is_self_served |= object.first_giver.take().is_some_and(|giver| Some(giver) == task);
                let previous = std::mem::replace(&mut object.last_taker, task);
                object.sums.stats.owner_changes +=
                    u64::from(is_counting && previous.is_some() && previous != task);
                object.sums.stats.acquired += u64::from(is_counting && !was_waiting);
                task.into_iter()
                    .filter(|_| was_waiting)
                    .for_each(|task| self.end_wait(dictionary, task, Ending::Acquired));
                self.take(id, task);
            }
            (Gave | GaveFromInterrupt, _) => self.give(dictionary, id, task),
            _ => {}
        }
    }

    fn take(&mut self, id: u64, task: Option<u64>) {
        let Some(object) = self.objects.get_mut(&id) else { return };
        if object.kind != ObjectKind::CountingSemaphore || object.holders.len() >= HOLDER_LIMIT {
            object.holders.clear();
        }
        object.holders.extend(task.map(|task| (task, Some(self.now))));
        self.waits
            .values_mut()
            .filter(|wait| wait.object == id)
            .for_each(|wait| _ = wait.held_since.get_or_insert(self.now));
    }

    fn give(&mut self, dictionary: &Dictionary, id: u64, task: Option<u64>) {
        let waiters: Vec<_> =
            self.waits.iter().filter(|wait| wait.1.object == id).map(|wait| *wait.0).collect();
        waiters.iter().for_each(|&waiter| self.blame(dictionary, waiter, task));
        let (now, from) = (self.now, self.window.start);
        let Some(object) = self.objects.get_mut(&id) else { return };
        match object.holders.iter().position(|holder| Some(holder.0) == task) {
            Some(position) => {
                object.returns += 1;
                let since = object.holders.remove(position).1.filter(|_| now >= from);
                since.into_iter().for_each(|since| object.sums.add_hold(now - since.max(from)));
            }
            // A semaphore that is a lock is given once before its first use, and a gap may hide a taking.
            None if task.is_some() && object.last_taker.is_none() => object.first_giver = task,
            None => {
                object.signals += 1;
                object.holders.pop();
            }
        }
    }

    /// Charges a holder with the waiting since the lock was last taken.
    fn blame(&mut self, dictionary: &Dictionary, waiter: u64, holder: Option<u64>) {
        let Some((id, since)) =
            self.waits.get_mut(&waiter).and_then(|wait| Some((wait.object, wait.held_since.take()?)))
        else {
            return;
        };
        let wait_ns = self.since(since);
        let Some(object) = self.objects.get_mut(&id).filter(|_| wait_ns > 0) else { return };
        match holder.filter(|&holder| holder != waiter) {
            Some(holder) => object.sums.blame(
                (self.tasks.name_id(dictionary, holder), StackOf::Call),
                &Charge { count: 1, wait_ns, wait_max_ns: wait_ns, ..Charge::default() },
            ),
            None => object.has_unseen_holds = true,
        }
    }

    fn end_wait(&mut self, dictionary: &Dictionary, task: u64, ending: Ending) {
        // The last task to take a signal keeps nobody waiting.
        let is_lock = self
            .waits
            .get(&task)
            .and_then(|wait| self.objects.get(&wait.object))
            .is_some_and(Object::is_lock);
        self.blame(dictionary, task, self.holder_for(task).filter(|_| is_lock));
        let Some(wait) = self.waits.remove(&task).filter(|_| self.is_counting()) else { return };
        let (wait_ns, start_ns) = (self.since(wait.start), wait.start.max(self.window.start));
        let Some(object) = self.objects.get_mut(&wait.object) else { return };
        object.sums.add_wait(wait.name, wait_ns, ending);
        for inversion in wait.inversions.into_values() {
            object.add_inversion(PriorityInversion {
                count: 1,
                wait_ns,
                wait_max_ns: wait_ns,
                worst_at_ns: start_ns,
                ..inversion
            });
        }
    }

    /// After a gap, nothing is known of who holds or waits.
    /// Returns the tasks that were blocked outside any deadlock.
    fn forget(&mut self, dictionary: &Dictionary) -> Vec<Blocked> {
        let blocked = if self.is_counting() { self.find_deadlocks(dictionary) } else { Vec::new() };
        while let Some(&task) = self.waits.keys().next() {
            self.end_wait(dictionary, task, Ending::Unfinished);
        }
        self.objects.values_mut().for_each(|object| (object.holders, object.last_taker) = Default::default());
        self.tasks.forget();
        blocked
    }

    fn name_of(&self, dictionary: &Dictionary, id: u64, object: &Object) -> String {
        spelled(|out| dictionary.write_object_name(self.emitter.process, (object.kind, id), out))
    }

    /// Its id may pass to another.
    fn retire(&mut self, dictionary: &Dictionary, id: u64) {
        let Some(object) = self.objects.remove(&id) else { return };
        match self.retired.entry(self.name_of(dictionary, id, &object)) {
            Entry::Occupied(entry) => entry.into_mut().merge(object),
            Entry::Vacant(entry) => _ = entry.insert(object),
        }
    }

    fn retire_all(&mut self, dictionary: &Dictionary) {
        while let Some(&id) = self.objects.keys().next() {
            self.retire(dictionary, id);
        }
    }

    /// The task, if it waits for a lock. With `held`, it also says which lock of that waiter's it holds.
    fn blocked(&self, dictionary: &Dictionary, task: u64, held: Option<u64>) -> Option<Blocked> {
        let holder = self.holder_for(task);
        let wait = self.waits.get(&task)?;
        let use_of = |id: u64| {
            let object = self.objects.get(&id).filter(|object| object.is_lock())?;
            let name = LockName::Own(self.name_of(dictionary, id, object));
            Some(Use { name, address: 0, is_read: false, stack: Vec::new() })
        };
        Some(Blocked {
            thread: task,
            thread_name: self.tasks.describe(dictionary, task).name,
            wait_ns: Some(self.since(wait.start)),
            holds: held.and_then(|waiter| use_of(self.waits.get(&waiter)?.object)),
            wants: use_of(wait.object)?,
            holder,
            holder_stack: Vec::new(),
            holder_name: holder.map(|holder| self.tasks.describe(dictionary, holder).name),
            has_sampled_holds: false,
        })
    }

    /// Returns the other tasks that are blocked.
    fn find_deadlocks(&mut self, dictionary: &Dictionary) -> Vec<Blocked> {
        let mut others = Vec::new();
        for task in self.waits.keys().copied().collect::<Vec<_>>() {
            let chain: Vec<_> = self.chain(task).collect();
            let cycle = chain.iter().position(|&holder| holder == task).map(|last| &chain[..=last]);
            let is_endless = |task: &u64| self.waits.get(task).is_some_and(|wait| !wait.is_timed);
            let cycle = cycle.filter(|cycle| cycle.iter().all(is_endless));
            let threads = cycle.and_then(|cycle| {
                let before = [task].into_iter().chain(cycle.iter().copied());
                cycle
                    .iter()
                    .zip(before)
                    .map(|(&own, before)| self.blocked(dictionary, own, Some(before)))
                    .collect::<Option<Vec<_>>>()
            });
            match threads {
                Some(threads) if threads.iter().all(|other| other.thread >= task) => {
                    self.deadlocks.push(threads)
                }
                Some(_) => {}
                None => others.extend(self.blocked(dictionary, task, None)),
            }
        }
        others.sort_by_key(|thread| std::cmp::Reverse(thread.wait_ns));
        others
    }

    pub fn finish(mut self, dictionary: &Dictionary) -> Process {
        let Emitter { process: number, id, .. } = self.emitter;
        let mut process = Process {
            pid: id as u32,
            program: spelled(|out| dictionary.write_track_name(number, (TrackKind::Process, id), out)),
            started_ns: number.into(),
            skipped_ns: self.window.start,
            elapsed_ns: Some(self.since(self.start)),
            is_from_trace: true,
            is_board: true,
            ..Process::default()
        };
        process.blocked = self.forget(dictionary);
        process.deadlocks = std::mem::take(&mut self.deadlocks);
        self.retire_all(dictionary);
        if self.start >= self.window.end || !self.is_counting() {
            process.is_partly_unseen = true;
            let (edge, time) = if self.is_counting() { ("starts", self.start) } else { ("ends", self.now) };
            process
                .warnings
                .push(format!("its trace {edge} at {} s, outside the stretch to count", decimal(time, 9)));
        } else if self.now == 0 && !self.retired.is_empty() {
            process
                .warnings
                .push("all its events have the same time: the recorder's clock did not run".into());
        } else if self.retired.is_empty() {
            process.is_partly_unseen = true;
            process
                .warnings
                .push("its events have no mutex or semaphore: tracekit/freertos.h records those, but a ring keeps only its latest".into());
        }
        if self.lost_events > 0 {
            process.warnings.push(format!(
                "with {}, some waits may be missing or cut short",
                counted(self.lost_events, "lost event")
            ));
        }
        self.retired.into_iter().for_each(|(name, object)| object.add_to(&mut process, name, &self.tasks));
        process.priority_inversions.sort_by_key(|inversion| std::cmp::Reverse(inversion.inverted_ns()));
        process
    }
}
