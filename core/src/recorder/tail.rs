//! The buffer of a rastro file that is being recorded. It is a mapped file beside that one, so the
//! events in it outlive their writer.
//!
//! ```text
//! u32 magic, magic, version, committed words   u64 offset in the rastro file   u64 zero   events
//! ```

use super::catalog::Catalog;
use super::layout::Writable;
use super::record;
use super::vocabulary::TIME;
use super::word::{Word, get_wide, set_wide, split};
use crate::Cause;
use crate::io::ReadAt;
use crate::rastro::{ByteOrder, Encoder, Origin, wire};
use crate::text::TextBuilder;
use crate::ticks::NANOSECONDS_PER_SECOND;

/// What a buffer's name adds to its rastro file's.
pub const TAIL_EXTENSION: &[u8] = b".tail";

const MAGIC: [u32; 2] = [u32::from_be_bytes(*b"tkta"), u32::from_be_bytes(*b"il\0\0")];
const VERSION: u32 = 1;
const COMMITTED: usize = 3;
const OFFSET: usize = 4;
const HEADER_WORDS: usize = 8;
/// The most that a reader tries.
const HEADER_READS: usize = 16;
/// Well short of the hour after which readers refuse an offset.
const BASE_LIFETIME: u64 = 3000 * NANOSECONDS_PER_SECOND;

/// Writes G2 events at 10^9 ticks a second. The caller sees to it that there is room.
pub struct Tail<'a> {
    header: &'a [Word; HEADER_WORDS],
    words: &'a [Word],
    base_ns: u64,
}

impl<'a> Tail<'a> {
    /// Starts the file, in memory that is zero.
    pub fn begin(memory: &'a [Word], origin: &Origin, now_ns: u64) -> Result<Self, Cause> {
        let (header, words) = memory.split_first_chunk().ok_or(Cause::BlockTooSmall)?;
        let tail = Self { header, words, base_ns: now_ns - now_ns % NANOSECONDS_PER_SECOND };
        header.iter().zip([MAGIC[0], MAGIC[1], VERSION]).for_each(|(place, word)| place.set(word));
        let mut buffer = [0; 128];
        let mut init = TextBuilder::new(&mut buffer);
        Encoder::begin(&mut init, origin, now_ns)?;
        tail.append(init.bytes().as_chunks().0.iter().map(|&bytes| u32::from_ne_bytes(bytes)));
        Ok(tail)
    }

    /// The words that hold events.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.header[COMMITTED].get() as usize
    }

    /// Whether all events have been flushed.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many words it can hold.
    pub fn capacity(&self) -> usize {
        self.words.len()
    }

    /// Its events, and where in the rastro file they belong.
    pub fn pending(&self) -> (&'a [Word], u64) {
        (self.words.get(..self.len()).unwrap_or_default(), get_wide(self.header, OFFSET))
    }

    /// Forgets the events, now that the rastro file has them.
    pub fn flushed(&self) {
        let (words, offset) = self.pending();
        self.header[COMMITTED].release(0);
        core::sync::atomic::fence(core::sync::atomic::Ordering::SeqCst);
        set_wide(self.header, OFFSET, offset + 4 * words.len() as u64);
    }

    /// Goes on in other memory, which is zero and has room for the pending events.
    pub fn move_to(&mut self, memory: &'a [Word]) {
        let Some((header, words)) = memory.split_first_chunk::<HEADER_WORDS>() else { return };
        let (pending, offset) = self.pending();
        header.iter().zip([MAGIC[0], MAGIC[1], VERSION]).for_each(|(place, word)| place.set(word));
        set_wide(header, OFFSET, offset);
        (self.header, self.words) = (header, words);
        self.append(pending.iter().map(Word::get));
    }

    /// Takes back the events after the first `len` words.
    pub fn truncate(&self, len: usize) {
        self.header[COMMITTED].release(len as u32);
    }

    /// Whether this time, and those of some minutes after it, can be written.
    #[inline(always)]
    pub fn covers(&self, time_ns: u64) -> bool {
        time_ns.checked_sub(self.base_ns).is_some_and(|offset| offset < BASE_LIFETIME)
    }

    /// Makes sure that it covers this time. It may take 7 words.
    pub fn keep_time(&mut self, time_ns: u64) {
        if !self.covers(time_ns) {
            self.put_time(time_ns);
        }
    }

    /// Adds an event that has only this time, as a new base.
    pub fn put_time(&mut self, time_ns: u64) {
        let (seconds, offset) = (time_ns / NANOSECONDS_PER_SECOND, time_ns % NANOSECONDS_PER_SECOND);
        let header = u32::from(TIME) << wire::TYPE_SHIFT | wire::LAST | wire::TIME_SET;
        let time_words = [seconds, NANOSECONDS_PER_SECOND, offset].into_iter().flat_map(split);
        self.append([header].into_iter().chain(time_words));
        self.base_ns = time_ns - offset;
    }

    /// Adds an event.
    #[inline(always)]
    pub fn put(&self, draft: &impl Writable, now_ns: u64) {
        let (at, len) = (self.len(), draft.words());
        if let Some(places) = self.words.get(at..at + len) {
            draft.write(now_ns.saturating_sub(self.base_ns), places);
            self.header[COMMITTED].release((at + len) as u32);
        }
    }

    /// Adds to the count of the LOST event that was put at `at`.
    pub fn add_to_loss(&self, at: usize, count: u64) {
        let count_at = at + record::VALUES_AT - record::HEADER_AT;
        set_wide(self.words, count_at, get_wide(self.words, count_at) + count);
    }

    /// Adds the events in a range of a catalog. They take fewer words here than there.
    pub fn copy(&self, catalog: &Catalog<'_>, mut range: core::ops::Range<u32>, now_ns: u64) {
        while let Some(found) = catalog.record(range.start as usize).filter(|_| !range.is_empty()) {
            let [first, second] = split(now_ns.saturating_sub(self.base_ns));
            let head = [record::word(found, record::HEADER_AT), first, second];
            self.append(head.into_iter().chain(found.iter().skip(record::VALUES_AT).map(Word::get)));
            range.start += found.len() as u32;
        }
    }

    /// Adds STOP, which takes 3 words.
    pub fn stop(&self, now_ns: u64) {
        let [first, second] = split(now_ns.saturating_sub(self.base_ns));
        self.append([u32::from(wire::STOP) << wire::TYPE_SHIFT | wire::LAST, first, second].into_iter());
    }

    fn append(&self, event: impl Iterator<Item = u32>) {
        let mut len = self.len();
        for (place, word) in self.words.iter().skip(len).zip(event) {
            place.set(word);
            len += 1;
        }
        self.header[COMMITTED].release(len as u32);
    }
}

/// Reads a rastro file from `offset` and, past its end, what its buffer file still holds, if it has one.
pub fn read_with_tail<F: ReadAt>(
    mut file: F,
    open_tail: impl FnOnce() -> Option<F>,
    offset: u64,
    buffer: &mut [u8],
) -> Result<usize, Cause> {
    let count = file.read_at(offset, buffer)?;
    if count > 0 {
        return Ok(count);
    }
    let Some(mut tail) = open_tail() else { return file.read_at(offset, buffer) };
    let extent = |tail: &mut F| {
        let mut header = [0; 4 * HEADER_WORDS];
        // A read that meets a flush may get the old count with the new offset, so two must agree on the offset.
        for _ in 0..HEADER_READS {
            let earlier = header;
            tail.read_at(0, &mut header)?;
            if header.get(4 * OFFSET..) == earlier.get(4 * OFFSET..) && header.first() == earlier.first() {
                break;
            }
        }
        let order = if header.starts_with(b"tkta") { ByteOrder::Big } else { ByteOrder::Little };
        let word = |at: usize| wire::read_u32(&header, 4 * at, order).unwrap_or(0);
        match ([word(0), word(1)] == MAGIC, word(2)) {
            (true, VERSION) => Ok((wire::read_u64(&header, 4 * OFFSET, order).unwrap_or(0), word(COMMITTED))),
            (true, VERSION..) => Err(Cause::LaterVersion),
            // Its writer died while making it.
            _ if word(COMMITTED) == 0 => Ok((0, 0)),
            _ => Err(Cause::DamagedTail),
        }
    };
    let (start, words) = extent(&mut tail)?;
    let skipped = offset.wrapping_sub(start);
    let left = (4 * u64::from(words)).saturating_sub(skipped).min(buffer.len() as u64);
    let front = buffer.get_mut(..left as usize).unwrap_or_default();
    let count = if left > 0 { tail.read_at(4 * HEADER_WORDS as u64 + skipped, front)? } else { 0 };
    // A writer that is still alive may have moved the events to the file in the meantime.
    let (start_now, words_now) = extent(&mut tail)?;
    if count > 0 && start_now == start && words_now >= words {
        return Ok(count);
    }
    match file.read_at(offset, buffer)? {
        0 if left > 0 || (offset < start && words > 0) => Err(Cause::DamagedTail),
        count => Ok(count),
    }
}
