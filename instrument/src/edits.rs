//! Changes to a source, and what is to be said about it.

use crate::problem::Problem;
use crate::syntax::lexer::Source;
use std::collections::BTreeSet;
use std::ops::Range;

pub struct Rewrite {
    pub text: String,
    pub problems: BTreeSet<Problem>,
    pub functions: usize,
}

/// The branches of an `#if` may ask for the same change, or make the same complaint; it counts once.
#[derive(Default)]
pub struct Edits {
    changes: BTreeSet<(usize, usize, String)>,
    /// By offset.
    problems: Vec<(usize, String, bool)>,
    pub functions: usize,
}

impl Edits {
    pub fn replace(&mut self, bytes: Range<usize>, text: impl Into<String>) {
        self.changes.insert((bytes.start, bytes.end, text.into()));
    }

    pub fn insert(&mut self, offset: usize, text: impl Into<String>) {
        self.replace(offset..offset, text);
    }

    pub fn error(&mut self, offset: usize, message: String) {
        self.problems.push((offset, message, true));
    }

    pub fn warn(&mut self, offset: usize, message: String) {
        self.problems.push((offset, message, false));
    }

    pub fn error_count(&self) -> usize {
        self.problems.iter().filter(|problem| problem.2).count()
    }

    /// Of changes that overlap, the first is made.
    fn kept(&self) -> impl Iterator<Item = &(usize, usize, String)> {
        let mut done = 0;
        self.changes.iter().filter(move |&&(start, end, _)| (start >= done).then(|| done = end).is_some())
    }

    pub fn apply(&self, old: &str) -> String {
        let (mut text, mut done) = (String::with_capacity(old.len()), 0);
        for (start, end, new) in self.kept() {
            text.extend([&old[done..*start], new]);
            done = *end;
        }
        text + &old[done..]
    }

    /// Makes the problems' offsets those from before `deletions` were made.
    pub fn place_before(&mut self, deletions: &Self) {
        for (offset, ..) in &mut self.problems {
            for (start, end, _) in deletions.kept() {
                *offset += if start <= offset { end - start } else { 0 };
            }
        }
    }

    /// The problems' lines are those of `on_disk`.
    pub fn finish(self, edited: &str, on_disk: &Source<'_>) -> Rewrite {
        let text = self.apply(edited);
        let problem =
            |(offset, message, is_error)| Problem { line: on_disk.line_number(offset), message, is_error };
        Rewrite {
            text,
            problems: self.problems.into_iter().map(problem).collect(),
            functions: self.functions,
        }
    }
}
