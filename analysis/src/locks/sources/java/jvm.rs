//! Follows one JVM's threads through their waits.

use super::contention::{Contention, Sample};
use super::deadlocks::{self, OpenWait};
use super::naming::{Fields, Groups, Naming, class_title, kind_of_class};
use super::stacks::{Stacks, dotted};
use crate::locks::model::{Charge, Group, Kind, LockName, Process, Wrappers};
use crate::locks::sources::sums::{Ending, add_idle_wait};
use crate::text::escape::Printable;
use crate::text::units::counted;
use std::collections::{BTreeMap, HashMap};
use std::mem::take;
use std::ops::Range;
use tracekit_core::locks::CondvarStats;
use tracekit_core::views::java::{JavaEvent, LockEvent, Rare, Wait, WaitMode};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ThreadKey {
    OfStream(usize),
    Numbered(u32),
}

/// What one file has said of its next events.
pub struct Stream {
    input: usize,
    system_id: u64,
    thread: ThreadKey,
    java_id: Option<u64>,
    file: Option<String>,
    stack: u32,
    class: Vec<u8>,
    mode: WaitMode,
    gives_up: bool,
}

impl Stream {
    pub fn new(input: usize, system_id: u64) -> Self {
        let (java_id, file, stack, class, mode, gives_up) = Default::default();
        Self {
            input,
            system_id,
            thread: ThreadKey::OfStream(input),
            java_id,
            file,
            stack,
            class,
            mode,
            gives_up,
        }
    }
}

#[derive(Default)]
struct Thread {
    /// Java's, or in an older trace the system's.
    id: u64,
    name: String,
    /// A thread that is woken can block on its monitor before its idle wait has ended.
    blocked: Option<LockWait>,
    idle: Option<IdleWait>,
    /// The lock that it has just released, and the waiting that this ended.
    release: Option<(u32, Charge)>,
}

struct LockWait {
    wait: Wait,
    object: u32,
    stack: u32,
    since_ns: u64,
    mode: WaitMode,
}

struct IdleWait {
    kind: Kind,
    class: Vec<u8>,
    since_ns: u64,
}

pub struct Jvm {
    process: Process,
    window: Range<u64>,
    /// From its first event to its latest.
    life: Option<Range<u64>>,
    has_ended: bool,
    lost_events: u64,
    stacks: Stacks,
    fields: Fields,
    threads: HashMap<ThreadKey, Thread>,
    by_java_id: HashMap<u64, ThreadKey>,
    objects: HashMap<u32, Contention>,
    groups: Groups,
    idle: BTreeMap<(&'static str, Vec<u8>), (Kind, CondvarStats)>,
}

impl Jvm {
    pub fn new(id: u64, window: Range<u64>) -> Self {
        // JRastro's agent gives only a random number.
        let process = Process { program: format!("JVM-{id}"), is_from_trace: true, ..Process::default() };
        let (life, has_ended, lost_events, stacks, fields, threads, objects, groups, idle) =
            Default::default();
        Self {
            process,
            window,
            life,
            has_ended,
            lost_events,
            stacks,
            fields,
            threads,
            by_java_id: HashMap::new(),
            objects,
            groups,
            idle,
        }
    }

    fn now(&self) -> u64 {
        self.life.as_ref().map_or(0, |life| life.end)
    }

    /// The clock that stands still outside the window.
    fn counted(&self, time_ns: u64) -> u64 {
        time_ns.clamp(self.window.start, self.window.end)
    }

    /// A definition has no time.
    pub fn take(
        &mut self,
        stream: &mut Stream,
        event: JavaEvent<'_>,
        time_ns: Option<u64>,
        wrappers: &Wrappers,
    ) {
        if let Some(time_ns) = time_ns.filter(|_| !self.has_ended) {
            self.life.get_or_insert(time_ns..time_ns).end = time_ns;
        }
        match event {
            JavaEvent::ThreadStart(start) => {
                self.abandon_waits(stream.thread);
                let (id, name) = (
                    stream.java_id.take().unwrap_or(stream.system_id),
                    Printable(if start.name.is_empty() { b"unnamed" } else { start.name }).to_string(),
                );
                self.threads.insert(stream.thread, Thread { id, name, ..Thread::default() });
            }
            JavaEvent::ThreadEnd => {
                self.abandon_waits(stream.thread);
                self.threads.remove(&stream.thread);
            }
            JavaEvent::BeginWait { wait, object } => self.begin_wait(stream, wait, object),
            JavaEvent::EndWait(wait) => self.end_wait(stream, wait),
            JavaEvent::Free { object } => self.retire(object),
            JavaEvent::Rare(event) => self.take_rare(stream, event, wrappers),
            _ => {}
        }
    }

    fn take_rare(&mut self, stream: &mut Stream, event: Rare<'_>, wrappers: &Wrappers) {
        match event {
            Rare::JvmStart { pid, program } => {
                self.process.pid = pid;
                self.process.program =
                    if program.is_empty() { "java".into() } else { Printable(program).to_string() };
                self.process.program = self.process.program.rsplit('/').next().unwrap_or_default().into();
            }
            Rare::JvmEnd => self.has_ended = true,
            Rare::ThreadIds { java_id, .. } => {
                stream.java_id = Some(java_id);
                self.by_java_id.insert(java_id, stream.thread);
            }
            Rare::Renamed(name) => self.thread(stream).name = Printable(name).to_string(),
            Rare::Switch(0) => stream.thread = ThreadKey::OfStream(stream.input),
            Rare::Switch(number) => stream.thread = ThreadKey::Numbered(number),
            Rare::Detail { stack, class } => {
                stream.stack = stack;
                class.clone_into(&mut stream.class);
            }
            Rare::Frame { stack, line, method } => {
                self.stacks.add_frame(stack, method, (stream.file.take(), line), wrappers)
            }
            Rare::Lock(event) => self.take_lock_event(stream, event),
            Rare::Lost { count, .. } => {
                self.lost_events = self.lost_events.saturating_add(count);
                self.abandon_waits(stream.thread);
                *stream = Stream { thread: stream.thread, ..Stream::new(stream.input, stream.system_id) };
            }
            Rare::Remark => {}
        }
    }

    fn take_lock_event(&mut self, stream: &mut Stream, event: LockEvent<'_>) {
        match event {
            LockEvent::SourceFile(file) => stream.file = Some(Printable(file).to_string()),
            LockEvent::Mode(mode) => stream.mode = mode,
            LockEvent::GaveUp => stream.gives_up = true,
            LockEvent::Release { object } => {
                self.thread(stream).release = self.lock(object).map(|lock| (object, lock.release()));
            }
            LockEvent::ReleaseStack(stack) => {
                if let Some((object, charge)) = self.thread(stream).release.take()
                    && let Some(lock) = self.objects.get_mut(&object)
                {
                    lock.charge_release(stack, &charge);
                }
            }
            LockEvent::Holder { object, thread, stack, took_ns } => {
                let sample =
                    Sample { holder: thread, stack, since_ns: self.now().saturating_sub(took_ns.into()) };
                self.lock(object).into_iter().for_each(|lock| lock.add_sample(sample));
            }
            LockEvent::StaticField { object, name, is_final } => {
                self.fields.add(object, dotted(name), is_final)
            }
            LockEvent::WaiterStack { thread, object, stack } => {
                let waiter = self.by_java_id.get(&thread).and_then(|key| self.threads.get_mut(key));
                if let Some(wait) = waiter
                    .and_then(|waiter| waiter.blocked.as_mut())
                    .filter(|wait| wait.object == object && wait.stack == 0)
                {
                    (wait.stack, wait.mode.like_stack) = (stack, 0);
                }
            }
            LockEvent::MissedWaits(count) => {
                self.process.is_partly_unseen = true;
                let threads = counted(count.into(), "thread");
                self.process.warnings.push(format!(
                    "the waits of {threads} began before the agent was attached, and are left out; `jstack` shows a deadlock among them"
                ));
            }
        }
    }

    fn thread(&mut self, stream: &Stream) -> &mut Thread {
        self.threads
            .entry(stream.thread)
            .or_insert_with(|| Thread { id: stream.system_id, ..Thread::default() })
    }

    /// With its waiting brought up to date.
    fn lock(&mut self, object: u32) -> Option<&mut Contention> {
        let now = self.counted(self.now());
        let lock = self.objects.get_mut(&object)?;
        lock.advance(now);
        Some(lock)
    }

    fn begin_wait(&mut self, stream: &mut Stream, wait: Wait, object: u32) {
        let (since_ns, stack, mode) = (self.now(), take(&mut stream.stack), take(&mut stream.mode));
        let earlier = self.thread(stream).blocked.take();
        earlier.into_iter().for_each(|earlier| self.leave_queue(earlier.object, false));
        if wait.is_contention() {
            self.objects.entry(object).or_insert_with(|| {
                let class = (!stream.class.is_empty()).then(|| dotted(&stream.class));
                let kind =
                    if wait == Wait::ToEnter { Kind::Monitor } else { kind_of_class(class.as_deref()) };
                Contention::new(class, kind)
            });
            self.lock(object).into_iter().for_each(Contention::add_waiter);
            self.thread(stream).blocked = Some(LockWait { wait, object, stack, since_ns, mode });
        } else {
            let kind = match wait {
                _ if mode.is_join => Kind::Join,
                Wait::ForNotify => Kind::Monitor,
                _ if stream.class.ends_with(b"Synchronizer$ConditionObject") => Kind::Condvar,
                _ => Kind::Park,
            };
            self.thread(stream).idle = Some(IdleWait { kind, class: stream.class.clone(), since_ns });
        }
        stream.class.clear();
    }

    fn end_wait(&mut self, stream: &mut Stream, end: Wait) {
        let (has_given_up, thread) = (take(&mut stream.gives_up), self.thread(stream));
        if let Some(blocked) = thread.blocked.take_if(|blocked| blocked.wait.is_ended_by(end)) {
            let ending = match blocked.mode.is_shared {
                _ if has_given_up => Ending::GaveUp,
                true => Ending::AcquiredShared,
                false => Ending::Acquired,
            };
            self.count_wait(&blocked, ending);
        } else if let Some(idle) = thread.idle.take_if(|_| end != Wait::ToEnter) {
            self.count_idle_wait(idle);
        }
    }

    /// How much of a wait that ends now lies in the window, if any does.
    fn overlap(&self, since_ns: u64) -> Option<u64> {
        let is_inside = since_ns < self.window.end && self.now() >= self.window.start;
        is_inside.then(|| self.counted(self.now()) - self.counted(since_ns))
    }

    fn count_wait(&mut self, wait: &LockWait, ending: Ending) {
        self.leave_queue(wait.object, matches!(ending, Ending::Acquired | Ending::AcquiredShared));
        if let (Some(wait_ns), Some(lock)) = (self.overlap(wait.since_ns), self.objects.get_mut(&wait.object))
        {
            // Every use of a semaphore is shared, but none is a read.
            let is_read = ending == Ending::AcquiredShared && matches!(lock.kind, Kind::RwLock(_));
            let ending = if ending == Ending::AcquiredShared && !is_read { Ending::Acquired } else { ending };
            let is_estimate = wait.mode.like_stack != 0;
            let stack = if is_estimate { wait.mode.like_stack } else { wait.stack };
            lock.sums.add_wait(stack, wait_ns, ending);
            if is_estimate {
                lock.sums.mark_waiter_as_estimate(stack);
            }
        }
    }

    fn count_idle_wait(&mut self, IdleWait { kind, class, since_ns }: IdleWait) {
        if let Some(wait_ns) = self.overlap(since_ns) {
            add_idle_wait(
                &mut self.idle.entry((kind.name(), class)).or_insert((kind, CondvarStats::default())).1,
                wait_ns,
            );
        }
    }

    fn leave_queue(&mut self, object: u32, has_acquired: bool) {
        self.lock(object).into_iter().for_each(|lock| lock.remove_waiter(has_acquired));
    }

    /// Their ends are lost, so nobody knows how long they were.
    fn abandon_waits(&mut self, thread: ThreadKey) {
        let Some(thread) = self.threads.get_mut(&thread) else { return };
        thread.idle = None;
        thread.blocked.take().into_iter().for_each(|wait| self.leave_queue(wait.object, false));
    }

    fn naming(&self) -> Naming<'_> {
        Naming { stacks: &self.stacks, fields: &self.fields, objects: &self.objects }
    }

    /// Adds an object's sums to its group.
    fn retire(&mut self, object: u32) {
        if self.objects.get(&object).is_some_and(|lock| !lock.has_waiters())
            && let Some(lock) = self.objects.remove(&object)
        {
            let key = self.naming().key_of(object, &lock);
            self.groups.add(key, lock);
        }
    }

    fn name_of_thread(&self, java_id: u64) -> Option<String> {
        let thread = self.threads.get(self.by_java_id.get(&java_id)?);
        Some(thread.map_or("ended", |thread| &thread.name).into())
    }

    fn list_open_waits(&self) -> Vec<OpenWait> {
        let open_wait = |thread: &Thread| {
            let &LockWait { object, stack, since_ns, mode, .. } =
                thread.blocked.as_ref().filter(|wait| wait.since_ns < self.window.end)?;
            let lock = self.objects.get(&object)?;
            Some(OpenWait {
                thread: thread.id,
                thread_name: thread.name.clone(),
                object,
                stack,
                since_ns,
                is_shared: mode.is_shared && matches!(lock.kind, Kind::RwLock(_)),
                is_timed: mode.is_timed,
                holder: lock.holder(),
                holder_name: lock.holder().and_then(|sample| self.name_of_thread(sample.holder)),
            })
        };
        self.threads.values().filter_map(open_wait).collect()
    }

    /// `None` if it did not run within the window.
    pub fn finish(mut self) -> Option<Process> {
        let life =
            self.life.clone().filter(|life| life.start < self.window.end && life.end >= self.window.start)?;
        let (start_ns, end_ns) = (self.counted(life.start), self.counted(life.end));
        let open_waits = self.list_open_waits();
        for thread in take(&mut self.threads).into_values() {
            thread.blocked.iter().for_each(|wait| self.count_wait(wait, Ending::Unfinished));
            thread.idle.into_iter().for_each(|wait| self.count_idle_wait(wait));
        }
        let (deadlocks, blocked) = deadlocks::find(open_waits, end_ns, &self.naming());
        Vec::from_iter(self.objects.keys().copied()).into_iter().for_each(|object| self.retire(object));

        let idle_group = |((_, class), (kind, stats)): ((_, Vec<u8>), (Kind, CondvarStats))| {
            let class = (!class.is_empty()).then(|| dotted(&class));
            Group::of_waits(
                LockName::Class { class: class_title(class.as_deref()), taken_in: None },
                kind,
                stats,
            )
        };
        let mut process = Process {
            started_ns: life.start,
            skipped_ns: start_ns - life.start,
            elapsed_ns: Some(end_ns - start_ns),
            locks: self.groups.finish(&self.stacks),
            idle: self.idle.into_iter().map(idle_group).collect(),
            deadlocks,
            blocked,
            ..self.process
        };
        if self.lost_events > 0 {
            process.is_partly_unseen = true;
            process.warnings.push(format!(
                "the trace lacks {}, and so may lack waits",
                counted(self.lost_events, "event")
            ));
        }
        Some(process)
    }
}
