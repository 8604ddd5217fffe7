//! One declared name and its type, told apart without the preprocessor.

use super::lexer::{Token, closing, spelled, split};
use super::scope::Scope;
use super::types::{Type, is_in_capitals, is_keyword, is_qualifier, is_tag};
use std::ops::Range;

const ATTRIBUTES: [&str; 7] =
    ["__attribute__", "__attribute", "__declspec", "__asm__", "__asm", "__extension__", "_Pragma"];

pub struct Parameter<'a> {
    pub name: Option<Token<'a>>,
    pub r#type: Type,
    /// The source's tokens inside its first `[]`.
    pub dimension: Option<Range<usize>>,
    /// Its code.
    pub tokens: Vec<Token<'a>>,
}

/// Drops the compiler's attributes and the configured ones, with their arguments.
pub fn without_attributes<'a>(tokens: &[Token<'a>], scope: &Scope<'_>) -> Vec<Token<'a>> {
    let (mut kept, mut at) = (Vec::new(), 0);
    while let Some(token) = tokens.get(at) {
        let (next, is_own) = (tokens.get(at + 1), ATTRIBUTES.contains(&token.text));
        at = 1 + if token.text == "[" && next.is_some_and(|next| next.text == "[") {
            closing(tokens, at).unwrap_or(at)
        } else if is_own || scope.attributes.iter().any(|attribute| attribute == token.text) {
            let is_argument_list = |open: &Token<'_>| {
                let starts_declarator = tokens.get(at + 2).is_some_and(|first| first.text == "*");
                open.text == "(" && (is_own || open.start == token.end() && !starts_declarator)
            };
            next.filter(|open| is_argument_list(open)).and_then(|_| closing(tokens, at + 1)).unwrap_or(at)
        } else {
            kept.push(*token);
            at
        };
    }
    kept
}

/// Whether the word at `at` follows a type, as a name must.
fn could_be_name(tokens: &[Token<'_>], at: usize) -> bool {
    let is_type = |token: &Token<'_>| !is_qualifier(token.text) && !is_tag(token.text);
    tokens[at].is_word()
        && !is_keyword(tokens[at].text)
        && tokens[..at].iter().any(is_type)
        && !is_tag(tokens[at - 1].text)
}

/// The last word that could be the name, unless it looks like an attribute and an earlier one could too.
fn find_name(tokens: &[Token<'_>], scope: &Scope<'_>) -> Option<usize> {
    let start = tokens.iter().rposition(|token| !token.is_word()).map_or(0, |at| at + 1);
    let candidates = || (start..tokens.len()).rev().filter(|&at| could_be_name(tokens, at));
    let is_ordinary = |&at: &usize| {
        let word = tokens[at].text;
        !(is_in_capitals(word)
            || word.starts_with("__")
            || word.ends_with("_t")
            || scope.is_macro(word)
            || scope.typedef(word).is_some())
    };
    candidates().find(is_ordinary).or_else(|| candidates().find(|&at| !scope.is_decoration(tokens[at].text)))
}

/// The name in `(*name)`, `(CALLBACK *name[2])` or `(*(*name)(int))`.
fn name_in_declarator<'a>(inner: &[Token<'a>]) -> Option<Token<'a>> {
    let after_star = &inner[inner.iter().position(|token| token.text == "*")?..];
    match after_star.iter().position(|token| matches!(token.text, "(" | "[" | ")")) {
        Some(open) if after_star.get(open + 1).is_some_and(|next| next.text == "*") => {
            name_in_declarator(&after_star[open + 1..])
        }
        end => after_star[..end.unwrap_or(after_star.len())]
            .last()
            .filter(|last| last.is_word() && !is_keyword(last.text))
            .copied(),
    }
}

impl<'a> Parameter<'a> {
    pub fn parse(tokens: &[Token<'a>], scope: &Scope<'_>) -> Self {
        let mut rest = without_attributes(tokens, scope);
        let finished = |name, r#type, dimension| Self { name, r#type, dimension, tokens: tokens.to_vec() };
        let function = Type { is_function: true, ..Type::default() };
        while let Some(open) = rest.iter().position(|token| matches!(token.text, "(" | "[" | "{")) {
            let Some(close) = closing(&rest, open) else { return finished(None, function, None) };
            let (inner, after) = (&rest[open + 1..close], &rest[close + 1..]);
            let is_macro = |word: &Token<'_>| is_in_capitals(word.text) || scope.takes_arguments(word.text);
            let is_followed_by_suffix = after.iter().take(2).any(|next| matches!(next.text, "(" | "["));
            match rest[open].text {
                "[" => {
                    let name = find_name(&rest[..open], scope);
                    let dimension = rest[open].index + 1..rest[close].index;
                    return finished(
                        name.map(|at| rest[at]),
                        type_around(&rest[..open], name, true),
                        Some(dimension),
                    );
                }
                "(" if inner.first().is_some_and(|first| first.text == "*")
                    || inner.iter().any(|token| token.text == "*") && is_followed_by_suffix =>
                {
                    return finished(name_in_declarator(inner), function, None);
                }
                // `int compare(void)`, `int UNUSED(x)` or `int x ATTRIBUTE(y)`.
                "(" if after.is_empty() && open > 0 => {
                    if !is_macro(&rest[open - 1]) {
                        return finished(
                            could_be_name(&rest, open - 1).then(|| rest[open - 1]),
                            function,
                            None,
                        );
                    }
                    rest.truncate(open - 1);
                }
                // `STACK_OF(X) *stack`
                "(" => _ = rest.drain(open..=close),
                // `struct { } name`: the `}` stays, so that the name does not read as a tag.
                _ => _ = rest.drain(open..close),
            }
        }
        let name = find_name(&rest, scope);
        finished(name.map(|at| rest[at]), type_around(&rest, name, false), None)
    }

    /// Each name of `int a, *b`.
    pub fn each_declared(declaration: &[Token<'a>], scope: &Scope<'_>) -> Vec<Self> {
        let mut pieces = split(declaration, ",");
        let first = Self::parse(pieces.next().unwrap_or_default(), scope);
        let ends_base = |token: &Token<'_>| {
            matches!(token.text, "*" | "(") || first.name.is_some_and(|name| name.index == token.index)
        };
        let base = &declaration[..declaration.iter().position(ends_base).unwrap_or(0)];
        let later = pieces
            .map(|piece| Self { tokens: piece.to_vec(), ..Self::parse(&[base, piece].concat(), scope) });
        let later: Vec<_> = later.collect();
        [first].into_iter().chain(later).collect()
    }

    pub fn spelled(&self) -> String {
        spelled(&self.tokens)
    }
}

fn type_around(tokens: &[Token<'_>], name: Option<usize>, is_array: bool) -> Type {
    let mut others = tokens.to_vec();
    name.map(|at| others.remove(at));
    Type::of(&others, is_array)
}
