//! What the sources say about their own words: macros, typedefs, enums and declared functions.

use super::lexer::{Source, Token, closing, split};
use super::outline::{Conditional, Outline, Reading};
use super::parameter::{Parameter, Type, is_keyword};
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
pub struct Known {
    macros: HashMap<String, Vec<Macro>>,
    typedefs: HashMap<String, Vec<Type>>,
    /// By `enum tag`, or by the typedef's name.
    enums: HashMap<String, Vec<Vec<String>>>,
    /// Words that stand where a declared function's name does, with the tokens of those declarations. A few are
    /// macros, which no definition will match.
    pub functions: HashMap<String, Vec<Rc<[String]>>>,
    /// The names between the quotes of `#include`.
    pub includes: Vec<String>,
}

/// What one file can see, its own first.
#[derive(Default)]
pub struct Scope<'c> {
    pub files: Vec<Rc<Known>>,
    /// Words that are no part of any type.
    pub attributes: &'c [String],
}

impl Known {
    pub fn of(source: &Source<'_>, outline: &Outline<'_>, attributes: &[String]) -> Self {
        let mut known = Self::default();
        source.tokens.iter().for_each(|token| known.add_directive(&token.directive_parts()));
        let scope = Scope { files: Vec::new(), attributes };
        for declaration in &outline.declarations {
            let constants = known.add_enum(source, declaration);
            match declaration.iter().position(|token| token.text == "typedef") {
                Some(at) => known.add_typedefs(&declaration[at + 1..], constants, &scope),
                None => known.add_functions(declaration),
            }
        }
        known
    }

    fn add_directive(&mut self, parts: &[Token<'_>]) {
        match parts {
            [word, name] if word.text == "include" && name.text.starts_with('"') => {
                self.includes.push(name.text.trim_matches('"').into());
            }
            [word, name, rest @ ..] if word.text == "define" => {
                let takes_arguments =
                    rest.first().is_some_and(|open| open.text == "(" && open.start == name.end());
                let skipped =
                    if takes_arguments { closing(rest, 0).map_or(rest.len(), |at| at + 1) } else { 0 };
                let body = rest[skipped..].iter().map(|token| token.text.into()).collect();
                let parameters = rest[..skipped]
                    .iter()
                    .filter(|token| token.is_word())
                    .map(|word| word.text.into())
                    .collect();
                self.macros.entry(name.text.into()).or_default().push(Macro {
                    takes_arguments,
                    parameters,
                    body,
                });
            }
            _ => {}
        }
    }

    /// Returns the constants that the enum has however the file is compiled.
    fn add_enum(&mut self, source: &Source<'_>, declaration: &[Token<'_>]) -> Option<Vec<String>> {
        let start = declaration.iter().position(|token| token.text == "enum")?;
        let open = declaration.iter().position(|token| token.text == "{").filter(|&open| open > start)?;
        let (mut depth, mut code) = (0, Vec::new());
        for token in source.tokens.get(declaration[open].index + 1..declaration.get(open + 1)?.index)? {
            match Conditional::of(token) {
                Some(Conditional::If { .. }) => depth += 1,
                Some(Conditional::End) => depth -= 1,
                _ if depth == 0 && token.is_code() => code.push(*token),
                _ => {}
            }
        }
        let constant = |item: &[Token<'_>]| match item {
            [name, rest @ ..] if name.is_word() && rest.first().is_none_or(|next| next.text == "=") => {
                Some(name.text.to_string())
            }
            _ => None,
        };
        let constants: Vec<_> = split(&code, ",").filter_map(constant).collect();
        if let [tag] = &declaration[start + 1..open] {
            self.enums.entry(format!("enum {}", tag.text)).or_default().push(constants.clone());
        }
        Some(constants)
    }

    fn add_typedefs(&mut self, declaration: &[Token<'_>], constants: Option<Vec<String>>, scope: &Scope<'_>) {
        for declared in Parameter::each_declared(declaration, scope) {
            let Some(name) = declared.name else { continue };
            if let Some(constants) = constants.as_ref().filter(|_| declared.r#type.stars == 0) {
                self.enums.entry(name.text.into()).or_default().push(constants.clone());
            }
            self.typedefs.entry(name.text.into()).or_default().push(declared.r#type);
        }
    }

    /// `name(`, `(name)(`, `name OF((` and `EXPORT(type, name, (`.
    fn add_functions(&mut self, declaration: &[Token<'_>]) {
        let texts: Vec<_> = declaration.iter().map(|token| token.text).collect();
        let kept: Rc<[String]> = texts.iter().map(|&text| text.into()).collect();
        for (at, name) in
            declaration.iter().enumerate().filter(|(_, name)| name.is_word() && !is_keyword(name.text))
        {
            if matches!(texts[at + 1..], ["(", ..] | [")" | ",", "(", ..] | [_, "(", "(", ..]) {
                self.functions.entry(name.text.into()).or_default().push(kept.clone());
            }
        }
    }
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
    pub fn said_of<'s>(&'s self, function: &str, heads: &[Reading<'s>]) -> Vec<&'s str> {
        let declarations = self.files.iter().filter_map(|file| file.functions.get(function)).flatten();
        let declared = declarations.flat_map(|tokens| tokens.iter().map(String::as_str));
        let mut said: Vec<_> = heads.iter().flatten().map(|token| token.text).chain(declared).collect();
        let (mut followed, mut at) = (HashSet::new(), 0);
        while let Some(&word) = said.get(at) {
            if followed.insert(word) {
                said.extend(self.macros(word).flat_map(|found| &found.body).map(String::as_str));
            }
            at += 1;
        }
        said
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

    /// None if the name has more than one meaning, since a constant of the wrong one would not compile.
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
