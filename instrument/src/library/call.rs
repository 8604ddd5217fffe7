//! Chooses a function's macro and its arguments.

use super::guess::{Guess, Guesser};
use super::signature::Argument;
use crate::config::hints::{Form, HintTable, Hints};
use crate::syntax::head::Head;
use crate::syntax::lexer::{Source, Token, spelled};
use crate::syntax::outline::Definition;
use crate::syntax::parameter::Parameter;
use crate::syntax::scope::{Macro, Scope};
use crate::syntax::types::{Type, is_basic_type, is_qualifier, is_tag};

/// As many as the macros take.
const MAX_PARAMETERS: usize = 31;
/// A body with one of these would notice that it was called by itself.
const FRAME_BUILTINS: [&str; 3] =
    ["__builtin_return_address", "__builtin_frame_address", "__builtin_apply_args"];
/// With one of these, the function's name may lead to another function, or to none.
const UNCERTAIN_NAMES: [&str; 3] = ["weak", "gnu_inline", "always_inline"];

#[derive(Default)]
pub struct Call {
    /// Whether the function can call itself to learn its result.
    pub reenters: bool,
    /// If not, whether its `return`s can be made to tell it.
    pub marks_returns: bool,
    /// The function or its result's type, then the parameters. None if it can have no macro.
    pub items: Vec<String>,
    pub enums: Vec<(String, Vec<String>)>,
    pub warnings: Vec<String>,
}

fn names<'h>(head: &'h Head<'_>) -> Vec<Option<&'h str>> {
    head.parameters.iter().map(|parameter| parameter.name.map(|name| name.text)).collect()
}

fn says_noreturn(word: &&str) -> bool {
    word.replace('_', "").to_ascii_lowercase().contains("noret")
}

/// As in `__attribute__((name))` or `[[gnu::name]]`, but not a parameter of that name.
fn has_attribute(tokens: &[&str], name: &str) -> bool {
    tokens.windows(2).any(|pair| matches!(pair[0], "(" | "," | ":") && pair[1].trim_matches('_') == name)
}

/// Whether a macro in it may stand for further parameters.
fn hides_more(parameter: &Parameter<'_>, scope: &Scope<'_>) -> bool {
    let has_comma = |token: &Token<'_>| {
        scope
            .macros(token.text)
            .any(|found| [found.body.first(), found.body.last()].contains(&Some(&",".to_string())))
    };
    parameter.tokens.iter().any(has_comma)
}

/// The macros of the function's own name that may turn its head into another: `#define f(a, b) f(a)`.
fn renaming_macros<'s>(head: &'s Head<'_>, scope: &'s Scope<'_>) -> Vec<&'s Macro> {
    let is_head = |found: &&Macro| match &found.body[..] {
        [name, open, .., close] => found.takes_arguments && name != "(" && open == "(" && close == ")",
        _ => false,
    };
    scope.macros(head.name.text).filter(|_| !head.is_name_enclosed).filter(is_head).collect()
}

/// A macro around the name stays if it may make another name of it.
fn callee(head: &Head<'_>, scope: &Scope<'_>) -> String {
    let may_rename = |wrapper: &str| {
        let is_active = |word: &String| word == "#" || scope.takes_arguments(word);
        !scope.is_macro(wrapper) || scope.macros(wrapper).any(|found| found.body.iter().any(is_active))
    };
    match &head.wrapped_name {
        Some(tokens) if may_rename(tokens[0].text) => spelled(tokens),
        _ => head.name.text.into(),
    }
}

/// The result's type, if there is no doubt which words make it.
fn result_type(head: &Head<'_>, scope: &Scope<'_>) -> Option<String> {
    let kept: Vec<_> = head.result.iter().filter(|token| !scope.is_decoration(token.text)).copied().collect();
    let words: Vec<_> =
        kept.iter().map(|token| token.text).filter(|word| *word != "*" && !is_qualifier(word)).collect();
    let is_sure = match words[..] {
        [] => false,
        [_] => true,
        [tag, _] if is_tag(tag) => true,
        _ => words.iter().all(|word| is_basic_type(word)),
    };
    (is_sure && head.has_simple_result).then(|| spelled(&kept))
}

/// What the configuration and the sources' enums say of a parameter of the first head.
fn configured(parameter: &Parameter<'_>, heads: &[&Head<'_>], table: &HintTable, scope: &Scope<'_>) -> Hints {
    let name = parameter.name.map_or("", |name| name.text);
    // An enum's constants may exist only in the branch that names it.
    let has_one_type = heads
        .iter()
        .flat_map(|other| &other.parameters)
        .all(|other| other.name.is_none_or(|own| own.text != name) || other.r#type == parameter.r#type);
    let by_type = if has_one_type { table.for_type(&parameter.r#type, scope) } else { Hints::default() };
    table.for_parameter(heads[0].name.text, name).or(by_type)
}

impl Call {
    /// `variants` has a head for each way through the `#if`s before the body; `None` if it cannot be read.
    pub fn plan<'a>(
        variants: &[Option<Head<'a>>],
        definition: &Definition<'a>,
        source: &Source<'a>,
        scope: &Scope<'_>,
        table: &HintTable,
    ) -> Self {
        let heads: Vec<_> = variants.iter().flatten().collect();
        let (Some(&head), mut call) = (heads.first(), Self::default()) else { return Self::default() };
        let tokens = scope.tokens_about(head.name.text, &definition.heads);
        if has_attribute(&tokens, "naked") {
            call.warnings.push("it is not traced, since a naked function can hold only assembly".into());
            return call;
        }
        let is_unknown =
            |name: &String| name != "return" && heads.iter().all(|own| !names(own).contains(&Some(name)));
        let unknown = table.parameters_named(head.name.text).filter(is_unknown);
        call.warnings.extend(
            unknown.map(|name| format!("[parameters] names `{name}`, which is none of its parameters")),
        );
        let are_all_read = heads.len() == variants.len();
        let is_in_all = |parameter: &&Parameter<'_>| {
            are_all_read
                && parameter
                    .name
                    .is_some_and(|name| heads.iter().all(|other| names(other).contains(&Some(name.text))))
        };
        let renaming_macros = renaming_macros(head, scope);
        let is_passed_on = |&(at, _): &(usize, _)| {
            renaming_macros
                .iter()
                .all(|found| found.parameters.get(at).is_none_or(|own| found.body.contains(own)))
        };
        let passed_on =
            head.parameters.iter().enumerate().filter(is_passed_on).map(|(_, parameter)| parameter);
        let shown: Vec<_> = passed_on.filter(is_in_all).take(MAX_PARAMETERS).collect();
        let is_complete = are_all_read
            && heads.iter().all(|other| names(other) == names(head) && other.parameters.len() == shown.len())
            && !head.parameters.iter().any(|parameter| hides_more(parameter, scope));
        if !is_complete {
            call.warnings.push(match head.parameters.len() > MAX_PARAMETERS {
                true => format!("only the first {MAX_PARAMETERS} parameters are shown"),
                false => "parameters that depend on an #if or a macro are not shown".into(),
            });
        }

        let (function, body) = (callee(head, scope), definition.body(source));
        let is_callable = is_complete
            && renaming_macros.is_empty()
            && heads.iter().all(|other| callee(other, scope) == function)
            && !names(head).contains(&Some(head.name.text));
        call.reenters = is_callable
            && !tokens.iter().any(says_noreturn)
            && !UNCERTAIN_NAMES.iter().any(|name| has_attribute(&tokens, name))
            && !heads.iter().any(|head| head.is_variadic)
            && !body.iter().any(|token| FRAME_BUILTINS.contains(&token.text));
        let subject = if call.reenters {
            Some(function)
        } else if is_callable {
            Some(format!(
                "({function})({})",
                names(head).into_iter().flatten().collect::<Vec<_>>().join(", ")
            ))
        } else {
            result_type(head, scope).filter(|own| {
                are_all_read && heads.iter().all(|other| result_type(other, scope).as_ref() == Some(own))
            })
        };
        call.marks_returns = !call.reenters && subject.is_some() && !definition.is_split;
        if !call.reenters && !call.marks_returns {
            call.warnings
                .push("its result is not shown; list any macros around its type under `attributes`".into());
        }

        let given: Vec<_> =
            shown.iter().map(|parameter| configured(parameter, &heads, table, scope)).collect();
        let arguments: Vec<_> = shown
            .iter()
            .zip(&given)
            .map(|(parameter, given)| Argument::new(parameter, given, scope))
            .collect();
        let guesser = Guesser {
            parameters: &shown,
            arguments: &arguments,
            has_hidden_parameters: !is_complete,
            body,
            source,
            scope,
        };

        let result = Type::of(&head.result, false);
        let has_one_result = heads.iter().all(|other| Type::of(&other.result, false) == result);
        let by_type = if has_one_result { table.for_type(&result, scope) } else { Hints::default() };
        let result_hints = table.for_parameter(head.name.text, "return").or(by_type);
        let guess =
            if subject.is_some() { guesser.result(&result, result_hints) } else { result_hints.into() };
        let hints = call.warn_if_unread("its result", guess);
        call.add(subject.as_deref().unwrap_or("int"), hints, &heads);

        for (at, (Argument { name, .. }, given)) in arguments.iter().zip(given).enumerate() {
            let hints = call.warn_if_unread(name, guesser.parameter(at, given));
            let is_known = |length: &&String| {
                *length == "return" || length.parse::<u32>().is_ok() || names(head).contains(&Some(length))
            };
            if let Some(length) = hints.length.as_ref().filter(|length| !is_known(length)) {
                call.warnings.push(format!("the length of {name}, `{length}`, is not a parameter"));
            }
            call.add(name, hints, &heads);
        }
        call
    }

    fn warn_if_unread(&mut self, what: &str, guess: Guess<'_>) -> Hints {
        self.warnings.extend(guess.possible_length.map(|length| {
            format!("{what} is shown as an address, since `{length}` may limit it; say how to read it under [parameters]")
        }));
        guess.hints
    }

    fn add(&mut self, subject: &str, mut hints: Hints, heads: &[&Head<'_>]) {
        let is_hidden = |constant: &String| heads.iter().any(|head| names(head).contains(&Some(constant)));
        hints
            .form
            .take_if(|form| matches!(form, Form::Enum { constants, .. } if constants.iter().any(is_hidden)));
        self.items.push(hints.around(subject));
        if let Some(Form::Enum { name, constants }) = hints.form {
            self.enums.push((name, constants));
        }
    }
}
