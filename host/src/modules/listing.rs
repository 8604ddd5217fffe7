//! Which modules a space has at one moment, and which it has had.

use super::mapped::{is_in_a_module, lookups_are_lock_free};
use super::module::Module;
use tracekit_core::Cause;
use tracekit_core::memory::{Heap, List};

/// A pinned address has its pin above this many bits. No process is given addresses so high, unless it asks.
const ADDRESS_BITS: u32 = 48;
const ADDRESS_MASK: u64 = (1 << ADDRESS_BITS) - 1;

/// Pins below this are serial numbers. From here on they are the pins of arrivals.
const FIRST_ARRIVAL: u16 = 0x8000;
/// The pin of an address that is in none of the process's modules, or in one that will never be known.
const OUTSIDE: u16 = 0xfffe;

/// The modules belong to the space, which keeps each until it is dropped.
pub struct Listing<'a> {
    /// In order of their starts.
    pub current: List<&'a Module>,
    /// All that the process has had, by serial number.
    pub seen: List<&'a Module>,
    unloaded: List<&'a Module>,
    /// The pin for an address in a library that the next refresh will find.
    next_arrival: u16,
    /// What those refreshes found, if no library can have come and gone unseen before them.
    arrivals: List<(u16, &'a Module)>,
    /// Once a library has come and gone unseen: the modules that were loaded before that and have stayed.
    unbroken: Option<List<&'a Module>>,
}

/// A module, and an address in it without any pin.
#[derive(Clone, Copy)]
pub struct Located<'a> {
    pub module: &'a Module,
    pub address: u64,
}

/// Different libraries may have been at an address, and nothing says which is meant.
pub struct Ambiguous;

fn copy_of<T: Copy>(list: &List<T>) -> Result<List<T>, Cause> {
    let mut copy = List::new(list.heap());
    copy.extend(list).map(|()| copy)
}

fn has(modules: &[&Module], module: &Module) -> bool {
    modules.iter().any(|&other| core::ptr::eq(other, module))
}

impl<'a> Listing<'a> {
    pub fn new(heap: Heap) -> Self {
        let [current, seen, unloaded] = [(); 3].map(|()| List::new(heap));
        Self {
            current,
            seen,
            unloaded,
            next_arrival: FIRST_ARRIVAL,
            arrivals: List::new(heap),
            unbroken: None,
        }
    }

    pub fn copy(&self) -> Result<Self, Cause> {
        Ok(Self {
            current: copy_of(&self.current)?,
            seen: copy_of(&self.seen)?,
            unloaded: copy_of(&self.unloaded)?,
            next_arrival: self.next_arrival,
            arrivals: copy_of(&self.arrivals)?,
            unbroken: self.unbroken.as_ref().map(copy_of).transpose()?,
        })
    }

    /// Makes `current` the modules of the present. The loader has loaded at most `load_count` since the last time.
    pub fn advance(&mut self, mut current: List<&'a Module>, load_count: usize) -> Result<(), Cause> {
        current.sort_by_key(|module| module.start);
        let before = core::mem::replace(&mut self.current, current);
        let arrived = || self.current.iter().copied().filter(|module| !has(&before, module));
        if arrived().count() < load_count {
            self.unbroken.get_or_insert(copy_of(&before)?);
        } else if load_count > 0 && self.next_arrival < OUTSIDE {
            arrived().try_for_each(|module| self.arrivals.push((self.next_arrival, module)))?;
        }
        self.next_arrival = OUTSIDE.min(self.next_arrival + u16::from(load_count > 0));
        if let Some(unbroken) = &mut self.unbroken {
            let earlier = core::mem::replace(unbroken, List::new(before.heap()));
            earlier
                .iter()
                .filter(|module| has(&self.current, module))
                .try_for_each(|&module| unbroken.push(module))?;
        }
        self.unloaded.truncate(0);
        let mut gone = self.seen.iter().filter(|module| !has(&self.current, module));
        gone.try_for_each(|&module| self.unloaded.push(module))
    }

    /// Of the modules that start at or below `address`, the last, if it reaches that far.
    fn current_at(&self, address: u64) -> Option<&'a Module> {
        let after = self.current.partition_point(|module| module.start <= address);
        self.current.get(after.checked_sub(1)?).copied().filter(|module| module.covers(address))
    }

    /// `None` for an address that has no pin.
    fn unpin(&self, pinned: u64) -> Option<Result<Option<Located<'a>>, Ambiguous>> {
        let (pin, address) = ((pinned >> ADDRESS_BITS) as u16, pinned & ADDRESS_MASK);
        let located = |module| Located { module, address };
        Some(match pin {
            _ if pin == 0 || self.seen.is_empty() => return None,
            OUTSIDE => Ok(self.current_at(address).filter(|module| module.image.is_none()).map(located)),
            ..FIRST_ARRIVAL => {
                Ok(Some(located(self.seen.get(usize::from(pin) - 1).filter(|it| it.covers(address))?)))
            }
            _ if pin > self.next_arrival => return None,
            _ => {
                let later =
                    self.arrivals.iter().skip(self.arrivals.partition_point(|arrival| arrival.0 < pin));
                let found =
                    later.take_while(|arrival| arrival.0 == pin).find(|arrival| arrival.1.covers(address));
                found.map(|arrival| Some(located(arrival.1))).ok_or(Ambiguous)
            }
        })
    }

    /// The module that a pin names, or else the one that is at `address` now.
    pub fn locate(&self, address: u64) -> Option<Located<'a>> {
        if let Some(pinned) = self.unpin(address) {
            return pinned.ok().flatten();
        }
        let module = self.current_at(address).filter(|module| !module.was_replaced_at(address))?;
        Some(Located { module, address })
    }

    /// Like `locate`, for an address that may have been taken at any time.
    pub fn recall(&self, address: u64) -> Result<Option<Located<'a>>, Ambiguous> {
        if let Some(pinned) = self.unpin(address) {
            return pinned;
        }
        let mut past = self.unloaded.iter().copied().filter(|module| module.covers(address));
        let Some(module) = self.current_at(address).or_else(|| past.next()) else { return Ok(None) };
        let is_certain = module.image.is_none()
            || past.all(|other| other.is_like(module))
                && self.unbroken.as_ref().is_none_or(|it| has(it, module));
        if is_certain { Ok(Some(Located { module, address })) } else { Err(Ambiguous) }
    }

    pub fn pin(&self, address: u64) -> u64 {
        let pin = match self.current_at(address).filter(|module| module.is_still_loaded()) {
            _ if address > ADDRESS_MASK || self.seen.is_empty() => 0,
            Some(module) => {
                u16::try_from(module.serial).ok().filter(|&serial| serial < FIRST_ARRIVAL).unwrap_or(OUTSIDE)
            }
            None if lookups_are_lock_free() && is_in_a_module(address as usize) => self.next_arrival,
            None => OUTSIDE,
        };
        address | u64::from(pin) << ADDRESS_BITS
    }
}
