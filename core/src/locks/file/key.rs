//! The keys in a lock file's stack tables.

use super::layout::*;

/// An address as a module's file has it or, with no module, one in memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModuleAddress {
    /// The id of the module's key.
    pub module: Option<u64>,
    /// The address.
    pub address: u64,
}

impl ModuleAddress {
    pub(super) fn unpack(place: u64, module_shift: u32) -> Self {
        if place & PLACE_IN_MODULE == 0 {
            return Self { module: None, address: place };
        }
        let module = (place & !PLACE_IN_MODULE) >> module_shift;
        Self { module: Some(module), address: place & ((1 << module_shift) - 1) }
    }
}

impl From<u64> for ModuleAddress {
    fn from(place: u64) -> Self {
        Self::unpack(place, PLACE_MODULE_SHIFT)
    }
}

/// What a key stands for. Modules, stacks and sites are the ids of other keys.
#[allow(missing_docs, reason = "the layout's `KEY_` constants describe each")]
pub enum Key<'a> {
    Module { build_id: &'a [u8], path: &'a [u8] },
    Stack(&'a [[u64; 2]]),
    Variable { kind: u64, place: ModuleAddress },
    Creator { kind: u64, stack: u64 },
    Waiter { kind: u64, place: Option<ModuleAddress>, stack: u64 },
    Order { held: Use, wanted: Use, others: &'a [Use] },
}

impl<'a> Key<'a> {
    /// `None` for a key that is corrupt.
    pub fn parse(words: &'a [u64]) -> Option<Self> {
        Some(match *words {
            [KEY_MODULE, build_id_len, path_len, ref rest @ ..] => {
                let bytes: &[u8] = bytemuck::must_cast_slice(rest);
                let (build_id, rest) = bytes.split_at_checked(build_id_len.try_into().ok()?)?;
                Self::Module { build_id, path: rest.get(..path_len.try_into().ok()?)? }
            }
            [KEY_STACK, ref places @ ..] => Self::Stack(places.as_chunks().0),
            [KEY_VARIABLE, kind, place] => Self::Variable { kind, place: place.into() },
            [KEY_CREATOR, kind, stack] => Self::Creator { kind, stack },
            [KEY_WAITER, kind, place, stack] => {
                Self::Waiter { kind, place: (place != 0).then(|| place.into()), stack }
            }
            [KEY_ORDER, ref uses @ ..] => {
                let &[held, wanted, ref others @ ..] = bytemuck::try_cast_slice(uses).ok()? else {
                    return None;
                };
                Self::Order { held, wanted, others }
            }
            _ => return None,
        })
    }
}
