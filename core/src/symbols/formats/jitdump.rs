//! The jitdump files that runtimes write for `perf inject`, in the byte order of their writer.
//!
//! ```text
//! file   = magic:u32 version:u32 header_size:u32 ... record*
//! record = kind:u32 size:u32 time:u64 body                                the size counts the whole record
//! load   = pid:u32 tid:u32 vma:u64 address:u64 size:u64 id:u64 name NUL code                        kind 0
//! move   = pid:u32 tid:u32 vma:u64 old_address:u64 new_address:u64 size:u64 id:u64                  kind 1
//! ```
//!
//! Other records, such as source lines and unwind tables, are passed over. Nothing says when code is freed, so
//! it lasts until other code overlaps it.

use crate::io::{Source, Window};
use crate::memory::{Heap, Map};
use crate::symbols::builder::{Builder, Extent};
use crate::symbols::symbol::{Completeness, Kind};
use crate::{Cause, Error, Place};

pub(super) const MAGIC_BYTES: usize = 4;
const MAGIC: u32 = 0x4a69_5444;
const HEADER_BYTES: usize = 40;
const PREFIX_BYTES: usize = 16;
const LOAD: u32 = 0;
const LOAD_BYTES: usize = 56;
const MOVE: u32 = 1;
const MOVE_BYTES: usize = 64;
const NAME_LIMIT: usize = 1 << 24;
/// Most of a file is code that is passed over.
const BUFFER_BYTES: usize = 1 << 16;

#[derive(Clone, Copy)]
pub(super) enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    /// `None` unless a jitdump file starts with these bytes.
    pub fn of(start: &[u8]) -> Option<Self> {
        [Self::Little, Self::Big].into_iter().find(|order| order.u32(start, 0) == MAGIC)
    }

    fn u32(self, bytes: &[u8], at: usize) -> u32 {
        let field = bytes.get(at..).and_then(<[u8]>::first_chunk).copied().unwrap_or_default();
        match self {
            Self::Little => u32::from_le_bytes(field),
            Self::Big => u32::from_be_bytes(field),
        }
    }

    fn u64(self, bytes: &[u8], at: usize) -> u64 {
        let [first, second] = [at, at + 4].map(|at| u64::from(self.u32(bytes, at)));
        match self {
            Self::Little => second << 32 | first,
            Self::Big => first << 32 | second,
        }
    }
}

/// Code comes to an address. Its time is on the file's own clock.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the names say it")]
pub struct JitRecord<'a> {
    pub time: u64,
    pub id: u64,
    pub start: u64,
    pub size: u64,
    /// Empty for a move, and where it is not known.
    pub name: &'a [u8],
    pub moved_from: Option<u64>,
}

type Each<'a> = &'a mut dyn FnMut(JitRecord<'_>) -> Result<(), Cause>;

pub(super) fn for_each_record(
    mut window: Window,
    source: &mut dyn Source,
    order: ByteOrder,
    each: Each<'_>,
) -> Result<Completeness, Error> {
    window.reserve(BUFFER_BYTES)?;
    let mut reader = Reader { window, source, order, offset: 0 };
    reader.read_all(each).map_err(|cause| cause.at(Place::Byte(reader.offset)))
}

/// With a time, the table is what was in memory then. Without, it also keeps code at an address that it has left.
pub(super) fn read(
    window: Window,
    source: &mut dyn Source,
    order: ByteOrder,
    time: Option<u64>,
    builder: &mut Builder,
    heap: Heap,
) -> Result<Completeness, Error> {
    // The builder's index for each method until it moves, by its id and address, which a move must both match.
    let mut placed = Map::<[u64; 2], usize>::new(heap);
    let completeness = for_each_record(window, source, order, &mut |record| {
        let (JitRecord { id, start, size, name, .. }, index) = (record, builder.len());
        if size == 0 || time.is_some_and(|limit| record.time > limit) {
            return Ok(());
        }
        if let Some(old) = record.moved_from.and_then(|old| placed.remove([id, old])) {
            builder.add_moved(old, start, size)?;
            time.inspect(|_| builder.discard(old));
        } else {
            builder.add(name, start, Extent::Exactly(size), Kind::Code)?;
            // Code without a name still replaces what was there.
            if name.is_empty() {
                builder.discard(index);
                return Ok(());
            }
        }
        placed.set([id, start], index)
    })?;
    builder.drop_replaced()?;
    builder.drop_discarded();
    Ok(completeness)
}

struct Reader<'a> {
    window: Window,
    source: &'a mut dyn Source,
    order: ByteOrder,
    /// Of the current record.
    offset: u64,
}

impl Reader<'_> {
    fn read_all(&mut self, each: Each<'_>) -> Result<Completeness, Cause> {
        if !self.fill(HEADER_BYTES)? {
            return Err(Cause::CorruptJitdump);
        }
        if !matches!(self.u32(4), 1 | 2) {
            return Err(Cause::UnknownJitdumpVersion);
        }
        let header_size = self.u32(8) as usize;
        if header_size < HEADER_BYTES || !self.skip(header_size)? {
            return Err(Cause::CorruptJitdump);
        }
        while self.fill(PREFIX_BYTES)? {
            let (kind, size, time) = (self.u32(0), self.u32(4) as usize, self.u64(8));
            if (kind, size, time) == (0, 0, 0) {
                return self.unwritten_tail();
            }
            let least = match kind {
                LOAD => LOAD_BYTES + 1,
                MOVE => MOVE_BYTES,
                _ => PREFIX_BYTES,
            };
            if size < least {
                return Err(Cause::CorruptJitdump);
            }
            if self.fill(least)? {
                match kind {
                    LOAD => self.load(size, each)?,
                    MOVE => {
                        let [old, start, size, id] = [32, 40, 48, 56].map(|at| self.u64(at));
                        each(JitRecord { time, id, start, size, name: b"", moved_from: Some(old) })?
                    }
                    _ => {}
                }
            }
            if !self.skip(size)? {
                return Ok(Completeness::Cut);
            }
        }
        Ok(if self.window.is_empty() { Completeness::Whole } else { Completeness::Cut })
    }

    /// A writer that maps its file leaves zeros after the last record.
    fn unwritten_tail(&mut self) -> Result<Completeness, Cause> {
        while self.fill(1)? {
            if self.window.take(self.window.bytes().len()).iter().any(|&byte| byte != 0) {
                return Err(Cause::CorruptJitdump);
            }
        }
        Ok(Completeness::Whole)
    }

    /// A record that is cut after its name still counts.
    fn load(&mut self, record_size: usize, each: Each<'_>) -> Result<(), Cause> {
        let [time, start, size, id] = [8, 32, 40, 48].map(|at| self.u64(at));
        let (end, mut searched) = (record_size.min(LOAD_BYTES + NAME_LIMIT), LOAD_BYTES);
        let name_end = loop {
            let available = self.window.bytes().len().min(end);
            if let Some(at) =
                self.window.bytes().get(searched..available).and_then(|rest| memchr::memchr(0, rest))
            {
                break searched + at;
            }
            if available == end {
                return Err(if end == record_size { Cause::CorruptJitdump } else { Cause::NameTooLong });
            }
            if !self.fill(available + 1)? {
                break LOAD_BYTES;
            }
            searched = available;
        };
        let name = self.window.bytes().get(LOAD_BYTES..name_end).unwrap_or_default();
        each(JitRecord { time, id, start, size, name, moved_from: None })
    }

    fn u32(&self, at: usize) -> u32 {
        self.order.u32(self.window.bytes(), at)
    }

    fn u64(&self, at: usize) -> u64 {
        self.order.u64(self.window.bytes(), at)
    }

    fn fill(&mut self, count: usize) -> Result<bool, Cause> {
        self.window.fill(self.source, count)
    }

    /// Returns whether the file had that many bytes.
    fn skip(&mut self, count: usize) -> Result<bool, Cause> {
        let mut left = count;
        while left > 0 {
            if !self.fill(1)? {
                return Ok(false);
            }
            left -= self.window.take(left.min(self.window.bytes().len())).len();
        }
        self.offset += count as u64;
        Ok(true)
    }
}
