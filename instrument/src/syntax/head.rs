//! A function's head: its result, name and parameters, however macros dress them.

use super::lexer::{Token, closing, opening, split};
use super::outline::old_style_list;
use super::parameter::{Parameter, without_attributes};
use super::scope::Scope;
use super::types::{Type, is_in_capitals, is_keyword};
use std::ops::Range;

pub struct Head<'a> {
    pub name: Token<'a>,
    /// All of `API(name)`, if a macro is around it.
    pub wrapped_name: Option<Vec<Token<'a>>>,
    /// As in `(name)`, which no macro of that name can change.
    pub is_name_enclosed: bool,
    /// The words and stars of the result's type.
    pub result: Vec<Token<'a>>,
    /// False if there is more to that type, as for a pointer to a function.
    pub has_simple_result: bool,
    pub is_static: bool,
    /// The parentheses of the list.
    pub open: Token<'a>,
    pub close: Token<'a>,
    pub parameters: Vec<Parameter<'a>>,
    pub says_void: bool,
    pub is_variadic: bool,
}

/// Indices of a head's tokens.
struct Declarator {
    /// The name, with any parentheses or macro around it.
    whole_name: Range<usize>,
    name: usize,
    open: usize,
    close: usize,
    is_nested: bool,
}

fn is_name(token: &Token<'_>) -> bool {
    token.is_word() && !is_keyword(token.text)
}

impl Declarator {
    fn plain(name: usize, open: usize, close: usize) -> Self {
        Self { whole_name: name..name + 1, name, open, close, is_nested: false }
    }

    /// Works back from the end, since what comes before a head may be any macro.
    fn find(tokens: &[Token<'_>], scope: &Scope<'_>) -> Option<Self> {
        let close = tokens.iter().rposition(|token| !token.is_word())?;
        let open = opening(tokens, close).filter(|&open| open < close && tokens[close].text != "}")?;
        let before = open.checked_sub(1)?;
        if tokens[before].text == "]" {
            return Self::find(&tokens[..open], scope);
        }
        if tokens[before].text == ")" {
            return Self::after_group(tokens, open, close, scope);
        }
        let is_macro = is_in_capitals(tokens[before].text) || scope.takes_arguments(tokens[before].text);
        let is_doubled = tokens[open + 1].text == "(" && closing(tokens, open + 1) == Some(close - 1);
        // `name OF((int x))`
        if is_doubled && before > 0 && is_name(&tokens[before - 1]) {
            return Some(Self::plain(before - 1, open + 1, close - 1));
        }
        // `DEFINE(type, name, (int x), attributes)`
        let is_name_and_list = |&at: &usize| {
            is_name(&tokens[at])
                && [-1, 1, 2].map(|step| tokens[at.wrapping_add_signed(step)].text) == [",", ",", "("]
        };
        if let Some(name) = (open + 1..close.saturating_sub(2)).find(is_name_and_list).filter(|_| is_macro) {
            return Some(Self { is_nested: true, ..Self::plain(name, name + 2, closing(tokens, name + 2)?) });
        }
        (is_name(&tokens[before]) && tokens[open].text == "(").then(|| Self::plain(before, open, close))
    }

    /// `(name)(...)`, `API(name)(...)`, or `(*name(...))(...)`.
    fn after_group(tokens: &[Token<'_>], open: usize, close: usize, scope: &Scope<'_>) -> Option<Self> {
        let start = opening(tokens, open - 1)?;
        if start + 3 != open {
            let inner = Self::find(&tokens[..open - 1], scope).filter(|inner| inner.name > start)?;
            return Some(Self { is_nested: true, ..inner });
        }
        let is_wrapper = |word: &Token<'_>| {
            let is_other = scope.is_macro(word.text) || scope.typedef(word.text).is_some();
            scope.takes_arguments(word.text)
                || is_name(word) && !is_other && start > 1 && word.end() == tokens[start].start
        };
        let first = start - usize::from(start > 0 && is_wrapper(&tokens[start - 1]));
        is_name(&tokens[start + 1])
            .then(|| Self { whole_name: first..open, ..Self::plain(start + 1, open, close) })
    }
}

impl<'a> Head<'a> {
    pub fn parse(variant: &[Token<'a>], scope: &Scope<'_>) -> Option<Self> {
        let tokens = without_attributes(variant, scope);
        let (tokens, declarations) = match tokens.last()?.text {
            ";" => tokens.split_at(old_style_head_len(&tokens)?),
            _ => (&tokens[..], &[][..]),
        };
        let found = Declarator::find(tokens, scope)?;
        let (name, before) = (tokens[found.name], &tokens[..found.whole_name.start]);
        // `TEST(name) {` defines something, but not TEST.
        let has_type =
            before.last().is_some_and(|last| last.is_word() || last.text == "*" || found.is_nested);
        if !has_type
            && found.whole_name.len() == 1
            && (is_in_capitals(name.text) || before.is_empty() && scope.takes_arguments(name.text))
        {
            return None;
        }

        let list = &tokens[found.open + 1..found.close];
        let says_void = matches!(list, [only] if only.text == "void");
        let pieces: Vec<_> = split(list, ",").filter(|_| !list.is_empty() && !says_void).collect();
        let is_ellipsis = |piece: &&[Token<'_>]| matches!(piece, [only] if only.text == "...");
        let named = pieces.iter().filter(|piece| !is_ellipsis(piece));
        let parameters = match declarations {
            [] => named.map(|piece| Parameter::parse(piece, scope)).collect(),
            _ => old_style_parameters(named.filter_map(|piece| piece.first()), declarations, scope),
        };
        let result = &before
            [before.iter().rposition(|token| !token.is_word() && token.text != "*").map_or(0, |at| at + 1)..];
        Some(Self {
            name,
            is_name_enclosed: found.whole_name.len() > 1,
            wrapped_name: (found.whole_name.len() == 4).then(|| tokens[found.whole_name].to_vec()),
            has_simple_result: !found.is_nested && result.len() == before.len(),
            result: result_or_macro_argument(before, result),
            is_static: split(before, "static").count() > 1,
            open: tokens[found.open],
            close: tokens[found.close],
            parameters,
            says_void,
            is_variadic: pieces.iter().any(is_ellipsis) || list.iter().any(|token| token.text == "va_alist"),
        })
    }
}

/// For `EXPORT(enum status) name`, the type is the macro's argument.
fn result_or_macro_argument<'a>(before: &[Token<'a>], result: &[Token<'a>]) -> Vec<Token<'a>> {
    let group =
        before.len().checked_sub(1).filter(|_| result.is_empty()).and_then(|close| opening(before, close));
    group.and_then(|open| before.get(open + 1..before.len() - 1)).unwrap_or(result).to_vec()
}

/// Up to the declarations of the parameters.
fn old_style_head_len(tokens: &[Token<'_>]) -> Option<usize> {
    let (_, close) = old_style_list(tokens)?;
    let mut end = close + 1;
    while matches!(tokens.get(end)?.text, ")" | "(") {
        end = 1 + if tokens[end].text == "(" { closing(tokens, end)? } else { end };
    }
    Some(end)
}

fn old_style_parameters<'t, 'a: 't>(
    names: impl Iterator<Item = &'t Token<'a>>,
    declarations: &[Token<'a>],
    scope: &Scope<'_>,
) -> Vec<Parameter<'a>> {
    let mut declared: Vec<_> =
        split(declarations, ";").flat_map(|one| Parameter::each_declared(one, scope)).collect();
    let parameter = |name: &Token<'a>| match declared
        .iter()
        .position(|found| found.name.is_some_and(|own| own.text == name.text))
    {
        Some(at) => declared.swap_remove(at),
        None => {
            let r#type = Type { words: vec!["int".into()], ..Type::default() };
            Parameter { name: Some(*name), r#type, dimension: None, tokens: vec![*name] }
        }
    };
    names.map(parameter).collect()
}
