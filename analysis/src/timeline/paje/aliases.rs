//! Finds types or containers by their aliases, or failing that by their names.

use super::problems::{Problem, Problems};
use foldhash::HashMap;

/// The number of the root container, and of its type.
pub const ROOT: usize = 0;

pub struct Aliases {
    aliases: HashMap<Box<[u8]>, usize>,
    names: HashMap<Box<[u8]>, usize>,
}

impl Aliases {
    pub fn new() -> Self {
        let root_as = |word: &[u8]| [(word.into(), ROOT)].into_iter().collect();
        Self { aliases: root_as(b"0"), names: root_as(b"/") }
    }

    pub fn add(&mut self, alias: &[u8], name: &[u8], number: usize, problems: &mut Problems<'_>) {
        if self.aliases.insert(alias.into(), number).is_some() {
            problems.note(Problem::SecondDefinition, alias);
        }
        if name != alias {
            self.names.insert(name.into(), number);
        }
    }

    /// Words that have been given to another since then stay.
    pub fn remove(&mut self, alias: &[u8], name: &[u8], number: usize) {
        for (table, word) in [(&mut self.aliases, alias), (&mut self.names, name)] {
            if table.get(word) == Some(&number) {
                table.remove(word);
            }
        }
    }

    pub fn find(&self, word: &[u8], problems: &mut Problems<'_>) -> Option<usize> {
        let by_name = || self.names.get(word).inspect(|_| problems.note(Problem::NameForAlias, word));
        self.aliases.get(word).or_else(by_name).copied()
    }
}
