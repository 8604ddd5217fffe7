//! Reads every record that is still whole from the memory of a ring of format 2.

use super::output::Output;
use crate::rastro::ByteOrder;
use crate::rastro::wire::{self, read_u32, read_u64};
use crate::recorder::packets::KIND_BITS;
use crate::recorder::packets::events::Events;
use crate::recorder::ring::description::{TYPE_AT, check_of};
use crate::recorder::ring::format::{self, SEGMENT_WORDS, mark};
use crate::recorder::ring::{HEADER_WORDS, at};
use crate::recorder::vocabulary::{HELLO, NAME, SWITCH};
use crate::recorder::{Loss, MAX_FIELDS, NameKind};
use crate::text::TextBuilder;
use crate::{Cause, Value};

/// A ring's memory, which may be cut short.
#[derive(Clone, Copy)]
pub(super) struct Segments<'a> {
    bytes: &'a [u8],
    order: ByteOrder,
    /// Where the events start, and how many words they have. The catalog follows them.
    start: usize,
    capacity: usize,
    /// Of the ring in its file.
    offset: u64,
}

struct Record<'a> {
    len: usize,
    core: u8,
    number: u16,
    ticks: u64,
    values: heapless::Vec<Value<'a>, MAX_FIELDS>,
    /// In a mark, all drops so far.
    dropped: Option<u64>,
}

impl<'a> Segments<'a> {
    /// `words` are those between the header and the catalog.
    pub fn new(bytes: &'a [u8], order: ByteOrder, words: usize, offset: u64) -> Self {
        let capacity = (read_u32(bytes, 4 * at::EVENT_WORDS, order).unwrap_or(0) as usize).min(words);
        Self { bytes, order, start: HEADER_WORDS + words - capacity, capacity, offset }
    }

    pub fn read(&self, out: &mut Output) -> Result<(), Cause> {
        let header = |at: usize| self.word(at).unwrap_or(0) as usize;
        let (mut head, mut tail) = (header(at::HEAD), header(at::TAIL).saturating_add(SEGMENT_WORDS));
        if head.max(tail) >= self.capacity {
            self.corrupt_at(out, at::HEAD);
            (head, tail) = (0, 0);
        }
        // Only marks have the whole time, and the first may be damaged.
        let places =
            if tail <= head { (tail..head).chain(0..0) } else { (tail..self.capacity).chain(0..head) };
        let marks =
            places.clone().filter_map(|at| self.record(at, 0)).filter(|found| found.dropped.is_some());
        let high = marks.map(|found| (found.ticks >> 32) as u32).next().unwrap_or(0);
        let start = places.filter_map(|at| self.record(at, high)).next().map_or(0, |first| first.ticks);

        self.read_catalog(start, out)?;
        count_loss(out, start, self.wide(at::EVICTED).unwrap_or(0), Loss::Overwritten)?;
        let (ticks, dropped) = self.read_events((tail, head), start, out)?;
        count_loss(out, ticks, self.wide(at::DROPPED).unwrap_or(0).saturating_sub(dropped), Loss::Full)?;
        count_loss(out, ticks, header(at::INTERRUPTED) as u64, Loss::Interrupted)
    }

    fn read_catalog(&self, ticks: u64, out: &mut Output) -> Result<(), Cause> {
        let header = |at: usize| self.word(at).unwrap_or(0) as usize;
        let start = 4 * (self.start + self.capacity);
        let rest = self.bytes.get(start..).unwrap_or_default();
        let catalog = rest.get(..header(at::DESCRIBED).min(4 * header(at::CATALOG_WORDS))).unwrap_or(rest);
        let description_at = |at: usize| {
            let (event, bytes) = Events::description(catalog.get(at..)?)?;
            let (check, wanted) = (bytes.get(1..TYPE_AT)?, check_of(bytes.get(TYPE_AT..)?));
            let is_withdrawn = event.number == NAME && check == wanted.map(|byte| !byte);
            (check == wanted || is_withdrawn).then_some((event, bytes.len(), is_withdrawn))
        };
        // The start event is in flash if the declarations are.
        let (constants, constant_bytes) = (header(at::CONSTANTS) as u64, header(at::CONSTANT_BYTES) as u64);
        let hello = description_at(0).filter(|found| found.0.number == HELLO);
        match &hello {
            Some((event, ..)) => out.event((HELLO, ticks, 0), event.values.iter().copied())?,
            None => out.stand_in_for_hello(ticks)?,
        }
        let name = |out: &mut Output, kind: NameKind, id: u64, number: u64| {
            let mut buffer = [0; 16];
            let mut hex = TextBuilder::new(&mut buffer);
            hex.wide_hex(number);
            let values = [Value::U64(id), Value::U8(kind as u8), Value::Text(b""), Value::Text(hex.bytes())];
            if id == 0 { Ok(()) } else { out.event((NAME, ticks, 0), values.into_iter()) }
        };
        name(out, NameKind::Anchor, header(at::ANCHOR) as u64, 0)?;
        if hello.is_none() && constants == 0 {
            self.corrupt_at(out, start / 4);
        }
        let mut at = hello.map_or(0, |found| found.1);
        while at < catalog.len() {
            let Some((event, len, is_withdrawn)) = description_at(at) else {
                out.note(Cause::DamagedRing, self.offset + (start + at) as u64);
                at += 1;
                continue;
            };
            if !is_withdrawn {
                out.event((event.number, ticks, 0), event.values.iter().copied())?;
            }
            at += len;
        }
        name(out, NameKind::Checksum, constants, constant_bytes << 32 | header(at::CONSTANTS_CHECK) as u64)?;
        // This comes after all that tells builds apart, so that no other build's declarations are read.
        name(out, NameKind::Constants, constants, constant_bytes)
    }

    /// Returns the last event's time, and the drops that have been counted.
    fn read_events(
        &self,
        (mut at, head): (usize, usize),
        mut ticks: u64,
        out: &mut Output,
    ) -> Result<(u64, u64), Cause> {
        let to_head = |at: usize| if at <= head { head - at } else { head + self.capacity - at };
        let (mut dropped, mut is_searching) = (0, false);
        // A bit for each core whose task the events so far have told.
        let mut known_tasks = 0u8;
        while at != head
            && let Some(word) = self.word(self.start + at)
        {
            // Beyond a segment's end are the records of earlier laps.
            let is_new = |found: &Record<'_>| found.ticks >= ticks && found.len <= to_head(at);
            let leads_on = |&target: &usize| {
                let has_mark = || self.record(target, 0).is_some_and(|found| found.dropped.is_some());
                target < self.capacity && to_head(target) < to_head(at) && (target == head || has_mark())
            };
            if let Some(target) = format::jump_of(word).filter(|target| !is_searching && leads_on(target)) {
                at = target;
                continue;
            }
            let Some(found) =
                self.record(at, (ticks >> 32) as u32).filter(|found| !is_searching || is_new(found))
            else {
                if !core::mem::replace(&mut is_searching, true) {
                    self.corrupt_at(out, self.start + at);
                    out.loss(ticks, 0, Loss::Damaged)?;
                    known_tasks = 0;
                }
                at = if at + 1 < self.capacity { at + 1 } else { 0 };
                continue;
            };
            if let Some(total) = found.dropped.filter(|&total| total > dropped) {
                out.loss(ticks, total - dropped, Loss::Full)?;
                (dropped, known_tasks) = (total, 0);
            }
            let has_task = found.values.first() != Some(&Value::U64(mark::NO_TASK));
            let restates = found.dropped.is_some() && has_task && known_tasks >> found.core & 1 == 0;
            if restates || found.dropped.is_none() {
                out.event((found.number, found.ticks, found.core), found.values.iter().copied())?;
            }
            known_tasks |= u8::from(restates || found.number == SWITCH) << found.core;
            (ticks, is_searching) = (found.ticks, false);
            at =
                if found.len < to_head(at) && at + found.len < self.capacity { at + found.len } else { head };
        }
        Ok((ticks, dropped))
    }

    /// The event or mark at a place among the events, if it is whole. `high` is the high half of the time so far.
    fn record(&self, at: usize, high: u32) -> Option<Record<'a>> {
        let at = self.start + at;
        if self.word(at + 2)? != mark::DESCRIPTOR {
            return self.checked(at, high, high);
        }
        let found = self.checked(at, self.word(at + mark::HIGH_TIME)?, 0)?;
        Some(Record { dropped: Some(self.wide(at + mark::DROPPED)?), ..found })
    }

    /// The record's sum starts at `seed`.
    fn checked(&self, at: usize, high: u32, seed: u32) -> Option<Record<'a>> {
        let first = self.word(at).filter(|&first| format::jump_of(first).is_none())?;
        let (len, end) = (format::len_of(first), at + format::len_of(first));
        let sum = (at + 1..end).try_fold(seed, |sum, at| Some(sum.wrapping_add(self.word(at)?)))?;
        if format::sealed(first % (1 << format::CHECK_SHIFT), sum) != first {
            return None;
        }
        let ticks = u64::from(high) << 32 | u64::from(self.word(at + 1)?);
        let is_mark = self.word(at + 2)? == mark::DESCRIPTOR;
        let descriptor = if is_mark { format::RUNNING } else { self.word(at + 2)? };
        let (mut at, mut values) = (at + format::HEAD_WORDS, heapless::Vec::new());
        let mut kinds = format::kinds_of(descriptor, || (self.word(at).unwrap_or(0), at += 1).0);
        while kinds != 0 {
            let (value, words) = match kinds as u32 & 7 {
                wire::U8 => (Value::U8(self.word(at)? as u8), 1),
                wire::U16 => (Value::U16(self.word(at)? as u16), 1),
                wire::U32 => (Value::U32(self.word(at)?), 1),
                wire::F32 => (Value::F32(f32::from_bits(self.word(at)?)), 1),
                wire::U64 => (Value::U64(self.wide(at)?), 2),
                wire::F64 => (Value::F64(f64::from_bits(self.wide(at)?)), 2),
                wire::TEXT => {
                    let rest = self.bytes.get(4 * at..4 * end)?;
                    let text = rest.get(..wire::text_len(rest)?)?;
                    (Value::Text(text), text.len() / 4 + 1)
                }
                _ => return None,
            };
            values.push(value).ok()?;
            (at, kinds) = (at + words, kinds >> KIND_BITS);
        }
        let number = format::type_of(descriptor) as u16;
        let is_whole = if is_mark { len == mark::WORDS } else { at == end };
        let core = format::core_of(first);
        (is_whole && number < wire::STOP).then_some(Record {
            len,
            core,
            number,
            ticks,
            values,
            dropped: None,
        })
    }

    fn word(&self, at: usize) -> Option<u32> {
        read_u32(self.bytes, at.checked_mul(4)?, self.order)
    }

    fn wide(&self, at: usize) -> Option<u64> {
        read_u64(self.bytes, at.checked_mul(4)?, self.order)
    }

    fn corrupt_at(&self, out: &mut Output, at: usize) {
        out.note(Cause::DamagedRing, self.offset + 4 * at as u64);
    }
}

fn count_loss(out: &mut Output, ticks: u64, count: u64, loss: Loss) -> Result<(), Cause> {
    if count == 0 { Ok(()) } else { out.loss(ticks, count, loss) }
}
