//! Takes declarations and events out of a ring, and tells of those that were lost.

use super::packets::PacketWriter;
use super::ring::{View, at};
use super::transcriber::{RastroWriter, Transcriber};
use super::vocabulary::LOST_LAYOUT;
use super::word::{Word, get_wide};
use super::{Loss, Ring, record};

/// The drain may have interrupted the writer, so it does not try for ever. For loom, once is plenty.
const RETRIES: usize = if cfg!(test) { 1 } else { 8 };

/// A way to write records to a buffer. Going back to a copy of it undoes what was put since.
pub(super) trait Encoding: Copy {
    /// False if there was no room. `sequence` counts the events before this one, lost ones too.
    fn put(&mut self, out: &mut [u8], ring: &Ring<'_>, record: &[Word], ticks: u64, sequence: u64) -> bool;

    fn is_empty(&self) -> bool;
}

/// How far a ring has been read.
#[derive(Clone, Copy)]
pub struct Drain {
    cursor: Cursor,
    transcriber: Transcriber,
}

#[derive(Clone, Copy, Default)]
struct Cursor {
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
    catalog_at: usize,
    at: usize,
}

enum Next<'a> {
    Record(&'a [Word]),
    Lost(u64, Loss),
    Nothing,
}

impl Drain {
    /// A buffer of this size holds any declaration.
    pub const SMALLEST_BUFFER: usize = 256;

    /// For a ring that was made at this time.
    pub fn new(ticks: u64) -> Self {
        Self { cursor: Cursor { ticks, ..Cursor::default() }, transcriber: Transcriber::new() }
    }

    /// Fills the front of `out` with whole packets, and returns their length.
    pub fn packets(&mut self, ring: &Ring<'_>, out: &mut [u8]) -> usize {
        let mut writer = PacketWriter::default();
        self.run(ring, &mut writer, out);
        writer.finish(out)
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
        self.cursor.catalog_at = 0;
    }

    /// How many events have been lost so far.
    pub fn lost(&self, ring: &Ring<'_>) -> u64 {
        let mut views = core::iter::repeat_with(|| ring.view()).take(RETRIES);
        let view = views.find(|view| ring.is_current(view)).unwrap_or_else(|| ring.view());
        let overwritten = view.evicted.saturating_sub(self.cursor.taken);
        self.cursor.unsent + overwritten + view.dropped + u64::from(ring.header[at::INTERRUPTED].get())
    }

    pub(super) fn run(&mut self, ring: &Ring<'_>, encoding: &mut impl Encoding, out: &mut [u8]) {
        let (mut retries, mut is_too_large) = (RETRIES, false);
        while retries > 0 {
            let (view, mut cursor, mut trial) = (ring.view(), self.cursor, *encoding);
            let notice: [Word; 7] = core::array::from_fn(|_| Word::new(0));
            let next = cursor.advance(ring, &view, core::mem::take(&mut is_too_large));
            let record = match next {
                Some(Next::Record(record)) => Some(record),
                Some(Next::Lost(count, loss)) => {
                    cursor.sequence += count;
                    record::write(&notice, 0, &LOST_LAYOUT.draft(&[count, loss as u64], &mut []), 0, 0);
                    Some(&notice[..])
                }
                _ => None,
            };
            let fits =
                record.is_none_or(|record| trial.put(out, ring, record, cursor.ticks, self.cursor.sequence));
            if !ring.is_current(&view) {
                retries -= 1;
            } else if fits && next.is_some() {
                (self.cursor, *encoding) = (cursor, trial);
            } else if !fits && encoding.is_empty() {
                (is_too_large, retries) = (true, retries - 1);
            } else {
                break;
            }
        }
        ring.header[at::TAKEN].release(self.cursor.taken as u32);
    }
}

impl Cursor {
    /// `None` if all has been read.
    fn advance<'a>(&mut self, ring: &Ring<'a>, view: &View, is_too_large: bool) -> Option<Next<'a>> {
        if let Some(record) = ring.catalog().record(self.catalog_at) {
            self.catalog_at += record.len();
            return Some(Next::Record(record));
        }
        if view.evicted >= self.taken {
            let count = view.evicted - self.taken;
            (self.at, self.taken, self.unsent) = (view.tail, view.evicted, self.unsent + count);
            if count > 0 {
                return Some(Next::Lost(count, Loss::Overwritten));
            }
        }
        if self.at != view.head && record::word(ring.words, self.at) & record::LENGTH == 0 {
            self.at = 0;
        }
        if self.at == view.head {
            let interrupted = ring.header[at::INTERRUPTED].get();
            return match interrupted.wrapping_sub(core::mem::replace(&mut self.interrupted, interrupted)) {
                0 => self.drops_up_to(view.dropped),
                count => Some(Next::Lost(count.into(), Loss::Interrupted)),
            };
        }
        let record = record::at(ring.words, self.at)?;
        (self.at, self.taken) = (self.at + record.len(), self.taken + 1);
        if record::word(record, 0) & record::GAP != 0 {
            return self.drops_up_to(get_wide(record, record::VALUES_AT)).or(Some(Next::Nothing));
        }
        self.ticks = record::ticks(record);
        if is_too_large {
            self.unsent += 1;
            return Some(Next::Lost(1, Loss::TooLarge));
        }
        self.sequence += 1;
        Some(Next::Record(record))
    }

    fn drops_up_to<'a>(&mut self, total: u64) -> Option<Next<'a>> {
        let count = total.checked_sub(self.dropped).filter(|&count| count > 0)?;
        self.dropped = total;
        Some(Next::Lost(count, Loss::Full))
    }
}
