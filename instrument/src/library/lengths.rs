//! Which parameter is a pointer's length, and which might be.
//!
//! Memory past a length is someone else's data. So a pointer is read up to a length only if there is no doubt which
//! parameter that is, and up to a NUL only if no parameter might be one.

use super::signature::{Argument, Element, Likeness};

/// After a pointer's name, these make the name of its length; alone, they are that of the pointer before them.
const LENGTH_WORDS: [&str; 5] = ["len", "length", "nbyte", "nbytes", "l"];
const COUNT_WORDS: [&str; 6] = ["n", "count", "num", "cnt", "size", "sz"];
const BUFFER_WORDS: [&str; 2] = ["buf", "buffer"];
pub const INPUT_WORDS: [&str; 4] = ["data", "src", "source", "input"];
/// By convention, such a text ends at a NUL unless it comes with a size.
const C_STRING_WORDS: [&str; 7] = ["path", "filename", "mode", "fmt", "format", "label", "title"];

/// How far a pointer may be read. The numbers are the parameters' positions.
#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    /// No parameter limits it.
    None,
    Length(usize),
    /// This one may limit it, or may be something else.
    Uncertain(usize),
}

pub struct Lengths<'s, 'a>(pub &'s [Argument<'a>]);

fn is_measure(word: &str) -> bool {
    LENGTH_WORDS.contains(&word) || COUNT_WORDS.contains(&word)
}

pub fn is_c_string(pointer: &Argument<'_>) -> bool {
    pointer.element == Some(Element::Char) && pointer.ends_with_any(&C_STRING_WORDS)
}

impl Lengths<'_, '_> {
    fn positions(&self) -> std::ops::Range<usize> {
        0..self.0.len()
    }

    /// As `sourceLen` and `n_values` are.
    fn is_named_after(&self, length: usize, pointer: usize) -> bool {
        let (length, name) = (self.0[length].folded.as_str(), self.0[pointer].folded.as_str());
        length.strip_prefix(name).is_some_and(|rest| rest.len() > 1 && is_measure(rest))
            || length.strip_suffix(name).is_some_and(|start| COUNT_WORDS.contains(&start))
            || (name, length) == ("argv", "argc")
    }

    fn is_named_after_another(&self, length: usize, pointer: usize) -> bool {
        !self.is_named_after(length, pointer)
            && self.positions().any(|other| !self.0[other].is_value() && self.is_named_after(length, other))
    }

    /// It is then that buffer's length, though it may be shared, as in `strncmp`.
    fn follows_another(&self, length: usize, pointer: usize) -> bool {
        let is_array =
            |before: &Argument<'_>| before.element.is_some() && before.likeness != Likeness::Likely;
        length.checked_sub(1).is_some_and(|before| before != pointer && is_array(&self.0[before]))
            && !self.is_named_after(length, pointer)
    }

    /// Whether it looks like a size, and like no other pointer's.
    fn is_own_size(&self, length: usize, pointer: usize) -> bool {
        length != pointer
            && self.0[length].likeness == Likeness::Likely
            && !self.is_named_after_another(length, pointer)
            && !self.follows_another(length, pointer)
    }

    /// The parameter whose name says that it is the length of the array at `at`.
    pub fn named(&self, at: usize, element: Element) -> Option<usize> {
        let pointer = &self.0[at];
        let is_text = element == Element::Char
            && pointer.r#type.is_const
            && !pointer.ends_with_any(&BUFFER_WORDS)
            && !pointer.ends_with_any(&INPUT_WORDS);
        let is_next = |other: &str| match element {
            Element::Pointer => false,
            Element::Number => is_measure(other) || other.starts_with("num") || other.ends_with("count"),
            _ if is_text => LENGTH_WORDS.contains(&other),
            _ => is_measure(other),
        };
        // With `T **items, int *count` both are handed back, and the count is not that of the pointers.
        let could_be_length =
            |&other: &usize| other != at && (self.0[other].is_value() || pointer.r#type.stars == 1);
        let others = || self.positions().filter(could_be_length);
        let is_neighbour = |&other: &usize| {
            let own = &self.0[other].folded;
            let leads =
                other + 1 == at && element == Element::Number && pointer.r#type.is_const && is_measure(own);
            self.0[other].is_value() && (leads || other == at + 1 && is_next(own))
        };
        others().find(|&other| self.is_named_after(other, at)).or_else(|| others().rfind(is_neighbour))
    }

    /// Another parameter with as good a claim as `length`, as `used` has in `buffer, size, used`.
    pub fn rival(&self, at: usize, length: usize) -> Option<usize> {
        let pointer = &self.0[at];
        let is_settled = self.is_named_after(length, at) || self.0[length].has_length_name();
        self.positions().filter(|&other| other != length && self.is_own_size(other, at)).find(|&other| {
            let own = &self.0[other];
            let is_plausible =
                (own.has_size_name || pointer.is_buffer()) && (own.is_value() || !pointer.r#type.is_const);
            self.is_named_after(other, at)
                || is_plausible && (!is_settled || own.has_length_name() && !self.0[length].has_length_name())
        })
    }

    /// A size of its own that stands right after the pointer.
    pub fn next_size(&self, at: usize) -> Option<usize> {
        Some(at + 1)
            .filter(|&next| self.0.get(next).is_some_and(Argument::is_value) && self.is_own_size(next, at))
    }

    /// For `begin, end`, each is the other's bound.
    fn other_end(&self, at: usize) -> Option<usize> {
        let is_pair = |&other: &usize| {
            other != at
                && self.0[other].is_buffer()
                && (self.0[other].has_end_name || self.0[at].has_end_name)
        };
        self.positions().find(is_pair)
    }

    /// For a text that would otherwise be read up to a NUL.
    pub fn of_text(&self, at: usize) -> Bound {
        let text = &self.0[at];
        let might_limit = |&other: &usize| match self.0[other].likeness {
            _ if other == at || self.is_named_after_another(other, at) => false,
            Likeness::None => false,
            _ if is_c_string(text) => self.is_own_size(other, at),
            Likeness::Possible => other + 1 >= at,
            Likeness::Likely => true,
        };
        let candidates: Vec<_> = self.positions().filter(might_limit).collect();
        let unclaimed: Vec<_> =
            candidates.iter().copied().filter(|&other| !self.follows_another(other, at)).collect();
        let sizes: Vec<_> = unclaimed.iter().copied().filter(|&other| self.is_own_size(other, at)).collect();
        if let [only] = sizes[..]
            && self.0[only].is_value()
        {
            // In `create(name, size)` and `alloc(size, tag)`, the size is that of something else.
            let names_a_thing = is_c_string(text) || text.ends_with_any(&["name"]);
            let is_certain = match self.0[only].has_length_name() {
                true => only.abs_diff(at) == 1,
                false => only == at + 1 && unclaimed.len() == 1 && !names_a_thing,
            };
            if is_certain {
                return Bound::Length(only);
            }
        }
        let first = sizes.first().or(candidates.first()).copied();
        first.or_else(|| self.other_end(at)).map_or(Bound::None, Bound::Uncertain)
    }

    /// For a text that the function hands back, as its result or through the parameter `through`. It may come with
    /// a length, or point into a buffer that has one.
    pub fn of_returned_text(&self, through: Option<usize>) -> Bound {
        let others = || self.positions().filter(|&other| Some(other) != through);
        let is_limit = |&other: &usize| match self.0[other].likeness {
            Likeness::None => false,
            Likeness::Possible => !self.0[other].is_value(),
            Likeness::Likely => true,
        };
        let limits: Vec<_> = others().filter(is_limit).collect();
        let buffers: Vec<_> = others().filter(|&other| self.0[other].is_buffer()).collect();
        match (&limits[..], &buffers[..]) {
            // `const char *get(size_t *len)`
            (&[only], [])
                if self.0[only].likeness == Likeness::Likely
                    && !self.0[only].is_value()
                    && !self.0[only].r#type.is_const =>
            {
                Bound::Length(only)
            }
            // `char *gets(char *line, int size)`
            (&[only], &[line])
                if self.0[line].element == Some(Element::Char)
                    && !self.0[line].r#type.is_const
                    && self.next_size(line) == Some(only) =>
            {
                Bound::Length(only)
            }
            (&[first, ..], _) => Bound::Uncertain(first),
            ([], _) => buffers
                .iter()
                .find_map(|&buffer| self.of_text(buffer).parameter())
                .map_or(Bound::None, Bound::Uncertain),
        }
    }

    /// For an array of texts: another array, which may hold their lengths.
    pub fn array_of_sizes(&self) -> Option<usize> {
        self.positions()
            .find(|&other| self.0[other].likeness == Likeness::Likely && !self.0[other].is_value())
    }
}

impl Bound {
    pub fn parameter(self) -> Option<usize> {
        match self {
            Self::None => None,
            Self::Length(at) | Self::Uncertain(at) => Some(at),
        }
    }
}
