//! Hints from how a parameter is written: first its comments and brackets, then its name and its neighbours'.

use super::lengths::{Bound, INPUT_WORDS, Lengths, is_c_string};
use super::signature::{Argument, Element, Likeness, element_of};
use crate::config::hints::{Direction, Form, Hints};
use crate::syntax::lexer::{Kind, Source, Token};
use crate::syntax::parameter::Parameter;
use crate::syntax::scope::Scope;
use crate::syntax::types::Type;

const OUTPUT_WORDS: [&str; 7] = ["out", "output", "dst", "dest", "result", "buf", "buffer"];
const TEXT_WORDS: [&str; 14] = [
    "name", "path", "file", "mode", "fmt", "format", "str", "string", "text", "key", "msg", "message",
    "label", "title",
];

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

/// Whether the body hands the parameter to a function that takes only whole C strings, before it can branch.
fn is_always_scanned(name: &str, body: &[Token<'_>]) -> bool {
    const SCANNERS: [&str; 5] = ["strlen", "strdup", "strrchr", "strchrnul", "fopen"];
    const BRANCHES: [&str; 8] = ["if", "switch", "for", "while", "goto", "?", "&", "|"];
    let is_straight = |token: &&Token<'_>| token.kind != Kind::Directive && !BRANCHES.contains(&token.text);
    let start: Vec<_> = body.iter().take_while(is_straight).map(|token| token.text).collect();
    let around_first_use = start.windows(4).find(|around| around[2] == name);
    matches!(around_first_use, Some([function, "(", _, ")" | ","]) if SCANNERS.contains(function))
        && !start.iter().take(2).any(|&word| word == name)
}

/// How to show one value.
pub struct Guess<'a> {
    pub hints: Hints,
    /// If it is not read, the parameter that may be its length.
    pub possible_length: Option<&'a str>,
}

impl From<Hints> for Guess<'_> {
    fn from(hints: Hints) -> Self {
        Self { hints, possible_length: None }
    }
}

fn unread() -> Hints {
    Hints { form: Some(Form::Hex), ..Hints::default() }
}

/// Whether the configuration leaves it to us how much of it is read.
fn is_open(given: &Hints) -> bool {
    matches!(given.form, None | Some(Form::Enum { .. } | Form::Bool))
}

/// For the values of one function.
pub struct Guesser<'p, 'a> {
    pub parameters: &'p [&'p Parameter<'a>],
    /// One for each of the parameters.
    pub arguments: &'p [Argument<'a>],
    /// Whether the function has further parameters, which its macro cannot name.
    pub has_hidden_parameters: bool,
    pub body: &'p [Token<'a>],
    pub source: &'p Source<'a>,
    pub scope: &'p Scope<'p>,
}

impl<'a> Guesser<'_, 'a> {
    fn lengths(&self) -> Lengths<'_, 'a> {
        Lengths(self.arguments)
    }

    fn stated_length(&self, at: usize) -> Option<String> {
        let names: Vec<_> = self.arguments.iter().map(|argument| argument.name).collect();
        stated_length(self.parameters[at], &names, self.source)
    }

    /// Completes what the configuration says of a parameter.
    pub fn parameter(&self, at: usize, given: Hints) -> Guess<'a> {
        let is_settled = !is_open(&given) || given.length.is_some();
        let hints = self.by_convention(at, given);
        if is_settled { hints.into() } else { self.within_any_length(at, hints) }
    }

    /// The same for the result.
    pub fn result(&self, r#type: &Type, given: Hints) -> Guess<'a> {
        let element = self.scope.unfolded(r#type).last().and_then(|r#type| element_of(r#type, self.scope));
        if element != Some(Element::Char) || !is_open(&given) || given.length.is_some() {
            return given.into();
        }
        self.text_within(self.lengths().of_returned_text(None), given)
    }

    fn by_convention(&self, at: usize, given: Hints) -> Hints {
        let (parameter, argument) = (self.parameters[at], &self.arguments[at]);
        let r#type = &argument.r#type;
        let Some(element) = argument
            .element
            .or((r#type.stars == 1 && parameter.dimension.is_some()).then_some(Element::Number))
        else {
            return Hints {
                direction: given
                    .direction
                    .or_else(|| stated_direction(parameter, self.source).filter(|_| r#type.stars > 0)),
                ..given
            };
        };
        let is_open = is_open(&given);
        let is_handed_back = matches!(given.form, Some(Form::Handle(_)))
            && element != Element::Byte
            && !r#type.is_const
            && parameter.r#type.stars > 0;
        let stated = given.or(Hints {
            direction: stated_direction(parameter, self.source).or(is_handed_back.then_some(Direction::Out)),
            length: self.stated_length(at),
            is_indirect: element == Element::Pointer && (is_open || is_handed_back),
            form: None,
        });
        if !is_open {
            return stated;
        }
        let measure = self.lengths().named(at, element).filter(|_| stated.length.is_none());
        let length = measure.map(|other| self.arguments[other].name.to_string());
        let (has_length, output) = (length.is_some() || stated.length.is_some(), Some(Direction::Out));
        let is_length_handed_back = measure.is_some_and(|other| self.arguments[other].r#type.stars == 1);
        let is_undirected = stated.direction.is_none();
        let (direction, form) = match element {
            // In `truncate(path, length)`, the path is the shorter.
            _ if r#type.is_const => {
                (None, (length.is_some() && is_c_string(argument)).then_some(Form::String))
            }
            _ if has_length && argument.ends_with_any(&INPUT_WORDS) => (Some(Direction::In), None),
            _ if is_length_handed_back => (output, None),
            Element::Char if has_length && (is_undirected || stated.direction == output) => {
                (output, Some(Form::String))
            }
            Element::Char if !has_length && argument.ends_with_any(&TEXT_WORDS) => (None, Some(Form::String)),
            // Nothing tells whether such a buffer is read or filled, or how far.
            Element::Byte if is_undirected && stated.length.is_none() => return stated,
            _ => (output.filter(|_| has_length && argument.ends_with_any(&OUTPUT_WORDS)), None),
        };
        let guessed = Hints { direction, form, length, is_indirect: false };
        stated.or(guessed)
    }

    /// Changes hints with which the runtime could read past a parameter that may be the length.
    fn within_any_length(&self, at: usize, hints: Hints) -> Guess<'a> {
        let (argument, lengths) = (&self.arguments[at], self.lengths());
        let (is_const, is_directed) = (argument.r#type.is_const, hints.direction.is_some());
        let length = self.arguments.iter().position(|other| Some(other.name) == hints.length.as_deref());
        let doubt = match (argument.element, length) {
            (Some(Element::String), _) if hints.length.is_some() => lengths.array_of_sizes(),
            (Some(Element::String), _) => lengths.of_returned_text(Some(at)).parameter(),
            (_, Some(_)) if self.stated_length(at).is_some() => None,
            (_, Some(length)) => lengths.rival(at, length),
            // A fixed size, as in `char line[80]`, may be only the capacity.
            _ if hints.length.is_some() => lengths.next_size(at).filter(|_| argument.is_buffer()),
            (Some(Element::Char), _) if is_const || is_directed || hints.form.is_some() => {
                return self.text_parameter(at, hints);
            }
            // One element is read, and there may be none.
            (Some(Element::Number), _) if !is_const && argument.likeness != Likeness::Likely => {
                lengths.next_size(at)
            }
            (Some(Element::Number | Element::Byte), _) if is_directed => lengths.next_size(at),
            (None, _) if argument.has_unknown_type => return self.of_unknown_type(at, hints).into(),
            _ => None,
        };
        doubt.map_or(hints.into(), |other| self.withheld(other))
    }

    fn text_parameter(&self, at: usize, hints: Hints) -> Guess<'a> {
        let argument = &self.arguments[at];
        match self.lengths().of_text(at) {
            Bound::None | Bound::Uncertain(_) if is_always_scanned(argument.name, self.body) => hints.into(),
            Bound::None if self.has_hidden_parameters && !is_c_string(argument) => unread().into(),
            bound => self.text_within(bound, hints),
        }
    }

    /// The text still ends at a NUL, in case its length is only an upper limit.
    fn text_within(&self, bound: Bound, hints: Hints) -> Guess<'a> {
        match bound {
            Bound::None => hints.into(),
            Bound::Length(other) => {
                Hints { form: Some(Form::String), length: Some(self.arguments[other].name.into()), ..hints }
                    .into()
            }
            Bound::Uncertain(other) => self.withheld(other),
        }
    }

    /// The compiler may find that it is text. These hints change nothing if it finds a struct or a number.
    fn of_unknown_type(&self, at: usize, hints: Hints) -> Hints {
        let r#type = &self.arguments[at].r#type;
        let is_const_pointer = r#type.stars == 1 && r#type.is_const;
        match self.lengths().of_text(at) {
            Bound::Length(next)
                if next == at + 1
                    && self.arguments[next].has_length_name()
                    && (is_const_pointer || r#type.stars == 0) =>
            {
                Hints { length: Some(self.arguments[next].name.into()), ..hints }
            }
            Bound::Length(_) | Bound::Uncertain(_) if is_const_pointer && hints.form.is_none() => unread(),
            _ => hints,
        }
    }

    fn withheld(&self, possible_length: usize) -> Guess<'a> {
        Guess { hints: unread(), possible_length: Some(self.arguments[possible_length].name) }
    }
}
