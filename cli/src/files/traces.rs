//! The files behind a merge, and what there is to tell the user about them.

use crate::files::following::Following;
use crate::files::guard::Guard;
use crate::files::input::{Input, name_of, regular_file};
use crate::files::interrupts;
use crate::files::runs::{self, RunChoice};
use crate::terminal::messages::{Done, say, warn};
use anyhow::bail;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use tracekit_analysis::diagnostics::explain;
use tracekit_analysis::text::units::counted;
use tracekit_core::Cause;
use tracekit_core::rastro::{Damage, Merge};
use tracekit_core::views::Inputs;
use tracekit_host::files::InputFile;

pub struct Files {
    /// By input.
    pub paths: Vec<PathBuf>,
    pub guard: Guard,
    /// `None` once it has stopped.
    pub following: Option<Following>,
    /// Whether the user has given a time since 1970, as `dump` shows it.
    pub keeps_clock: bool,
    is_followed: bool,
    sync_name: String,
    /// How many hosts and runs the user has been told of, or has asked for.
    known_unsynced_hosts: usize,
    known_runs: usize,
    done: Done,
}

impl Files {
    pub fn new(following: Option<Following>, sync: Option<&Path>) -> Self {
        Self {
            paths: Vec::new(),
            guard: Guard::default(),
            keeps_clock: false,
            is_followed: following.is_some(),
            following,
            sync_name: sync.map(name_of).unwrap_or_default(),
            known_unsynced_hosts: 0,
            known_runs: 1,
            done: Done::Whole,
        }
    }

    pub fn done(&self) -> Done {
        self.done
    }

    pub fn is_followed(&self) -> bool {
        self.is_followed
    }

    pub fn has_pipe(&self) -> bool {
        self.paths.iter().any(|path| regular_file(path).is_none())
    }

    /// The size of the whole trace, unless some of it is a stream or may grow.
    pub fn total_bytes(&self) -> Option<u64> {
        let total = self.paths.iter().map(|path| Some(regular_file(path)?.len())).sum::<Option<u64>>();
        total.filter(|_| !self.is_followed)
    }

    pub fn begin_following(&mut self, merge: &mut Merge<'_, Input>) -> anyhow::Result<()> {
        self.following.iter().try_for_each(Following::catch_interrupts)?;
        self.poll(merge).map_err(explain)
    }

    pub fn wait_for_first_event(&mut self, merge: &mut Merge<'_, Input>) -> Result<(), Cause> {
        while !merge.has_event() && self.wait_for_more(merge, 0)? {
            while let Err(damage) = merge.start() {
                self.report(damage);
            }
        }
        Ok(())
    }

    fn poll(&mut self, merge: &mut Merge<'_, Input>) -> Result<(), Cause> {
        let Some(following) = &mut self.following else { return Ok(()) };
        following.follower.poll(merge, |merge, file| {
            let path = PathBuf::from(OsStr::from_bytes(file.bytes()));
            merge.add_source(Input::Regular {
                path: path.clone(),
                file: InputFile::regular(file)?.for_merge(true),
            })?;
            self.paths.push(path);
            Ok(())
        })
    }

    pub fn keep_run(&mut self, merge: &mut Merge<'_, Input>, choice: RunChoice) -> anyhow::Result<()> {
        if let RunChoice::All = choice {
            self.known_runs = usize::MAX;
            return Ok(());
        }
        let runs = merge.runs()?;
        // A trace that says nothing of runs is one.
        let count = runs.list().len().max(1);
        let number = if let RunChoice::Number(number) = choice { number.get() } else { count };
        if number > count {
            runs::list(runs.list());
            bail!("there is no run {number}: the trace holds {}", counted(count as u64, "run"));
        }
        merge.keep_run(&runs, number - 1);
        Ok(())
    }

    /// Whoever gives a directory for each run means to read them together.
    pub fn warn_of_runs(&mut self, merge: &mut Merge<'_, Input>) -> Result<(), Cause> {
        if self.known_runs == usize::MAX || !merge.may_have_several_runs() {
            return Ok(());
        }
        let (runs, mut first_runs) = (merge.runs()?, HashMap::new());
        let shares_a_directory = self.paths.iter().enumerate().any(|(input, path)| {
            runs.of_input(input).is_some_and(|run| *first_runs.entry(path.parent()).or_insert(run) != run)
        });
        if shares_a_directory && runs.list().len() > self.known_runs {
            self.known_runs = runs.list().len();
            warn(format_args!(
                "the trace holds {} runs, which are read as one; pick with --run last, --run NUMBER or --run all",
                self.known_runs
            ));
            runs::list(runs.list());
        }
        Ok(())
    }

    pub fn warn_of_unsynced_hosts(&mut self, merge: &Merge<'_, Input>) {
        let Some(sync) = merge.sync() else { return };
        let hosts: Vec<_> =
            sync.unmatched_hosts().skip(self.known_unsynced_hosts).map(String::from_utf8_lossy).collect();
        if hosts.is_empty() {
            return;
        }
        self.known_unsynced_hosts += hosts.len();
        let (name, hosts) = (&self.sync_name, hosts.join(", "));
        if merge.origins().any(|origin| sync.mentions(origin.host())) {
            warn(format_args!(
                "{name}: no line clearly names these hosts, so their times were not corrected: {hosts}"
            ));
        } else {
            warn(format_args!("{name}: names none of the trace's hosts, so no time was corrected: {hosts}"));
        }
    }
}

impl Inputs<Input> for Files {
    fn report(&mut self, Damage { input, error }: Damage) {
        let hint = match error.cause {
            Cause::InterimLayout | Cause::UnknownGeneration => " (if you know better, give --generation)",
            Cause::NotRastro => {
                " (unpack a compressed file first; Paje is for convert and summary, and starts with %EventDef)"
            }
            _ => "",
        };
        say(format_args!("{}: {:#}{hint}", name_of(&self.paths[input]), explain(error)));
        self.done = Done::DespiteDamage;
    }

    fn keeps_clock(&self) -> bool {
        self.keeps_clock
    }

    fn wait_for_more(&mut self, merge: &mut Merge<'_, Input>, events: u64) -> Result<bool, Cause> {
        self.warn_of_unsynced_hosts(merge);
        let Some(following) = self.following.as_mut().filter(|it| it.follower.may_get_more(merge)) else {
            // More runs may have come while it followed.
            return if self.is_followed { self.warn_of_runs(merge).map(|()| false) } else { Ok(false) };
        };
        following.show_progress(events, self.paths.len());
        following.sleep_until_next_poll();
        let is_last = interrupts::has_come();
        self.poll(merge)?;
        if is_last {
            merge.stop_following();
            self.following = None;
        }
        Ok(true)
    }
}
