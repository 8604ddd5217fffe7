//! Hints from how a parameter is written: first its comments and brackets, then its name and its neighbours'.

use crate::config::hints::{Direction, Form, Hints};
use crate::syntax::lexer::{Kind, Source, Token};
use crate::syntax::parameter::Parameter;
use crate::syntax::scope::Scope;
use crate::syntax::types::Type;

/// After a pointer's name, these make the name of its length; alone, they are that of the pointer before them.
const LENGTH_WORDS: [&str; 5] = ["len", "length", "nbyte", "nbytes", "l"];
const COUNT_WORDS: [&str; 6] = ["n", "count", "num", "cnt", "size", "sz"];
const BUFFER_WORDS: [&str; 2] = ["buf", "buffer"];
const INPUT_WORDS: [&str; 4] = ["data", "src", "source", "input"];
const OUTPUT_WORDS: [&str; 7] = ["out", "output", "dst", "dest", "result", "buf", "buffer"];
const TEXT_WORDS: [&str; 14] = [
    "name", "path", "file", "mode", "fmt", "format", "str", "string", "text", "key", "msg", "message",
    "label", "title",
];

/// What a pointer leads to.
#[derive(Clone, Copy, PartialEq)]
enum Element {
    Char,
    Byte,
    Number,
    String,
    Pointer,
}

fn folded(name: &str) -> String {
    name.replace('_', "").to_ascii_lowercase()
}

fn ends_with_any(name: &str, words: &[&str]) -> bool {
    words.iter().any(|word| name.ends_with(word))
}

fn direction_in(comment: &Token<'_>) -> Option<Direction> {
    let said = comment.text.trim_matches(|own: char| !own.is_ascii_alphabetic()).split([':', ']']).next()?;
    match said.to_ascii_lowercase().replace([' ', '_', ',', '/', '-'], "").as_str() {
        "in" => Some(Direction::In),
        "out" => Some(Direction::Out),
        "inout" => Some(Direction::Both),
        _ => None,
    }
}

/// A comment in the parameter, just before it on its line, or after its comma at the end of the line.
fn stated_direction(parameter: &Parameter<'_>, source: &Source<'_>) -> Option<Direction> {
    let (first, last) = (parameter.tokens.first()?, parameter.tokens.last()?);
    let is_comment = |token: &&Token<'_>| token.kind == Kind::Comment;
    let is_beside = |token: &&Token<'_>| source.line_number(token.start) == source.line_number(first.start);
    let before = source.tokens[..first.index].iter().rev().take_while(is_comment).filter(is_beside);
    let after = source.tokens[last.index + 1..].iter().take_while(is_comment);
    let line_end = source.code_after(last).next().map_or(&[][..], |comma| source.rest_of_line(comma).0);
    let trailing = line_end.iter().filter(|_| !line_end.iter().any(Token::is_code));
    let inside = source.tokens[first.index..last.index].iter().filter(is_comment);
    inside.chain(before).chain(after).chain(trailing).find_map(direction_in)
}

/// `[n]`, `[static 4]` or `[/*n*/]`.
fn stated_length(parameter: &Parameter<'_>, names: &[&str], source: &Source<'_>) -> Option<String> {
    let inner = source.tokens[parameter.dimension.clone()?].iter();
    let inner: Vec<_> =
        inner.filter(|token| !matches!(token.text, "static" | "const" | "restrict")).collect();
    let [only] = inner[..] else { return None };
    let length = only.comment_text().unwrap_or(only.text);
    (names.contains(&length) || length.parse::<u32>().is_ok()).then(|| length.into())
}

fn element_of(r#type: &Type, scope: &Scope<'_>) -> Option<Element> {
    let is_char = r#type.has("char") && !r#type.has("unsigned") && !r#type.has("signed");
    let is_standard = |name: String| name.ends_with("_t") && scope.typedef(&name).is_none();
    let is_number = ["short", "int", "long", "unsigned", "float", "double", "enum", "bool", "_Bool"]
        .iter()
        .any(|word| r#type.has(word));
    match r#type.stars {
        _ if r#type.is_function => None,
        0 => None,
        1 if is_char => Some(Element::Char),
        1 if ["char", "void", "uint8_t", "int8_t"].iter().any(|word| r#type.has(word)) => Some(Element::Byte),
        1 => (is_number || r#type.names().any(is_standard)).then_some(Element::Number),
        2 if is_char => Some(Element::String),
        _ => Some(Element::Pointer),
    }
}

/// One parameter among its function's.
pub struct Guesser<'p, 'a> {
    pub parameters: &'p [&'p Parameter<'a>],
    pub source: &'p Source<'a>,
    pub scope: &'p Scope<'p>,
}

impl Guesser<'_, '_> {
    fn name(&self, at: usize) -> &str {
        self.parameters[at].name.map_or("", |name| name.text)
    }

    fn resolved(&self, at: usize) -> Type {
        self.scope.unfolded(&self.parameters[at].r#type).pop().unwrap_or_default()
    }

    /// The parameter whose name says that it is this one's length.
    fn named_length(&self, at: usize, element: Element) -> Option<usize> {
        let (name, is_const) = (folded(self.name(at)), self.resolved(at).is_const);
        let is_text = element == Element::Char
            && is_const
            && !ends_with_any(&name, &BUFFER_WORDS)
            && !ends_with_any(&name, &INPUT_WORDS);
        let is_measure = |word: &str| LENGTH_WORDS.contains(&word) || COUNT_WORDS.contains(&word);
        let is_related = |other: &str| {
            other.strip_prefix(&name).is_some_and(|rest| rest.len() > 1 && is_measure(rest))
                || other.strip_suffix(&name).is_some_and(|start| COUNT_WORDS.contains(&start))
                || (name.as_str(), other) == ("argv", "argc")
        };
        let is_next = |other: &str| match element {
            Element::Pointer => false,
            Element::Number => is_measure(other) || other.starts_with("num") || other.ends_with("count"),
            _ if is_text => LENGTH_WORDS.contains(&other),
            _ => is_measure(other),
        };
        // With `T **items, int *count` both are handed back, and the count is not that of the pointers.
        let is_value = |other: usize| self.resolved(other).stars == 0;
        let could_be_length =
            |&other: &usize| other != at && (is_value(other) || self.resolved(at).stars == 1);
        let others = || (0..self.parameters.len()).filter(could_be_length);
        let is_neighbour = |&other: &usize| {
            let own = folded(self.name(other));
            let leads = other + 1 == at && element == Element::Number && is_const && is_measure(&own);
            is_value(other) && (leads || other == at + 1 && is_next(&own))
        };
        others().find(|&other| is_related(&folded(self.name(other)))).or_else(|| others().rfind(is_neighbour))
    }

    /// Completes what the configuration says.
    pub fn complete(&self, at: usize, given: Hints) -> Hints {
        let (parameter, r#type) = (self.parameters[at], self.resolved(at));
        let names: Vec<_> = (0..self.parameters.len()).map(|other| self.name(other)).collect();
        let Some(element) = element_of(&r#type, self.scope)
            .or((r#type.stars == 1 && parameter.dimension.is_some()).then_some(Element::Number))
        else {
            return Hints {
                direction: given
                    .direction
                    .or_else(|| stated_direction(parameter, self.source).filter(|_| r#type.stars > 0)),
                ..given
            };
        };
        let is_open = matches!(given.form, None | Some(Form::Enum { .. } | Form::Bool));
        let is_handed_back = matches!(given.form, Some(Form::Handle(_)))
            && element != Element::Byte
            && !r#type.is_const
            && parameter.r#type.stars > 0;
        let stated = given.or(Hints {
            direction: stated_direction(parameter, self.source).or(is_handed_back.then_some(Direction::Out)),
            length: stated_length(parameter, &names, self.source),
            is_indirect: element == Element::Pointer && (is_open || is_handed_back),
            form: None,
        });
        if !is_open {
            return stated;
        }
        let measure = self.named_length(at, element).filter(|_| stated.length.is_none());
        let (length, name) = (measure.map(|other| names[other].to_string()), folded(names[at]));
        let (has_length, output) = (length.is_some() || stated.length.is_some(), Some(Direction::Out));
        let is_length_handed_back = measure.is_some_and(|other| self.resolved(other).stars == 1);
        let is_undirected = stated.direction.is_none();
        let (direction, form) = match element {
            _ if r#type.is_const => (None, None),
            _ if has_length && ends_with_any(&name, &INPUT_WORDS) => (Some(Direction::In), None),
            _ if is_length_handed_back => (output, None),
            Element::Char if has_length && (is_undirected || stated.direction == output) => {
                (output, Some(Form::String))
            }
            Element::Char if !has_length && ends_with_any(&name, &TEXT_WORDS) => (None, Some(Form::String)),
            // Nothing tells whether such a buffer is read or filled, or how far.
            Element::Byte if is_undirected && stated.length.is_none() => return stated,
            _ => (output.filter(|_| has_length && ends_with_any(&name, &OUTPUT_WORDS)), None),
        };
        let guessed = Hints { direction, form, length, is_indirect: false };
        stated.or(guessed)
    }
}
