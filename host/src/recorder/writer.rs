//! Writes one file: its declarations and modules as they are first needed, its events, and its losses.

use super::context::Context;
use super::disk::{PerLoss, SMALLEST_BUFFER_BYTES};
use super::event::{Event, Stack, addresses_of, code_addresses};
use super::file::File;
use super::module_table::Announced;
use super::names::Name;
use super::stored_stacks::StoredStacks;
use crate::clock::Segment;
use crate::fork;
use crate::modules::{Library, lookups_are_lock_free};
use core::cell::Cell;
use tracekit_core::recorder::vocabulary::{self, END_LAYOUT, FIRST_RESERVED, LOST_LAYOUT, Module};
use tracekit_core::recorder::{Declared, Draft, FileRole, Loss, TrackKind, Writable, stack_pieces};

/// Kept free for the counts of what is lost, and for the end of the file.
const RESERVED_WORDS: usize = 112;
/// A time base may come before any event.
const TIME_WORDS: usize = 7;
/// The most that a module's event takes.
const MODULE_WORDS: usize = 250;

/// How often to describe an address at which libraries keep changing, before it is left unknown.
const ANNOUNCE_TRIES: usize = 4;

/// Whose file it is.
#[derive(Clone, Copy)]
pub struct Owner {
    /// The file's second id, which is 0 for the process.
    pub id: u64,
    pub role: FileRole,
    pub name: Option<Name>,
}

impl Owner {
    pub const PROCESS: Self = Self { id: 0, role: FileRole::Main, name: None };
}

/// What became of an event.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Kept,
    /// It is counted in the file.
    Lost,
    /// There is no file to count it in.
    Unfiled(Loss),
}

/// What every event needs comes first.
#[repr(C)]
pub struct Writer {
    /// Of the process that it belongs to.
    epoch: u32,
    segment: Segment,
    /// Events that end up to here need nothing but their stores.
    limit: usize,
    file: Option<File>,
    /// A bit for each type that the file has declared.
    declared: [u32; FIRST_RESERVED as usize / 32 + 1],
    /// Why events are being dropped. The next try is when the segment ends.
    stall: Option<Loss>,
    /// Where the buffer has the count of the events that were lost since the last flush.
    gaps: PerLoss<Cell<Option<usize>>>,
    owner: Owner,
    announced: Announced,
    stacks: StoredStacks,
}

impl Writer {
    /// The file is made at the first event.
    pub fn new(owner: Owner) -> Self {
        let (segment, gaps, announced, stacks) = Default::default();
        Self {
            epoch: fork::epoch(),
            segment,
            limit: 0,
            file: None,
            declared: [0; _],
            stall: None,
            gaps,
            owner,
            announced,
            stacks,
        }
    }

    /// False for one that was inherited over a fork. Its file is the parent's.
    #[inline(always)]
    pub fn is_of_this_process(&self) -> bool {
        fork::is_current(self.epoch)
    }

    pub fn has_file(&self) -> bool {
        self.file.is_some()
    }

    /// The start and length of its buffer, or zeros.
    pub fn buffer(&self) -> (usize, usize) {
        self.file.as_ref().map_or((0, 0), |file| (file.buffer_start(), file.buffer_bytes()))
    }

    /// `None` if the clock needs the slow path.
    #[inline(always)]
    pub fn now_ns(&self) -> Option<u64> {
        self.segment.now_ns()
    }

    #[inline(always)]
    fn has_declared(&self, number: u16) -> bool {
        self.declared.get(usize::from(number) / 32).is_some_and(|bits| bits >> (number % 32) & 1 != 0)
    }

    /// Whether the trace has the right module, or none, for each code address.
    #[inline(always)]
    pub fn knows_code(&self, context: &Context, declared: &Declared, values: &[u64]) -> bool {
        code_addresses(declared, values).all(|address| context.modules.is_known(address, &self.announced))
    }

    /// Whether the file has these stacks, and the right modules for their frames.
    #[inline(never)]
    fn knows_stacks(&self, context: &Context, stacks: &[Stack<'_>]) -> bool {
        stacks.iter().filter(|stack| stack.id != 0).all(|stack| {
            let are_known = || context.modules.are_known(addresses_of(stack.frames), &self.announced);
            self.stacks.get(stack.id).is_some_and(|is_permanent| is_permanent || are_known())
        })
    }

    /// False, with nothing done, if it takes more than a few stores.
    #[inline(always)]
    pub fn try_put(&self, event: &impl Writable, number: u16) -> bool {
        let Some(file) = &self.file else { return false };
        let Some(now_ns) = self.now_ns() else { return false };
        let is_ready = file.tail.len() + event.words() <= self.limit
            && self.has_declared(number)
            && self.is_of_this_process();
        if is_ready {
            file.tail.put(event, now_ns);
        }
        is_ready
    }

    /// `None`, with nothing done, if it takes the slow path.
    #[inline(always)]
    pub fn try_record(&mut self, context: &Context, event: &Event<'_>) -> Option<Outcome> {
        let is_known = || {
            self.knows_code(context, event.declared, event.values)
                && (event.stacks.is_empty() || self.knows_stacks(context, event.stacks))
        };
        if !self.is_of_this_process() || (self.stall.is_none() && !is_known()) {
            return None;
        }
        // The segment matters for a given time too: its end is when the disk is looked at again.
        let time_ns = event.time_ns.unwrap_or(self.now_ns()?);
        if let Some(loss) = self.stall {
            return Some(self.count_loss(1, loss, time_ns));
        }
        let file = self
            .file
            .as_ref()
            .filter(|file| file.tail.covers(time_ns) && self.has_declared(event.declared.number))?;
        (file.tail.len() + event.words(file.buffer_bytes()) <= self.limit).then(|| {
            event.put(&file.tail, file.buffer_bytes(), time_ns);
            Outcome::Kept
        })
    }

    /// Moves on to the clock's current segment.
    pub fn renew_clock(&mut self, context: &Context) -> u64 {
        self.now_ns().unwrap_or_else(|| {
            let now_ns;
            (self.segment, now_ns) = context.clock.now();
            now_ns
        })
    }

    /// Does whatever it takes.
    pub fn record(&mut self, context: &Context, event: &Event<'_>) -> Outcome {
        let time_ns = event.time_ns.unwrap_or(self.renew_clock(context));
        match self.open(context, time_ns).and_then(|()| self.put_event(context, event, time_ns)) {
            Ok(()) => Outcome::Kept,
            Err(loss) => self.count_loss(1, loss, time_ns),
        }
    }

    /// Makes the file, or makes sure that it can still be written.
    pub fn open(&mut self, context: &Context, time_ns: u64) -> Result<(), Loss> {
        let (disk, Owner { id, role, name }) = (&context.disk, self.owner);
        let buffer_bytes = if id == 0 { SMALLEST_BUFFER_BYTES } else { disk.buffer_bytes() };
        if self.file.is_none() {
            let file = File::create(disk, &context.origin(id), buffer_bytes, time_ns)
                .inspect_err(|&loss| self.stall = Some(loss))?;
            context.hello(role, |draft| file.tail.put(draft, time_ns));
            if let Some(name) = name {
                vocabulary::name(TrackKind::Thread, id, name.bytes(), |draft| file.tail.put(draft, time_ns));
            }
            (self.file, self.stall) = (Some(file), None);
        }
        self.file.iter_mut().for_each(|file| file.unmap_if_unsafe(disk));
        if self.stall.is_some() {
            self.flush(context)?;
        }
        self.file.iter_mut().for_each(|file| file.map_if_safe(disk, buffer_bytes));
        self.make_room(context, 0, time_ns)
    }

    fn flush(&mut self, context: &Context) -> Result<(), Loss> {
        let outcome = self.file.as_mut().map_or(Err(Loss::Unwritable), |file| file.flush(&context.disk));
        (self.limit, self.stall) = (0, outcome.err());
        outcome.inspect(|()| self.gaps = PerLoss::default())
    }

    /// Without a mapped buffer, what has been put must be written at once to outlive the process.
    pub fn write_through(&mut self, context: &Context) -> Result<(), Loss> {
        let is_pending = self.file.as_ref().is_some_and(|file| !file.is_mapped() && !file.tail.is_empty());
        if is_pending { self.flush(context) } else { Ok(()) }
    }

    /// Flushes the open file if need be, so that `words` can be put at this time.
    fn make_room(&mut self, context: &Context, words: usize, time_ns: u64) -> Result<(), Loss> {
        let end_of = |file: &File| file.tail.capacity() - RESERVED_WORDS;
        if self.file.as_ref().is_none_or(|file| file.tail.len() + TIME_WORDS + words > end_of(file)) {
            self.flush(context)?;
        }
        if let Some(file) = &mut self.file {
            file.tail.keep_time(time_ns);
            self.limit = if file.is_mapped() { end_of(file) } else { 0 };
        }
        Ok(())
    }

    /// Adds a reserved event to the open file.
    pub fn put(&mut self, context: &Context, draft: &Draft<'_>, time_ns: u64) -> Result<(), Loss> {
        self.make_room(context, draft.words(), time_ns)?;
        self.file.iter().for_each(|file| file.tail.put(draft, time_ns));
        Ok(())
    }

    fn put_event(&mut self, context: &Context, event: &Event<'_>, mut time_ns: u64) -> Result<(), Loss> {
        let mut ambiguous = heapless::Vec::<_, { tracekit_core::stacks::MAX_DEPTH }>::new();
        let frames = event.stacks.iter().flat_map(|stack| addresses_of(stack.frames));
        for address in code_addresses(event.declared, event.values).chain(frames) {
            if !context.modules.is_known(address, &self.announced)
                && !self.announce(context, address as usize, &mut time_ns)?
            {
                _ = ambiguous.push(address as usize);
            }
        }
        event.stacks.iter().try_for_each(|stack| self.put_stack(context, stack.frames, time_ns))?;
        let (Declared { number, range, .. }, buffer_bytes) =
            (event.declared, self.file.as_ref().map_or(0, File::buffer_bytes));
        self.make_room(context, range.len() + event.words(buffer_bytes), time_ns)?;
        let Some(file) = &self.file else { return Err(Loss::Unwritable) };
        if !self.has_declared(*number)
            && let Some(bits) = self.declared.get_mut(usize::from(*number) / 32)
        {
            file.tail.copy(&context.catalog, range.clone(), time_ns);
            *bits |= 1 << (number % 32);
        }
        let len = file.tail.len();
        event.put(&file.tail, buffer_bytes, time_ns);
        self.write_through(context)
            .inspect_err(|_| self.file.iter().for_each(|file| file.tail.truncate(len)))?;
        ambiguous.into_iter().for_each(|address| _ = self.withdraw(context, address, &mut time_ns));
        Ok(())
    }

    fn put_stack(&mut self, context: &Context, frames: &[u64], time_ns: u64) -> Result<(), Loss> {
        let mut is_permanent = true;
        for piece in stack_pieces(frames) {
            is_permanent &= addresses_of(piece.frames).all(|address| context.modules.is_permanent(address));
            if self.stacks.get(piece.id).is_none() {
                piece.draft(|draft| self.put(context, draft, time_ns))?;
                self.stacks.insert(piece.id, is_permanent);
            }
        }
        Ok(())
    }

    /// Tells the trace what is at this address now. False if that holds only for the next event: at a time
    /// that the caller gave, another library may still have been there.
    fn announce(&mut self, context: &Context, address: usize, time_ns: &mut u64) -> Result<bool, Loss> {
        // First, so that the table never has what the trace lacks.
        self.make_room(context, MODULE_WORDS, *time_ns)?;
        for library in (0..ANNOUNCE_TRIES).map_while(|_| Library::at(address)) {
            let added = context.modules.add(&library.module(), library.check);
            // Other threads' events are named by this too, so it must be true at the very time that it bears.
            self.advance(context, time_ns);
            if !library.check.holds(library.start) || context.modules.version() != added.version {
                continue;
            }
            library.module().draft(|draft| self.put(context, draft, *time_ns))?;
            if self.owner.role == FileRole::Timed && added.is_in_reused_place {
                return Ok(false);
            }
            self.announced.add(library.start..=library.last, library.check, added.version);
            return Ok(true);
        }
        match context.modules.get(address) {
            Some((addresses, check, version))
                if !lookups_are_lock_free() && check.holds(*addresses.start()) =>
            {
                self.announced.add(addresses, check, version);
            }
            _ => self.withdraw(context, address, time_ns)?,
        }
        Ok(true)
    }

    /// Tells the trace that the library it has at this address is gone.
    fn withdraw(&mut self, context: &Context, address: usize, time_ns: &mut u64) -> Result<(), Loss> {
        let removed = context.modules.remove(address);
        self.advance(context, time_ns);
        let Some(addresses) = removed else { return Ok(()) };
        // This also hides any library that was announced there since the removal.
        context.modules.have_all_announced_again();
        let (start, last) = (*addresses.start() as u64, *addresses.end() as u64);
        Module { start, last, bias: 0, is_program: false, build_id: &[], path: &[] }
            .draft(|draft| self.put(context, draft, *time_ns))
    }

    /// Moves an event's time up to the present, unless the caller gave it.
    fn advance(&mut self, context: &Context, time_ns: &mut u64) {
        if self.owner.role != FileRole::Timed {
            *time_ns = self.renew_clock(context);
        }
    }

    /// Whether `count_loss` would only add to a count that outlives the process.
    pub fn is_counting(&self, loss: Loss) -> bool {
        self.gaps.of(loss).get().is_some() && self.file.as_ref().is_some_and(File::is_mapped)
    }

    /// The count is kept up to date in the buffer. It makes no system call.
    #[inline(never)]
    pub fn count_loss(&mut self, count: u64, loss: Loss, time_ns: u64) -> Outcome {
        let (Some(file), gap) = (&mut self.file, self.gaps.of(loss)) else { return Outcome::Unfiled(loss) };
        if let Some(at) = gap.get() {
            file.tail.add_to_loss(at, count);
            return Outcome::Lost;
        }
        file.tail.keep_time(time_ns);
        if self.owner.id == 0 {
            vocabulary::name(TrackKind::Thread, 0, b"(threads with no file)", |draft| {
                file.tail.put(draft, time_ns)
            });
        }
        gap.set(Some(file.tail.len()));
        file.tail.put(&LOST_LAYOUT.draft(&[count, loss as u64], &mut []), time_ns);
        Outcome::Lost
    }

    /// Call it before `count_loss` on a file that `open` has not just checked.
    pub fn check_disk(&mut self, context: &Context) {
        self.limit = 0;
        self.file.iter_mut().for_each(|file| file.unmap_if_unsafe(&context.disk));
    }

    /// Writes the events out and removes the `.tail` file. A later event makes a new one.
    pub fn release_buffer(&mut self, context: &Context) {
        self.check_disk(context);
        let Some(file) = self.file.as_mut().filter(|_| fork::is_current(self.epoch)) else { return };
        // Readers tell runs apart by how long their processes lived.
        if self.owner.id == 0 {
            file.tail.put_time(context.clock.now().1);
        }
        if file.release_buffer(&context.disk) {
            (self.gaps, self.stall) = (PerLoss::default(), None);
        }
    }

    /// Ends the file.
    pub fn finish(&mut self, context: &Context) {
        self.stacks = StoredStacks::default();
        self.check_disk(context);
        let Some(mut file) = self.file.take().filter(|_| self.is_of_this_process()) else { return };
        // Only a thread's main file says when it ended.
        let end_ns = (self.owner.role == FileRole::Main).then(|| context.clock.now().1);
        if let Some(end_ns) = end_ns {
            file.tail.keep_time(end_ns);
            file.tail.put(&END_LAYOUT.draft(&[], &mut []), end_ns);
        }
        file.tail.stop(end_ns.unwrap_or(0));
        file.release_buffer(&context.disk);
    }
}
