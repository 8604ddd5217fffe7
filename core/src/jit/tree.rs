//! Methods by start address, in a treap that copies the nodes that it changes.
//!
//! A treap is rebalanced on the way down, so nothing here needs a stack.

use super::layout::{DRAFT, JitTable, LINK, NEWEST, NONE};
use super::method::Stored;
use super::word::Half;

const START: usize = 0;
const CHILDREN: usize = 1;
const METHOD: usize = 2;
/// The version that a node was made for. It has no use for its link until it is retired.
const BORN: usize = LINK;

/// SplitMix64's mixer: evenly spaced addresses must not get ordered priorities.
fn priority(start: u64) -> u64 {
    let mixed = (start ^ start >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

impl<'a> JitTable<'a> {
    /// The method with the greatest start up to `address`. Reused cells may form a cycle, so this gives
    /// up once the tree is no longer intact.
    pub(super) fn floor(&self, root: u64, address: u64, is_intact: impl Fn() -> bool) -> Option<Stored> {
        let (mut node, mut best) = (root, None);
        while node != NONE && is_intact() {
            let start = self.start(node);
            if start <= address {
                best = Some((start, node));
            }
            node = self.child(node, start <= address).get();
        }
        best.map(|(start, node)| self.load_method(start, self.cell(node)[METHOD].get()))
    }

    /// The draft must not have this start yet.
    pub(super) fn insert(&self, start: u64, method: u64) {
        let slot = self.descend(start);
        let mut rest = slot.get();
        let new = self.new_node(start, NONE, method);
        slot.set(new);
        let (mut below, mut above) = (self.child(new, false), self.child(new, true));
        while rest != NONE {
            let is_below = self.start(rest) < start;
            let side = if is_below { &mut below } else { &mut above };
            *side = self.child(self.own(rest, *side), is_below);
            rest = side.get();
        }
        below.set(NONE);
        above.set(NONE);
    }

    /// The draft must have this start.
    pub(super) fn delete(&self, start: u64) {
        let mut slot = self.descend(start);
        let old = slot.get();
        let (mut below, mut above) = (self.child(old, false).get(), self.child(old, true).get());
        self.retire(old);
        while below != NONE && above != NONE {
            let is_below = priority(self.start(below)) > priority(self.start(above));
            let top = if is_below { &mut below } else { &mut above };
            slot = self.child(self.own(*top, slot), is_below);
            *top = slot.get();
        }
        slot.set(if below == NONE { above } else { below });
    }

    /// Where in the draft this start is, or belongs. Everything above that slot may then be changed.
    fn descend(&self, start: u64) -> Half<'a> {
        let mut slot = Half::of(&self.header[DRAFT], false);
        loop {
            let node = slot.get();
            // No two starts have the same priority.
            if node == NONE || priority(self.start(node)) <= priority(start) {
                return slot;
            }
            slot = self.child(self.own(node, slot), self.start(node) < start);
        }
    }

    /// Puts `node` in `slot`, or a copy if lookups can reach it. Returns which.
    fn own(&self, mut node: u64, slot: Half<'_>) -> u64 {
        let cell = self.cell(node);
        if cell[BORN].get() <= self.header[NEWEST].get() {
            self.retire(node);
            node = self.new_node(cell[START].get(), cell[CHILDREN].get(), cell[METHOD].get());
        }
        slot.set(node);
        node
    }

    fn new_node(&self, start: u64, children: u64, method: u64) -> u64 {
        let (node, born) = (self.allocate(), self.header[NEWEST].get() + 1);
        self.cell(node).iter().zip([start, children, method, born]).for_each(|(word, value)| word.set(value));
        node
    }

    fn start(&self, node: u64) -> u64 {
        self.cell(node)[START].get()
    }

    fn child(&self, node: u64, is_right: bool) -> Half<'a> {
        Half::of(&self.cell(node)[CHILDREN], is_right)
    }
}
