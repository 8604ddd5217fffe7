//! Takes out what either set of rules has put in.

use crate::config::{Config, Rules};
use crate::edits::{Edits, Rewrite};
use crate::macros::{CALL, ENTER, MARK, RESULT, hdf5_macro_end};
use crate::syntax::lexer::{Kind, Source, Token, is_blank};

pub fn remove(source: &Source<'_>, config: &Config) -> Rewrite {
    let mut edits = spare_handwritten(source).unwrap_or_else(|| library_macros(source));
    if config.rules == Rules::Hdf5 {
        for token in &source.tokens {
            if let Some(end) = hdf5_macro_end(source, token, &config.macro_name) {
                remove_span(source, token, end, &mut edits);
                edits.functions += 1;
            }
        }
    }
    edits.finish(source.text, source)
}

fn is_marked(token: &Token<'_>) -> bool {
    token.kind == Kind::Directive && token.text.trim_ascii_end().ends_with(MARK)
}

/// Only a warning, if the file has macros but no line of ours.
pub fn spare_handwritten(source: &Source<'_>) -> Option<Edits> {
    let first = source.tokens.iter().find(|token| [CALL, ENTER].contains(&token.text))?;
    let mut edits = Edits::default();
    edits.warn(first.start, format!("macros written by hand are left as they are; if these are not, end the #include of calls.h with {MARK}"));
    (!source.tokens.iter().any(is_marked)).then_some(edits)
}

/// Only deletions, which undo the library rules exactly.
pub fn library_macros(source: &Source<'_>) -> Edits {
    let (mut edits, mut names) = (Edits::default(), vec![CALL, ENTER]);
    for token in &source.tokens {
        if is_marked(token) {
            remove_span(source, token, token, &mut edits);
            if let [_, alias, expansion] = token.directive_parts()[..]
                && expansion.text == CALL
            {
                names.push(alias.text);
            }
        } else if names.contains(&token.text)
            && let Some(end) = source.statement_end(token)
        {
            remove_span(source, token, end, &mut edits);
            edits.functions += 1;
        } else if token.text == RESULT
            && let Some((open, close)) = source.code_after(token).next().zip(source.arguments_end(token))
        {
            // `return(x);` needed a space before the macro, and has one after its `(` to say so.
            // A formatter may have put one before a word, which must stay apart from the `return`.
            let value = &source.tokens[open.index + 1];
            let had_no_space = source.text[open.end()..].starts_with(' ')
                && source.text[..token.start].ends_with("return ")
                && (value.kind == Kind::Punctuation || value.text.starts_with(['"', '\'']));
            edits
                .replace(token.start - usize::from(had_no_space)..open.end() + usize::from(had_no_space), "");
            edits.replace(close.start..close.end(), "");
        }
    }
    edits
}

/// With its lines if it has them to itself, or else with the space before it.
fn remove_span(source: &Source<'_>, first: &Token<'_>, last: &Token<'_>, edits: &mut Edits) {
    let line_end = source.line_end(last.end());
    let span = match source.indent(first) {
        Some(indent) if is_blank(&source.text[last.end()..line_end.start]) => {
            first.start - indent.len()..line_end.end
        }
        Some(_) => first.start..last.end() + usize::from(source.text[last.end()..].starts_with(' ')),
        None => first.start - usize::from(source.text[..first.start].ends_with(' '))..last.end(),
    };
    edits.replace(span, "");
}
