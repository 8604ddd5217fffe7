//! Which libraries the trace takes to be loaded, and which of them a file has announced.
//!
//! A code address outside the modules that cannot be unloaded is checked when it is recorded. Each file announces
//! such a library itself, ahead of its first event there, so no thread waits for another's file. When any
//! library is found gone, the table's version goes up, and every file starts over.

use crate::hash::hash;
use crate::lock::Lock;
use crate::modules::{Check, Loaded, is_in_a_module, lookups_are_lock_free};
use core::ops::RangeInclusive;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use tracekit_core::recorder::vocabulary::Module;

const CAPACITY: usize = 512;
const ANNOUNCED_CAPACITY: usize = 64;

type Addresses = RangeInclusive<usize>;

/// Signals must be blocked, except for `is_known`.
pub struct ModuleTable {
    /// The start and length of the program, and of each library that cannot be unloaded.
    program: (u64, u64),
    permanent: heapless::Vec<(usize, usize), 64>,
    version: AtomicUsize,
    /// The first and last address of each entry, or zeros. They change only under the lock.
    ranges: [[AtomicUsize; 2]; CAPACITY],
    /// Those past this many have never been used.
    used: AtomicUsize,
    entries: Lock<Entries>,
}

struct Entries {
    /// A hash of each entry's build id or path, and how to tell that it is still there.
    by_index: [Option<(u64, Check)>; CAPACITY],
    /// From the lowest to the highest address at which a library was found gone.
    reused: Option<Addresses>,
}

/// What became of a library that was added.
pub struct Added {
    pub is_new: bool,
    /// Whether another may have been at its addresses before.
    pub is_in_reused_place: bool,
    pub version: usize,
}

/// The libraries that one file has announced.
#[derive(Default)]
pub struct Announced {
    version: usize,
    libraries: heapless::Vec<(Addresses, Check), ANNOUNCED_CAPACITY>,
}

impl Announced {
    pub fn add(&mut self, addresses: Addresses, check: Check, version: usize) {
        if core::mem::replace(&mut self.version, version) != version || self.libraries.is_full() {
            self.libraries.clear();
        }
        _ = self.libraries.push((addresses, check));
    }
}

fn overlap(a: &Addresses, b: &Addresses) -> bool {
    a.start() <= b.end() && b.start() <= a.end()
}

impl ModuleTable {
    pub fn new(modules: &[Loaded]) -> Self {
        let never_unloaded = modules.iter().filter(|module| module.fingerprint.is_none());
        let mut extents = never_unloaded.map(|module| (module.start, module.last - module.start + 1));
        let (program, mut permanent) = (extents.next().unwrap_or_default(), heapless::Vec::new());
        for (start, len) in extents {
            _ = permanent.push((start as usize, len as usize));
        }
        Self {
            program,
            permanent,
            version: 0.into(),
            ranges: [const { [AtomicUsize::new(0), AtomicUsize::new(0)] }; CAPACITY],
            used: 0.into(),
            entries: Lock::new(Entries { by_index: [None; CAPACITY], reused: None }),
        }
    }

    /// Whether an event of this file may have the address with no announcement first. It takes no lock.
    #[inline(always)]
    pub fn is_known(&self, address: u64, announced: &Announced) -> bool {
        address.wrapping_sub(self.program.0) < self.program.1
            || self.known_around(address, announced).is_some()
    }

    /// Likewise for several, with one check for each run of them in a library.
    pub fn are_known(&self, mut addresses: impl Iterator<Item = u64>, announced: &Announced) -> bool {
        let mut latest = 0..=0;
        addresses.all(|address| {
            usize::try_from(address).is_ok_and(|address| latest.contains(&address))
                || self.known_around(address, announced).map(|known| latest = known).is_some()
        })
    }

    pub fn is_permanent(&self, address: u64) -> bool {
        let is_in_library =
            |address: usize| self.permanent.iter().any(|&(start, len)| address.wrapping_sub(start) < len);
        address.wrapping_sub(self.program.0) < self.program.1
            || usize::try_from(address).map_or(true, is_in_library)
    }

    /// If it is known, some addresses around it that are too.
    #[inline(never)]
    fn known_around(&self, address: u64, announced: &Announced) -> Option<Addresses> {
        let (is_permanent, address) = (self.is_permanent(address), address as usize);
        if is_permanent {
            return Some(address..=address);
        }
        let mut libraries =
            announced.libraries.iter().filter(|_| announced.version == self.version.load(Acquire));
        match libraries.rfind(|(addresses, _)| addresses.contains(&address)) {
            Some((addresses, check)) => check.holds(*addresses.start()).then(|| addresses.clone()),
            None if lookups_are_lock_free() && is_in_a_module(address) => None,
            None => self.find(address).is_none().then_some(address..=address),
        }
    }

    /// The index and the addresses of each entry.
    fn entries(&self) -> impl Iterator<Item = (usize, Addresses)> {
        let ranges = self.ranges.iter().take(self.used.load(Acquire));
        ranges
            .map(|[start, last]| start.load(Relaxed)..=last.load(Relaxed))
            .enumerate()
            .filter(|(_, addresses)| *addresses.end() != 0)
    }

    fn find(&self, address: usize) -> Option<(usize, Addresses)> {
        self.entries().find(|(_, addresses)| addresses.contains(&address))
    }

    /// The library that the trace has at this address, and the table's version.
    pub fn get(&self, address: usize) -> Option<(Addresses, Check, usize)> {
        self.entries.with(|entries| {
            let (index, addresses) = self.find(address)?;
            Some((addresses, (*entries.by_index.get(index)?)?.1, self.version.load(Relaxed)))
        })
    }

    /// It takes the place of any others that it overlaps.
    pub fn add(&self, module: &Module<'_>, check: Check) -> Added {
        let addresses = module.start as usize..=module.last as usize;
        let identity =
            hash(module.bias, if module.build_id.is_empty() { module.path } else { module.build_id });
        self.entries.with(|entries| {
            let mut is_new = true;
            for (index, known) in self.entries().filter(|(_, known)| overlap(known, &addresses)) {
                match entries.by_index.get(index) {
                    Some(&Some((known_identity, _))) if known_identity == identity => is_new = false,
                    _ => self.remove_entry(entries, index, known),
                }
            }
            if is_new {
                let index = entries.by_index.iter().position(Option::is_none).unwrap_or_else(|| {
                    self.version.fetch_add(1, Release);
                    identity as usize % CAPACITY
                });
                self.set(entries, index, &addresses, Some((identity, check)));
                self.used.fetch_max(index + 1, Release);
            }
            let is_in_reused_place =
                entries.reused.as_ref().is_some_and(|reused| overlap(reused, &addresses));
            Added { is_new, is_in_reused_place, version: self.version.load(Relaxed) }
        })
    }

    /// Forgets the library at this address, and returns where it was.
    pub fn remove(&self, address: usize) -> Option<Addresses> {
        self.entries.with(|entries| {
            let (index, addresses) = self.find(address)?;
            self.remove_entry(entries, index, addresses.clone());
            Some(addresses)
        })
    }

    pub fn version(&self) -> usize {
        self.version.load(Acquire)
    }

    pub fn have_all_announced_again(&self) {
        self.version.fetch_add(1, Release);
    }

    /// For a forked child, whose trace starts with no modules.
    pub fn clear(&self) {
        self.entries.with(|entries| {
            (0..self.used.load(Relaxed)).for_each(|index| self.set(entries, index, &(0..=0), None));
            self.version.fetch_add(1, Release);
        });
    }

    fn remove_entry(&self, entries: &mut Entries, index: usize, addresses: Addresses) {
        let reused = entries.reused.take().unwrap_or(addresses.clone());
        entries.reused = Some(*reused.start().min(addresses.start())..=*reused.end().max(addresses.end()));
        self.set(entries, index, &(0..=0), None);
        self.version.fetch_add(1, Release);
    }

    fn set(&self, entries: &mut Entries, index: usize, addresses: &Addresses, entry: Option<(u64, Check)>) {
        if let Some(([start, last], place)) = self.ranges.get(index).zip(entries.by_index.get_mut(index)) {
            start.store(*addresses.start(), Relaxed);
            last.store(*addresses.end(), Relaxed);
            *place = entry;
        }
    }
}
