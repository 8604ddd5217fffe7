//! C as tokens, with nothing preprocessed. It accepts any bytes.

use std::cell::OnceCell;
use std::ops::Range;

/// A character for each byte, so that files of any encoding are strings and come back unchanged.
pub fn decode(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

pub fn encode(text: &str) -> Vec<u8> {
    text.chars().map(|character| character as u8).collect()
}

const BYTE_ORDER_MARK: &str = "\u{ef}\u{bb}\u{bf}";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Word,
    /// A number, string or character.
    Literal,
    /// One character, or `...`.
    Punctuation,
    Comment,
    /// A whole `#` line with its continuations, but not its line end.
    Directive,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    /// Its index among the source's tokens.
    pub index: usize,
}

pub struct Source<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token<'a>>,
    line_starts: OnceCell<Vec<usize>>,
}

impl<'a> Token<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.kind == Kind::Word
    }

    pub fn is_code(&self) -> bool {
        !matches!(self.kind, Kind::Comment | Kind::Directive)
    }

    /// The tokens after a directive's `#`, without comments; none for any other token.
    pub fn directive_parts(&self) -> Vec<Token<'a>> {
        let inner = if self.kind == Kind::Directive { &self.text[1..] } else { "" };
        Lexer { text: inner, at: 0, is_line_start: false, count: 0 }.filter(Token::is_code).collect()
    }

    /// What a `/* */` comment says, without the spaces around it.
    pub fn comment_text(&self) -> Option<&'a str> {
        Some(self.text.strip_prefix("/*")?.strip_suffix("*/")?.trim_ascii())
    }

    /// `/*NO TRACE*/`
    pub fn is_opt_out(&self) -> bool {
        let words = self.comment_text().and_then(|text| text.strip_prefix("NO")?.strip_suffix("TRACE"));
        words.is_some_and(is_blank) && !self.text.contains(is_line_break)
    }
}

pub fn is_line_break(character: char) -> bool {
    matches!(character, '\n' | '\r')
}

pub fn is_blank(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' ' | b'\t'))
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
    is_line_start: bool,
    count: usize,
}

impl Lexer<'_> {
    fn rest(&self) -> &[u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn is_at_line_end(&self) -> bool {
        matches!(self.rest(), [] | [b'\n' | b'\r', ..])
    }

    /// Passes a backslash that joins two lines.
    fn skip_splice(&mut self) -> bool {
        let [b'\\', after @ ..] = self.rest() else { return false };
        let blanks = after.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        self.at += match &after[blanks..] {
            [b'\r', b'\n', ..] => blanks + 3,
            [b'\r' | b'\n', ..] => blanks + 2,
            _ => return false,
        };
        true
    }

    fn skip_comment(&mut self) -> bool {
        if self.rest().starts_with(b"/*") {
            self.at = self.text[self.at + 2..].find("*/").map_or(self.text.len(), |end| self.at + end + 4);
        } else if self.rest().starts_with(b"//") {
            while !self.is_at_line_end() {
                self.at += usize::from(!self.skip_splice());
            }
        } else {
            return false;
        }
        true
    }

    /// One that is not closed, as in the prose of an `#if 0`, ends with its line.
    fn skip_quoted(&mut self) -> bool {
        let &[quote @ (b'"' | b'\''), ..] = self.rest() else { return false };
        self.at += 1;
        while !self.is_at_line_end() {
            if !self.skip_splice() {
                let byte = self.rest()[0];
                self.at += if byte == b'\\' { self.rest().len().min(2) } else { 1 };
                if byte == quote {
                    break;
                }
            }
        }
        true
    }

    fn skip_token(&mut self, first: u8) -> Kind {
        if self.skip_comment() {
            Kind::Comment
        } else if self.skip_quoted() {
            Kind::Literal
        } else if first == b'#' && self.is_line_start {
            while !self.is_at_line_end() {
                self.at += usize::from(!(self.skip_splice() || self.skip_comment() || self.skip_quoted()));
            }
            Kind::Directive
        } else if is_word_byte(first) {
            loop {
                match *self.rest() {
                    [byte, ..] if is_word_byte(byte) => self.at += 1,
                    [b'\'', next, ..] if first.is_ascii_digit() && next.is_ascii_hexdigit() => self.at += 1,
                    _ => break if first.is_ascii_digit() { Kind::Literal } else { Kind::Word },
                }
            }
        } else {
            self.at += if self.rest().starts_with(b"...") { 3 } else { 1 };
            Kind::Punctuation
        }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let (start, first) = (self.at, *self.rest().first()?);
            if first <= b' ' {
                self.is_line_start |= is_line_break(first.into());
                self.at += 1;
            } else if !self.skip_splice() {
                let kind = self.skip_token(first);
                self.is_line_start &= kind == Kind::Comment;
                self.count += 1;
                return Some(Token { kind, text: &self.text[start..self.at], start, index: self.count - 1 });
            }
        }
    }
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut source = Self { text, tokens: Vec::new(), line_starts: OnceCell::new() };
        source.tokens = Lexer { text, at: source.start(), is_line_start: true, count: 0 }.collect();
        source
    }

    /// After any byte order mark.
    pub fn start(&self) -> usize {
        if self.text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 }
    }

    pub fn line_number(&self, offset: usize) -> usize {
        let starts = self.line_starts.get_or_init(|| {
            std::iter::successors(Some(0), |&start| {
                Some(self.line_end(start)).filter(|end| !end.is_empty()).map(|end| end.end)
            })
            .collect()
        });
        starts.partition_point(|&start| start <= offset)
    }

    /// The white space before a token, if it is the first thing on its line.
    pub fn indent(&self, token: &Token<'_>) -> Option<&'a str> {
        let before = &self.text[self.start()..token.start];
        let earlier = before.trim_end_matches([' ', '\t']);
        let is_first = earlier.is_empty() || earlier.ends_with(is_line_break);
        is_first.then(|| &before[earlier.len()..])
    }

    /// The next line end; empty at the end of the file.
    pub fn line_end(&self, offset: usize) -> Range<usize> {
        let Some(found) = self.text[offset..].find(is_line_break) else {
            return self.text.len()..self.text.len();
        };
        let start = offset + found;
        start..start + if self.text[start..].starts_with("\r\n") { 2 } else { 1 }
    }

    /// The kind of line end that is used there.
    pub fn newline(&self, offset: usize) -> &'a str {
        let found = [offset, 0].map(|from| &self.text[self.line_end(from)]);
        found.into_iter().find(|end| !end.is_empty()).unwrap_or("\n")
    }

    /// The token that ends this one's line, and where the next line starts. Comments and splices make a line longer.
    pub fn rest_of_line(&self, token: &Token<'a>) -> (&[Token<'a>], usize) {
        let (mut last, mut from) = (token.index, token.end());
        let mut end = self.line_end(from);
        loop {
            if from > end.start {
                end = self.line_end(from);
            }
            match self.tokens.get(last + 1) {
                Some(next) if next.start < end.start => (last, from) = (last + 1, next.end()),
                _ if !end.is_empty() && self.text[from..end.start].contains('\\') => from = end.end,
                _ => return (&self.tokens[token.index + 1..=last], end.end),
            }
        }
    }

    pub fn code_after(&self, token: &Token<'_>) -> impl Iterator<Item = &Token<'a>> + use<'_, 'a> {
        self.tokens[token.index + 1..].iter().filter(|token| token.is_code())
    }

    /// The `)` of a macro's arguments.
    pub fn arguments_end(&self, name: &Token<'_>) -> Option<&Token<'a>> {
        let open = self.code_after(name).next().filter(|open| open.text == "(")?;
        let rest = &self.tokens[open.index..];
        closing(rest, 0).map(|at| &rest[at])
    }

    /// The `;` of `name(...);`.
    pub fn statement_end(&self, name: &Token<'_>) -> Option<&Token<'a>> {
        self.code_after(self.arguments_end(name)?).next().filter(|end| end.text == ";")
    }
}

/// What a token adds to the depth of brackets of any kind.
pub fn nesting(token: &Token<'_>) -> isize {
    match token.text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

fn balance_point(tokens: &[Token<'_>], mut order: impl Iterator<Item = usize>) -> Option<usize> {
    let mut depth = 0;
    order.find(|&at| {
        depth += nesting(&tokens[at]);
        depth == 0
    })
}

pub fn closing(tokens: &[Token<'_>], open: usize) -> Option<usize> {
    balance_point(tokens, open..tokens.len())
}

pub fn opening(tokens: &[Token<'_>], close: usize) -> Option<usize> {
    balance_point(tokens, (0..=close).rev())
}

/// Splits at the separators that are outside brackets.
pub fn split<'t, 'a>(tokens: &'t [Token<'a>], separator: &'t str) -> impl Iterator<Item = &'t [Token<'a>]> {
    let mut depth = 0;
    tokens.split(move |token| {
        depth += nesting(token);
        depth == 0 && token.text == separator
    })
}

/// On one line, and without comments.
pub fn spelled(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    for (at, token) in tokens.iter().enumerate() {
        text.extend([if at > 0 && tokens[at - 1].end() != token.start { " " } else { "" }, token.text]);
    }
    text
}
