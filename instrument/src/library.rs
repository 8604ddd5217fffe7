//! The rules for any other library: `TK_TRACE_CALL(name, a, b);` at the top of each chosen function.

mod call;
mod guess;
mod headers;
mod lengths;
mod signature;

pub use headers::ReadFile;

use crate::config::{Config, any_matches};
use crate::edits::{Edits, LineMap, Rewrite};
use crate::macros::{CALL, ENTER, MARK, RESULT};
use crate::problem::Problem;
use crate::removal;
use crate::syntax::head::Head;
use crate::syntax::lexer::{Kind, Source, Token, closing, nesting};
use crate::syntax::outline::{Conditional, Definition, Outline};
use crate::syntax::scope::{Declarations, Scope};
use call::Call;
use headers::Headers;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

const LINE_WIDTH: usize = 100;

pub struct Library<'c> {
    config: &'c Config,
    headers: Headers<'c>,
}

impl<'c> Library<'c> {
    pub fn new(config: &'c Config, read_file: ReadFile) -> anyhow::Result<Self> {
        Ok(Self { config, headers: Headers::read(config, read_file)? })
    }

    fn is_chosen(&self, head: &Head<'_>, scope: &Scope<'_>) -> bool {
        let pasted = head.wrapped_name.iter().flat_map(|tokens| scope.pasted(tokens[0].text, head.name.text));
        let names: Vec<_> = pasted.chain([head.name.text.into()]).collect();
        names.iter().any(|name| self.headers.declare(name) || any_matches(&self.config.functions, name))
            && !head.is_static
            && !names.iter().any(|name| any_matches(&self.config.exclude, name))
    }

    /// Old macros are taken out first, so the outcome depends only on the user's own text.
    pub fn instrument(&mut self, path: &Path, on_disk: &Source<'_>) -> Rewrite {
        let text = on_disk.text;
        if let Some(left) = removal::spare_handwritten(on_disk) {
            return left.finish(text, on_disk);
        }
        let deletions = removal::library_macros(on_disk);
        let bare_text = deletions.apply(text);
        let source = Source::new(&bare_text);
        let outline = Outline::of(&source);
        let scope =
            self.headers.scope(path, Rc::new(Declarations::of(&source, &outline, &self.config.attributes)));
        let (edits, enums) = (Edits::default(), BTreeMap::new());
        let mut writer =
            Writer { source: &source, scope: &scope, config: self.config, edits, enums, is_used: false };
        for definition in &outline.definitions {
            let variants = definition.heads.iter().filter(|variant| !variant.is_empty());
            let heads: Vec<_> = variants.map(|variant| Head::parse(variant, &scope)).collect();
            if let Some(chosen) = heads.iter().flatten().find(|head| self.is_chosen(head, &scope)) {
                writer.function(definition, &chosen.name, &heads);
            }
        }
        writer.add_preamble();
        writer.edits.place_before(&deletions);
        let mut rewrite = writer.edits.finish(&bare_text, on_disk);
        rewrite.line_map = deletions.line_map(text).then(&rewrite.line_map);
        let undone = removal::library_macros(&Source::new(&rewrite.text)).apply(&rewrite.text);
        if undone != bare_text {
            let same =
                undone.bytes().zip(bare_text.bytes()).take_while(|(undone, bare)| undone == bare).count();
            let message =
                "this is not valid C, and macros here could not be removed again; the file is left as it is";
            rewrite.problems.insert(Problem {
                line: source.line_number(same),
                message: message.into(),
                is_error: true,
            });
            (rewrite.text, rewrite.line_map) = (text.into(), LineMap::default());
        }
        rewrite
    }
}

struct Writer<'s, 'a> {
    source: &'s Source<'a>,
    scope: &'s Scope<'s>,
    config: &'s Config,
    edits: Edits,
    /// The constants of the enums that macros have named.
    enums: BTreeMap<String, Vec<String>>,
    is_used: bool,
}

/// `start` and the items between commas, with `separator` wherever a line is full.
fn wrapped(start: String, margin: usize, items: &[String], separator: &str) -> String {
    let (mut width, mut text) = (margin + start.len(), start);
    for (at, item) in items.iter().enumerate() {
        if at > 0 && width + item.len() + 4 > LINE_WIDTH {
            text.extend([",", separator]);
            width = margin + 4;
        } else if at > 0 {
            text.push_str(", ");
            width += 2;
        }
        text.push_str(item);
        width += item.len();
    }
    text
}

/// The last one at the top of a body, or the `#endif` around it.
fn end_of_float_pragmas<'t, 'a>(body: &'t [Token<'a>]) -> Option<&'t Token<'a>> {
    let (mut depth, mut is_due, mut end) = (0, false, None);
    for token in body.iter().take_while(|token| !token.is_code()) {
        let words: Vec<_> = token.directive_parts().iter().map(|part| part.text).collect();
        is_due |=
            matches!(words[..], ["pragma", "STDC" | "float_control", ..] | ["pragma", "clang", "fp", ..]);
        match Conditional::of(token) {
            Some(Conditional::If { .. }) => depth += 1,
            Some(Conditional::End) => depth -= 1,
            _ => {}
        }
        if is_due && depth == 0 {
            (is_due, end) = (false, Some(token));
        }
    }
    end
}

impl<'a> Writer<'_, 'a> {
    fn function(&mut self, definition: &Definition<'a>, name: &Token<'_>, heads: &[Option<Head<'a>>]) {
        let body = definition.body(self.source);
        self.edits.functions += 1;
        if definition.close.is_none() {
            return self.edits.error(name.start, format!("the body of {} has no closing brace", name.text));
        }
        if body.iter().any(Token::is_opt_out) {
            return;
        }
        let call = Call::plan(heads, definition, self.source, self.scope, &self.config.hints);
        call.warnings
            .iter()
            .for_each(|message| self.edits.warn(name.start, format!("{}: {message}", name.text)));
        if call.items.is_empty() {
            return;
        }
        self.enums.extend(call.enums);
        self.is_used = true;
        self.add_macro(
            if call.reenters { &self.config.macro_name } else { ENTER },
            &call.items,
            &definition.open,
            body,
        );
        if call.marks_returns {
            body.iter().filter(|token| token.text == "return").for_each(|keyword| self.mark_return(keyword));
        }
    }

    fn add_macro(&mut self, name: &str, items: &[String], brace: &Token<'a>, body: &[Token<'a>]) {
        let source = self.source;
        // These pragmas, and GCC's local labels, must come before any declaration.
        let mut last = end_of_float_pragmas(body).unwrap_or(brace);
        while let Some(label) = source.code_after(last).next().filter(|next| next.text == "__label__")
            && let Some(end) = source.code_after(label).find(|token| token.text == ";")
        {
            last = end;
        }
        let (rest, next_line) = source.rest_of_line(last);
        if rest.iter().any(Token::is_code) {
            return self.edits.insert(last.end(), format!(" {name}({});", items.join(", ")));
        }
        let first_indent = body.iter().find(|token| token.is_code()).and_then(|first| source.indent(first));
        let (indent, newline) =
            (first_indent.filter(|indent| !indent.is_empty()).unwrap_or("    "), source.newline(last.end()));
        let text = wrapped(format!("{name}("), indent.len(), items, &[newline, indent, "    "].concat());
        self.edits.insert(next_line, [indent, &text, ");", newline].concat());
    }

    /// One that a directive cuts through is left, and its value will not be shown.
    fn mark_return(&mut self, keyword: &Token<'a>) {
        let (rest, mut at) = (&self.source.tokens[keyword.index + 1..], 0);
        while let Some(token) = rest.get(at).filter(|token| token.text != ";" && nesting(token) >= 0) {
            at = 1 + if nesting(token) > 0 { closing(rest, at).unwrap_or(rest.len()) } else { at };
        }
        let Some(value) = rest.get(at).filter(|end| end.text == ";").map(|_| &rest[..at]) else { return };
        let mut code = value.iter().filter(|token| token.is_code());
        if let Some(first) = code.next().filter(|_| value.iter().all(|token| token.kind != Kind::Directive)) {
            let space = if first.start == keyword.end() { " " } else { "" };
            self.edits.insert(first.start, format!("{space}{RESULT}({space}"));
            self.edits.insert(code.next_back().unwrap_or(first).end(), ")");
        }
    }

    /// Before any other directive, so that no `#if` hides it, but after the comments at the top.
    fn add_preamble(&mut self) {
        let source = self.source;
        let Some(first) =
            source.tokens.iter().find(|token| token.kind != Kind::Comment).filter(|_| self.is_used)
        else {
            return;
        };
        let (offset, newline) = (
            source.indent(first).map_or(source.start(), |indent| first.start - indent.len()),
            source.newline(0),
        );
        let mut lines = vec!["#include <tracekit/calls.h>".to_string()];
        if self.config.macro_name != CALL {
            lines.push(format!("#define {} {CALL}", self.config.macro_name));
        }
        for (name, constants) in &self.enums {
            lines.push(
                wrapped(
                    format!("#define TK_ENUM_{name} TK_CONSTANTS("),
                    0,
                    constants,
                    &format!(" \\{newline}    "),
                ) + ")",
            );
        }
        self.edits
            .insert(offset, lines.iter().map(|line| format!("{line} {MARK}{newline}")).collect::<String>());
    }
}
