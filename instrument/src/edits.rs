//! Changes to a source, and what is to be said about it.

use crate::problem::Problem;
use crate::syntax::lexer::Source;
use std::collections::BTreeSet;
use std::ops::Range;

/// The line feeds that edits have kept: for each, how many lines end with it or before it, in the old text and the new.
#[derive(Default)]
pub struct LineMap(pub Vec<(usize, usize)>);

impl LineMap {
    /// For these edits and then the `later` ones.
    pub fn then(&self, later: &Self) -> Self {
        let mut later = later.0.iter().peekable();
        let follow = |&(old, between): &(usize, usize)| {
            while later.next_if(|pair| pair.0 < between).is_some() {}
            later.next_if(|pair| pair.0 == between).map(|&(_, new)| (old, new))
        };
        Self(self.0.iter().filter_map(follow).collect())
    }
}

pub struct Rewrite {
    pub text: String,
    pub line_map: LineMap,
    pub problems: BTreeSet<Problem>,
    pub functions: usize,
}

/// The branches of an `#if` may ask for the same change, or make the same complaint; it counts once.
#[derive(Default)]
pub struct Edits {
    changes: BTreeSet<(usize, usize, String)>,
    /// By offset.
    problems: Vec<(usize, String, bool)>,
    error_count: usize,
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
        self.error_count += 1;
    }

    pub fn warn(&mut self, offset: usize, message: String) {
        self.problems.push((offset, message, false));
    }

    pub fn error_count(&self) -> usize {
        self.error_count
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

    pub fn line_map(&self, old: &str) -> LineMap {
        let line_feeds = |text: &str| text.bytes().filter(|&byte| byte == b'\n').count();
        let (mut pairs, mut old_lines, mut new_lines, mut done) = (Vec::new(), 0, 0, 0);
        for (start, end, new) in self.kept().chain([&(old.len(), old.len(), String::new())]) {
            let kept = line_feeds(&old[done..*start]);
            pairs.extend((1..=kept).map(|count| (old_lines + count, new_lines + count)));
            old_lines += kept + line_feeds(&old[*start..*end]);
            new_lines += kept + line_feeds(new);
            done = *end;
        }
        LineMap(pairs)
    }

    /// Makes the problems' offsets those from before `deletions` were made.
    pub fn place_before(&mut self, deletions: &Self) {
        // For each deletion, where it was in the shortened text, and the bytes deleted up to its end.
        let mut gaps = vec![(0, 0)];
        for (start, end, _) in deletions.kept() {
            let deleted = gaps[gaps.len() - 1].1;
            gaps.push((start - deleted, deleted + end - start));
        }
        for (offset, ..) in &mut self.problems {
            *offset += gaps[gaps.partition_point(|gap| gap.0 <= *offset) - 1].1;
        }
    }

    /// The problems' lines are those of `on_disk`.
    pub fn finish(self, edited: &str, on_disk: &Source<'_>) -> Rewrite {
        let (text, line_map) = (self.apply(edited), self.line_map(edited));
        let problem =
            |(offset, message, is_error)| Problem { line: on_disk.line_number(offset), message, is_error };
        Rewrite {
            text,
            line_map,
            problems: self.problems.into_iter().map(problem).collect(),
            functions: self.functions,
        }
    }
}
