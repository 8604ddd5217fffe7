//! The one definition of the lock file. `make header` writes agents/locks/format.h from this file, so its doc
//! comments are written for C. Numbers are in the machine's byte order, and times are in ticks unless a name says ns.

#![allow(missing_docs, reason = "the names say it")]

use core::ffi::c_char;

/// "tkimage" and the version, which is the lowest byte.
pub const LOCK_FILE_MAGIC: u64 = 0x746b_696d_6167_6502_u64;

pub const MAX_HOLDS: usize = 64;
pub const MAX_FRAMES: usize = 64;
/// Unless the user gives a number, a thread that takes a site's locks very often times one hold in so many.
pub const BUSY_SAMPLE: u32 = 64;

/// Bits of the header's `features`.
pub const TRACKS_REAL_TIME: u64 = 1;
pub const TRACKS_ORDER: u64 = 2;

/// Bits of the header's `notices`. A trace was asked for, and could not be started.
pub const LACKS_TRACE: u64 = 1;
/// The program has installed a seccomp filter, so stacks have one frame from then on.
pub const IS_SANDBOXED: u64 = 2;
/// Its C library is not glibc, so nothing is counted.
pub const HAS_OTHER_LIBC: u64 = 4;
pub const DROPPED_ORDERS: u64 = 8;

/// The start of the file. Records follow, up to `used`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Header {
    pub magic: u64,
    pub pid: u64,
    pub features: u64,
    /// One hold in so many is timed; 0 for all but those of busy locks.
    pub sample: u64,
    /// On CLOCK_MONOTONIC.
    pub started_ns: u64,
    /// 0 unless destructors ran.
    pub exited_ns: u64,
    /// Why nothing is counted, as an errno.
    pub failure: u64,
    /// In bytes, with the header.
    pub used: u64,
    pub size: u64,
    /// 0 until a lock is used.
    pub ticks_per_second: u64,
    pub notices: u64,
    pub dropped_calls: u64,
    pub dropped_lifetimes: u64,
    /// Stacks, charges and durations.
    pub dropped_details: u64,
    pub forks: u64,
    /// Those that could make no file of their own.
    pub unseen_forks: u64,
    pub program: [c_char; 64],
    /// The end of the name of the first library that was opened so that it calls the C library past the agent.
    pub unseen_library: [c_char; 64],
}

/// Records start at multiples of this. A reader passes over that many bytes where none has been written yet.
pub const RECORD_ALIGN: usize = 64;

/// Only the agent reads it.
pub const RECORD_PRIVATE: u32 = 1;
/// A stack table of keys, from the next multiple on. A key's id is its id there plus the table's place in words.
pub const RECORD_KEYS: u32 = 2;
pub const RECORD_THREAD: u32 = 3;
/// These three are sums, which one thread at a time adds to. Many may have one `sum_key`.
pub const RECORD_COUNTERS: u32 = 4;
pub const RECORD_CHARGE: u32 = 5;
pub const RECORD_OCTAVE: u32 = 6;

/// How every record starts. Its `kind` is written last.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Record {
    pub kind: u32,
    pub bytes: u32,
}

/// The first word of a key says what the rest is. A module, stack or site is the id of another key.
/// This one has the lengths of a build id and a path, then the bytes of both.
pub const KEY_MODULE: u64 = 1;
/// Two places for each frame, innermost first: its return address, and what the call before that calls, or 0.
pub const KEY_STACK: u64 = 2;
/// A site: a TK_LOCK_ kind, and the place of a lock in a module's data.
pub const KEY_VARIABLE: u64 = 3;
/// A site: a kind, and a short stack that created locks or first used them.
pub const KEY_CREATOR: u64 = 4;
/// Each a `use`: a lock that was held, one that was asked for meanwhile, and the others that were held.
pub const KEY_ORDER: u64 = 5;

/// A site: a kind, the place of a variable or 0, and the stack of a wait. It is for things that are never created,
/// so that an address does not tell one from the last.
pub const KEY_WAITER: u64 = 6;

/// The kinds of site beyond the `TK_LOCK_` ones.
pub const KIND_SEMAPHORE: u32 = 16;
pub const KIND_FUTEX: u32 = 17;
pub const KIND_JOIN: u32 = 18;
pub const KIND_BARRIER: u32 = 19;

/// A place is an address in no module, or this bit, a module, and an address as the module's file has it.
pub const PLACE_IN_MODULE: u64 = 1_u64 << 63;
pub const PLACE_MODULE_SHIFT: u32 = 38;

/// The site of all locks that came when there was no room for keys.
pub const SITE_UNKNOWN: u32 = 1;

/// A lock, and where and how a thread took it or asked for it.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Use {
    /// Tells the lock from earlier ones at its address.
    pub lifetime: u64,
    pub site: u64,
    pub address: u64,
    pub is_shared: u64,
    pub stack: u64,
}

/// Bits of a hold's or a wait's `flags`.
pub const FLAG_SHARED: u32 = 1;
/// A wait has a deadline.
pub const FLAG_TIMED_WAIT: u32 = 2;
/// The thread is in a condition wait, and cannot go on without its mutex once it is woken.
pub const FLAG_IN_CONDVAR: u32 = 4;
/// A writer that waits keeps new readers out.
pub const FLAG_KEEPS_READERS_OUT: u32 = 8;
/// The wait is for something that has no owner, such as a futex.
pub const FLAG_UNOWNED: u32 = 16;
/// It is known to be for an event, and not for a lock.
pub const FLAG_IDLE: u32 = 32;
/// A deadline, a signal handler or another process may end it, though no thread of this one runs.
pub const FLAG_MAY_END: u32 = 64;
/// The bits from this one up are the agent's own.
pub const FLAG_FIRST_PRIVATE: u32 = 256;

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Hold {
    /// 0 if this is no hold.
    pub address: u64,
    pub site: u32,
    pub stack: u32,
    /// It is 0 only if no thread was waiting then.
    pub began: u64,
    pub flags: u32,
    /// The agent's own, from here on.
    pub inner_levels: u32,
    pub waiting_before: u64,
    pub prepaid: u64,
    pub queue: u64,
    pub caller: u64,
}

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Wait {
    /// 0 if the thread is not blocked. It is written last.
    pub address: u64,
    pub site: u32,
    pub stack: u32,
    pub began: u64,
    pub flags: u64,
}

/// A wait that the counters have, but no charge or octave yet. Finding those would lengthen the hold.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct EndedWait {
    /// 0 if there is none.
    pub site: u32,
    pub stack: u32,
    pub duration: u64,
}

/// What a thread holds and wants. A later thread takes it over once this one has ended and holds nothing.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct ThreadState {
    pub record: Record,
    /// 0 if it is free.
    pub id: u32,
    /// No later hold is in use.
    pub hold_count: u32,
    pub name: [c_char; 16],
    pub wait: Wait,
    /// One moment by both clocks, from shortly before its latest wait.
    pub clocked_at: u64,
    pub clocked_ns: u64,
    pub uncharged: EndedWait,
    /// In a condition wait, the site of its condition variable.
    pub condvar_site: u64,
    pub unused: [u64; 3],
    pub holds: [Hold; MAX_HOLDS],
}

/// How every sum starts.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SumKey {
    pub record: Record,
    /// The agent's own.
    pub next: u32,
    pub site: u32,
    /// For a charge, a ROLE_; for an octave, a MEASURE_.
    pub role: u32,
    /// For an octave, its number.
    pub stack: u32,
    /// For a holder that was itself waiting: the lock at the end of that chain, and its holder's stack or 0.
    pub root_site: u32,
    pub root_stack: u32,
}

/// Bits of the counters' `marks`.
pub const MARK_REAL_TIME: u64 = 1;
pub const MARK_RECURSIVE: u64 = 2;
pub const MARK_ERROR_CHECKING: u64 = 4;
pub const MARK_ADAPTIVE: u64 = 8;
pub const MARK_INHERIT: u64 = 16;
pub const MARK_PROTECT: u64 = 32;
pub const MARK_PREFER_WRITER: u64 = 64;
pub const MARK_PREFER_WRITER_NONRECURSIVE: u64 = 128;
/// Not every hold was timed.
pub const MARK_SAMPLED: u64 = 256;
/// Another process may hold it, or some holds found no room.
pub const MARK_UNSEEN_HOLDS: u64 = 512;
/// A semaphore has been posted by a thread that had taken it.
pub const MARK_USED_AS_LOCK: u64 = 1024;
/// One hold has lasted through several turns of an event loop.
pub const MARK_SPANS_EVENT_LOOP: u64 = 2048;
/// A semaphore is known to tell of events.
pub const MARK_USED_AS_SIGNAL: u64 = 4096;

/// Of one site. Pairs are of exclusive and of shared use. For a condition variable, `acquired`, `waited` and
/// `longest_wait` are of all its waits, and then of those that began beside another. For a semaphore, the second of
/// a pair is of idle waits. For a futex, `signals` counts the waits after which the thread woke others on that word.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Counters {
    pub key: SumKey,
    pub acquired: [u64; 2],
    pub owner_changes: u64,
    /// The agent's own, as is `timing_budget`. A hold is timed if it draws no more than this.
    pub timed_up_to: u64,
    pub contended: [u64; 2],
    pub waited: [u64; 2],
    pub longest_wait: [u64; 2],
    pub held: [u64; 2],
    pub longest_hold: [u64; 2],
    pub failed_tries: u64,
    pub timeouts: u64,
    pub timeout_ticks: u64,
    pub inconsistent: u64,
    pub signals: u64,
    pub broadcasts: u64,
    pub unheard_signals: u64,
    pub marks: u64,
    pub lifetimes: u64,
    /// Of the first of those lifetimes, with its whole stack. For a `KEY_WAITER`: of the first wait, with its thread.
    pub address: u64,
    pub origin: u64,
    pub timing_budget: u64,
    pub destroyed: u64,
    pub idle_timeouts: u64,
}

/// Its times are waits.
pub const ROLE_WAITER: u32 = 1;
/// The stack is an acquisition's, and its times are the waiting that the hold caused.
pub const ROLE_HOLDER: u32 = 2;
/// Likewise for holds that caused a millisecond or more.
pub const ROLE_STALLER: u32 = 3;
/// Likewise where only the stack of the release is known.
pub const ROLE_RELEASER: u32 = 4;
/// A hold during which tries failed. Its count is of those, and may be an estimate.
pub const ROLE_REFUSER: u32 = 5;
pub const ROLE_MISUSE: u32 = 6;
/// Like a waiter and a releaser, for waits that are known to be idle.
pub const ROLE_SLEEPER: u32 = 7;
pub const ROLE_WAKER: u32 = 8;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Charge {
    pub key: SumKey,
    pub count: u64,
    pub total: u64,
    pub longest: u64,
    pub is_estimate: u64,
}

pub const MEASURE_WAIT: u32 = 0;
pub const MEASURE_HOLD: u32 = 1;

/// Counts of durations. Octave 0 has those of 0 to 7 ticks, and octave n those from 2^(n+2), in eight equal steps.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Octave {
    pub key: SumKey,
    pub counts: [u64; 8],
    pub unused: [u64; 4],
}

// Stored files depend on these.
const _: () =
    assert!(size_of::<Header>() == 256 && size_of::<ThreadState>() == 4224 && size_of::<Counters>() == 256);
