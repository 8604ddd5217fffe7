//! What one stack waited, or made others wait.

use super::name::LockName;
use super::stack::{Stack, past_wrappers};
use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::HashMap;

#[derive(Clone, Default)]
pub struct Charge {
    pub count: u64,
    pub wait_ns: u64,
    pub wait_max_ns: u64,
    pub stack: Stack,
    pub stack_of: StackOf,
    /// The stack of the release, if that of the acquisition is not whole.
    pub released_in: Option<Stack>,
    /// The parts of `wait_ns` during which the holder was itself waiting, the largest first.
    pub behind: Vec<Behind>,
    /// These are the few long holds of a stack whose other holds cost far less.
    pub is_stall: bool,
    /// It comes from samples.
    pub is_estimate: bool,
}

/// When a holder had its stack.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum StackOf {
    /// The call that the charge is for: a holder's acquisition, or a waiter's wait.
    #[default]
    Call,
    Release,
    /// Some time during the hold.
    Sample,
}

impl StackOf {
    /// What a report says before the stack.
    pub fn preface(self) -> Option<&'static str> {
        match self {
            Self::Call => None,
            Self::Release => Some("released in"),
            Self::Sample => Some("seen in"),
        }
    }
}

/// The end of a chain of holders that each waited for another lock.
#[derive(Clone)]
pub struct Behind {
    pub lock: LockName,
    /// Where its holder took it. Empty if no one hold was to blame.
    pub stack: Stack,
    pub wait_ns: u64,
}

impl Charge {
    /// It keeps its own stacks.
    pub fn add(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.wait_ns = self.wait_ns.saturating_add(other.wait_ns);
        self.wait_max_ns = self.wait_max_ns.max(other.wait_max_ns);
        self.is_estimate |= other.is_estimate;
        for root in &other.behind {
            match self.behind.iter_mut().find(|own| own.stack == root.stack && own.lock == root.lock) {
                Some(own) => own.wait_ns = own.wait_ns.saturating_add(root.wait_ns),
                None => self.behind.push(root.clone()),
            }
        }
        self.behind.sort_by_key(|root| Reverse(root.wait_ns));
    }

    /// By function first, so that one with many callers is not outranked by each of them being small.
    pub fn worst_first<C: Borrow<Self>>(mut charges: Vec<C>) -> Vec<C> {
        let function = |charge: &Self| past_wrappers(&charge.stack).first().map(|frame| frame.title());
        let mut totals = HashMap::<_, u128>::new();
        for charge in charges.iter().map(C::borrow) {
            *totals.entry(function(charge)).or_default() += u128::from(charge.wait_ns);
        }
        let rank = |charge: &Self| Reverse((totals[&function(charge)], charge.wait_ns, charge.count));
        charges.sort_by_cached_key(|charge| rank(charge.borrow()));
        charges
    }
}
