//! Collects the macros, typedefs, enums and declared functions of one file.

use super::lexer::{Source, Token, closing, split};
use super::outline::{Conditional, Outline};
use super::parameter::Parameter;
use super::scope::{Declarations, Macro, Scope};
use super::types::is_keyword;
use std::rc::Rc;

impl Declarations {
    pub fn of(source: &Source<'_>, outline: &Outline<'_>, attributes: &[String]) -> Self {
        let mut found = Self::default();
        source.tokens.iter().for_each(|token| found.add_directive(&token.directive_parts()));
        let scope = Scope { files: Vec::new(), attributes };
        for declaration in &outline.declarations {
            let constants = found.add_enum(source, declaration);
            match declaration.iter().position(|token| token.text == "typedef") {
                Some(at) => found.add_typedefs(&declaration[at + 1..], constants, &scope),
                None => found.add_functions(declaration),
            }
        }
        found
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
