//! The configuration file, checked, and with the defaults of its rules.

use super::hdf5::{self, Wrapping};
use super::hints::{HintTable, Hints};
use super::model::{Config, Rules};
use super::spellings;
use crate::macros::CALL;
use anyhow::{anyhow, bail};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use toml::Spanned;
use toml::de::{DeTable, Deserializer};
use wildmatch::WildMatch;

type Text = Spanned<String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct ConfigFile {
    rules: Option<Rules>,
    headers: Vec<Text>,
    functions: Vec<Text>,
    exclude: Vec<Text>,
    skip: Vec<String>,
    attributes: Vec<Text>,
    r#macro: Option<Text>,
    types: BTreeMap<String, Text>,
    enums: BTreeMap<Text, Vec<Text>>,
    handles: BTreeMap<String, Text>,
    parameters: BTreeMap<Text, Text>,
    entry: Option<Text>,
    wrap: Option<Spanned<Wrapping>>,
    max_parameters: Option<Spanned<usize>>,
    typed_outputs: Option<Spanned<bool>>,
    tidy: Option<Spanned<bool>>,
}

/// An error, and the bytes of the file that it is about.
struct SpannedError(Range<usize>, String);

impl From<toml::de::Error> for SpannedError {
    fn from(error: toml::de::Error) -> Self {
        Self(error.span().unwrap_or_default(), error.message().into())
    }
}

fn checked(text: &Text, is_valid: impl Fn(&str) -> bool, expected: &str) -> Result<String, SpannedError> {
    match text.get_ref() {
        value if is_valid(value) => Ok(value.clone()),
        value => Err(SpannedError(text.span(), format!("`{value}` is not {expected}"))),
    }
}

fn is_name_with(text: &str, others: &str) -> bool {
    !text.is_empty()
        && text.chars().all(|own| own.is_ascii_alphanumeric() || own == '_' || others.contains(own))
}

fn name(text: &Text) -> Result<String, SpannedError> {
    checked(text, |text| is_name_with(text, ""), "a C name")
}

fn patterns(texts: &[Text]) -> Result<Vec<WildMatch>, SpannedError> {
    let expected = "a name or a pattern such as `mylib_*`, in which `*` is any text and `?` any character";
    texts
        .iter()
        .map(|text| Ok(WildMatch::new(&checked(text, |text| is_name_with(text, "*?"), expected)?)))
        .collect()
}

/// Single spaces between the words, then the stars.
fn type_key(written: &str) -> String {
    let words = written.split(|own: char| own == '*' || own.is_whitespace());
    let words: Vec<_> = words.filter(|word| !matches!(*word, "" | "const")).collect();
    words.join(" ") + &"*".repeat(written.matches('*').count())
}

impl Config {
    /// `path` is where `bytes` came from. With no file, both are empty.
    pub fn parse(bytes: &[u8], path: &Path, headers: &[PathBuf]) -> anyhow::Result<Self> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let text = text.trim_end();
        let read = ConfigFile::parse(text)
            .and_then(|written| written.into_config(path.parent().unwrap_or(path), headers));
        let config = read.map_err(|SpannedError(span, message)| {
            let line = 1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
            anyhow!("{}:{line}: {message}", path.display())
        })?;
        match (config.rules, config.headers.is_empty()) {
            (Rules::Hdf5, false) => bail!("{}: HDF5's rules take no header", path.display()),
            (Rules::Library, true) if config.functions.is_empty() => {
                bail!("{}: say what to trace with `headers` or `functions`, or give --header", path.display())
            }
            _ => Ok(config),
        }
    }
}

/// A name, or else a path, which then starts with a `/` that stands for the file's directory.
fn skip_pattern(written: &str) -> WildMatch {
    match written.contains('/') {
        true => WildMatch::new(&format!("/{}", written.trim_start_matches("./").trim_matches('/'))),
        false => WildMatch::new(written),
    }
}

impl ConfigFile {
    fn parse(text: &str) -> Result<Self, SpannedError> {
        let mut file = DeTable::parse(text)?;
        if let Some(key) = spellings::misplaced_list(file.get_ref()) {
            return Err(SpannedError(key.span(), format!("`{key}` must stand above the first [table]")));
        }
        spellings::normalize(file.get_mut());
        Ok(Self::deserialize(Deserializer::from(file))?)
    }

    fn into_config(self, directory: &Path, more_headers: &[PathBuf]) -> Result<Config, SpannedError> {
        let own_headers = self.headers.iter().map(|header| directory.join(header.get_ref()));
        let headers: Vec<_> = own_headers.chain(more_headers.iter().cloned()).collect();
        let chooses_functions = !headers.is_empty() || !self.functions.is_empty();
        let rules = self.rules.unwrap_or(if chooses_functions { Rules::Library } else { Rules::Hdf5 });
        self.refuse_keys_of_other_rules(rules)?;
        let (skipped, attributes, macro_name): (&[&str], &[&str], _) = match rules {
            Rules::Hdf5 => (&hdf5::SKIPPED_FILES, &hdf5::ATTRIBUTES, hdf5::MACRO),
            Rules::Library => (&[], &[], CALL),
        };
        let own_attributes = self.attributes.iter().map(name);
        Ok(Config {
            rules,
            headers,
            functions: patterns(&self.functions)?,
            exclude: patterns(&self.exclude)?,
            skip: self
                .skip
                .iter()
                .map(String::as_str)
                .chain(skipped.iter().copied())
                .map(skip_pattern)
                .collect(),
            directory: directory.into(),
            attributes: own_attributes
                .chain(attributes.iter().map(|&word| Ok(word.into())))
                .collect::<Result<_, _>>()?,
            macro_name: self.r#macro.as_ref().map_or(Ok(macro_name.into()), name)?,
            hdf5: if rules == Rules::Hdf5 { self.hdf5_options()? } else { hdf5::Options::default() },
            hints: if rules == Rules::Library { self.hints()? } else { HintTable::default() },
        })
    }

    fn refuse_keys_of_other_rules(&self, rules: Rules) -> Result<(), SpannedError> {
        let (keys, needs) = match rules {
            Rules::Hdf5 => (
                vec![
                    ("enums", self.enums.keys().next().map(Spanned::span)),
                    ("handles", self.handles.values().next().map(Spanned::span)),
                    ("parameters", self.parameters.keys().next().map(Spanned::span)),
                ],
                "is not for HDF5's rules; choose a library's functions with `headers` or `functions`",
            ),
            Rules::Library => (
                vec![
                    ("entry", self.entry.as_ref().map(Spanned::span)),
                    ("wrap", self.wrap.as_ref().map(Spanned::span)),
                    ("max-parameters", self.max_parameters.as_ref().map(Spanned::span)),
                    ("typed-outputs", self.typed_outputs.as_ref().map(Spanned::span)),
                    ("tidy", self.tidy.as_ref().map(Spanned::span)),
                ],
                "needs `rules = \"hdf5\"`",
            ),
        };
        let stray =
            keys.into_iter().find_map(|(key, span)| Some(SpannedError(span?, format!("`{key}` {needs}"))));
        stray.map_or(Ok(()), Err)
    }

    fn hdf5_options(&self) -> Result<hdf5::Options, SpannedError> {
        let mut options = hdf5::Options::default();
        for (r#type, code) in &self.types {
            let expected = "a code: one lower-case letter, or a capital and a letter. \
                For a library other than HDF5, give `headers` or `functions`";
            options.codes.insert(type_key(r#type), checked(code, hdf5::is_code, expected)?);
        }
        Ok(hdf5::Options {
            entry: self.entry.as_ref().map_or(Ok(options.entry), name)?,
            wrapping: self.wrap.as_ref().map_or(options.wrapping, |wrap| *wrap.get_ref()),
            max_parameters: self
                .max_parameters
                .as_ref()
                .map_or(options.max_parameters, |most| *most.get_ref()),
            has_typed_outputs: self.typed_outputs.as_ref().is_some_and(|typed| *typed.get_ref()),
            tidies: self.tidy.as_ref().is_none_or(|tidy| *tidy.get_ref()),
            codes: options.codes,
        })
    }

    fn hints(&self) -> Result<HintTable, SpannedError> {
        let mut table = HintTable::default();
        for (r#type, constants) in self.enums.iter().filter(|(_, constants)| !constants.is_empty()) {
            let key = type_key(&checked(r#type, |text| is_name_with(text, " "), "a type's name")?);
            table.enums.insert(key, constants.iter().map(name).collect::<Result<_, _>>()?);
        }
        for (r#type, kind) in &self.handles {
            let kind = checked(kind, |text| is_name_with(text, " -."), "a word for a kind of handle")?;
            table.types.insert(type_key(r#type), Hints::handle(kind));
        }
        let parse = |words: &Text| {
            Hints::parse(words.get_ref(), &table.enums).map_err(|message| SpannedError(words.span(), message))
        };
        for (r#type, words) in &self.types {
            table.types.insert(type_key(r#type), parse(words)?);
        }
        for (pattern, words) in &self.parameters {
            let is_valid = |text: &str| is_name_with(text, "*?.") && text.matches('.').count() == 1;
            let pattern =
                checked(pattern, is_valid, "of the form \"function.parameter\" or \"function.return\"")?;
            table.parameters.push((WildMatch::new(&pattern), parse(words)?));
        }
        table.parameters.sort_by_key(|(pattern, _)| {
            std::cmp::Reverse(pattern.pattern_chars().iter().filter(|&&own| own != '*').count())
        });
        Ok(table)
    }
}
