//! Which modules a space has at one moment, and which it has had.

use super::module::Module;
use tracekit_core::Cause;
use tracekit_core::memory::{Heap, List};

/// A pinned address has its module's serial number above this many bits. No process is given addresses so high,
/// unless it asks.
const ADDRESS_BITS: u32 = 48;
const ADDRESS_MASK: u64 = (1 << ADDRESS_BITS) - 1;

/// The modules belong to the space, which keeps each until it is dropped.
pub struct Listing<'a> {
    /// In order of their starts.
    pub current: List<&'a Module>,
    /// All that the process has had, by serial number.
    pub seen: List<&'a Module>,
    pub unloaded: List<&'a Module>,
}

/// A module, and an address in it without any pin.
#[derive(Clone, Copy)]
pub struct Located<'a> {
    pub module: &'a Module,
    pub address: u64,
}

/// Different libraries have been at an address, and nothing says which is meant.
pub struct Ambiguous;

impl<'a> Listing<'a> {
    pub fn new(heap: Heap) -> Self {
        Self { current: List::new(heap), seen: List::new(heap), unloaded: List::new(heap) }
    }

    pub fn copy(&self) -> Result<Self, Cause> {
        let mut copy = Self::new(self.current.heap());
        copy.current.extend(&self.current)?;
        copy.seen.extend(&self.seen)?;
        copy.unloaded.extend(&self.unloaded)?;
        Ok(copy)
    }

    /// Of the modules that start at or below `address`, the last, if it reaches that far.
    fn current_at(&self, address: u64) -> Option<&'a Module> {
        let after = self.current.partition_point(|module| module.start <= address);
        self.current.get(after.checked_sub(1)?).copied().filter(|module| module.covers(address))
    }

    fn pinned(&self, pinned: u64) -> Option<Located<'a>> {
        let (serial, address) = ((pinned >> ADDRESS_BITS) as usize, pinned & ADDRESS_MASK);
        let module = *self.seen.get(serial.checked_sub(1)?)?;
        module.covers(address).then_some(Located { module, address })
    }

    /// The module that a pin names, or else the one that is at `address` now.
    pub fn locate(&self, address: u64) -> Option<Located<'a>> {
        self.pinned(address).or_else(|| {
            let module = self.current_at(address).filter(|module| !module.was_replaced_at(address))?;
            Some(Located { module, address })
        })
    }

    /// Like `locate`, for an address that may have been taken at any time.
    pub fn recall(&self, address: u64) -> Result<Option<Located<'a>>, Ambiguous> {
        if let Some(pinned) = self.pinned(address) {
            return Ok(Some(pinned));
        }
        let mut past = self.unloaded.iter().copied().filter(|module| module.covers(address));
        let Some(module) = self.current_at(address).or_else(|| past.next()) else { return Ok(None) };
        let is_certain = module.image.is_none() || past.all(|other| other.is_like(module));
        if is_certain { Ok(Some(Located { module, address })) } else { Err(Ambiguous) }
    }

    /// The address as it is, if no module of the process is known to be there.
    pub fn pin(&self, address: u64) -> u64 {
        let serial =
            self.locate(address).filter(|_| address <= ADDRESS_MASK).map(|found| found.module.serial);
        address | u64::from(serial.and_then(|serial| u16::try_from(serial).ok()).unwrap_or(0)) << ADDRESS_BITS
    }
}
