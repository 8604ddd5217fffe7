//! Takes declarations and events out of a ring, and tells of those that were lost.

#![allow(unsafe_code, reason = "room is checked once for an event, rather than for each byte")]

use super::kinds::{Loss, NameKind};
use super::packets::{self, CLOSING_BYTES, Cursor, FULL_BYTES, KIND_BITS, LEAD_BYTES, NUMBER_BYTES};
use super::ring::description::{TYPE_AT, VALUES_AT};
use super::ring::format::{self, SEGMENT_WORDS, mark};
use super::ring::{Ring, at};
use super::vocabulary::{LOST, NAME};
use super::word::{Word, fence, get_wide, joined};
use crate::rastro::wire;
use core::sync::atomic::Ordering::{Acquire, Relaxed};

/// The most that a short event takes in a packet: its type, shape and core, its time, and five numbers.
pub(super) const SHORT_BYTES: usize = 6 + 6 * NUMBER_BYTES;

/// The drain may have interrupted the writer, so it does not try for ever. For loom, once is plenty.
pub(super) const RETRIES: usize = if cfg!(test) { 1 } else { 8 };

/// How far a ring has been read. All zeros are valid, and the same as the default.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Drain {
    /// Whether the running task is to be restated at the next mark.
    wants_task: bool,
    has_sent_anchor: bool,
    at: usize,
    described: usize,
    /// Of the last event, which declarations and losses share.
    pub ticks: u64,
    /// What packets count: the events so far, lost ones too.
    sequence: u64,
    /// For the first three kinds of [`Loss`], how much of the ring's count has been dealt with. That of overwriting
    /// includes the events that were read first.
    counts: [u64; 3],
    /// The sum of the losses that have been reported.
    lost: u64,
}

const TAKEN: usize = Loss::Overwritten as usize - 1;

/// The making of one packet's events. It works on a copy of the drain, which counts only if the ring has not changed.
#[repr(C)]
pub(super) struct Batch<'a> {
    pub drain: Drain,
    /// The time of the last event in the packet.
    base: u64,
    pub out: Cursor<'a>,
    /// A short event may start before this.
    full: Cursor<'a>,
    /// Nothing may go past this.
    end: Cursor<'a>,
    /// Where an event starts that will never have more room.
    roomiest: Cursor<'a>,
}

/// Adds a long event, given its record and core. It is a pointer, so that a program with none does not link it.
type AddLong = fn(&mut Batch<'_>, &[Word], u8) -> Option<()>;

/// Call this before writing a long event, whose release then covers it.
#[inline(always)]
pub(super) fn expect_long_events(ring: &Ring) {
    let add_long: AddLong = |batch, found, core| batch.add_long(found, core);
    ring.add_long.store(add_long as *mut (), Relaxed);
}

impl Drain {
    /// A buffer of this size holds any declaration.
    pub const SMALLEST_BUFFER: usize = 256;

    /// Fills the front of `out` with whole packets, and returns their length.
    #[inline(always)]
    pub fn packets(&mut self, ring: &Ring, out: &mut [u8]) -> usize {
        let (start, end) = Cursor::ends_of(out);
        let (mut packet, mut retries) = (start, RETRIES);
        while retries > 0 && packet.to(end) >= Self::SMALLEST_BUFFER / 2 {
            // SAFETY: that is room for these, and more than a batch needs.
            unsafe {
                let out =
                    packet.skip(LEAD_BYTES).byte(packets::VERSION).number(ring.header[at::ID].get().into());
                let out = out.number(ring.counter(at::RATE)).number(self.sequence);
                let room = packet.to(end) - CLOSING_BYTES;
                let full = packet.skip((room - SHORT_BYTES).min(FULL_BYTES));
                let mut batch = Batch::new([out, full, packet.skip(room)], start.to(packet) == 0);
                if !batch.fill(self, ring) {
                    retries -= 1;
                    continue;
                }
                self.commit(&batch.drain, ring);
                if out.to(batch.out) == 0 {
                    break;
                }
                packet = packet.seal(batch.out);
            }
        }
        start.to(packet)
    }

    /// Moves on to where a batch has come, and lets the writer have that room.
    #[inline(always)]
    pub(super) fn commit(&mut self, next: &Self, ring: &Ring) {
        self.copy_from(next);
        ring.header[at::TAKEN].release(self.counts[TAKEN] as u32);
    }

    #[inline(never)]
    fn copy_from(&mut self, other: &Self) {
        *self = *other;
    }

    /// Has all descriptions sent again, and soon the running task.
    pub fn announce(&mut self) {
        (self.described, self.has_sent_anchor, self.wants_task) = (0, false, true);
    }

    /// How many events have been lost so far.
    pub fn lost(&self, ring: &Ring) -> u64 {
        let totals = || {
            [ring.counter(at::DROPPED), ring.counter(at::EVICTED), ring.header[at::INTERRUPTED].get().into()]
        };
        // The halves of a count are stored one after the other.
        let mut readings = core::iter::repeat_with(|| (totals(), totals())).take(RETRIES);
        let totals =
            readings.find(|(first, second)| first == second).map_or_else(totals, |reading| reading.0);
        totals
            .iter()
            .zip(&self.counts)
            .fold(self.lost, |lost, (total, &count)| lost + total.saturating_sub(count))
    }
}

/// Each step returns `None` if the packet has no room for it.
impl<'a> Batch<'a> {
    /// If `is_all` says that there will never be more room, an event that is too large for it is lost.
    ///
    /// # Safety
    /// The three places are in this order in one buffer, and a short event fits between the last two.
    #[inline(always)]
    pub unsafe fn new([out, full, end]: [Cursor<'a>; 3], is_all: bool) -> Self {
        Self { drain: Drain::default(), base: 0, out, full, end, roomiest: if is_all { out } else { end } }
    }

    /// Adds what comes next for this drain. Returns false if the writer came in between, and then nothing that was
    /// read counts.
    #[inline(always)]
    pub fn fill(&mut self, drain: &Drain, ring: &Ring) -> bool {
        self.drain.copy_from(drain);
        self.add_unless_overtaken(ring)
    }

    #[inline(never)]
    fn add_unless_overtaken(&mut self, ring: &Ring) -> bool {
        let version = ring.version();
        self.add_all(ring, version);
        ring.is_current(version)
    }

    #[inline(always)]
    fn add_all(&mut self, ring: &Ring, version: u32) -> Option<()> {
        // Before the head, so that no drop is reported ahead of an event that came first.
        let dropped = ring.low_half(at::DROPPED);
        fence(Acquire);
        // Before the descriptions, so that no event comes ahead of its declaration.
        let head = ring.header[at::HEAD].acquire() as usize;
        while let Some(description) = ring.description(self.drain.described) {
            if self.is_full() || self.out.to(self.end) < description.len() + NUMBER_BYTES {
                return None;
            }
            // SAFETY: that is room for it and its time. A description has at least its head.
            unsafe {
                let out = self.time(self.out.bytes(description.get_unchecked(..VALUES_AT - TYPE_AT)));
                self.out = out.bytes(description.get_unchecked(VALUES_AT - TYPE_AT..));
            }
            self.drain.described += TYPE_AT + description.len();
        }
        if cfg!(target_os = "none") && !self.drain.has_sent_anchor {
            self.notice(NAME as u32 | (NameKind::Anchor as u32) << 16, ring.header[at::ANCHOR].get().into())?;
            self.drain.has_sent_anchor = true;
        }

        if let Some(overwritten) = ring.counter(at::EVICTED).checked_sub(self.drain.counts[TAKEN]) {
            self.drain.at = ring.header[at::TAIL].get() as usize + SEGMENT_WORDS;
            self.report(Loss::Overwritten, overwritten)?;
        }
        while self.drain.at != head {
            self.drain.at = self.add_record(ring, version)?;
        }
        // The high half of the drops could be changing, so it is left to the next mark.
        self.report_low(Loss::Full, dropped)?;
        self.report_low(Loss::Interrupted, ring.header[at::INTERRUPTED].get())
    }

    /// Adds the next record, and returns where the one after it is. The writer may be overwriting it.
    #[inline(always)]
    fn add_record(&mut self, ring: &Ring, version: u32) -> Option<usize> {
        let (words, at) = (ring.words(), self.drain.at);
        // SAFETY: it is within the ring.
        let first = (at < words.len()).then(|| unsafe { words.get_unchecked(at) })?.get();
        if let Some(target) = format::jump_of(first) {
            // Words that are being overwritten could lead in a circle.
            return ring.is_current(version).then_some(target);
        }
        let (next, core) = (at + format::len_of(first), format::core_of(first));
        if next > words.len() {
            return None;
        }
        // SAFETY: so is this.
        let found = unsafe { core::slice::from_raw_parts(words.as_ptr().add(at), format::len_of(first)) };
        let [_, low, descriptor, values @ ..] = found else { return None };
        let (mut descriptor, mut high) = (descriptor.get(), (self.drain.ticks >> 32) as u32);
        if descriptor == mark::DESCRIPTOR {
            let fields = found.first_chunk::<{ mark::WORDS }>()?;
            let reported = *self.count(Loss::Full);
            self.report(Loss::Full, get_wide(fields, mark::DROPPED).wrapping_sub(reported))?;
            high = fields[mark::HIGH_TIME].get();
            if get_wide(fields, mark::TASK) == mark::NO_TASK {
                self.drain.wants_task = false;
            }
        }
        if self.is_full() {
            return None;
        }
        self.drain.ticks = u64::from(high) << 32 | u64::from(low.get());
        if descriptor != mark::DESCRIPTOR {
            if format::is_long(descriptor) {
                // SAFETY: it is null, or such a function.
                let add_long: Option<AddLong> = unsafe { core::mem::transmute(ring.add_long.load(Relaxed)) };
                return add_long?(self, found, core).map(|()| next);
            }
            self.drain.counts[TAKEN] += 1;
        } else if core::mem::take(&mut self.drain.wants_task) {
            descriptor = format::RUNNING;
        } else {
            return Some(next);
        }
        self.drain.sequence = self.drain.sequence.wrapping_add(1);

        let (mut kinds, mut values) = (format::short_kinds_of(descriptor), values.iter());
        // SAFETY: there is room for a short event.
        unsafe {
            let mut out = self.head(format::type_of(descriptor), kinds.into(), core);
            while kinds != 0 {
                out = out.number(number_of(kinds & 7, &mut values)?);
                kinds >>= KIND_BITS;
            }
            self.out = out;
        }
        Some(next)
    }

    /// An [`AddLong`].
    fn add_long(&mut self, found: &[Word], core: u8) -> Option<()> {
        let [_, _, descriptor, more, values @ ..] = found else { return None };
        let (number, mut kinds) =
            (format::type_of(descriptor.get()), format::kinds_of(descriptor.get(), || more.get()));
        let (base, mut values) = (self.base, values.iter());
        // SAFETY: there is room for a short event, and so for this much. Each value's room is checked.
        let added = unsafe {
            let mut out = self.head(number, kinds, core);
            let mut add = || {
                while kinds != 0 {
                    let has_room = |out: Cursor<'_>, bytes| (out.to(self.end) >= bytes).then_some(());
                    if kinds as u32 & 7 == wire::TEXT {
                        for byte in values.by_ref().flat_map(|word| word.get().to_ne_bytes()) {
                            out = has_room(out, 1).map(|()| out.byte(byte))?;
                            if byte == 0 {
                                break;
                            }
                        }
                    } else {
                        out = has_room(out, NUMBER_BYTES)
                            .and(number_of(kinds as u32 & 7, &mut values))
                            .map(|it| out.number(it))?;
                    }
                    kinds >>= KIND_BITS;
                }
                Some(out)
            };
            add()
        };
        if let Some(out) = added {
            self.out = out;
            // Packets count no name, though one that found no room in the catalog is among the events.
            self.drain.sequence += u64::from(number != NAME.into());
        } else if self.out.is_at(self.roomiest) {
            self.base = base;
            self.loss(Loss::TooLarge, 1)?;
        } else {
            return None;
        }
        self.drain.counts[TAKEN] += 1;
        Some(())
    }

    /// Tells of what has been lost since the last report, given the low half of the ring's count.
    #[inline(never)]
    fn report_low(&mut self, loss: Loss, low: u32) -> Option<()> {
        let reported = *self.count(loss);
        self.report(loss, low.wrapping_sub(reported as u32).into())
    }

    /// Tells of this many more, if any.
    #[inline(never)]
    fn report(&mut self, loss: Loss, count: u64) -> Option<()> {
        if count != 0 {
            self.loss(loss, count)?;
            *self.count(loss) = self.count(loss).wrapping_add(count);
        }
        Some(())
    }

    #[inline(always)]
    fn count(&mut self, loss: Loss) -> &mut u64 {
        // SAFETY: only the first three kinds are reported.
        unsafe { self.drain.counts.get_unchecked_mut(loss as usize - 1) }
    }

    #[inline(always)]
    fn loss(&mut self, loss: Loss, count: u64) -> Option<()> {
        self.notice(LOST as u32 | (loss as u32) << 16, count)?;
        self.drain.sequence = self.drain.sequence.wrapping_add(count);
        self.drain.lost = self.drain.lost.wrapping_add(count);
        self.drain.wants_task = true;
        Some(())
    }

    /// An event of the drain's own, with a wide number and a byte. That byte is above the type, to save an argument.
    #[inline(never)]
    fn notice(&mut self, type_and_byte: u32, wide: u64) -> Option<()> {
        let kinds = wire::U64 | wire::U8 << KIND_BITS;
        if self.is_full() {
            return None;
        }
        // SAFETY: there is room for a short event.
        unsafe {
            self.out = self
                .head(type_and_byte & 0xffff, kinds.into(), 0)
                .number(wide)
                .byte((type_and_byte >> 16) as u8);
        }
        Some(())
    }

    #[inline(always)]
    fn is_full(&self) -> bool {
        !self.out.is_before(self.full)
    }

    /// An event up to its values.
    #[inline(always)]
    unsafe fn head(&mut self, number: u32, kinds: u64, core: u8) -> Cursor<'a> {
        // SAFETY: the caller's promise of room.
        unsafe {
            let out = self.out.number(number.into());
            let out = out.number(kinds << 1 | u64::from(core != 0));
            self.time(if core == 0 { out } else { out.byte(core) })
        }
    }

    #[inline(never)]
    unsafe fn time(&mut self, out: Cursor<'a>) -> Cursor<'a> {
        let step = self.drain.ticks.wrapping_sub(core::mem::replace(&mut self.base, self.drain.ticks));
        // SAFETY: the caller's promise of room.
        unsafe { out.number(step << 1 ^ (step as i64 >> 63) as u64) }
    }
}

/// The next of a record's values, which has this kind.
#[inline(always)]
fn number_of(kind: u32, values: &mut core::slice::Iter<'_, Word>) -> Option<u64> {
    let word = values.next()?.get();
    Some(match kind {
        wire::U32 => word.into(),
        _ if kind < wire::U16 && kind.is_multiple_of(2) => joined([word, values.next()?.get()]),
        wire::U16 => (word as u16).into(),
        wire::U8 => (word as u8).into(),
        _ => word.into(),
    })
}
