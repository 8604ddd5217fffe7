//! The file that the agent keeps for one program of one process, as agents/locks/format.h lays it out.
//! The program may still be writing to it, and may have scribbled on it.

#![allow(unsafe_code, reason = "the file is mapped")]

use anyhow::{Context, bail, ensure};
use memmap2::{Mmap, MmapOptions};
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering, fence};
use tracekit_analysis::diagnostics::explain;
use tracekit_analysis::text::escape::Printable;
use tracekit_core::locks::{LockTable, Tally, Word};

const MAGIC: u64 = u64::from_be_bytes(*b"tkimage\x01");
const HEADER_WORDS: usize = 32;
const MAX_WAITERS: usize = 1024;
const USE_WORDS: usize = 5;
const WAITER_WORDS: usize = 9 + USE_WORDS * (1 + 32);
const TABLE_START: usize = HEADER_WORDS + MAX_WAITERS * WAITER_WORDS;

pub mod mark {
    pub const REAL_TIME: u64 = 1;
    pub const RECURSIVE: u64 = 2;
    pub const ERROR_CHECKING: u64 = 4;
    pub const ADAPTIVE: u64 = 8;
    pub const INHERIT: u64 = 16;
    pub const PROTECT: u64 = 32;
    pub const PREFER_WRITER: u64 = 64;
    pub const PREFER_WRITER_NONRECURSIVE: u64 = 128;
}

/// What does not change.
#[derive(Clone)]
pub struct Header {
    pub pid: u32,
    pub program: String,
    pub started_ns: u64,
    pub sample: u64,
    pub tracks_real_time: bool,
    pub tracks_order: bool,
}

/// What does.
#[derive(Clone, Copy)]
pub struct Progress {
    pub exited_ns: Option<u64>,
    /// Why there is no table, as an errno.
    pub failure: Option<i32>,
    pub dropped_waiters: u64,
    pub has_dropped_orders: bool,
    pub lacks_trace: bool,
    pub unseen_forks: u64,
}

/// A lock, and where and how a thread took it or asked for it.
#[derive(Clone, Copy, PartialEq)]
pub struct Use {
    pub lifetime: u64,
    pub site: u64,
    pub address: u64,
    pub is_shared: bool,
    pub stack: u64,
}

#[derive(PartialEq)]
pub struct Waiter {
    serial: u64,
    pub thread: u64,
    pub name: String,
    pub since_ns: u64,
    pub has_deadline: bool,
    /// In a condition wait, and so not blocked on the lock until it is woken.
    pub is_asleep: bool,
    /// When it blocked. `None` for readers.
    pub holder: Option<u64>,
    pub holder_address: u64,
    pub wanted: Use,
    pub holds: Vec<Use>,
}

/// An address in a module's file, or with no module one in memory.
#[derive(Clone, Copy)]
pub struct Place {
    pub module: Option<u64>,
    pub address: u64,
}

/// Where a module was in memory.
pub struct Loaded {
    pub module: u64,
    pub range: Range<u64>,
    pub bias: u64,
}

/// What a tally is of. Modules, stacks and sites are the ids of other tallies.
pub enum Key {
    Module { build_id: Vec<u8>, path: Vec<u8> },
    Stack(Vec<Place>),
    Variable(Place),
    Creator { stack: u64 },
    Origin { site: u64, stack: u64 },
    Waiter { site: u64, stack: u64 },
    Holder { site: u64, taken: u64, released: u64 },
    Misuse { site: u64, stack: u64 },
    Order { held: Use, wanted: Use },
    Loaded(Loaded),
}

pub struct Image {
    pub header: Header,
    mapping: Mmap,
}

fn words_of(mapping: &Mmap) -> &[AtomicU64] {
    // SAFETY: a mapping is aligned, any bits are a valid word, and others change words only as atomics do.
    unsafe { std::slice::from_raw_parts(mapping.as_ptr().cast(), mapping.len() / 8) }
}

fn copy<const N: usize>(words: &[AtomicU64]) -> Option<[u64; N]> {
    Some(words.first_chunk::<N>()?.each_ref().map(|word| {
        let value = word.load(Ordering::Relaxed);
        fence(Ordering::Acquire);
        value
    }))
}

fn bytes_of(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}

fn text_of(words: &[u64]) -> String {
    Printable(bytes_of(words).split(|&byte| byte == 0).next().unwrap_or_default()).to_string()
}

fn uses_in(words: &[u64]) -> impl Iterator<Item = Use> {
    let (uses, _) = words.as_chunks::<USE_WORDS>();
    uses.iter().map(|&[lifetime, site, address, shared, stack]| Use {
        lifetime,
        site,
        address,
        is_shared: shared != 0,
        stack,
    })
}

impl Image {
    pub fn open(file: &File) -> anyhow::Result<Self> {
        // On a full tmpfs, even reading a page of the mapping that was never written raises SIGBUS.
        let mut magic = [0; 8];
        ensure!(
            file.read_at(&mut magic, 0)? > 0 && magic != [0; 8],
            "the file is empty; its disk may have been full"
        );
        // SAFETY: it is read only as atomic words, and the agent shortens it only while it has no table.
        let mapping =
            unsafe { MmapOptions::new().map_copy_read_only(file) }.context("cannot map the file")?;
        let words = copy::<HEADER_WORDS>(words_of(&mapping)).filter(|words| words[0] >> 8 == MAGIC >> 8);
        let Some(words @ [magic, pid, features, sample, started_ns, ..]) = words else {
            bail!("not a file of the lock agent's")
        };
        ensure!(magic == MAGIC, "written by another version of the lock agent");
        let (tracks_real_time, tracks_order) = (features & 1 != 0, features & 2 != 0);
        let (pid, program) = (pid as u32, text_of(&words[24..]));
        Ok(Self {
            header: Header { pid, program, started_ns, sample, tracks_real_time, tracks_order },
            mapping,
        })
    }

    fn header_words(&self) -> [u64; HEADER_WORDS] {
        copy(words_of(&self.mapping)).unwrap_or_default()
    }

    pub fn progress(&self) -> Progress {
        let [
            _,
            _,
            _,
            _,
            _,
            exited_ns,
            failure,
            _,
            _,
            dropped_waiters,
            dropped_orders,
            lacks_trace,
            unseen_forks,
            ..,
        ] = self.header_words();
        Progress {
            exited_ns: (exited_ns != 0).then_some(exited_ns),
            failure: (failure != 0).then_some(failure as i32),
            dropped_waiters,
            has_dropped_orders: dropped_orders != 0,
            lacks_trace: lacks_trace != 0,
            unseen_forks,
        }
    }

    /// There is none until the program uses a lock.
    pub fn table(&self) -> anyhow::Result<Option<LockTable<'_>>> {
        if self.header_words()[7] == 0 {
            return Ok(None);
        }
        let words = words_of(&self.mapping).get(TABLE_START..).unwrap_or_default();
        // SAFETY: a `Word` is an atomic of the same size.
        let words = unsafe { std::slice::from_raw_parts(words.as_ptr().cast::<Word>(), words.len()) };
        LockTable::attach(words).map(Some).map_err(explain).context("the file is cut or corrupt")
    }

    /// Threads that were all blocked at one instant.
    pub fn waiters(&self) -> Vec<Waiter> {
        let places = words_of(&self.mapping).get(HEADER_WORDS..).unwrap_or_default().chunks(WAITER_WORDS);
        let places = places.take(self.header_words()[8].min(MAX_WAITERS as u64) as usize);
        let first_look: Vec<_> = places.clone().map(read_waiter).collect();
        places
            .zip(first_look)
            .filter_map(|(place, first)| read_waiter(place).filter(|now| Some(now) == first.as_ref()))
            .collect()
    }
}

fn read_waiter(place: &[AtomicU64]) -> Option<Waiter> {
    let words @ [thread, serial, since_ns, patience, hold_count, holder, holder_address, ..] =
        copy::<WAITER_WORDS>(place)?;
    let mut uses = uses_in(&words[9..]);
    let (wanted, holds) = (uses.next()?, uses.take(hold_count as usize).collect());
    let name = text_of(&words[7..9]);
    (serial % 2 == 1).then_some(Waiter {
        serial,
        thread,
        name,
        since_ns,
        has_deadline: patience == 1,
        is_asleep: patience == 2,
        holder: (holder != u64::MAX).then_some(holder),
        holder_address,
        wanted,
        holds,
    })
}

impl Place {
    fn new(word: u64) -> Self {
        const MODULE_SHIFT: u32 = 40;
        match word >> 63 {
            0 => Self { module: None, address: word },
            _ => Self { module: Some(word << 1 >> 1 >> MODULE_SHIFT), address: word % (1 << MODULE_SHIFT) },
        }
    }
}

impl Key {
    pub fn of(tally: &Tally<'_>) -> Option<Self> {
        Some(match tally.key().collect::<Vec<_>>()[..] {
            [1, build_id_len, path_len, ref rest @ ..] => {
                let bytes = bytes_of(rest);
                let (build_id, rest) = bytes.split_at_checked(build_id_len as usize)?;
                Self::Module { build_id: build_id.into(), path: rest.get(..path_len as usize)?.into() }
            }
            [2, ref places @ ..] => Self::Stack(places.iter().copied().map(Place::new).collect()),
            [3, place] => Self::Variable(Place::new(place)),
            [4, stack] => Self::Creator { stack },
            [5, site, stack] => Self::Origin { site, stack },
            [6, site, stack] => Self::Waiter { site, stack },
            [7, site, taken, released] => Self::Holder { site, taken, released },
            [8, site, stack] => Self::Misuse { site, stack },
            [10, ref both @ ..] => {
                let mut uses = uses_in(both);
                Self::Order { held: uses.next()?, wanted: uses.next()? }
            }
            [11, module, start, end, bias] => Self::Loaded(Loaded { module, range: start..end, bias }),
            _ => return None,
        })
    }
}
