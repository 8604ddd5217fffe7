//! The keys of the aggregates in such a file's table.

use super::layout::*;
use crate::locks::file::key::{self, ModuleAddress};
use crate::locks::file::layout::{KEY_CREATOR, KEY_MODULE, KEY_STACK, KEY_VARIABLE, Use};

/// Unpacks a word of a stack.
pub fn place(word: u64) -> ModuleAddress {
    ModuleAddress::unpack(word, PLACE_MODULE_SHIFT)
}

/// What an aggregate is of. Modules, stacks and sites are the ids of other aggregates.
#[allow(missing_docs, reason = "the layout's `KEY_` constants describe each")]
pub enum Key<'a> {
    Module {
        build_id: &'a [u8],
        path: &'a [u8],
    },
    /// Each word is a [`place`].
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
            [KEY_MODULE, ..] => {
                let key::Key::Module { build_id, path } = key::Key::parse(words)? else { return None };
                Self::Module { build_id, path }
            }
            [KEY_STACK, ref addresses @ ..] => Self::Stack(addresses),
            [KEY_VARIABLE, address] => Self::Variable(place(address)),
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
