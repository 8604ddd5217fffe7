//! Pairs the halves of links, which may come in either order.

use super::problems::{Problem, Problems};
use crate::timeline::extras::OwnedExtras;
use foldhash::HashMap;
use std::collections::VecDeque;
use std::collections::hash_map::Entry;

/// The container that a link lives in, its type, and its key.
pub type Identity = (usize, usize, Box<[u8]>);

/// The halves that wait for their partners. Those under one key are all starts or all ends.
#[derive(Default)]
pub struct Links(HashMap<Identity, VecDeque<Half>>);

pub struct Half {
    pub is_end: bool,
    pub line: u64,
    pub time: u64,
    pub endpoint: usize,
    pub value: Box<[u8]>,
    pub extras: OwnedExtras,
}

impl Links {
    /// Returns the half that was waiting, and then this one. If there is none, this one waits.
    pub fn pair(&mut self, identity: Identity, half: Half, problems: &mut Problems<'_>) -> Option<[Half; 2]> {
        match self.0.entry(identity) {
            Entry::Vacant(entry) => _ = entry.insert([half].into()),
            Entry::Occupied(mut entry)
                if entry.get().front().is_some_and(|first| first.is_end != half.is_end) =>
            {
                let first = entry.get_mut().pop_front()?;
                if entry.get().is_empty() {
                    entry.remove();
                }
                return Some([first, half]);
            }
            Entry::Occupied(entry) => {
                problems.note(Problem::BusyKey, &entry.key().2);
                entry.into_mut().push_back(half);
            }
        }
        None
    }

    /// The halves that are still waiting, in the order of the file.
    pub fn unpaired(&self) -> Vec<(&Identity, &Half)> {
        let halves =
            self.0.iter().flat_map(|(identity, halves)| halves.iter().map(move |half| (identity, half)));
        let mut halves: Vec<_> = halves.collect();
        halves.sort_by_key(|(_, half)| half.line);
        halves
    }
}
