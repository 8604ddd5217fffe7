//! Finds the module at an address, as it is now.

use super::image::Image;
use super::memory::Memory;
use super::other_process::Mappings;
use crate::modules::{for_each_permanent, start_of_module};
use core::mem::MaybeUninit;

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

    pub fn index(&self) -> &[[usize; 2]] {
        if let Self::Other(Mappings { index: Some(index), .. }) = self { index } else { &[] }
    }

    /// `None` for a JIT's code, too. A library that can be unloaded is described in `room`.
    #[inline(never)]
    pub fn at<'a>(
        &'a self,
        address: usize,
        memory: &mut Memory<'_>,
        room: &'a mut MaybeUninit<Image>,
    ) -> Option<&'a Image> {
        let base = match self {
            Self::Own { permanent } => match permanent.iter().find(|image| image.extent.contains(&address)) {
                Some(image) => return Some(image),
                None => start_of_module(address),
            },
            Self::Other(mappings) => mappings.base_of(address),
        };
        let image = room.write(Image::default());
        image.read(memory, base?)?;
        image.extent.contains(&address).then_some(image)
    }
}
