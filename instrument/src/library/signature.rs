//! What each parameter's name and type suggest that it is.

use crate::config::hints::{Form, Hints};
use crate::syntax::parameter::Parameter;
use crate::syntax::scope::Scope;
use crate::syntax::types::{Type, is_tag};

/// A name with one of these suffixes is that of a length, rather than of a capacity or a count of other things.
const LENGTH_SUFFIXES: [&str; 7] = ["len", "lens", "length", "lengths", "nbyte", "bytes", "chars"];
const SIZE_SUFFIXES: [&str; 7] = ["size", "sizes", "siz", "sz", "count", "cnt", "capacity"];
const SIZE_WORDS: [&str; 13] =
    ["n", "nb", "cb", "cch", "num", "len", "length", "size", "bytes", "max", "used", "nitems", "nmemb"];
const SIZE_TYPES: [&str; 6] = ["size_t", "ssize_t", "socklen_t", "ptrdiff_t", "gsize", "gssize"];
/// Where a buffer ends, as an index or as a pointer.
const END_WORDS: [&str; 5] = ["end", "last", "limit", "stop", "e"];
/// A number whose name ends in one of these measures no buffer.
const OTHER_WORDS: [&str; 36] = [
    "flag", "flags", "mode", "mask", "option", "options", "opts", "type", "kind", "level", "priority",
    "version", "fd", "id", "handle", "port", "timeout", "seed", "base", "index", "idx", "i", "offset", "pos",
    "line", "code", "status", "err", "error", "errnum", "value", "val", "out", "result", "enable", "enabled",
];
const OTHER_TYPES: [&str; 15] = [
    "struct", "union", "enum", "float", "double", "bool", "_Bool", "va_list", "mode_t", "pid_t", "uid_t",
    "gid_t", "time_t", "locale_t", "wchar_t",
];

/// What a pointer leads to.
#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Char,
    Byte,
    Number,
    String,
    Pointer,
}

/// How much an integer, or a pointer to one, looks like the length of something.
#[derive(Clone, Copy, PartialEq)]
pub enum Likeness {
    /// It is no integer, or is plainly something else.
    None,
    /// Nothing says either way.
    Possible,
    /// Its name or its type is that of a size.
    Likely,
}

/// One parameter.
pub struct Argument<'a> {
    pub name: &'a str,
    /// In lower case, without underscores.
    pub folded: String,
    /// With its typedefs resolved.
    pub r#type: Type,
    pub element: Option<Element>,
    pub likeness: Likeness,
    pub has_size_name: bool,
    pub has_end_name: bool,
    /// Its type is defined out of sight, and may be text, as `gchar` and `LPCSTR` are.
    pub has_unknown_type: bool,
}

/// Those of `max_key_len` or `maxKeyLen`, in lower case.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in " ".chars().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_ascii_lowercase() && letter.is_ascii_uppercase()).then_some('_'));
        spaced.push(letter.to_ascii_lowercase());
    }
    let words = spaced.split(|letter: char| letter == '_' || letter.is_ascii_digit());
    words.filter(|word| !word.is_empty()).map(String::from).collect()
}

pub fn element_of(r#type: &Type, scope: &Scope<'_>) -> Option<Element> {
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

impl<'a> Argument<'a> {
    /// `given` is what the configuration says of it.
    pub fn new(parameter: &Parameter<'a>, given: &Hints, scope: &Scope<'_>) -> Self {
        let name = parameter.name.map_or("", |name| name.text);
        let (words, mut steps) = (words_of(name), scope.unfolded(&parameter.r#type));
        let has_word = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
        let has_type = |list: &[&str]| steps.iter().any(|step| list.iter().any(|word| step.has(word)));
        let (has_size_type, has_other_type) = (has_type(&SIZE_TYPES), has_type(&OTHER_TYPES));
        let r#type = steps.pop().unwrap_or_default();
        let element = element_of(&r#type, scope);
        let has_unknown_type = !r#type.words.iter().any(|word| is_tag(word))
            && !r#type.is_function
            && r#type.names().any(|name| !name.ends_with("_t") && !scope.is_decoration(&name));

        let is_char = r#type.has("char") && !r#type.has("unsigned");
        let is_integer = match r#type.stars {
            0 => !is_char && !r#type.is_function,
            1 => element == Some(Element::Number) || has_size_type,
            _ => false,
        };
        let joined = words.concat();
        let has_size_name = has_word(&SIZE_WORDS)
            || LENGTH_SUFFIXES.iter().chain(&SIZE_SUFFIXES).any(|suffix| joined.ends_with(suffix));
        let has_end_name = has_word(&END_WORDS);
        let has_other_name =
            !has_end_name && words.last().is_some_and(|last| OTHER_WORDS.contains(&last.as_str()));
        let likeness = if !is_integer || has_other_type || !matches!(given.form, None | Some(Form::Plain)) {
            Likeness::None
        } else if has_size_name || has_size_type && !has_other_name {
            Likeness::Likely
        } else if has_size_type || !has_other_name {
            Likeness::Possible
        } else {
            Likeness::None
        };
        let folded = name.replace('_', "").to_ascii_lowercase();
        Self { name, folded, r#type, element, likeness, has_size_name, has_end_name, has_unknown_type }
    }

    pub fn ends_with_any(&self, suffixes: &[&str]) -> bool {
        suffixes.iter().any(|suffix| self.folded.ends_with(suffix))
    }

    pub fn has_length_name(&self) -> bool {
        self.ends_with_any(&LENGTH_SUFFIXES)
    }

    pub fn is_value(&self) -> bool {
        self.r#type.stars == 0
    }

    /// It points to characters or bytes.
    pub fn is_buffer(&self) -> bool {
        matches!(self.element, Some(Element::Char | Element::Byte))
    }
}
