//! The options of HDF5's rules, and their defaults.

use serde::Deserialize;
use std::collections::HashMap;

pub const MACRO: &str = "H5TRACE";
pub const ATTRIBUTES: [&str; 1] = ["H5_ATTR_UNUSED"];
/// They use only the public interface, and have no entry macros.
pub const SKIPPED_FILES: [&str; 2] = ["H5FDmulti.c", "H5FDstdio.c"];

#[derive(Clone, Copy, Deserialize, PartialEq)]
pub enum Wrapping {
    #[serde(rename = "1.10.6")]
    Early,
    /// Agrees with clang-format.
    #[serde(rename = "1.10.8")]
    Late,
}

pub struct Options {
    /// By the type's words, then any stars.
    pub codes: HashMap<String, String>,
    /// How the entry macros' names start.
    pub entry: String,
    pub wrapping: Wrapping,
    pub max_parameters: usize,
    pub has_typed_outputs: bool,
    pub tidies: bool,
}

impl Default for Options {
    fn default() -> Self {
        let rows = include_str!("hdf5-types.tsv").lines().filter_map(|row| row.split_once('\t'));
        Self {
            codes: rows.map(|(r#type, code)| (r#type.into(), code.into())).collect(),
            entry: "FUNC_ENTER".into(),
            wrapping: Wrapping::Early,
            max_parameters: 12,
            has_typed_outputs: false,
            tidies: true,
        }
    }
}

pub fn is_code(text: &str) -> bool {
    matches!(text.as_bytes(), [b'a'..=b'z'] | [b'A'..=b'Z', b'a'..=b'z' | b'A'..=b'Z'])
}
