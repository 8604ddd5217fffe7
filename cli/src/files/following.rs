//! `--follow`: when to look for more events, and when to stop.

use crate::files::input::host_path;
use crate::files::interrupts;
use crate::terminal::messages::say;
use crate::terminal::progress;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};
use tracekit_analysis::text::units::counted;
use tracekit_analysis::timeline::SharedLoad;
use tracekit_core::Cause;
use tracekit_core::memory::{Heap, List};
use tracekit_host::files::{Follower, POLL_INTERVAL_MS, Path as HostPath};

/// Between lines of progress, where there is no terminal to redraw one on.
const LINE_INTERVAL: Duration = Duration::from_secs(10);
const LOAD_INTERVAL: Duration = Duration::from_secs(1);
const LOAD_ROWS: usize = 12;

pub struct Following {
    pub follower: Follower,
    pub load: SharedLoad,
    /// The tables of that load, when they were made, and from how many events.
    tables: Option<(String, Instant, u64)>,
    last_poll: Instant,
    shows_progress: bool,
    /// When progress was last written as a line, and the count in it.
    last_line: Option<(Instant, u64)>,
}

impl Following {
    /// For a command whose output shows its progress.
    pub fn quietly() -> Self {
        Self {
            follower: Follower::new(Heap::GLOBAL),
            load: SharedLoad::default(),
            tables: None,
            last_poll: Instant::now(),
            shows_progress: false,
            last_line: None,
        }
    }

    pub fn with_progress() -> Self {
        Self { shows_progress: true, ..Self::quietly() }
    }

    pub fn watch(&mut self, directory: &Path) -> Result<List<HostPath>, Cause> {
        self.follower.watch(&host_path(directory)?)
    }

    /// From now on the first Ctrl-C only ends the following. A second one ends the process.
    pub fn catch_interrupts(&self) -> io::Result<()> {
        interrupts::catch()?;
        if self.shows_progress {
            say("following the trace; Ctrl-C ends it and gives the summary");
        }
        Ok(())
    }

    pub fn sleep_until_next_poll(&mut self) {
        std::thread::sleep(Duration::from_millis(POLL_INTERVAL_MS).saturating_sub(self.last_poll.elapsed()));
        self.last_poll = Instant::now();
    }

    pub fn show_progress(&mut self, events: u64, files: usize) {
        if !self.shows_progress || events == 0 {
            return;
        }
        let text = format!("{} from {} so far", counted(events, "event"), counted(files as u64, "file"));
        let is_due =
            self.last_line.is_none_or(|(time, count)| count != events && time.elapsed() >= LINE_INTERVAL);
        let is_fresh = self.refresh_tables(events);
        let tables = self.tables.as_ref().map_or("", |tables| &tables.0);
        if !progress::show(format!("{text}\n{tables}").trim_end())
            && (is_due || is_fresh && !tables.is_empty())
        {
            say(text);
            _ = io::stderr().write_all(tables.as_bytes());
            self.last_line = Some((Instant::now(), events));
        }
    }

    fn refresh_tables(&mut self, events: u64) -> bool {
        let is_due = self
            .tables
            .as_ref()
            .is_none_or(|&(_, time, count)| count != events && time.elapsed() >= LOAD_INTERVAL);
        if is_due {
            self.tables = Some((self.load.borrow_mut().refresh(LOAD_ROWS), Instant::now(), events));
        }
        is_due
    }
}
