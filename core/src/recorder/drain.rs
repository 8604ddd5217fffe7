//! Takes declarations and events out of a ring, and tells of those that were lost.

use super::encoding::Encoding;
use super::kinds::Loss;
use super::packets::PacketWriter;
use super::record;
use super::ring::{Ring, View, at};
use super::transcriber::{RastroWriter, Transcriber};
use super::word::{Word, get_wide};

/// The drain may have interrupted the writer, so it does not try for ever. For loom, once is plenty.
const RETRIES: usize = if cfg!(test) { 1 } else { 8 };

/// How far a ring has been read.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Drain {
    catalog_at: usize,
    at: usize,
    /// Of the last event, which declarations and losses share.
    ticks: u64,
    sequence: u64,
    /// Records read or found to be gone.
    taken: u64,
    /// Drops that have been reported.
    dropped: u64,
    /// Events that were in the ring, but will never come out.
    unsent: u64,
    interrupted: u32,
    transcriber: Transcriber,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Declaration,
    Event,
    /// The mark of a gap that has been reported.
    Mark,
    Lost(Loss),
}

impl Drain {
    /// A buffer of this size holds any declaration.
    pub const SMALLEST_BUFFER: usize = 256;

    /// For a ring that was made at this time.
    pub const fn new(ticks: u64) -> Self {
        let transcriber = Transcriber::new();
        Self {
            catalog_at: 0,
            at: 0,
            ticks,
            sequence: 0,
            taken: 0,
            dropped: 0,
            unsent: 0,
            interrupted: 0,
            transcriber,
        }
    }

    /// Fills the front of `out` with whole packets, and returns their length.
    pub fn packets(&mut self, ring: &Ring<'_>, out: &mut [u8]) -> usize {
        let mut writer = PacketWriter::default();
        self.run(ring, &mut writer, out);
        writer.close(out)
    }

    /// Fills the front of `out` with the next events of a rastro file, and returns their length.
    pub fn rastro(&mut self, ring: &Ring<'_>, out: &mut [u8]) -> usize {
        let mut writer = RastroWriter { transcriber: self.transcriber, len: 0 };
        self.run(ring, &mut writer, out);
        self.transcriber = writer.transcriber;
        writer.len
    }

    /// Has the whole catalog sent again.
    pub fn announce(&mut self) {
        self.catalog_at = 0;
    }

    /// How many events have been lost so far.
    pub fn lost(&self, ring: &Ring<'_>) -> u64 {
        let mut views = core::iter::repeat_with(|| ring.view()).take(RETRIES);
        let view = views.find(|view| ring.is_current(view)).unwrap_or_else(|| ring.view());
        let overwritten = view.evicted.saturating_sub(self.taken);
        self.unsent + overwritten + view.dropped + u64::from(ring.header[at::INTERRUPTED].get())
    }

    /// Nothing that is read counts until the ring's version is found unchanged.
    pub(super) fn run(&mut self, ring: &Ring<'_>, encoding: &mut impl Encoding, out: &mut [u8]) {
        let notice = [(); record::LOSS_WORDS].map(|()| Word::new(0));
        let (mut retries, mut is_too_large) = (RETRIES, false);
        while retries > 0 {
            let (view, before) = (ring.view(), *encoding);
            let (at, mut count) = (self.position(ring, &view), 1);
            let (mut step, found) = self.next(ring, &view, at, &mut count);
            let (mut record, mut ticks) = (found, self.ticks);
            if step == Some(Step::Event) {
                ticks = record::ticks(found);
                step = if is_too_large { Some(Step::Lost(Loss::TooLarge)) } else { step };
            }
            if let Some(Step::Lost(loss)) = step {
                record::write_loss(&notice, 0, count, loss, 0);
                record = &notice;
            }
            let fits = matches!(step, None | Some(Step::Mark))
                || encoding.put(out, ring, record, ticks, self.sequence);
            let is_current = ring.is_current(&view);
            is_too_large = is_current && !fits && before.is_empty();
            if let Some(step) = step.filter(|_| is_current && fits) {
                (self.at, self.ticks) = (at, ticks);
                self.take(step, found.len(), count);
                continue;
            }
            *encoding = before;
            retries = if is_current && !is_too_large { 0 } else { retries - 1 };
        }
        ring.header[at::TAKEN].release(self.taken as u32);
    }

    /// Of the oldest record that has not been read.
    fn position(&self, ring: &Ring<'_>, view: &View) -> usize {
        let at = if view.evicted >= self.taken { view.tail } else { self.at };
        if at != view.head && record::word(ring.words, at) & record::LENGTH == 0 { 0 } else { at }
    }

    /// What comes next, if anything, and its record. A loss sets `count`.
    fn next<'a>(
        &self,
        ring: &Ring<'a>,
        view: &View,
        at: usize,
        count: &mut u64,
    ) -> (Option<Step>, &'a [Word]) {
        if let Some(found) = ring.catalog().record(self.catalog_at) {
            return (Some(Step::Declaration), found);
        }
        let found = record::at(ring.words, at).filter(|_| at != view.head).unwrap_or_default();
        let (loss, total, reported, otherwise) = if view.evicted > self.taken {
            (Loss::Overwritten, view.evicted, self.taken, None)
        } else if record::word(found, 0) & record::GAP != 0 {
            (Loss::Full, get_wide(found, record::VALUES_AT), self.dropped, Some(Step::Mark))
        } else if !found.is_empty() {
            return (Some(Step::Event), found);
        } else if view.dropped > self.dropped {
            (Loss::Full, view.dropped, self.dropped, None)
        } else {
            (
                Loss::Interrupted,
                ring.header[at::INTERRUPTED].get().wrapping_sub(self.interrupted).into(),
                0,
                None,
            )
        };
        *count = total.wrapping_sub(reported);
        (if total > reported { Some(Step::Lost(loss)) } else { otherwise }, found)
    }

    fn take(&mut self, step: Step, len: usize, count: u64) {
        if matches!(step, Step::Event | Step::Lost(_)) {
            self.sequence += count;
        }
        if matches!(step, Step::Lost(Loss::Overwritten | Loss::TooLarge)) {
            self.unsent += count;
        }
        match step {
            Step::Declaration => self.catalog_at += len,
            Step::Lost(Loss::Full) => self.dropped += count,
            Step::Lost(Loss::Interrupted) => self.interrupted = self.interrupted.wrapping_add(count as u32),
            Step::Lost(Loss::Overwritten) => self.taken += count,
            _ => (self.at, self.taken) = (self.at + len, self.taken + 1),
        }
    }
}
