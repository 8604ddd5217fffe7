//! Finds the module at an address, as it is now.

use super::image::Image;
use super::memory::Memory;
use super::other_process::Mappings;
use crate::modules::{find_object, for_each_permanent};

/// Any beyond these are treated like libraries that can be unloaded.
const PERMANENT_LIMIT: usize = 64;

#[allow(clippy::large_enum_variant, reason = "there is one, in a mapping of its own")]
pub enum Images {
    Own { permanent: heapless::Vec<Image, PERMANENT_LIMIT> },
    Other(Mappings),
}

impl Images {
    pub const fn own() -> Self {
        Self::Own { permanent: heapless::Vec::new() }
    }

    /// Apart from `own`, so that the list is filled where it will stay.
    pub fn list_permanent(&mut self) {
        if let Self::Own { permanent } = self {
            for_each_permanent(|module| {
                // SAFETY: it is never unloaded.
                _ = permanent.push(unsafe { Image::permanent(module.bias, module.segments) })
            });
        }
    }

    /// `None` for a JIT's code, too.
    #[inline(never)]
    pub fn at(&self, address: usize, memory: &mut Memory<'_>) -> Option<Image> {
        let base = match self {
            Self::Own { permanent } => match permanent.iter().find(|image| image.extent.contains(&address)) {
                Some(image) => return Some(image.clone()),
                None => base_of_library(address),
            },
            Self::Other(mappings) => mappings.base_of(address),
        };
        Image::read(memory, base?).filter(|image| image.extent.contains(&address))
    }
}

#[inline(never)]
fn base_of_library(address: usize) -> Option<usize> {
    find_object(address).map(|found| found.start)
}
