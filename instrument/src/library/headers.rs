//! The public headers, and those that a source includes, each read once.

use crate::config::Config;
use crate::syntax::depth;
use crate::syntax::lexer::{Source, decode, encode};
use crate::syntax::outline::Outline;
use crate::syntax::scope::{Declarations, Scope};
use anyhow::{Context, bail};
use std::collections::{HashMap, HashSet, VecDeque};
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// How the caller reads a header.
pub type ReadFile = fn(&Path) -> io::Result<Vec<u8>>;

pub struct Headers<'c> {
    config: &'c Config,
    read_file: ReadFile,
    public: Vec<(PathBuf, Rc<Declarations>)>,
    /// By real path.
    cache: HashMap<PathBuf, Rc<Declarations>>,
}

impl<'c> Headers<'c> {
    pub fn read(config: &'c Config, read_file: ReadFile) -> anyhow::Result<Self> {
        let mut headers = Self { config, read_file, public: Vec::new(), cache: HashMap::new() };
        for path in &config.headers {
            let declared = headers.load(path).with_context(|| path.display().to_string())?;
            if declared.functions.is_empty() && config.functions.is_empty() && config.headers.len() == 1 {
                bail!(
                    "{}: it declares no function; name the headers that do, or give `functions` in a --config file",
                    path.display()
                );
            }
            headers.public.push((path.clone(), declared));
        }
        Ok(headers)
    }

    pub fn declare(&self, function: &str) -> bool {
        self.public.iter().any(|(_, header)| header.functions.contains_key(function))
    }

    fn load(&mut self, path: &Path) -> io::Result<Rc<Declarations>> {
        let path = path.canonicalize()?;
        if let Some(declared) = self.cache.get(&path) {
            return Ok(declared.clone());
        }
        let text = decode(&(self.read_file)(&path)?);
        let source = Source::new(&text);
        depth::check(&source)
            .map_err(|problem| io::Error::other(format!("line {}: {}", problem.line, problem.message)))?;
        let declared = Rc::new(Declarations::of(&source, &Outline::of(&source), &self.config.attributes));
        Ok(self.cache.entry(path).or_insert(declared).clone())
    }

    /// A quoted `#include` is looked for beside its file and the public headers, and in the directories above them.
    pub fn scope(&mut self, path: &Path, own: Rc<Declarations>) -> Scope<'c> {
        let mut waiting: VecDeque<_> =
            [(path.to_path_buf(), own)].into_iter().chain(self.public.clone()).collect();
        let (mut files, mut seen) = (Vec::new(), HashSet::new());
        while let Some((path, declared)) = waiting.pop_front() {
            if !seen.insert(Rc::as_ptr(&declared)) {
                continue;
            }
            for name in &declared.includes {
                let name = OsString::from_vec(encode(name));
                let starts = [&path].into_iter().chain(&self.config.headers);
                let starts: Vec<_> = starts.filter_map(|file| std::path::absolute(file).ok()).collect();
                // Only a path with a directory in it is likely to start at a project's root.
                let levels = if name.as_encoded_bytes().contains(&b'/') { usize::MAX } else { 1 };
                let directories = starts.iter().flat_map(|file| file.ancestors().skip(1).take(levels));
                let mut candidates = directories.map(|directory| directory.join(&name));
                waiting.extend(candidates.find_map(|path| self.load(&path).ok().map(|found| (path, found))));
            }
            files.push(declared);
        }
        Scope { files, attributes: &self.config.attributes }
    }
}
