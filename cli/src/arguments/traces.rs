//! The traces that a command is given: files, directories or standard input, merged.

use crate::files::following::Following;
use crate::files::input::{Input, is_standard_stream, name_of, regular_file};
use crate::files::runs::RunChoice;
use crate::files::traces::Files;
use crate::terminal::messages::{Done, exit_for_usage};
use anyhow::{Context, bail};
use clap::{Args, ValueEnum};
use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use tracekit_analysis::diagnostics::explain;
use tracekit_analysis::timeline::paje;
use tracekit_core::memory::Heap;
use tracekit_core::rastro::{self, ClockSync, Merge};
use tracekit_core::recorder::TAIL_EXTENSION;
use tracekit_core::views::Inputs;

#[derive(Args)]
pub struct TraceArguments {
    /// Recorded directories, rastro (.rst) files, captured packets, RAM dumps, or - for standard input
    #[arg(value_name = "TRACE", required = true)]
    paths: Vec<PathBuf>,
    /// Correct the hosts' clocks by this clock-sync file
    #[arg(long, value_name = "FILE")]
    sync: Option<PathBuf>,
    /// Read the files as this rastro generation, rather than detecting it
    #[arg(long, value_enum, ignore_case = true)]
    generation: Option<Generation>,
    /// Of the runs recorded into one directory, read only this one: its number from 1, last, or all [default: all, with a warning]
    #[arg(long, value_name = "RUN")]
    run: Option<RunChoice>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Generation {
    /// libRastro and JRastro
    G1,
    /// librastro and akypuera
    G2,
}

/// What there is to draw.
pub enum Trace {
    Events(Box<Merge<'static, Input>>),
    Paje { input: Input, name: String },
}

impl TraceArguments {
    /// Reads each file up to its first event. Fails if none is usable.
    pub fn open(&self, following: Option<Following>) -> anyhow::Result<(Merge<'static, Input>, Files)> {
        let (inputs, mut files) = self.open_inputs(following)?;
        Ok((self.merge(inputs, &mut files)?, files))
    }

    /// Like `open`, but the trace may also be a Paje file.
    pub fn open_any(&self, following: Option<Following>) -> anyhow::Result<(Trace, Files)> {
        let (mut inputs, mut files) = self.open_inputs(following)?;
        // The files of a directory were picked for being rastro.
        let given: HashSet<_> = self.paths.iter().collect();
        for (position, path) in files.paths.iter().enumerate().filter(|(_, path)| given.contains(path)) {
            // A peek would wait for bytes that a live stream may not send for long.
            if files.is_followed() && regular_file(path).is_none() {
                continue;
            }
            let name = name_of(path);
            if !paje::is_paje(&inputs[position].peek(paje::HEAD_BYTES).with_context(|| name.clone())?) {
                continue;
            }
            if inputs.len() > 1 {
                exit_for_usage(format_args!("{name}: a Paje file cannot be merged with other files"));
            }
            if self.sync.is_some() || self.generation.is_some() {
                exit_for_usage(format_args!("{name}: --sync and --generation are not for Paje files"));
            }
            if self.run.is_some() || files.is_followed() {
                exit_for_usage(format_args!("{name}: --run and --follow are not for Paje files"));
            }
            return Ok((Trace::Paje { input: inputs.remove(0), name }, files));
        }
        Ok((Trace::Events(Box::new(self.merge(inputs, &mut files)?)), files))
    }

    fn open_inputs(&self, following: Option<Following>) -> anyhow::Result<(Vec<Input>, Files)> {
        let mut inputs = Vec::new();
        let mut files = Files::new(following, self.sync.as_deref());
        self.sync.iter().for_each(|path| _ = files.guard.protect(path));
        // A writer that is killed while it begins a file leaves a buffer alone, with no event in it.
        let is_lone_buffer = |path: &Path| owner_of_buffer(path).is_some_and(|owner| !owner.exists());
        for given in self.paths.iter().filter(|path| self.paths.len() == 1 || !is_lone_buffer(path)) {
            for path in trace_files_in(given, files.following.as_mut()).with_context(|| name_of(given))? {
                // A file that is named twice, say by itself and through its directory, is read once.
                if files.guard.protect(&path) {
                    inputs.push(Input::open(&path).with_context(|| name_of(&path))?);
                    files.paths.push(path);
                }
            }
        }
        Ok((inputs, files))
    }

    fn merge(&self, inputs: Vec<Input>, files: &mut Files) -> anyhow::Result<Merge<'static, Input>> {
        let generation = self.generation.map(|generation| match generation {
            Generation::G1 => rastro::Generation::G1,
            Generation::G2 => rastro::Generation::G2,
        });
        let mut merge = Merge::new(generation, Heap::GLOBAL);
        if let Some(path) = &self.sync {
            let mut input = Input::open(path).with_context(|| name_of(path))?;
            merge.set_sync(
                ClockSync::read(&mut input, Heap::GLOBAL).map_err(explain).with_context(|| name_of(path))?,
            );
        }
        for input in inputs {
            merge.add_source(input.for_merge(files.is_followed()))?;
        }
        files.begin_following(&mut merge)?;
        match self.run {
            Some(choice) => files.keep_run(&mut merge, choice)?,
            None => files.warn_of_runs(&mut merge)?,
        }
        while let Err(damage) = merge.start() {
            files.report(damage);
        }
        // Views are chosen by the first events.
        files.wait_for_first_event(&mut merge).map_err(explain)?;
        if merge.origins().next().is_none() && (!files.is_followed() || files.done() != Done::Whole) {
            bail!("no usable trace file");
        }
        files.warn_of_unsynced_hosts(&merge);
        Ok(merge)
    }
}

fn owner_of_buffer(path: &Path) -> Option<&Path> {
    let owner =
        path.as_os_str().as_bytes().strip_suffix(TAIL_EXTENSION).filter(|owner| owner.ends_with(b".rst"));
    owner.map(|owner| Path::new(OsStr::from_bytes(owner)))
}

/// The path itself or, for a directory, its trace files in byte order of their names.
fn trace_files_in(path: &Path, following: Option<&mut Following>) -> anyhow::Result<Vec<PathBuf>> {
    if is_standard_stream(path) || !path.is_dir() {
        // A buffer is read with its rastro file, which a shell's `*` gives too.
        return Ok(vec![owner_of_buffer(path).unwrap_or(path).into()]);
    }
    let files = match following {
        Some(following) => following.watch(path),
        None => tracekit_host::files::trace_files_in(path.as_os_str().as_bytes(), Heap::GLOBAL),
    };
    Ok(files.map_err(explain)?.iter().map(|file| OsStr::from_bytes(file.bytes()).into()).collect())
}
