//! What to trace and how to show it, with the defaults filled in.

use super::hdf5;
use super::hints::HintTable;
use serde::Deserialize;
use std::path::{Path, PathBuf};
use wildmatch::WildMatch;

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Rules {
    Hdf5,
    Library,
}

pub struct Config {
    pub(crate) rules: Rules,
    pub(crate) headers: Vec<PathBuf>,
    pub(crate) functions: Vec<WildMatch>,
    pub(crate) exclude: Vec<WildMatch>,
    pub(super) skip: Vec<WildMatch>,
    /// The file's own, from which its paths start.
    pub(super) directory: PathBuf,
    pub(crate) attributes: Vec<String>,
    pub(crate) macro_name: String,
    pub(crate) hdf5: hdf5::Options,
    pub(crate) hints: HintTable,
}

impl Config {
    pub fn skips(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default();
        let real = |directory: &Path| Path::new(".").join(directory).canonicalize().ok();
        let below = || Some(real(path.parent()?)?.strip_prefix(real(&self.directory)?).ok()?.join(name));
        self.skip.iter().any(|pattern| match pattern.pattern_chars().contains(&'/') {
            true => below().is_some_and(|path| {
                path.ancestors().any(|start| pattern.matches(&format!("/{}", start.display())))
            }),
            false => pattern.matches(&name.to_string_lossy()),
        })
    }
}

pub fn any_matches(patterns: &[WildMatch], name: &str) -> bool {
    patterns.iter().any(|pattern| pattern.matches(name))
}
