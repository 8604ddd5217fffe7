//! A ring of events with one writer, who never waits, and one drain. It can be read from a dump of the memory:
//! a header, the recorder's own state, the events, then the catalog.
//!
//! The events are in segments, and the writer evicts a whole segment just before it needs the room. So making room
//! takes the same short time in any ring, and the latest events stay even once they have been drained.
//!
//! ```text
//! segment: size  count  mark  record...  jump
//! ```
//!
//! The writer raises a version around each eviction, and the drain believes what it has read only if that has stayed.

#![allow(
    unsafe_code,
    reason = "the caller's memory, and no checks of bounds where firmware pays for each instruction"
)]

mod catalog;
pub(crate) mod description;
pub(crate) mod format;
mod values;
mod writer;

pub use description::Description;
pub use format::{Format, MAX_CORES};
pub use values::{Numbers, Packed, Pair, Switch, Values, WithTexts};

use super::word::{Word, fence, get_wide, mix, set_wide};
use core::cell::Cell;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Acquire;

/// The places of the header's words.
pub(crate) mod at {
    pub const FORMAT: usize = 2;
    /// The words from the header's end to the catalog.
    pub const CAPACITY: usize = 3;
    pub const CATALOG_WORDS: usize = 4;
    pub const ID: usize = 5;
    pub const RATE: usize = 6;
    /// The sum of all the words before it, which never change.
    pub const CHECK: usize = 8;
    pub const HEAD: usize = 9;
    /// Where the oldest segment starts.
    pub const TAIL: usize = 10;
    /// The catalog's bytes that are in use.
    pub const DESCRIBED: usize = 11;
    pub const EVICTED: usize = 12;
    pub const DROPPED: usize = 14;
    pub const INTERRUPTED: usize = 16;
    pub const VERSION: usize = 17;
    /// The words for events, which end at the catalog.
    pub const EVENT_WORDS: usize = 18;
    /// The address of the function that made the ring, or 0.
    pub const ANCHOR: usize = 19;
    /// The address of the descriptions that stay in flash, their checksum, and their size.
    pub const CONSTANTS: usize = 20;
    pub const CONSTANTS_CHECK: usize = 21;
    pub const CONSTANT_BYTES: usize = 22;
    /// The low half of the count of events that the drain is done with.
    pub const TAKEN: usize = 23;
}
pub(crate) const HEADER_WORDS: usize = 24;
/// The zeros keep it out of any stream of packets.
pub(crate) const MAGIC: [u32; 2] = [u32::from_be_bytes(*b"tkri"), u32::from_be_bytes(*b"n\0\0g")];
pub(crate) const FORMAT: u32 = 2;
pub(crate) const LARGEST_BYTES: usize = 1 << 30;
const SMALLEST_BYTES: usize = 64;
/// Beyond what was asked for, towards a segment's own words.
const SPARE_WORDS: usize = 8;

/// How to make a ring.
#[derive(Clone, Copy, Debug)]
pub struct RingOptions {
    /// Room for events.
    pub buffer_bytes: usize,
    /// Room for declarations and names.
    pub catalog_bytes: usize,
    /// The clock's rate, which is not 0.
    pub ticks_per_second: u64,
    /// The bits that the clock has; it wraps past these.
    pub clock_mask: u64,
    /// When full, whether the oldest events give way, rather than the new.
    pub overwrites: bool,
    /// Tells it from other rings.
    pub id: u32,
    /// For a [`NameKind::Anchor`](super::NameKind::Anchor), or 0.
    pub anchor: u32,
}

impl RingOptions {
    /// The words that a ring takes beside the two rooms and the [`Ring`] itself.
    pub const SPARE_WORDS: usize = SPARE_WORDS;

    /// A ring with no room yet, and a clock that does not wrap.
    pub const fn new(ticks_per_second: u64) -> Self {
        Self {
            buffer_bytes: 0,
            catalog_bytes: 0,
            ticks_per_second,
            clock_mask: u64::MAX,
            overwrites: false,
            id: 0,
            anchor: 0,
        }
    }

    /// The memory that the events and the catalog take; `None` for a size that is out of range.
    #[inline(always)]
    pub const fn words(&self) -> Option<usize> {
        let is_valid = self.buffer_bytes >= SMALLEST_BYTES
            && self.buffer_bytes <= LARGEST_BYTES
            && self.catalog_bytes <= LARGEST_BYTES;
        let rooms = (self.buffer_bytes / 8 + self.catalog_bytes / 8) * 2;
        if is_valid { Some(SPARE_WORDS + rooms) } else { None }
    }
}

/// A ring's header and its writer's state. All zeros are valid, and the same as the default.
///
/// Calls that write must not run side by side, but one may interrupt another. All but [`record`](Self::record) are made
/// between [`claim`](Self::claim) and [`release`](Self::release). A drain reads only the words.
#[derive(Default)]
#[repr(C)]
pub struct Ring {
    pub(super) header: [Word; HEADER_WORDS],
    /// While a call is writing, the bits that its core gives a record's first word. Else 0.
    writer: Cell<u32>,
    words: *const Word,
    /// Events that end up to here fit without a further check. It is 0 if a mark is due.
    limit: Cell<usize>,
    /// The events in the newest segment.
    count: Cell<u32>,
    latest: Cell<u64>,
    clock_mask: u64,
    /// Segments are multiples of this.
    step: usize,
    /// Where the newest starts, where it ends, and how many words after that are in none.
    segment: Cell<usize>,
    segment_end: Cell<usize>,
    free: Cell<usize>,
    /// The bytes that have been taken off the catalog's end.
    set_aside: Cell<usize>,
    highest_type: Cell<u16>,
    /// The types up to this have constant declarations.
    constant_types: u16,
    /// Where those are. The header's word is too narrow for it.
    #[cfg(target_pointer_width = "64")]
    constants: usize,
    overwrites: bool,
    /// The drain's function for long events, from the first of them on.
    pub(super) add_long: AtomicPtr<()>,
    /// What each core runs, plus one. It is 0 if that is unknown, or wider than an address.
    tasks: [Cell<usize>; MAX_CORES as usize],
}

impl Ring {
    /// Makes a default one ready. Its first description should be the start event.
    ///
    /// # Safety
    /// `memory` has [`RingOptions::words`], which stay the ring's for as long as it is used. For a dump to be
    /// readable, they come after the ring itself in one block.
    #[inline(always)]
    pub unsafe fn init(&mut self, memory: *const Word, options: &RingOptions) {
        let (header, capacity) = (&self.header, options.buffer_bytes / 8 * 2 + SPARE_WORDS);
        let between = memory.addr().wrapping_sub(header.as_ptr().addr()) / 4;
        header[0].set(MAGIC[0]);
        header[1].set(MAGIC[1]);
        header[at::FORMAT].set(FORMAT);
        header[at::CAPACITY].set((between + capacity).wrapping_sub(HEADER_WORDS) as u32);
        header[at::CATALOG_WORDS].set((options.catalog_bytes / 8 * 2) as u32);
        header[at::ID].set(options.id);
        set_wide(header, at::RATE, options.ticks_per_second);
        header[at::CHECK].set(header[..at::CHECK].iter().fold(0, |sum, word| mix(sum, word.get())));
        header[at::EVENT_WORDS].set(capacity as u32);
        header[at::ANCHOR].set(options.anchor);
        // There is an empty segment with no room, whose jump will be at the head.
        header[at::HEAD].set(format::SEGMENT_WORDS as u32);
        self.free.set(capacity);
        (self.words, self.clock_mask, self.overwrites) = (memory, options.clock_mask, options.overwrites);

        // Larger segments spend less on their own words, and smaller ones evict fewer events early.
        let (mut step, mut enough) = (capacity, 48);
        while step > enough {
            (step, enough) = (step / 2, enough * 2);
        }
        self.step = step;
    }

    /// The events' words.
    #[inline(always)]
    pub(super) fn words(&self) -> &[Word] {
        // SAFETY: the promise made to `init`.
        unsafe { core::slice::from_raw_parts(self.words, self.header[at::EVENT_WORDS].get() as usize) }
    }

    /// What is read from now on holds only if [`is_current`](Self::is_current) says so afterwards.
    #[inline(always)]
    pub(super) fn version(&self) -> u32 {
        self.header[at::VERSION].acquire() & !1
    }

    #[inline(always)]
    pub(super) fn is_current(&self, version: u32) -> bool {
        fence(Acquire);
        self.header[at::VERSION].get() == version
    }

    #[inline(always)]
    pub(super) fn low_half(&self, at: usize) -> u32 {
        self.header.get(at + usize::from(cfg!(target_endian = "big"))).map_or(0, Word::get)
    }

    #[inline(always)]
    pub(super) fn counter(&self, at: usize) -> u64 {
        get_wide(&self.header, at)
    }
}
