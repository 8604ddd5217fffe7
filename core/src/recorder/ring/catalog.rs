//! A ring's declarations and names. They are only ever added to, so no event can push them out.

use super::description::{Description, TYPE_AT, VALUES_AT, check_of};
use super::{Ring, at};
use crate::Cause;
use crate::recorder::packets::checksum;
use crate::recorder::vocabulary::FIRST_RESERVED;

impl Ring {
    /// Gives a new ring the descriptions that stay in flash, which declare the types from 1 to `highest`.
    #[inline(always)]
    pub fn set_constants(&mut self, descriptions: &'static [u8], highest: u16) {
        let address = descriptions.as_ptr().expose_provenance();
        #[cfg(target_pointer_width = "64")]
        (self.constants = address);
        self.header[at::CONSTANTS].set(address as u32);
        self.header[at::CONSTANT_BYTES].set(descriptions.len() as u32);
        self.constant_types = highest;
        self.header[at::CONSTANTS_CHECK].set(checksum(descriptions));
    }

    #[inline(always)]
    fn constants(&self) -> *const u8 {
        #[cfg(target_pointer_width = "64")]
        let address = self.constants;
        #[cfg(not(target_pointer_width = "64"))]
        let address = self.header[at::CONSTANTS].get() as usize;
        core::ptr::with_exposed_provenance(address)
    }

    #[inline(always)]
    fn catalog(&self) -> *mut u8 {
        self.words.wrapping_add(self.words().len()).cast_mut().cast()
    }

    /// Where the catalog's free bytes end.
    #[inline(always)]
    fn catalog_end(&self) -> usize {
        4 * self.header[at::CATALOG_WORDS].get() as usize - self.set_aside.get()
    }

    /// The bytes from its type on of the description at a position, counted through those in flash and then the catalog's.
    #[inline(always)]
    pub(in crate::recorder) fn description(&self, position: usize) -> Option<&[u8]> {
        let start = match position.checked_sub(self.header[at::CONSTANT_BYTES].get() as usize) {
            None => self.constants().wrapping_add(position),
            Some(at) if at < self.header[at::DESCRIBED].acquire() as usize => {
                self.catalog().wrapping_add(at).cast_const()
            }
            Some(_) => return None,
        };
        // SAFETY: a description starts with its length, and these do not change once it has been published.
        unsafe {
            // Even after a stray write, it has at least its head.
            let values = usize::from((*start).wrapping_sub(VALUES_AT as u8));
            Some(core::slice::from_raw_parts(start.add(TYPE_AT), VALUES_AT - TYPE_AT + values))
        }
    }

    /// Adds to the catalog, or returns `None` if that is full.
    #[inline(always)]
    pub fn describe(&self, description: &Description) -> Option<()> {
        let (start, bytes) = (self.header[at::DESCRIBED].get() as usize, description.as_bytes());
        (start + bytes.len() <= self.catalog_end()).then(|| {
            // SAFETY: these bytes of the catalog are free.
            unsafe { self.catalog().add(start).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
            self.header[at::DESCRIBED].release((start + bytes.len()) as u32);
        })
    }

    /// Marks the earlier names for the same thing, when this one has found no room. A dump would otherwise show one of
    /// them once this one has been overwritten. It needs no claim, since a drain does not read the checks.
    pub fn withdraw_names(&self, newer: &Description) {
        let (subject, end) = (newer.subject(), self.header[at::DESCRIBED].acquire() as usize);
        let mut at = 0;
        while at < end {
            // SAFETY: a description starts there, whose bytes after the check do not change.
            unsafe {
                let start = self.catalog().add(at);
                let len = usize::from(*start).max(TYPE_AT);
                let event = core::slice::from_raw_parts(start.add(TYPE_AT), len - TYPE_AT);
                if event.len() > subject.len() && event.iter().zip(subject).all(|(own, other)| own == other) {
                    start.add(1).cast::<[u8; 2]>().write_volatile(check_of(event).map(|byte| !byte));
                }
                at += len;
            }
        }
    }

    /// The bytes that [`reserve_types`](Self::reserve_types) has set aside, the newest first. They end on a multiple of 8.
    #[inline(always)]
    pub fn set_aside(&self) -> *mut [u8] {
        core::ptr::slice_from_raw_parts_mut(
            self.catalog().wrapping_add(self.catalog_end()),
            self.set_aside.get(),
        )
    }

    /// Takes `count` type numbers from `number` on, or above all so far if that is 0, and returns the first. It also
    /// takes `bytes` off the catalog's end for good, for the caller's own use. `is_used` says if a number is taken.
    #[inline(always)]
    pub fn reserve_types(
        &self,
        (number, count): (u32, u32),
        bytes: usize,
        is_used: impl FnOnce() -> bool,
    ) -> Result<u32, Cause> {
        let constants = u32::from(self.constant_types);
        let highest: u32 = self.highest_type.get().max(self.constant_types).into();
        let first = if number == 0 { highest + 1 } else { number };
        if first > u32::from(FIRST_RESERVED) - count
            || (first <= highest && (first <= constants || is_used()))
        {
            return Err(if number == 0 { Cause::CatalogFull } else { Cause::BadDeclaration });
        }
        if self.header[at::DESCRIBED].get() as usize + bytes > self.catalog_end() {
            return Err(Cause::CatalogFull);
        }
        self.set_aside.set(self.set_aside.get() + bytes);
        self.highest_type.set(highest.max(first + count - 1) as u16);
        Ok(first)
    }
}
