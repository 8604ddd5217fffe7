//! HDF5's rules: `H5TRACE2("e", "i*s", id, name);` after each API function's entry macro.

use crate::config::hdf5::{Options, Wrapping};
use crate::config::{Config, any_matches};
use crate::edits::{Edits, Rewrite};
use crate::macros::hdf5_macro_end;
use crate::syntax::head::Head;
use crate::syntax::lexer::{Kind, Source, Token, is_line_break};
use crate::syntax::outline::{Definition, Outline};
use crate::syntax::parameter::Parameter;
use crate::syntax::scope::Scope;
use crate::syntax::types::Type;

/// `H5`, up to two capitals, and a lower-case letter.
fn is_api_name(name: &str) -> bool {
    let Some(rest) = name.strip_prefix("H5") else { return false };
    let capitals = rest.bytes().take_while(u8::is_ascii_uppercase).count();
    capitals <= 2 && rest[capitals..].starts_with(|first: char| first.is_ascii_lowercase())
}

pub fn instrument(source: &Source<'_>, config: &Config) -> Rewrite {
    let scope = Scope { files: Vec::new(), attributes: &config.attributes };
    let is_api = |head: &Head<'_>| {
        let name = head.name.text;
        let is_chosen = if config.functions.is_empty() {
            is_api_name(name)
        } else {
            any_matches(&config.functions, name)
        };
        is_chosen && !head.is_static && !any_matches(&config.exclude, name)
    };
    let mut writer = Writer { source, config, options: &config.hdf5, edits: Edits::default() };
    for definition in Outline::of(source).definitions {
        let heads: Vec<_> =
            definition.heads.iter().filter_map(|head| Head::parse(head, &scope)).filter(is_api).collect();
        if !heads.is_empty() {
            writer.function(&definition, &heads);
        }
    }
    writer.edits.finish(source.text, source)
}

struct Writer<'s, 'a> {
    source: &'s Source<'a>,
    config: &'s Config,
    options: &'s Options,
    edits: Edits,
}

impl<'a> Writer<'_, 'a> {
    fn function(&mut self, definition: &Definition<'a>, heads: &[Head<'a>]) {
        let (body, name) = (definition.body(self.source), heads[0].name);
        self.edits.functions += 1;
        if definition.close.is_none() {
            return self.edits.error(name.start, format!("the body of {} has no closing brace", name.text));
        }
        if self.options.tidies {
            heads.iter().for_each(|head| self.tidy(head, &definition.open));
        }
        if body.iter().any(Token::is_opt_out) {
            return;
        }
        let macros: Vec<_> = heads.iter().map(|head| self.macro_for(head)).collect();
        match &macros[..] {
            [Some(first), ..] if macros.iter().all(|other| other.as_ref() == Some(first)) => {
                self.place(first, body, &name)
            }
            _ if macros.contains(&None) => {}
            _ => self.edits.error(
                name.start,
                format!("the parameters of {} depend on an #if; mark it /*NO TRACE*/", name.text),
            ),
        }
    }

    fn tidy(&mut self, head: &Head<'a>, brace: &Token<'_>) {
        let gaps = [
            (head.name.end()..head.open.start, ""),
            (head.close.end()..brace.start, self.source.newline(head.close.end())),
        ];
        for (gap, tidied) in gaps {
            if self.source.text[gap.clone()].trim_ascii().is_empty() {
                self.edits.replace(gap, tidied);
            }
        }
        if self.result_item(head).is_err() {
            return;
        }
        for comment in &self.source.tokens[head.open.index..head.close.index] {
            let between =
                comment.comment_text().and_then(|text| text.strip_prefix("in,")?.strip_suffix("out"));
            if let (Some(spaces), Some(comma)) =
                (between.filter(|gap| gap.trim_ascii().is_empty()), comment.text.find(','))
            {
                self.edits.replace(comment.start + comma..comment.start + comma + 1 + spaces.len(), "_");
            }
        }
    }

    /// The stars and the code, or else the type as messages spell it.
    fn look_up(&self, r#type: &Type) -> Result<(String, &str), String> {
        let (base, stars) = (r#type.words.join(" "), r#type.stars);
        let with = |own: usize| {
            Some((
                "*".repeat(stars - own),
                self.options.codes.get(&(base.clone() + &"*".repeat(own)))?.as_str(),
            ))
        };
        [stars, stars.min(1), 0].into_iter().find_map(with).ok_or(base)
    }

    fn result_item(&self, head: &Head<'_>) -> Result<String, String> {
        let item = |tokens: &[Token<'_>]| {
            let mut r#type = Type::of(tokens, false);
            r#type.words.retain(|word| word != "extern");
            self.look_up(&r#type).map(|(stars, code)| stars + code)
        };
        // A macro on an earlier line, with no semicolon, is not part of the type.
        let last_line =
            head.result.iter().rposition(|token| token.is_word() && self.source.indent(token).is_some());
        item(&head.result).or_else(|_| item(&head.result[last_line.unwrap_or(0)..]))
    }

    fn report_unknown(&mut self, at: &Token<'_>, head: &Head<'_>, r#type: &str) {
        let (function, key) = (head.name.text, format!("\"{}\" = \"x\"", r#type));
        let message = match r#type {
            "" => format!("{function} has no return type"),
            _ => format!(
                "unknown type `{}` in {function}; add {key}, or another code, under [types] in a --config file",
                r#type
            ),
        };
        self.edits.error(at.start, message);
    }

    /// The lines of the macro, without their ends.
    fn macro_for(&mut self, head: &Head<'a>) -> Option<Vec<String>> {
        let (errors, function) = (self.edits.error_count(), head.name.text);
        let result =
            self.result_item(head).map_err(|r#type| self.report_unknown(&head.name, head, &r#type)).ok()?;
        let (mut signature, mut names) = (String::new(), Vec::new());
        for parameter in &head.parameters {
            let Some(name) = parameter.name.filter(|_| !parameter.r#type.is_function) else {
                let message = format!(
                    "cannot read `{}` in {function} as a type and a name; give the type a typedef",
                    parameter.spelled()
                );
                self.edits.error(parameter.tokens.first().unwrap_or(&head.name).start, message);
                return None;
            };
            signature += &self.parameter_item(head, (parameter, &name), &names);
            names.push(name.text);
        }
        if names.len() > self.options.max_parameters {
            let message = format!(
                "{function} has {} parameters, and `max-parameters` is {}",
                names.len(),
                self.options.max_parameters
            );
            self.edits.error(head.name.start, message);
        }
        let space = if head.says_void && self.options.wrapping == Wrapping::Early { "" } else { " " };
        let start = format!("{}{}(\"{result}\",{space}\"{signature}\"", self.config.macro_name, names.len());
        (self.edits.error_count() == errors).then(|| wrap(start, &names, self.options.wrapping))
    }

    fn parameter_item(
        &mut self,
        head: &Head<'_>,
        (parameter, name): (&Parameter<'_>, &Token<'_>),
        earlier: &[&str],
    ) -> String {
        let dimension = &self.source.tokens[parameter.dimension.clone().unwrap_or_default()];
        let is_inside = |token: &Token<'_>| dimension.iter().any(|inner| inner.index == token.index);
        let mut after = self.source.tokens[name.index..]
            .iter()
            .take_while(|token| !matches!(token.text, "," | ")" | ";"));
        if after.any(|token| token.comment_text() == Some("out") && !is_inside(token))
            && !self.options.has_typed_outputs
        {
            return "x".into();
        }
        let size = match dimension {
            [only] => {
                only.comment_text().filter(|size| size.len() + 4 == only.text.len() && !size.contains(' '))
            }
            _ => None,
        };
        let position = size.and_then(|size| earlier.iter().position(|name| *name == size));
        if let (Some(size), None) = (size, position) {
            self.edits.warn(
                name.start,
                format!("the size of {}, `{size}`, is not an earlier parameter", name.text),
            );
        }
        let size = position.map(|at| format!("[a{at}]")).unwrap_or_default();
        let item = self.look_up(&parameter.r#type).map(|(stars, code)| stars + &size + code);
        item.map_err(|r#type| self.report_unknown(name, head, &r#type)).unwrap_or_default()
    }

    fn place(&mut self, lines: &[String], body: &[Token<'a>], function: &Token<'_>) {
        let source = self.source;
        let old = body
            .iter()
            .find_map(|token| Some((token, hdf5_macro_end(source, token, &self.config.macro_name)?)));
        if let Some((first, last)) = old {
            return self.edits.replace(first.start..last.end(), lines.join(source.newline(first.start)));
        }
        let is_entry =
            |token: &&Token<'_>| token.kind == Kind::Word && token.text.starts_with(&self.options.entry);
        let after_entry = body.iter().filter(is_entry).find_map(|entry| {
            let has_arguments = source
                .code_after(entry)
                .next()
                .is_some_and(|next| !source.text[entry.end()..next.start].contains(is_line_break));
            let last = source.arguments_end(entry).filter(|_| has_arguments).unwrap_or(entry);
            Some((source.indent(entry)?, last, source.rest_of_line(last).1))
        });
        let body_end =
            body.last().and_then(|last| source.tokens.get(last.index + 1)).map_or(0, |close| close.start);
        match after_entry.filter(|&(.., next_line)| next_line <= body_end) {
            Some((indent, last, next_line)) => {
                let newline = source.newline(last.end());
                self.edits.insert(next_line, [indent, &lines.join(newline), newline].concat());
            }
            None => {
                let (name, entry) = (function.text, &self.options.entry);
                let message = format!(
                    "{name} has no line with a {entry} macro to put its trace after; add one, or /*NO TRACE*/"
                );
                self.edits.error(function.start, message);
            }
        }
    }
}

/// The early count is one short for each name, and neither follows the real indentation. HDF5's sources have it so.
fn wrap(start: String, names: &[&str], wrapping: Wrapping) -> Vec<String> {
    let indent = if wrapping == Wrapping::Late && names.len() > 9 { 14 } else { 13 };
    let (mut width, mut lines, mut line) = (start.len() + 4, Vec::new(), start);
    for (name, count) in names.iter().zip(1..) {
        let (fits, step) = match wrapping {
            Wrapping::Early => (width + name.len() < 77, 1),
            Wrapping::Late => (width + 2 + name.len() + if count == names.len() { 2 } else { 1 } <= 110, 2),
        };
        if fits {
            line.extend([", ", name]);
            width += step + name.len();
        } else {
            lines.push(std::mem::replace(&mut line, " ".repeat(indent) + name) + ",");
            width = indent + name.len();
        }
    }
    lines.push(line + ");");
    lines
}
