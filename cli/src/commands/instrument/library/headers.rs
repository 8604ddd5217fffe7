//! The public headers, and those that a source includes, each read once.

use crate::commands::instrument::config::Config;
use crate::commands::instrument::known::{Known, Scope};
use crate::commands::instrument::lexer::{Source, decode, encode};
use crate::commands::instrument::outline::Outline;
use crate::commands::instrument::{depth, files};
use anyhow::{Context, bail};
use std::collections::{HashMap, HashSet, VecDeque};
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub struct Headers<'c> {
    config: &'c Config,
    public: Vec<(PathBuf, Rc<Known>)>,
    /// By real path.
    cache: HashMap<PathBuf, Rc<Known>>,
}

impl<'c> Headers<'c> {
    pub fn read(config: &'c Config) -> anyhow::Result<Self> {
        let mut headers = Self { config, public: Vec::new(), cache: HashMap::new() };
        for path in &config.headers {
            let known = headers.load(path).with_context(|| path.display().to_string())?;
            if known.functions.is_empty() && config.functions.is_empty() && config.headers.len() == 1 {
                bail!(
                    "{}: it declares no function; name the headers that do, or give `functions` in a --config file",
                    path.display()
                );
            }
            headers.public.push((path.clone(), known));
        }
        Ok(headers)
    }

    pub fn declare(&self, function: &str) -> bool {
        self.public.iter().any(|(_, header)| header.functions.contains_key(function))
    }

    fn load(&mut self, path: &Path) -> io::Result<Rc<Known>> {
        let path = path.canonicalize()?;
        if let Some(known) = self.cache.get(&path) {
            return Ok(known.clone());
        }
        let text = decode(&files::read(&path)?);
        let source = Source::new(&text);
        depth::check(&source)
            .map_err(|problem| io::Error::other(format!("line {}: {}", problem.line, problem.cause)))?;
        let known = Rc::new(Known::of(&source, &Outline::of(&source), &self.config.attributes));
        Ok(self.cache.entry(path).or_insert(known).clone())
    }

    /// A quoted `#include` is looked for beside its file and the public headers, and in the directories above them.
    pub fn scope(&mut self, path: &Path, own: Rc<Known>) -> Scope<'c> {
        let mut waiting: VecDeque<_> =
            [(path.to_path_buf(), own)].into_iter().chain(self.public.clone()).collect();
        let (mut files, mut seen) = (Vec::new(), HashSet::new());
        while let Some((path, known)) = waiting.pop_front() {
            if !seen.insert(Rc::as_ptr(&known)) {
                continue;
            }
            for name in &known.includes {
                let name = OsString::from_vec(encode(name));
                let starts = [&path].into_iter().chain(&self.config.headers);
                let starts: Vec<_> = starts.filter_map(|file| std::path::absolute(file).ok()).collect();
                // Only a path with a directory in it is likely to start at a project's root.
                let levels = if name.as_encoded_bytes().contains(&b'/') { usize::MAX } else { 1 };
                let directories = starts.iter().flat_map(|file| file.ancestors().skip(1).take(levels));
                let mut places = directories.map(|directory| directory.join(&name));
                waiting.extend(places.find_map(|place| self.load(&place).ok().map(|found| (place, found))));
            }
            files.push(known);
        }
        Scope { files, attributes: &self.config.attributes }
    }
}
