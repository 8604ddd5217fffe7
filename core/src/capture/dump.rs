//! Finds a ring in a dump of memory, and reads every record that is still whole.

use super::names::UntimedNames;
use super::output::Output;
use super::segments::Segments;
use crate::Cause;
use crate::Value;
use crate::rastro::wire::{self, read_u32, read_u64};
use crate::rastro::{ByteOrder, Fields};
use crate::recorder::ring::{self, HEADER_WORDS, at};
use crate::recorder::transcriber::Sender;
use crate::recorder::vocabulary::NAME;
use crate::recorder::word::mix;
use crate::recorder::{Catalog, Loss, record};
use core::ops::Range;

/// The format of release 1.0.0, which this file reads. Its header differs from today's in this word.
const FIRST_FORMAT: u32 = 1;
const EVICTED_GAPS_AT: usize = 11;
/// More than a recorder has between the header and the events.
const RECORDER_WORDS: usize = 1024;
/// Marks a LOST event whose count is of all drops so far.
const GAP: u32 = 1 << 11;
/// In place of a record: the next one is at the start.
const WRAP: u32 = u32::from_be_bytes(*b"wrp\0");

#[derive(Clone, Copy)]
pub(super) struct Dump {
    format: u32,
    order: ByteOrder,
    capacity: usize,
    catalog_words: usize,
}

struct Record<'a> {
    first: u32,
    number: u16,
    ticks: u64,
    fields: Fields<'a>,
}

/// A record, or the word at which a corrupt range begins.
type Found<'a> = Result<Record<'a>, usize>;

impl Dump {
    pub const HEADER_BYTES: usize = 4 * HEADER_WORDS;

    /// Where a ring may start, in bytes that end before a zero. Its sixth byte is its first zero.
    pub fn start_in_frame(frame: &[u8]) -> Option<usize> {
        (frame.ends_with(b"irktg") || frame.ends_with(b"tkrin")).then(|| frame.len() - 5)
    }

    /// The first ring header whose check holds, and where it is.
    pub fn find(bytes: &[u8]) -> Option<(usize, Result<Self, Cause>)> {
        memchr::memchr_iter(b'k', bytes).find_map(|found| {
            [(1, ByteOrder::Big), (2, ByteOrder::Little)].into_iter().find_map(|(before, order)| {
                let start = found.checked_sub(before)?;
                Some((start, Self::at(bytes.get(start..)?, order)?))
            })
        })
    }

    fn at(bytes: &[u8], order: ByteOrder) -> Option<Result<Self, Cause>> {
        let word = |at: usize| read_u32(bytes, 4 * at, order);
        if word(0)? != ring::MAGIC[0] || word(1)? != ring::MAGIC[1] {
            return None;
        }
        let sum = (0..at::CHECK).try_fold(0, |sum, at| Some(mix(sum, word(at)?)))?;
        let (capacity, catalog_words) = (word(at::CAPACITY)? as usize, word(at::CATALOG_WORDS)? as usize);
        (sum == word(at::CHECK)?).then_some(match word(at::FORMAT)? {
            format @ FIRST_FORMAT..=ring::FORMAT
                if capacity.max(catalog_words) <= ring::LARGEST_BYTES / 4 + RECORDER_WORDS =>
            {
                Ok(Self { format, order, capacity, catalog_words })
            }
            _ => Err(Cause::LaterVersion),
        })
    }

    /// The bytes of the whole ring.
    pub fn len(&self) -> usize {
        4 * (HEADER_WORDS + self.capacity + self.catalog_words)
    }

    /// `bytes` start with the ring, which is at `offset` in its file.
    pub fn read(&self, bytes: &[u8], offset: u64, out: &mut Output) -> Result<(), Cause> {
        let word = |at: usize| read_u32(bytes, 4 * at, self.order).unwrap_or(0);
        let wide = |at: usize| read_u64(bytes, 4 * at, self.order).unwrap_or(0);
        let corrupt_at = |out: &mut Output, at: usize| out.note(Cause::DamagedRing, offset + 4 * at as u64);
        out.sender = Sender { id: word(at::ID), ticks_per_second: wide(at::RATE) };
        if bytes.len() < self.len() {
            out.note(Cause::CutRing, offset + bytes.len() as u64);
        }
        if self.format != FIRST_FORMAT {
            return Segments::new(bytes, self.order, self.capacity, offset).read(out);
        }

        let (mut head, mut tail) = (word(at::HEAD) as usize, word(at::TAIL) as usize);
        if head.max(tail) > self.capacity {
            corrupt_at(out, at::HEAD);
            (head, tail) = (0, 0);
        }
        let ranges = if tail <= head { [tail..head, 0..0] } else { [tail..self.capacity, 0..head] };
        let events = ranges.into_iter().flat_map(|range| self.records(bytes, HEADER_WORDS, range));
        let mut ticks =
            events.clone().flatten().find(|record| record.first & GAP == 0).map_or(0, |first| first.ticks);

        let catalog_at = HEADER_WORDS + self.capacity;
        let used = (word(catalog_at) as usize).min(self.catalog_words.saturating_sub(Catalog::HEADER_WORDS));
        let catalog = self.records(bytes, catalog_at + Catalog::HEADER_WORDS, 0..used);
        if !matches!(catalog.clone().next(), Some(Ok(_))) {
            corrupt_at(out, catalog_at);
            out.stand_in_for_hello(ticks)?;
        }
        let mut names = UntimedNames::new(out.bytes.heap());
        for found in catalog {
            match found {
                Ok(record) if record.number == NAME => match names.joined(record.fields.clone())? {
                    Some(fields) => out.event((NAME, ticks, 0), fields.into_iter())?,
                    None => out.event((NAME, ticks, 0), record.fields)?,
                },
                Ok(record) => out.event((record.number, ticks, 0), record.fields)?,
                Err(at) => corrupt_at(out, at),
            }
        }

        let count_loss = |out: &mut Output, ticks: u64, count: u64, loss: Loss| match count {
            0 => Ok(()),
            _ => out.loss(ticks, count, loss),
        };
        count_loss(
            out,
            ticks,
            wide(at::EVICTED).saturating_sub(word(EVICTED_GAPS_AT).into()),
            Loss::Overwritten,
        )?;
        let (mut dropped, mut is_resyncing) = (0, false);
        for found in events {
            match found {
                Err(at) => {
                    corrupt_at(out, at);
                    is_resyncing = true;
                    out.loss(ticks, 0, Loss::Damaged)?;
                }
                Ok(mut record) if record.first & GAP != 0 => {
                    let total = if let Some(Value::U64(total)) = record.fields.next() { total } else { 0 };
                    count_loss(out, ticks, total.saturating_sub(dropped), Loss::Full)?;
                    dropped = total;
                }
                // The search for the next record has run into those of an earlier lap.
                Ok(record) if is_resyncing && record.ticks < ticks => {}
                Ok(record) => {
                    (ticks, is_resyncing) = (record.ticks, false);
                    out.event((record.number, ticks, (record.first >> 8) as u8 & 7), record.fields)?;
                }
            }
        }
        count_loss(out, ticks, wide(at::DROPPED).saturating_sub(dropped), Loss::Full)?;
        count_loss(out, ticks, word(at::INTERRUPTED).into(), Loss::Interrupted)
    }

    /// Those in a range of words, counted from `base`.
    fn records<'a>(
        &self,
        bytes: &'a [u8],
        base: usize,
        range: Range<usize>,
    ) -> impl Iterator<Item = Found<'a>> + Clone + use<'a> {
        let (order, mut at, end) = (self.order, base + range.start, base + range.end);
        let (bytes, mut is_searching) = (bytes.get(..4 * end).unwrap_or(bytes), false);
        core::iter::from_fn(move || {
            while read_u32(bytes, 4 * at, order)? != WRAP {
                if let Some(record) = Record::checked(bytes.get(4 * at..)?, order) {
                    (at, is_searching) = (at + (record.first & record::LENGTH) as usize, false);
                    return Some(Ok(record));
                }
                at += 1;
                if !core::mem::replace(&mut is_searching, true) {
                    return Some(Err(at - 1));
                }
            }
            None
        })
    }
}

impl<'a> Record<'a> {
    fn checked(bytes: &'a [u8], order: ByteOrder) -> Option<Self> {
        let first = read_u32(bytes, 0, order)?;
        let event = bytes.get(4..4 * (first & record::LENGTH) as usize)?;
        let (number, ticks, fields) = Fields::of_recorded(event, order)?;
        let words = (0..event.len() / 4).filter_map(|at| read_u32(event, 4 * at, order));
        let is_whole = number < wire::STOP
            && fields.clone().event_len() == event.len()
            && record::sealed(first % (1 << record::CHECK_SHIFT), words.fold(0, mix)) == first;
        is_whole.then_some(Self { first, number, ticks, fields })
    }
}
