//! The words of a ring. Values stay in declared order, and each number takes one or two whole words.
//!
//! ```text
//! record:      first  low half of the time  descriptor  [more kinds]  value...
//! first:       check << 12 | core << 9 | length in words << 1 | 1
//! descriptor:  is long << 31 | the first five kinds << 14 | type
//! jump:        position << 1
//! ```

use crate::rastro::wire;
use crate::recorder::kinds::{EventKind, FieldKind, Loss};
use crate::recorder::layout::MAX_TEXTS;
use crate::recorder::packets::KIND_BITS;
use crate::recorder::vocabulary;
use crate::recorder::word::joined;

/// Cores are numbered below this.
pub const MAX_CORES: u32 = 8;
const CORE_SHIFT: u32 = 9;
pub(crate) const CHECK_SHIFT: u32 = 12;
const TYPE_BITS: u32 = 14;
const KINDS_IN_DESCRIPTOR: u32 = 5;
/// It has a text or more than five fields, and a word of more kinds.
const LONG: u32 = 1 << 31;

/// A record's words before its values.
pub(crate) const HEAD_WORDS: usize = 3;
/// A segment's words before its first record: its size, and the count of its events.
pub(crate) const SEGMENT_WORDS: usize = 2;

/// The record that a segment starts with, and that follows a drop or a change of the time's high half.
pub(crate) mod mark {
    pub const DESCRIPTOR: u32 = 0;
    pub const TASK: usize = 3;
    /// Counts all drops so far.
    pub const DROPPED: usize = 5;
    pub const HIGH_TIME: usize = 7;
    pub const WORDS: usize = 8;
    pub const NO_TASK: u64 = u64::MAX;
}

/// The descriptor of the event that readers make of a mark.
pub(crate) const RUNNING: u32 = descriptor(vocabulary::RUNNING, &[wire::U64]);

/// The first lowest.
pub(super) const fn packed_kinds(mut kinds: &[u32]) -> u32 {
    let mut packed = 0;
    while let [earlier @ .., last] = kinds {
        (packed, kinds) = (packed << KIND_BITS | *last, earlier);
    }
    packed
}

/// For up to five kinds.
pub(crate) const fn descriptor(number: u16, kinds: &[u32]) -> u32 {
    packed_kinds(kinds) << TYPE_BITS | number as u32
}

#[inline(always)]
pub(crate) fn type_of(descriptor: u32) -> u32 {
    descriptor % (1 << TYPE_BITS)
}

/// The kinds of all fields, the first lowest. `next` is called if there is a word of more kinds.
#[inline(always)]
pub(crate) fn kinds_of(descriptor: u32, next: impl FnOnce() -> u32) -> u64 {
    let more = if is_long(descriptor) { next() % (1 << (7 * KIND_BITS)) } else { 0 };
    u64::from(more) << (KINDS_IN_DESCRIPTOR * KIND_BITS) | u64::from(short_kinds_of(descriptor))
}

#[inline(always)]
pub(crate) fn short_kinds_of(descriptor: u32) -> u32 {
    (descriptor >> TYPE_BITS) % (1 << (KINDS_IN_DESCRIPTOR * KIND_BITS))
}

#[inline(always)]
pub(crate) fn is_long(descriptor: u32) -> bool {
    descriptor & LONG != 0
}

#[inline(always)]
pub(crate) fn is_wide(kind: u32) -> bool {
    kind == wire::U64 || kind == wire::F64
}

/// The bits of a first word that only depend on the core. They are never 0.
#[inline(always)]
pub(super) fn on_core(core: u32) -> u32 {
    (core % MAX_CORES) << CORE_SHIFT | 1
}

/// The core of those bits times `size`, a small power of two, by one shift.
#[inline(always)]
pub(super) fn core_times(on_core: u32, size: usize) -> usize {
    on_core as usize >> (CORE_SHIFT - size.ilog2())
}

/// A first word without its check, given those bits.
#[inline(always)]
pub(super) fn flags(len: usize, on_core: u32) -> u32 {
    on_core | (len as u32) << 1
}

/// A first word, given the sum of the others and of the high half of the time.
#[inline(always)]
pub(crate) fn sealed(flags: u32, sum: u32) -> u32 {
    let sum = sum.wrapping_add(flags);
    sum.wrapping_add(sum >> (32 - CHECK_SHIFT)) << CHECK_SHIFT | flags
}

#[inline(always)]
pub(crate) fn len_of(first: u32) -> usize {
    usize::from((first >> 1) as u8)
}

#[inline(always)]
pub(crate) fn core_of(first: u32) -> u8 {
    (first >> CORE_SHIFT) as u8 & 7
}

#[inline(always)]
pub(super) fn jump_to(position: usize) -> u32 {
    (position as u32) << 1
}

/// Where the next record is, if this word is a jump.
#[inline(always)]
pub(crate) fn jump_of(word: u32) -> Option<usize> {
    (word & 1 == 0).then_some(word as usize >> 1)
}

/// How one type of event is stored in a ring. The macros of `tracekit/constant.h` make these too.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Format {
    pub(super) descriptor: u32,
    /// Of a record, less its texts and its word of more kinds.
    pub(super) words: u8,
    /// A bit for each field that takes two words.
    pub(super) wide: u8,
    count: u8,
    texts: u8,
    pub(super) more_kinds: u32,
}

impl Format {
    /// Of type 0, with no fields.
    pub const EMPTY: Self =
        Self { descriptor: 0, more_kinds: 0, wide: 0, words: HEAD_WORDS as u8, count: 0, texts: 0 };

    /// One that only knows how many fields it has.
    pub const fn counting(count: u8) -> Self {
        Self { count, ..Self::EMPTY }
    }

    /// The same for one that [is narrow](Self::is_narrow), with its count of fields as a constant that unrolls loops.
    #[inline(always)]
    pub const fn narrow(&self, count: usize) -> Self {
        Self {
            descriptor: self.descriptor,
            words: (HEAD_WORDS + count) as u8,
            count: count as u8,
            ..Self::EMPTY
        }
    }

    /// For one lost event. Its value is [`lost_value`](Self::lost_value), and takes two words like a wide number.
    pub const LOST: Self = Self { wide: 1, ..Self::of(vocabulary::LOST, &[FieldKind::U32, FieldKind::U8]) };

    /// The count 1, and the cause.
    #[inline(always)]
    pub fn lost_value(loss: Loss) -> u64 {
        joined([1, loss as u32])
    }

    /// With these fields.
    pub const fn of(number: u16, mut kinds: &[FieldKind]) -> Self {
        let mut format = Self::EMPTY.numbered(number as u32);
        while let [kind, later @ ..] = kinds {
            format.push(*kind);
            kinds = later;
        }
        format
    }

    /// Gives one of type 0 its type.
    #[inline(always)]
    pub const fn numbered(self, number: u32) -> Self {
        Self { descriptor: self.descriptor | number, ..self }
    }

    /// Adds a field, of at most [`MAX_FIELDS`](crate::recorder::MAX_FIELDS).
    #[inline(always)]
    pub const fn push(&mut self, kind: FieldKind) {
        let (kind, position) = (kind.stored(), self.count as u32);
        match position.checked_sub(KINDS_IN_DESCRIPTOR) {
            None => self.descriptor |= kind << (TYPE_BITS + position * KIND_BITS),
            Some(position) => self.more_kinds |= kind.wrapping_shl(position * KIND_BITS),
        }
        self.count += 1;
        if kind == wire::TEXT || position >= KINDS_IN_DESCRIPTOR {
            self.descriptor |= LONG;
        }
        if kind == wire::TEXT {
            self.texts += 1;
        } else if kind == wire::U64 || kind == wire::F64 {
            self.wide |= 1u32.wrapping_shl(position) as u8;
            self.words += 2;
        } else {
            self.words += 1;
        }
    }

    /// Its type.
    #[inline(always)]
    pub fn number(&self) -> u32 {
        type_of(self.descriptor)
    }

    /// How many fields it has.
    #[inline(always)]
    pub fn field_count(&self) -> usize {
        self.count.into()
    }

    /// Whether [`Numbers`](super::Numbers) can write it: it has at most five fields, and no text.
    #[inline(always)]
    pub fn is_short(&self) -> bool {
        !is_long(self.descriptor)
    }

    /// Whether it is short, and no field has 64 bits.
    pub fn is_narrow(&self) -> bool {
        self.is_short() && self.wide == 0
    }

    /// Whether a declaration with these fields, and those for its end, makes sense.
    #[inline(always)]
    pub fn can_declare(kind: EventKind, has_name: bool, [start, end]: [&Self; 2]) -> bool {
        let fits = |format: &Self| usize::from(format.texts) <= MAX_TEXTS;
        // The kinds from U64 on are the integers.
        let is_id = |format: &Self| format.descriptor >> TYPE_BITS & wire::U64 != 0;
        let makes_sense = match kind {
            EventKind::Instant | EventKind::Span => has_name || start.count > 0,
            EventKind::Counter => has_name && start.texts < start.count,
            EventKind::Flow => has_name && is_id(start) && is_id(end),
        };
        makes_sense && fits(start) && fits(end) && (kind.has_end() || end.count == 0)
    }
}
