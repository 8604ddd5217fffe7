//! What the compiler cannot know about a value, and the `TK_AS_` macros that say it.

use crate::syntax::scope::Scope;
use crate::syntax::types::{Type, is_basic_type, is_qualifier};
use std::collections::BTreeMap;
use wildmatch::WildMatch;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    In,
    Out,
    Both,
}

#[derive(Clone, PartialEq)]
pub enum Form {
    /// As its C type says, with nothing guessed.
    Plain,
    String,
    Hex,
    Bool,
    Enum {
        name: String,
        constants: Vec<String>,
    },
    Handle(String),
}

#[derive(Clone, Default, PartialEq)]
pub struct Hints {
    pub direction: Option<Direction>,
    pub form: Option<Form>,
    pub length: Option<String>,
    pub is_indirect: bool,
}

/// The configuration's.
#[derive(Default)]
pub struct HintTable {
    /// By the type's name, then any stars.
    pub types: BTreeMap<String, Hints>,
    pub enums: BTreeMap<String, Vec<String>>,
    /// By `function.parameter`, the most exact pattern first.
    pub parameters: Vec<(WildMatch, Hints)>,
}

impl Form {
    fn of_enum(name: &str, constants: Vec<String>) -> Self {
        Self::Enum { name: name.replace(' ', "_"), constants }
    }
}

impl Hints {
    pub fn handle(kind: String) -> Self {
        Self { form: Some(Form::Handle(kind)), ..Self::default() }
    }

    pub fn parse(words: &str, enums: &BTreeMap<String, Vec<String>>) -> Result<Self, String> {
        let mut hints = Self::default();
        let spaced = words.replace(',', " ").split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        for word in spaced.replace("[ ", "[").replace(" ]", "]").replace('[', " [").split_ascii_whitespace() {
            let is_length = |name: &&str| {
                !name.is_empty() && name.chars().all(|own| own.is_ascii_alphanumeric() || own == '_')
            };
            match (word, word.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).filter(is_length)) {
                (_, Some(length)) => hints.length = Some(length.into()),
                ("in", _) => hints.direction = Some(Direction::In),
                ("out", _) => hints.direction = Some(Direction::Out),
                ("inout", _) => hints.direction = Some(Direction::Both),
                ("string", _) => hints.form = Some(Form::String),
                ("hex" | "address", _) => hints.form = Some(Form::Hex),
                ("bool", _) => hints.form = Some(Form::Bool),
                _ if enums.contains_key(word) => hints.form = Some(Form::of_enum(word, enums[word].clone())),
                _ if word == "plain" || is_basic_type(word) => hints.form = Some(Form::Plain),
                _ => {
                    return Err(format!(
                        "`{word}` is not in, out, inout, string, hex, address, bool, plain, a [length], or a name under [enums]"
                    ));
                }
            }
        }
        Ok(hints)
    }

    /// Fills what these leave open.
    pub fn or(self, other: Self) -> Self {
        Self {
            direction: self.direction.or(other.direction),
            form: self.form.or(other.form),
            length: self.length.or(other.length),
            is_indirect: self.is_indirect || other.is_indirect,
        }
    }

    pub fn around(&self, subject: &str) -> String {
        let mut text = match &self.form {
            None | Some(Form::Plain) => subject.into(),
            Some(Form::String) => format!("TK_AS_STRING({subject})"),
            Some(Form::Hex) => format!("TK_AS_HEX({subject})"),
            Some(Form::Bool) => format!("TK_AS_BOOL({subject})"),
            Some(Form::Enum { name, .. }) => format!("TK_AS_ENUM({subject}, {name})"),
            Some(Form::Handle(kind)) => format!("TK_AS_HANDLE({subject}, \"{kind}\")"),
        };
        if self.is_indirect {
            text = format!("TK_AS_INDIRECT({text})");
        }
        if let Some(length) = &self.length {
            text = format!("TK_AS_ARRAY({text}, {length})");
        }
        match self.direction {
            None => text,
            Some(Direction::In) => format!("TK_AS_IN({text})"),
            Some(Direction::Out) => format!("TK_AS_OUT({text})"),
            Some(Direction::Both) => format!("TK_AS_INOUT({text})"),
        }
    }
}

impl HintTable {
    pub fn for_parameter(&self, function: &str, parameter: &str) -> Hints {
        let key = format!("{function}.{parameter}");
        let found = self.parameters.iter().find(|(pattern, _)| pattern.matches(&key));
        found.map(|(_, hints)| hints.clone()).unwrap_or_default()
    }

    /// The parameters that the keys without a wildcard name for this function.
    pub fn parameters_named(&self, function: &str) -> impl Iterator<Item = String> {
        let keys = self.parameters.iter().map(|(pattern, _)| pattern.pattern());
        let exact = keys.filter(|key| !key.contains(['*', '?']));
        exact.filter_map(move |key| Some(key.strip_prefix(function)?.strip_prefix('.')?.into()))
    }

    /// Those of the outermost typedef that has any. An enum of the sources needs no entry.
    pub fn for_type(&self, r#type: &Type, scope: &Scope<'_>) -> Hints {
        let mut is_certain = true;
        for step in scope.unfolded(r#type) {
            let unqualified: Vec<_> = step.words.iter().filter(|word| !is_qualifier(word)).cloned().collect();
            for name in step.names().chain([unqualified.join(" ")]) {
                is_certain &= scope.typedef(&name).is_none() || !scope.is_ambiguous(&name);
                if let Some(hints) = self.for_name(&name, step.stars, is_certain.then_some(scope)) {
                    return hints;
                }
            }
        }
        Hints::default()
    }

    fn for_name(&self, name: &str, stars: usize, scope: Option<&Scope<'_>>) -> Option<Hints> {
        if let Some(hints) =
            (0..=stars).rev().find_map(|own| self.types.get(&(name.to_string() + &"*".repeat(own))))
        {
            return Some(hints.clone());
        }
        let constants =
            self.enums.get(name).cloned().or_else(|| scope?.constants(name)).filter(|_| stars <= 1)?;
        Some(Hints { form: Some(Form::of_enum(name, constants)), ..Hints::default() })
    }
}
