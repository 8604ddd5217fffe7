//! What a source says, before anything has a name. The maps are by the id of a module, stack or site.

use crate::locks::model::{Dropped, StackOf};
use crate::symbolizer::ModuleId;
use crate::text::escape::Printable;
use std::collections::{HashMap, HashSet};
use std::ffi::c_char;
use tracekit_core::locks::file::ModuleAddress;
use tracekit_core::locks::file::layout::Use;
use tracekit_core::locks::{CondvarStats, LockStats, Measure};

#[derive(Default)]
pub struct Contents {
    pub summary: Summary,
    pub modules: HashMap<u64, ModuleId>,
    pub stacks: HashMap<u64, Vec<Call>>,
    /// What is said in place of some stacks that are not known.
    pub stand_ins: HashMap<u64, String>,
    pub sites: HashMap<u64, Site>,
    pub words: Vec<Word>,
    /// Sites whose one waiter is kept parked by an event loop.
    pub parking: HashSet<u64>,
    /// Futexes of which no name tells whether they are locks.
    pub unsure_sites: HashSet<u64>,
    /// Condition variables that several threads both wait on and signal.
    pub like_locks: HashSet<u64>,
    /// The whole stack of a site's first lock.
    pub origins: HashMap<u64, u64>,
    /// A site may have many of these, which add up.
    pub locks: Vec<LockStats>,
    pub idle: Vec<CondvarStats>,
    pub charges: HashMap<u64, Vec<Sums>>,
    pub buckets: HashMap<(u64, Measure), Vec<(usize, u64)>>,
    /// The waiting of the threads that are still blocked.
    pub unfinished_ns: HashMap<u64, u64>,
    /// The sums have that waiting already.
    pub counts_open_waits: bool,
    /// The sums come from samples.
    pub is_estimate: bool,
    pub ticks_per_second: u64,
    pub orders: Vec<Order>,
    /// Those that were blocked, and any others that are known to hold locks, all at one instant.
    pub threads: Vec<Thread>,
}

/// The header.
#[derive(Clone, Default)]
pub struct Summary {
    pub pid: u64,
    pub program: String,
    pub started_ns: u64,
    pub exited_ns: Option<u64>,
    /// These four are as in today's header.
    pub features: u64,
    pub notices: u64,
    pub sample: u64,
    pub failure: u64,
    pub forks: u64,
    pub unseen_forks: u64,
    pub unseen_library: String,
    pub dropped: Dropped,
}

#[derive(Clone, Copy)]
pub struct Call {
    pub return_address: ModuleAddress,
    /// What it called, if the instruction says so.
    pub callee: Option<ModuleAddress>,
}

#[derive(Clone, Copy)]
pub enum Site {
    Variable(ModuleAddress),
    Creator {
        stack: u64,
    },
    /// One wait for something that is never created. Several may be of one lock.
    Waiter {
        place: Option<ModuleAddress>,
        stack: u64,
    },
}

/// One thread's waits at a `Site::Waiter`.
pub struct Word {
    pub site: u64,
    pub thread: u64,
    /// Of the first.
    pub address: u64,
    pub waits: u64,
    /// Those that went as they do for a lock.
    pub lock_like_waits: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Waiter,
    Holder,
    /// Holds that each caused a millisecond of waiting or more.
    Staller,
    /// Holds during which tries failed.
    Refuser,
    Misuse,
    /// A waiter that is idle, and who woke it.
    Sleeper,
    Waker,
}

#[derive(Clone, Copy)]
pub struct Sums {
    pub role: Role,
    pub stack: u64,
    pub stack_of: StackOf,
    /// The stack of the release, where that of the acquisition is not whole.
    pub released: Option<u64>,
    /// For a holder that was itself waiting: the site at the end of that chain, and its holder's stack.
    pub behind: Option<(u64, u64)>,
    pub count: u64,
    pub total_ns: u64,
    pub longest_ns: u64,
    pub is_estimate: bool,
}

impl Sums {
    pub fn new(role: Role, stack: u64, [count, total_ns, longest_ns]: [u64; 3]) -> Self {
        let stack_of = StackOf::Call;
        Self {
            role,
            stack,
            stack_of,
            released: None,
            behind: None,
            count,
            total_ns,
            longest_ns,
            is_estimate: false,
        }
    }
}

/// A lock was asked for while another was held, and perhaps still others.
pub struct Order {
    pub held: Use,
    pub wanted: Use,
    pub others: Vec<Use>,
}

pub struct Thread {
    pub id: u64,
    pub name: String,
    pub wait: Option<Wait>,
    pub holds: Vec<Hold>,
}

pub struct Wait {
    pub lock: Use,
    pub since_ns: u64,
    /// Today's `FLAG_` bits.
    pub flags: u32,
    /// The thread that has the lock, unless readers do or that is not known, and a stack that took it.
    pub holder: Option<u64>,
    pub holder_stack: u64,
    /// The site of the condition variable, for a wait on one.
    pub condvar: Option<u64>,
}

pub struct Hold {
    pub lock: Use,
    /// What is needed to charge it with waits that have not ended. Version 1 has done that in its own way.
    pub open: Option<OpenHold>,
}

#[derive(Clone, Copy)]
pub struct OpenHold {
    /// 0 if it began before any wait that is under way.
    pub since_ns: u64,
    pub has_been_charged: bool,
}

/// Up to the first NUL, if there is one.
pub fn text_of(characters: &[c_char]) -> String {
    let bytes: Vec<u8> =
        characters.iter().flat_map(|it| it.to_ne_bytes()).take_while(|&it| it != 0).collect();
    Printable(&bytes).to_string()
}
