//! Rewrites one file after another by the configured rules.

use crate::config::{Config, Rules};
use crate::edits::{LineMap, Rewrite};
use crate::library::{Library, ReadFile};
use crate::problem::Problem;
use crate::syntax::depth;
use crate::syntax::lexer::{Source, decode, encode};
use crate::{diff, hdf5, removal};
use std::path::Path;

enum Job<'c> {
    Hdf5(&'c Config),
    Library(Library<'c>),
    Removal(&'c Config),
}

pub struct Rewriter<'c> {
    job: Job<'c>,
    has_functions: bool,
    has_errors: bool,
    has_hdf5_code: bool,
    has_other_code: bool,
}

/// What became of one file.
pub struct Rewritten {
    pub bytes: Vec<u8>,
    /// In the order of their lines.
    pub problems: Vec<Problem>,
    /// How many were instrumented, or lost their macros.
    pub functions: usize,
    line_map: LineMap,
}

impl<'c> Rewriter<'c> {
    /// One that writes macros. It reads the configured headers now, and included ones as it meets them.
    pub fn instrumenting(config: &'c Config, read_file: ReadFile) -> anyhow::Result<Self> {
        Ok(Self::new(match config.rules {
            Rules::Hdf5 => Job::Hdf5(config),
            Rules::Library => Job::Library(Library::new(config, read_file)?),
        }))
    }

    /// One that takes them out again.
    pub fn removing(config: &'c Config) -> Self {
        Self::new(Job::Removal(config))
    }

    fn new(job: Job<'c>) -> Self {
        Self { job, has_functions: false, has_errors: false, has_hdf5_code: false, has_other_code: false }
    }

    /// `path` only says where to look for the file's `#include`s.
    pub fn rewrite(&mut self, path: &Path, bytes: &[u8]) -> Rewritten {
        let rewrite = self.try_rewrite(path, bytes).unwrap_or_else(|problem| Rewrite {
            text: decode(bytes),
            line_map: LineMap::default(),
            problems: [problem].into(),
            functions: 0,
        });
        self.has_functions |= rewrite.functions > 0;
        self.has_errors |= rewrite.problems.iter().any(|problem| problem.is_error);
        Rewritten {
            bytes: encode(&rewrite.text),
            problems: rewrite.problems.into_iter().collect(),
            functions: rewrite.functions,
            line_map: rewrite.line_map,
        }
    }

    fn try_rewrite(&mut self, path: &Path, bytes: &[u8]) -> Result<Rewrite, Problem> {
        if encoding_rs::Encoding::for_bom(bytes).is_some_and(|(encoding, _)| !encoding.is_ascii_compatible())
        {
            let message = "this is UTF-16, which C compilers on Linux do not read; save it as UTF-8".into();
            return Err(Problem { line: 1, message, is_error: true });
        }
        let text = decode(bytes);
        *(if text.contains("H5") { &mut self.has_hdf5_code } else { &mut self.has_other_code }) = true;
        let source = Source::new(&text);
        depth::check(&source)?;
        Ok(match &mut self.job {
            Job::Hdf5(config) => hdf5::instrument(&source, config),
            Job::Library(library) => library.instrument(path, &source),
            Job::Removal(config) => removal::remove(&source, config),
        })
    }

    /// For after the last file: a warning, if the rules found nothing to do in any.
    pub fn final_warning(&self) -> Option<&'static str> {
        match self.job {
            _ if self.has_functions => None,
            Job::Library(_) if !self.has_errors => {
                Some("these files define none of the functions to be traced")
            }
            Job::Hdf5(_) if self.has_other_code && !self.has_hdf5_code => {
                Some("no function of HDF5's was found; for another library, give --header")
            }
            _ => None,
        }
    }
}

impl Rewritten {
    /// The changes from `old`, the bytes that were rewritten, as a unified diff for `patch -p0`.
    pub fn patch(&self, path: &Path, old: &[u8]) -> Vec<u8> {
        diff::unified(path, old, &self.bytes, &self.line_map)
    }
}
