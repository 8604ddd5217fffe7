//! A ring of events with one writer, who never waits, and one drain. It holds no pointers, so it can
//! be read from a dump of the memory: a header, the events, then the catalog.
//!
//! Only the writer moves the tail. It does so just before it needs the room, so the ring keeps the
//! latest events even once they have been drained. It raises a version around each move, and the drain
//! believes what it has read only if the version has stayed.

use super::catalog::Catalog;
use super::kinds::Loss;
use super::layout::Writable;
use super::record;
use super::vocabulary::hello;
use super::word::{Word, fence, get_wide, mix, set_wide};
use crate::Cause;
use core::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use core::sync::atomic::compiler_fence;

/// Cores are numbered below this.
pub const MAX_CORES: u32 = 8;

/// The places of the header's words.
pub(crate) mod at {
    pub const FORMAT: usize = 2;
    pub const CAPACITY: usize = 3;
    pub const CATALOG_WORDS: usize = 4;
    pub const ID: usize = 5;
    pub const RATE: usize = 6;
    /// The sum of all the words before it, which never change.
    pub const CHECK: usize = 8;
    pub const HEAD: usize = 9;
    pub const TAIL: usize = 10;
    /// How many of the evicted records marked a gap.
    pub const EVICTED_GAPS: usize = 11;
    pub const EVICTED: usize = 12;
    pub const DROPPED: usize = 14;
    pub const INTERRUPTED: usize = 16;
    pub const VERSION: usize = 17;
    /// The low half of the count of records that the drain is done with.
    pub const TAKEN: usize = 18;
    /// Events that end up to here fit without a further check.
    pub const LIMIT: usize = 19;
    pub const IS_BUSY: usize = 20;
    pub const HAS_GAP: usize = 21;
    pub const LATEST: usize = 22;
}
pub(crate) const HEADER_WORDS: usize = 24;
/// The zeros keep it out of any stream of packets.
pub(crate) const MAGIC: [u32; 2] = [u32::from_be_bytes(*b"tkri"), u32::from_be_bytes(*b"n\0\0g")];
pub(crate) const FORMAT: u32 = 1;
pub(crate) const LARGEST_BYTES: usize = 1 << 30;
const SMALLEST_BYTES: usize = 64;

/// How to make a ring.
#[derive(Clone, Copy, Debug)]
pub struct RingOptions<'a> {
    /// Room for events.
    pub buffer_bytes: usize,
    /// Room for declarations and names.
    pub catalog_bytes: usize,
    /// The clock's rate.
    pub ticks_per_second: u64,
    /// The bits that the clock has; it wraps past these.
    pub clock_mask: u64,
    /// When full, whether the oldest events give way, rather than the new.
    pub overwrites: bool,
    /// Tells it from other rings.
    pub id: u32,
    /// The kind of trace, and that kind's version.
    pub kind: (&'a [u8], u32),
}

impl RingOptions<'_> {
    /// A ring with no room yet, and a clock that does not wrap.
    pub const fn new(ticks_per_second: u64) -> Self {
        Self {
            buffer_bytes: 0,
            catalog_bytes: 0,
            ticks_per_second,
            clock_mask: u64::MAX,
            overwrites: false,
            id: 0,
            kind: (b"", 0),
        }
    }

    /// The memory that it takes; `None` for a size that is out of range.
    pub const fn words(&self) -> Option<usize> {
        let is_valid = self.buffer_bytes >= SMALLEST_BYTES
            && self.buffer_bytes <= LARGEST_BYTES
            && self.catalog_bytes <= LARGEST_BYTES;
        let rooms = (self.buffer_bytes / 8 + self.catalog_bytes / 8) * 2;
        if is_valid { Some(HEADER_WORDS + Catalog::HEADER_WORDS + rooms) } else { None }
    }
}

/// A view of a ring. Calls that write must not run side by side, but one may interrupt another.
#[derive(Clone, Copy)]
pub struct Ring<'a> {
    pub(super) header: &'a [Word; HEADER_WORDS],
    pub(super) words: &'a [Word],
    catalog: Catalog<'a>,
    overwrites: bool,
    clock_mask: u64,
}

/// What the writer has published.
pub(super) struct View {
    pub version: u32,
    pub head: usize,
    pub tail: usize,
    pub evicted: u64,
    pub dropped: u64,
}

/// Counts the records that the tail passes.
struct Eviction {
    /// How many more it may.
    left: u32,
    gaps: u32,
}

impl Eviction {
    /// Returns the tail, past the records that start within `words`. It stops where the ring wraps.
    #[inline(never)]
    fn pass(&mut self, words: &[Word], mut tail: usize) -> usize {
        let Self { mut left, mut gaps } = *self;
        while let Some(first) = words.get(tail).filter(|_| left > 0).map(Word::get) {
            let len = (first & record::LENGTH) as usize;
            if len == 0 {
                break;
            }
            (tail, left, gaps) = (tail + len, left - 1, gaps + u32::from(first & record::GAP != 0));
            // In a run of one size, a host need not wait for each record's length to step to the next.
            while cfg!(target_pointer_width = "64")
                && left > 0
                && (record::word(words, tail) & (record::LENGTH | record::GAP)) as usize == len
            {
                (tail, left) = (tail + len, left - 1);
            }
        }
        *self = Self { left, gaps };
        tail
    }
}

impl<'a> Ring<'a> {
    /// Makes a ring, and gives its catalog the trace's first event.
    #[inline(always)]
    pub fn init(memory: &'a [Word], options: &RingOptions<'_>) -> Result<Self, Cause> {
        if options.ticks_per_second == 0 {
            return Err(Cause::BadRate);
        }
        let memory = options.words().and_then(|len| memory.get(..len)).ok_or(Cause::BlockTooSmall)?;
        let (header, rest) = memory.split_first_chunk::<HEADER_WORDS>().ok_or(Cause::BlockTooSmall)?;
        let (words, catalog_words) =
            rest.split_at_checked(options.buffer_bytes / 8 * 2).ok_or(Cause::BlockTooSmall)?;
        header.iter().for_each(|word| word.set(0));
        let catalog = Catalog::init(catalog_words)?;
        hello(options.kind.0, options.kind.1, |draft| catalog.add(draft))?;
        header[0].set(MAGIC[0]);
        header[1].set(MAGIC[1]);
        header[at::FORMAT].set(FORMAT);
        header[at::CAPACITY].set(words.len() as u32);
        header[at::CATALOG_WORDS].set(catalog_words.len() as u32);
        header[at::ID].set(options.id);
        set_wide(header, at::RATE, options.ticks_per_second);
        header[at::CHECK].set(header[..at::CHECK].iter().fold(0, |sum, word| mix(sum, word.get())));
        Ok(Self { header, words, catalog, overwrites: options.overwrites, clock_mask: options.clock_mask })
    }

    /// Its declarations. Add to them as the ring's writer, inside [`guarded`](Self::guarded).
    pub fn catalog(&self) -> &Catalog<'a> {
        &self.catalog
    }

    /// Runs `write`, unless this call has interrupted another.
    #[inline(always)]
    pub fn guarded<R>(&self, write: impl FnOnce() -> R) -> Option<R> {
        // A handler that comes between the test and the store is over before the store.
        if self.header[at::IS_BUSY].get() != 0 {
            return None;
        }
        self.header[at::IS_BUSY].set(1);
        compiler_fence(SeqCst);
        let outcome = write();
        compiler_fence(SeqCst);
        self.header[at::IS_BUSY].set(0);
        Some(outcome)
    }

    /// The time, given a reading of the clock. It must be given one at least once per wrap, inside
    /// [`guarded`](Self::guarded); recording does that.
    #[inline(always)]
    pub fn unwrap_clock(&self, reading: u64) -> u64 {
        if cfg!(target_pointer_width = "64") && self.clock_mask == u64::MAX {
            return reading;
        }
        let latest = get_wide(self.header, at::LATEST);
        let ticks = latest.wrapping_add(reading.wrapping_sub(latest) & self.clock_mask);
        set_wide(self.header, at::LATEST, ticks);
        ticks
    }

    /// Records an event, with the clock's reading and the core that `now` gives. If it cannot, it counts
    /// the loss and returns false.
    #[inline(always)]
    pub fn record(&self, draft: &impl Writable, now: impl FnOnce() -> (u64, u32)) -> bool {
        let header = self.header;
        let recorded = self.guarded(
            #[inline(always)]
            || {
                let (reading, core) = now();
                let (ticks, len, flags) =
                    (self.unwrap_clock(reading), 1 + draft.words(), record::on_core(core));
                let mut head = header[at::HEAD].get() as usize;
                if head + len > header[at::LIMIT].get() as usize {
                    head = self.make_room(len)?;
                }
                record::fill(self.words.get(head..head + len)?, draft, ticks, flags);
                header[at::HEAD].release((head + len) as u32);
                Some(())
            },
        );
        if recorded.is_none() {
            header[at::INTERRUPTED].count();
        }
        recorded.flatten().is_some()
    }

    /// Returns where `len` words may go, after marking any gap before them.
    #[cold]
    #[inline(never)]
    fn make_room(&self, len: usize) -> Option<usize> {
        // An event that leaves no room for a mark needs an empty ring, whose drain tells of the gap.
        let has_gap = self.header[at::HAS_GAP].get() != 0 && len + record::LOSS_WORDS <= self.words.len();
        let needed = len + if has_gap { record::LOSS_WORDS } else { 0 };
        let limit = if needed <= self.words.len() { self.evict_for(needed) } else { 0 };
        let (head, dropped) = (self.header[at::HEAD].get() as usize, get_wide(self.header, at::DROPPED));
        if head + needed > limit {
            // A new version for each drop would keep the drain from ever finishing a record.
            self.change(dropped as u32 == u32::MAX, || set_wide(self.header, at::DROPPED, dropped + 1));
            // Where events can be overwritten, the mark of a gap would be counted as one.
            self.header[at::HAS_GAP].set((!self.overwrites).into());
            self.header[at::LIMIT].set(0);
            return None;
        }
        self.header[at::LIMIT].set(limit as u32);
        self.header[at::HAS_GAP].set(0);
        if !has_gap {
            return Some(head);
        }
        record::write_loss(self.words, head, dropped, Loss::Full, record::GAP)
    }

    /// Frees `needed` words at the head, and some to spare, if it may. Returns where the free ones end.
    fn evict_for(&self, needed: usize) -> usize {
        let (header, capacity) = (self.header, self.words.len());
        let before = (header[at::HEAD].get() as usize, header[at::TAIL].get() as usize);
        let ((mut head, mut tail), evicted) = (before, get_wide(header, at::EVICTED));
        let drained = header[at::TAKEN].acquire().wrapping_sub(evicted as u32);
        let allowed = if self.overwrites { u32::MAX } else { drained };
        let mut evicted_now = Eviction { left: allowed, gaps: 0 };
        let limit = loop {
            if tail == head {
                (head, tail) = (0, 0);
                break capacity;
            }
            if tail < head && head + needed <= capacity {
                break capacity;
            }
            if tail < head && tail > 0 {
                self.words.get(head).inspect(|word| word.set(record::WRAP));
                head = 0;
            }
            // From the very start, one record is enough for the head to wrap.
            let enough = if tail > head { head + needed + capacity / 8 } else { 0 };
            tail = evicted_now.pass(self.words.get(..=enough).unwrap_or(self.words), tail);
            if tail <= enough && record::word(self.words, tail) & record::LENGTH == 0 {
                tail = if tail > head { 0 } else { head };
            } else if enough > 0 || tail == 0 {
                // The head stays a word short of the tail, since they meet only when it is empty.
                break tail.saturating_sub(1);
            }
        };
        let (count, gaps) = (allowed - evicted_now.left, evicted_now.gaps);
        self.change((head, tail) != before || count > 0, || {
            header[at::TAIL].set(tail as u32);
            header[at::HEAD].release(head as u32);
            header[at::EVICTED_GAPS].set(header[at::EVICTED_GAPS].get().wrapping_add(gaps));
            set_wide(header, at::EVICTED, evicted + u64::from(count));
        });
        limit
    }

    #[inline(always)]
    fn change(&self, is_versioned: bool, store: impl FnOnce()) {
        let version = &self.header[at::VERSION];
        if is_versioned {
            version.set(version.get().wrapping_add(1));
        }
        fence(Release);
        store();
        if is_versioned {
            version.release(version.get().wrapping_add(1));
        }
    }

    /// It holds only if [`is_current`](Self::is_current) says so afterwards.
    pub(super) fn view(&self) -> View {
        View {
            version: self.header[at::VERSION].acquire() & !1,
            // Before the head, so that no drop is reported ahead of an event that came first.
            dropped: (get_wide(self.header, at::DROPPED), fence(Acquire)).0,
            head: self.header[at::HEAD].acquire() as usize,
            tail: self.header[at::TAIL].get() as usize,
            evicted: get_wide(self.header, at::EVICTED),
        }
    }

    pub(super) fn is_current(&self, view: &View) -> bool {
        fence(Acquire);
        self.header[at::VERSION].get() == view.version
    }
}
