//! Puts events into a ring.

use super::format::{self, SEGMENT_WORDS, mark};
use super::values::Values;
use super::{Ring, at};
use crate::recorder::word::{Word, fence, set_wide, split};
use core::cell::Cell;
use core::num::NonZeroUsize;
use core::sync::atomic::Ordering::{Release, SeqCst};
use core::sync::atomic::compiler_fence;

/// Kept free at a segment's end: for the jump, and since a [`Pair`](super::Pair) always stores two words.
const SLACK_WORDS: usize = 2;

impl Ring {
    /// Makes the caller the writer, unless it has interrupted another.
    #[inline(always)]
    pub fn claim(&self, core: u32) -> bool {
        // A handler that comes between the test and the store is over before the store.
        // SAFETY: it is the cell's own value, which only this thread and its handlers touch.
        let is_free = unsafe { self.writer.as_ptr().read_volatile() == 0 };
        if is_free {
            // SAFETY: as above.
            unsafe { self.writer.as_ptr().write_volatile(format::on_core(core)) };
            compiler_fence(SeqCst);
        }
        is_free
    }

    /// Ends a claim.
    #[inline(always)]
    pub fn release(&self) {
        compiler_fence(SeqCst);
        // SAFETY: as in `claim`.
        unsafe { self.writer.as_ptr().write_volatile(0) };
    }

    /// What a core runs, given [`format::on_core`].
    #[inline(always)]
    fn task(&self, on_core: u32) -> &Cell<usize> {
        // SAFETY: there is one for each core.
        unsafe { &*self.tasks.as_ptr().byte_add(format::core_times(on_core, size_of::<usize>())) }
    }

    /// Says that the task of the writer's core is not known.
    pub fn forget_task(&self) {
        self.task(self.writer.get()).set(0);
    }

    /// The time of a new ring, given a reading of the clock.
    #[inline(always)]
    pub fn start_clock(&mut self, reading: u64) -> u64 {
        self.latest.set(reading & self.clock_mask);
        self.latest.get()
    }

    /// The time, given a reading of the clock. It must be given one at least once per wrap; recording does that.
    #[inline(always)]
    pub fn tick(&self, reading: u64) -> u64 {
        if !self.unwrap_clock(reading) {
            self.limit.set(0);
        }
        self.latest.get()
    }

    /// Sets the time, and says whether its high half has stayed.
    #[inline(always)]
    fn unwrap_clock(&self, reading: u64) -> bool {
        let latest = self.latest.get();
        self.latest.set(latest.wrapping_add(reading.wrapping_sub(latest) & self.clock_mask));
        (self.latest.get() >> 32) as u32 == (latest >> 32) as u32
    }

    /// Records an event, with the reading that `clock` gives. If it cannot, it counts the loss and returns false.
    #[inline(always)]
    pub fn record(&self, event: &impl Values, core: u32, clock: impl FnOnce() -> u64) -> bool {
        if !self.claim(core) {
            self.header[at::INTERRUPTED].count();
            return false;
        }
        event.prepare(self);
        let is_kept = self.write(event, self.unwrap_clock(clock())).is_some();
        self.release();
        is_kept
    }

    #[inline(always)]
    fn write(&self, event: &impl Values, is_marked: bool) -> Option<()> {
        let remember_task = |on_core| event.task().map(|task| self.task(on_core).set(task.wrapping_add(1)));
        let (mut ticks, len) = (self.latest.get(), event.words());
        let mut at = self.header[at::HEAD].get() as usize;
        if !is_marked || at + len > self.limit.get() {
            at = self.make_room(len).or_else(|| (remember_task(self.writer.get()), None).1)?.get();
            ticks = self.latest.get();
        }
        // SAFETY: the record and the slack lie within the newest segment.
        unsafe {
            let (record, descriptor) = (self.words.add(at), event.descriptor());
            (*record.add(1)).set(ticks as u32);
            (*record.add(2)).set(descriptor);
            let sum = ((ticks >> 32) as u32).wrapping_add(ticks as u32).wrapping_add(descriptor);
            let sum = sum.wrapping_add(event.write(record.add(format::HEAD_WORDS)));
            let on_core = self.writer.get();
            (*record).set(format::sealed(format::flags(len, on_core), sum));
            remember_task(on_core);
        }
        self.count.set(self.count.get().wrapping_add(1));
        self.header[at::HEAD].release((at + len) as u32);
        Some(())
    }

    /// Writes a mark, and returns where `len` words may go after it. If it cannot, it counts a drop.
    #[cold]
    #[inline(never)]
    fn make_room(&self, len: usize) -> Option<NonZeroUsize> {
        let (header, needed) = (&self.header, mark::WORDS + len + SLACK_WORDS);
        let mut head = header[at::HEAD].get() as usize;
        if head + needed > self.segment_end.get() {
            head = self.start_segment(SEGMENT_WORDS + needed);
        }
        let dropped = self.counter(at::DROPPED);
        if head == 0 {
            set_wide(header, at::DROPPED, dropped + 1);
            self.limit.set(0);
            return None;
        }

        let (ticks, task) = (self.latest.get(), self.task(self.writer.get()).get());
        let ([task_first, task_second], [dropped_first, dropped_second]) =
            (split((task as u64).wrapping_sub(1)), split(dropped));
        // SAFETY: the segment has room for it.
        let places = unsafe { &*self.words.add(head).cast::<[Word; mark::WORDS]>() };
        let put = |place: &Word, word| (place.set(word), word).1;
        let sum = put(&places[1], ticks as u32)
            .wrapping_add(put(&places[2], mark::DESCRIPTOR))
            .wrapping_add(put(&places[mark::TASK], task_first))
            .wrapping_add(put(&places[mark::TASK + 1], task_second))
            .wrapping_add(put(&places[mark::DROPPED], dropped_first))
            .wrapping_add(put(&places[mark::DROPPED + 1], dropped_second))
            .wrapping_add(put(&places[mark::HIGH_TIME], (ticks >> 32) as u32));
        places[0].set(format::sealed(format::flags(mark::WORDS, self.writer.get()), sum));
        self.limit.set(self.segment_end.get() - SLACK_WORDS);
        NonZeroUsize::new(head + mark::WORDS)
    }

    /// Moves the head to a new segment of at least this size, and returns it; or 0 if undrained events are in the way.
    #[inline(always)]
    fn start_segment(&self, needed: usize) -> usize {
        let (header, words, capacity) = (&self.header, self.words, self.words().len());
        let mut size = self.step;
        while size < needed {
            size += self.step;
        }
        if size > capacity {
            return 0;
        }
        let (newest, old_end) = (self.segment.get(), self.segment_end.get());
        let (start, end) = if old_end + size > capacity { (0, capacity) } else { (old_end, old_end) };
        // What is skipped at the ring's end joins the newest segment. So the sizes and the free words add up to the
        // capacity, and each segment's size leads to the next.
        let mut free = (self.free.get() + old_end).wrapping_sub(end + size) as isize;
        let (mut tail, mut evicted) = (header[at::TAIL].get() as usize, 0);
        // SAFETY: these are the starts of segments, and the head is within one.
        unsafe {
            let word = |at: usize| &*words.add(at);
            word(newest).set((end - newest) as u32);
            word(newest + 1).set(self.count.get());
            while free < 0 {
                let oldest_size = word(tail).get() as usize;
                evicted += word(tail + 1).get();
                (tail, free) = (tail + oldest_size, free + oldest_size as isize);
                tail = if tail < capacity { tail } else { 0 };
            }
            let before = self.counter(at::EVICTED);
            if !self.overwrites && evicted > header[at::TAKEN].acquire().wrapping_sub(before as u32) {
                return 0;
            }
            let version = header[at::VERSION].get();
            header[at::VERSION].set(version.wrapping_add(1));
            fence(Release);
            set_wide(header, at::EVICTED, before + u64::from(evicted));
            word(header[at::HEAD].get() as usize).set(format::jump_to(start + SEGMENT_WORDS));
            header[at::HEAD].set((start + SEGMENT_WORDS) as u32);
            header[at::TAIL].set(tail as u32);
            header[at::VERSION].release(version.wrapping_add(2));
        }
        self.free.set(free as usize);
        self.segment.set(start);
        self.segment_end.set(start + size);
        self.count.set(0);
        start + SEGMENT_WORDS
    }
}
