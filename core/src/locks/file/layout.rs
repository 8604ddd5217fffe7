//! The one definition of the lock file. `make header` writes agents/locks/format.h from this file, so its doc
//! comments are written for C. All of it is 64-bit words in the machine's byte order.

#![allow(missing_docs, reason = "the names say it")]

use core::ffi::c_char;

/// A word that several threads change. In C it is `_Atomic`.
pub type AtomicWord = u64;

/// "tkimage" and the version, which is the lowest byte.
pub const LOCK_FILE_MAGIC: u64 = 0x746b_696d_6167_6501_u64;

pub const MAX_HOLDS: usize = 32;
pub const MAX_WAITERS: usize = 1024;
pub const MAX_FRAMES: usize = 64;

/// Bits of the header's `features`.
pub const TRACKS_REAL_TIME: u64 = 1;
pub const TRACKS_ORDER: u64 = 2;

/// The first word of an aggregate's key says what the rest is. A module, stack or site is the id of another
/// aggregate. This one has the lengths of a build id and a path, then the bytes of both.
pub const KEY_MODULE: u64 = 1;
/// Addresses, innermost first.
pub const KEY_STACK: u64 = 2;
/// A site: the address of a lock in a module's data.
pub const KEY_VARIABLE: u64 = 3;
/// A site: a short stack that created locks, or first used them.
pub const KEY_CREATOR: u64 = 4;
/// A site, and the whole stack of its first lock.
pub const KEY_ORIGIN: u64 = 5;
/// A site and a stack. Its times are waits.
pub const KEY_WAITER: u64 = 6;
/// A site, a stack of just the lock call, and the unlock's; or the lock call's whole stack twice.
/// Its times are the waiting that was caused.
pub const KEY_HOLDER: u64 = 7;
/// A site and a stack.
pub const KEY_MISUSE: u64 = 8;
/// The `lifetime` and `is_shared` of a lock held, and of one asked for meanwhile.
pub const KEY_PAIR: u64 = 9;
/// The first case of such a pair: both as a `use`.
pub const KEY_ORDER: u64 = 10;
/// A module, and a start, end and bias that it had in memory.
pub const KEY_LOADED: u64 = 11;

/// An address in a key is one in no module, or this bit, a module, and an address as the module's file has it.
pub const PLACE_IN_MODULE: u64 = 1_u64 << 63;
pub const PLACE_MODULE_SHIFT: u32 = 40;

/// The site of all locks that came when there was no room for aggregates.
pub const SITE_UNKNOWN: u64 = u64::MAX;

/// Bits of an entry's marks.
pub const MARK_REAL_TIME: u64 = 1;
pub const MARK_RECURSIVE: u64 = 2;
pub const MARK_ERROR_CHECKING: u64 = 4;
pub const MARK_ADAPTIVE: u64 = 8;
pub const MARK_INHERIT: u64 = 16;
pub const MARK_PROTECT: u64 = 32;
pub const MARK_PREFER_WRITER: u64 = 64;
pub const MARK_PREFER_WRITER_NONRECURSIVE: u64 = 128;

#[derive(Clone, Copy)]
#[repr(C)]
pub enum Timeout {
    Never,
    AtDeadline,
    /// The thread is in a condition wait, and cannot go on without its mutex once it is woken.
    InCondvar,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Header {
    pub magic: u64,
    pub pid: u64,
    pub features: u64,
    /// One exclusive hold in so many is timed.
    pub sample: u64,
    /// On CLOCK_MONOTONIC.
    pub started_ns: u64,
    /// 0 unless destructors ran.
    pub exited_ns: u64,
    /// Why there is no table, as an errno.
    pub failure: u64,
    /// There is none until a lock is used.
    pub has_table: AtomicWord,
    pub waiters_used: AtomicWord,
    pub dropped_waiters: AtomicWord,
    pub dropped_orders: AtomicWord,
    /// A trace was asked for, and could not be started.
    pub lacks_trace: u64,
    /// Forks that could make no file of their own.
    pub unseen_forks: AtomicWord,
    pub unused: [u64; 11],
    pub program: [c_char; 64],
}

/// A lock, and where and how a thread took it or asked for it.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Use {
    pub lifetime: u64,
    pub site: u64,
    pub address: u64,
    pub is_shared: u64,
    pub stack: u64,
}

/// A thread that is blocked on a lock. Only such threads can be part of a deadlock.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Waiter {
    /// 0 if this slot is free.
    pub thread: AtomicWord,
    /// Odd while the rest is valid.
    pub serial: AtomicWord,
    pub since_ns: u64,
    /// An `enum timeout`.
    pub timeout: u64,
    pub hold_count: u64,
    /// The thread that had the lock when this one blocked, or UINT64_MAX for readers.
    pub holder: u64,
    /// The holder's bare return address. Another thread's address cannot safely be looked up, as its library
    /// may be unloaded at any moment.
    pub holder_address: u64,
    pub name: [c_char; 16],
    pub wanted: Use,
    pub holds: [Use; MAX_HOLDS],
}

/// The start of the file. A lock table follows it.
#[repr(C)]
pub struct LockFile {
    pub header: Header,
    pub waiters: [Waiter; MAX_WAITERS],
}

// Stored files depend on these.
const _: () = assert!(size_of::<Header>() == 256 && size_of::<Use>() == 40 && size_of::<Waiter>() == 1392);
