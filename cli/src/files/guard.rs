//! Keeps an output from replacing what it was made from.

use crate::files::input::{is_standard_stream, regular_file};
use crate::files::output::name_of_output;
use anyhow::ensure;
use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use tracekit_analysis::timeline::Destination;

/// A command's inputs, by whatever names.
#[derive(Default)]
pub struct Guard {
    identities: HashSet<(u64, u64)>,
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    regular_file(path).map(|found| (found.dev(), found.ino()))
}

impl Guard {
    /// `-` is standard input. False if the file was an input already.
    pub fn protect(&mut self, input: &Path) -> bool {
        let input = if is_standard_stream(input) { Path::new("/dev/stdin") } else { input };
        identity(input).is_none_or(|identity| self.identities.insert(identity))
    }

    pub fn check(&self, output: &Path) -> anyhow::Result<()> {
        if is_standard_stream(output) {
            return Ok(());
        }
        let name = name_of_output(output);
        ensure!(
            !identity(output).is_some_and(|identity| self.identities.contains(&identity)),
            "{name}: the output would replace one of the inputs"
        );
        Destination::check_name(output)
    }
}
