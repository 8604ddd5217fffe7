//! What the sources say about their own words: macros, typedefs, enums and declared functions.

use super::outline::Variant;
use super::types::Type;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// Typedefs and macros are followed no further, since they may go round in a circle.
const MAX_STEPS: usize = 8;

pub struct Macro {
    pub takes_arguments: bool,
    pub parameters: Vec<String>,
    pub body: Vec<String>,
}

/// Of one file, from every branch.
#[derive(Default)]
pub struct Declarations {
    pub(super) macros: HashMap<String, Vec<Macro>>,
    pub(super) typedefs: HashMap<String, Vec<Type>>,
    /// By `enum tag`, or by the typedef's name.
    pub(super) enums: HashMap<String, Vec<Vec<String>>>,
    /// Words that stand where a declared function's name does, with the tokens of those declarations. A few are
    /// macros, which no definition will match.
    pub functions: HashMap<String, Vec<Rc<[String]>>>,
    /// The names between the quotes of `#include`.
    pub includes: Vec<String>,
}

/// What one file can see, its own first.
#[derive(Default)]
pub struct Scope<'c> {
    pub files: Vec<Rc<Declarations>>,
    /// Words that are no part of any type.
    pub attributes: &'c [String],
}

impl Scope<'_> {
    pub fn macros<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s Macro> {
        self.files.iter().filter_map(move |file| file.macros.get(name)).flatten()
    }

    pub fn is_macro(&self, name: &str) -> bool {
        self.macros(name).next().is_some()
    }

    pub fn takes_arguments(&self, name: &str) -> bool {
        self.macros(name).any(|found| found.takes_arguments)
    }

    /// The names that `wrapper(name)` makes, if all that it does is paste.
    pub fn pasted<'s>(&'s self, wrapper: &'s str, name: &'s str) -> impl Iterator<Item = String> {
        self.macros(wrapper).map(move |found| {
            let pieces = found.body.iter().filter(|word| *word != "#");
            pieces.map(|word| if Some(word) == found.parameters.first() { name } else { word }).collect()
        })
    }

    /// The tokens of a function's heads and declarations, then those of every macro that they lead to.
    pub fn tokens_about<'s>(&'s self, function: &str, heads: &[Variant<'s>]) -> Vec<&'s str> {
        let declarations = self.files.iter().filter_map(|file| file.functions.get(function)).flatten();
        let declared = declarations.flat_map(|declaration| declaration.iter().map(String::as_str));
        let mut tokens: Vec<_> = heads.iter().flatten().map(|token| token.text).chain(declared).collect();
        let (mut followed, mut at) = (HashSet::new(), 0);
        while let Some(&word) = tokens.get(at) {
            if followed.insert(word) {
                tokens.extend(self.macros(word).flat_map(|found| &found.body).map(String::as_str));
            }
            at += 1;
        }
        tokens
    }

    pub fn typedef(&self, name: &str) -> Option<&Type> {
        self.files.iter().find_map(|file| file.typedefs.get(name)?.first())
    }

    /// A macro such as `EXPORT` or `FAR`, which says nothing of a type.
    pub fn is_decoration(&self, word: &str) -> bool {
        self.is_decoration_within(word, MAX_STEPS)
    }

    fn is_decoration_within(&self, word: &str, steps: usize) -> bool {
        const MARKS: [&str; 6] =
            ["extern", "inline", "__inline", "__inline__", "__attribute__", "__declspec"];
        let is_one = |found: &Macro| {
            found.body.first().is_none_or(|first| self.is_decoration_within(first, steps - 1))
        };
        MARKS.contains(&word) || steps > 0 && self.macros(word).take(MAX_STEPS).any(is_one)
    }

    /// The type, then what each typedef in it stands for, with the stars added up.
    pub fn unfolded(&self, r#type: &Type) -> Vec<Type> {
        let next = |outer: &Type| {
            let inner = outer.names().find_map(|name| self.typedef(&name))?;
            let is_const = inner.is_const || inner.stars == 0 && outer.is_const;
            Some(Type { stars: inner.stars + outer.stars, is_const, ..inner.clone() })
        };
        std::iter::successors(Some(r#type.clone()), next).take(MAX_STEPS).collect()
    }

    /// None if the name has more than one definition, since a constant of the wrong one would not compile.
    pub fn constants(&self, name: &str) -> Option<Vec<String>> {
        let file = self
            .files
            .iter()
            .find(|file| file.enums.contains_key(name) || file.typedefs.contains_key(name))?;
        let [constants] = &file.enums.get(name)?[..] else { return None };
        if self.files.iter().filter_map(|file| file.enums.get(name)).flatten().any(|other| other != constants)
        {
            return None;
        }
        let is_itself =
            |constant: &&String| self.macros(constant).all(|found| found.body == [constant.as_str()]);
        Some(constants.iter().filter(is_itself).cloned().collect::<Vec<_>>()).filter(|kept| !kept.is_empty())
    }

    /// Whether `#if`s give the name several definitions.
    pub fn is_ambiguous(&self, name: &str) -> bool {
        let count: usize = self.files.iter().filter_map(|file| file.typedefs.get(name)).map(Vec::len).sum();
        count > 1 || self.is_macro(name)
    }
}
