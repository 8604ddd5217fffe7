//! Where such a file differs from today's. All of it is 64-bit words in the machine's byte order.

#![allow(missing_docs, reason = "the names say it")]

use crate::locks::file::layout::Use;
use core::ffi::c_char;

pub const MAX_HOLDS: usize = 32;
pub const MAX_WAITERS: usize = 1024;

// The keys of modules, stacks, variables and creators have today's numbers, but no kinds and no callees.
/// A site, and the whole stack of its first lock.
pub const KEY_ORIGIN: u64 = 5;
/// A site and a stack. Its times are waits.
pub const KEY_WAITER: u64 = 6;
/// A site, a stack of just the lock call, and the unlock's; or the lock call's whole stack twice.
/// Its times are the waiting that was caused.
pub const KEY_HOLDER: u64 = 7;
/// A site and a stack.
pub const KEY_MISUSE: u64 = 8;
/// A lock that was held, and one that was asked for meanwhile, each as a `Use`.
pub const KEY_ORDER: u64 = 10;
/// A module, and a start, end and bias that it had in memory.
pub const KEY_LOADED: u64 = 11;

pub const PLACE_MODULE_SHIFT: u32 = 40;

/// A waiter's `timeout`, if it is not 0.
pub const TIMEOUT_AT_DEADLINE: u64 = 1;
pub const TIMEOUT_IN_CONDVAR: u64 = 2;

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
    pub has_table: u64,
    pub waiters_used: u64,
    pub dropped_waiters: u64,
    pub dropped_orders: u64,
    /// A trace was asked for, and could not be started.
    pub lacks_trace: u64,
    /// Forks that could make no file of their own.
    pub unseen_forks: u64,
    pub unused: [u64; 11],
    pub program: [c_char; 64],
}

/// A thread that is blocked on a lock. Only such threads can be part of a deadlock.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Waiter {
    /// 0 if this slot is free.
    pub thread: u64,
    /// Odd while the rest is valid.
    pub serial: u64,
    pub since_ns: u64,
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
