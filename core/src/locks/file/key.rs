//! The keys of the aggregates in a lock file's table.

use super::layout::*;

/// An address as a module's file has it or, with no module, one in memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModuleAddress {
    /// The id of the module's aggregate.
    pub module: Option<u64>,
    /// The address.
    pub address: u64,
}

impl From<u64> for ModuleAddress {
    fn from(word: u64) -> Self {
        if word & PLACE_IN_MODULE == 0 {
            return Self { module: None, address: word };
        }
        let module = (word & !PLACE_IN_MODULE) >> PLACE_MODULE_SHIFT;
        Self { module: Some(module), address: word % (1 << PLACE_MODULE_SHIFT) }
    }
}

/// What an aggregate is of. Modules, stacks and sites are the ids of other aggregates.
#[allow(missing_docs, reason = "the layout's `KEY_` constants describe each")]
pub enum Key<'a> {
    Module {
        build_id: &'a [u8],
        path: &'a [u8],
    },
    /// Each word is a [`ModuleAddress`].
    Stack(&'a [u64]),
    Variable(ModuleAddress),
    Creator {
        stack: u64,
    },
    Origin {
        site: u64,
        stack: u64,
    },
    Waiter {
        site: u64,
        stack: u64,
    },
    Holder {
        site: u64,
        taken: u64,
        released: u64,
    },
    Misuse {
        site: u64,
        stack: u64,
    },
    Order {
        held: Use,
        wanted: Use,
    },
    Loaded {
        module: u64,
        start: u64,
        end: u64,
        bias: u64,
    },
}

impl<'a> Key<'a> {
    /// `None` for a key that is corrupt, or that only the agent needs.
    pub fn parse(words: &'a [u64]) -> Option<Self> {
        Some(match *words {
            [KEY_MODULE, build_id_len, path_len, ref rest @ ..] => {
                let bytes: &[u8] = bytemuck::must_cast_slice(rest);
                let (build_id, rest) = bytes.split_at_checked(build_id_len.try_into().ok()?)?;
                Self::Module { build_id, path: rest.get(..path_len.try_into().ok()?)? }
            }
            [KEY_STACK, ref addresses @ ..] => Self::Stack(addresses),
            [KEY_VARIABLE, address] => Self::Variable(address.into()),
            [KEY_CREATOR, stack] => Self::Creator { stack },
            [KEY_ORIGIN, site, stack] => Self::Origin { site, stack },
            [KEY_WAITER, site, stack] => Self::Waiter { site, stack },
            [KEY_HOLDER, site, taken, released] => Self::Holder { site, taken, released },
            [KEY_MISUSE, site, stack] => Self::Misuse { site, stack },
            [KEY_ORDER, ref both @ ..] => {
                let &[held, wanted] = bytemuck::try_cast_slice(both).ok()? else { return None };
                Self::Order { held, wanted }
            }
            [KEY_LOADED, module, start, end, bias] => Self::Loaded { module, start, end, bias },
            _ => return None,
        })
    }
}
