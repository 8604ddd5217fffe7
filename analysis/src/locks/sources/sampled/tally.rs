//! The sums of one process's samples.

use crate::locks::model::StackOf;
use crate::locks::sources::counts::contents::{Call, Contents, Role, Site, Sums, Word};
use crate::symbolizer::{Interned, ModuleId};
use std::collections::{BTreeMap, HashMap, HashSet};
use tracekit_core::locks::file::ModuleAddress;
use tracekit_core::locks::file::layout::KIND_FUTEX;
use tracekit_core::locks::{Kind, LockStats};

/// Fewer samples of one word say nothing about how long it was waited for.
const LEAST_SAMPLES: u64 = 3;

/// One thread's waits on one word, from one stack.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Waiter {
    pub address: u64,
    pub stack: u64,
    pub thread: u32,
}

#[derive(Default)]
struct Waits {
    /// Those that were not under way at the look before.
    count: u64,
    lock_like_samples: u64,
    samples_behind_event_loop: u64,
    samples: u64,
    ns: u64,
    /// By the holder's stack: a count likewise, and the time.
    holders: BTreeMap<u64, [u64; 2]>,
}

pub struct Sample {
    pub waiter: Waiter,
    pub ns: u64,
    pub is_new_wait: bool,
    pub is_like_lock: bool,
    pub is_behind_event_loop: bool,
    pub holder_stack: Option<u64>,
}

/// The ids of stacks are from 1, so that 0 is none.
#[derive(Default)]
pub struct Tally {
    pub modules: Interned<ModuleId>,
    pub places: HashMap<u64, ModuleAddress>,
    pub stacks: HashMap<u64, Vec<Call>>,
    pub stand_ins: HashMap<u64, String>,
    mutexes: HashSet<u64>,
    waits: BTreeMap<Waiter, Waits>,
}

impl Tally {
    pub fn is_empty(&self) -> bool {
        self.waits.is_empty()
    }

    pub fn clear(&mut self) {
        self.waits.clear();
    }

    pub fn add(&mut self, sample: Sample) {
        let waits = self.waits.entry(sample.waiter).or_default();
        waits.count += u64::from(sample.is_new_wait);
        waits.lock_like_samples += u64::from(sample.is_like_lock || sample.holder_stack.is_some());
        waits.samples_behind_event_loop += u64::from(sample.is_behind_event_loop);
        (waits.samples, waits.ns) = (waits.samples + 1, waits.ns + sample.ns);
        if let Some(stack) = sample.holder_stack {
            let [count, ns] = waits.holders.entry(stack).or_default();
            (*count, *ns) = (*count + u64::from(sample.is_new_wait), *ns + sample.ns);
            self.mutexes.insert(sample.waiter.address);
        }
    }

    /// With the site of each waiter.
    pub fn contents(&self) -> (Contents, BTreeMap<Waiter, u64>) {
        let mut contents = Contents {
            modules: (0..).zip(self.modules.items().iter().cloned()).collect(),
            stacks: self.stacks.clone(),
            stand_ins: self.stand_ins.clone(),
            counts_open_waits: true,
            is_estimate: true,
            ..Contents::default()
        };
        let (mut samples, mut sites) = (HashMap::<u64, u64>::new(), BTreeMap::new());
        self.waits
            .iter()
            .for_each(|(waiter, waits)| *samples.entry(waiter.address).or_default() += waits.samples);
        for ((&waiter, waits), site) in
            self.waits.iter().filter(|(waiter, _)| samples[&waiter.address] >= LEAST_SAMPLES).zip(1..)
        {
            let Waiter { address, stack, thread } = waiter;
            let place = self.places.get(&address).copied().filter(|place| place.module.is_some());
            contents.sites.insert(site, Site::Waiter { place, stack });
            contents.origins.insert(site, stack);
            let is_parked = waits.samples_behind_event_loop > samples[&address] / 2;
            contents.parking.extend(is_parked.then_some(site));
            let mut stats = LockStats::default();
            stats.kind = if self.mutexes.contains(&address) { Kind::Mutex as u32 } else { KIND_FUTEX };
            (stats.id, stats.site, stats.address) = (site, site, address);
            (stats.acquired, stats.contended, stats.wait_ns) = (waits.count, waits.count, waits.ns);
            contents.locks.push(stats);
            let (all, lock_like_waits) = (waits.samples, waits.lock_like_samples);
            contents.words.push(Word { site, thread: thread.into(), address, waits: all, lock_like_waits });
            let sums = |role, stack, [count, ns]: [u64; 2]| Sums {
                is_estimate: true,
                ..Sums::new(role, stack, [count, ns, 0])
            };
            let holder =
                |(&stack, &amounts)| Sums { stack_of: StackOf::Sample, ..sums(Role::Holder, stack, amounts) };
            let charges =
                waits.holders.iter().map(holder).chain([sums(Role::Waiter, stack, [waits.count, waits.ns])]);
            contents.charges.insert(site, charges.collect());
            sites.insert(waiter, site);
        }
        (contents, sites)
    }
}
