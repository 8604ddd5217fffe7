//! What a lock file of any version says, before anything has a name. The maps are by the id of a module, stack or site.

use crate::locks::model::Dropped;
use crate::symbolizer::ModuleId;
use crate::text::escape::Printable;
use std::collections::HashMap;
use std::ffi::c_char;
use tracekit_core::locks::file::ModuleAddress;
use tracekit_core::locks::file::layout::Use;
use tracekit_core::locks::{CondvarStats, LockStats, Measure};

#[derive(Default)]
pub struct Contents {
    pub summary: Summary,
    pub modules: HashMap<u64, ModuleId>,
    pub stacks: HashMap<u64, Vec<Call>>,
    pub sites: HashMap<u64, Site>,
    /// The whole stack of a site's first lock.
    pub origins: HashMap<u64, u64>,
    /// A site may have many of these, which add up.
    pub locks: Vec<LockStats>,
    pub condvars: Vec<CondvarStats>,
    pub charges: HashMap<u64, Vec<Sums>>,
    pub buckets: HashMap<(u64, Measure), Vec<(usize, u64)>>,
    /// The waiting of the threads that are still blocked.
    pub unfinished_ns: HashMap<u64, u64>,
    pub ticks_per_second: u64,
    pub orders: Vec<Order>,
    /// Those that were blocked, and any others that are known to hold locks, all at one instant.
    pub threads: Vec<Thread>,
}

/// The header.
#[derive(Default)]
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
    Creator { stack: u64 },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Waiter,
    Holder,
    /// Holds that each caused a millisecond of waiting or more.
    Staller,
    /// Holds during which tries failed.
    Refuser,
    Misuse,
}

#[derive(Clone, Copy)]
pub struct Sums {
    pub role: Role,
    pub stack: u64,
    /// The stack of the release, where that of the acquisition is not known or not whole.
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
        Self { role, stack, released: None, behind: None, count, total_ns, longest_ns, is_estimate: false }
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
