//! Inputs for the outputs' tests, and ways to look at the results.

use crate::items::*;
use crate::support::*;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// Names that mean something in one of the formats.
pub const AWKWARD_NAMES: [&str; 8] =
    ["=1+1", " @SUM(A1)", "-2", "+x", "a,b;c", "</text><script>&amp;", "naïve 名前", "tab\there\x1b"];

/// A Paje file or a recording, in a directory of its own.
pub struct Scene {
    pub directory: TempDir,
    pub path: PathBuf,
}

impl Scene {
    /// The definitions of all-events.paje, with its threads `a` and `b` in the process `p`. Its numbers are 6 to create,
    /// 7 destroy, 8 set, 9 add, 10 subtract, 11 set a state, 12 push, 13 pop, 14 reset, 15 and 16 link, 17 an event.
    pub fn start() -> String {
        read(data("paje/all-events.paje")).split_once("12 1 S a run").unwrap().0.into()
    }

    /// Goes on from `start` with lines that are parted by `|`.
    pub fn new(lines: &str) -> Self {
        Self::of_bytes((Self::start() + &lines.replace('|', "\n") + "\n").as_bytes())
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        let directory = scratch();
        let path = directory.path().join("scene.trace");
        std::fs::write(&path, bytes).unwrap();
        Self { directory, path }
    }

    /// A scene of tests/c/spans.c.
    pub fn recorded(name: &str, count: u32) -> Self {
        let directory = scratch();
        let path = directory.path().join("trace");
        run(Command::new(compile("spans", directory.path())).args([name, &count.to_string()]).arg(&path))
            .ok();
        Self { directory, path }
    }

    /// A state and an event of each awkward name, on a thread of that name, a second apart.
    pub fn awkward() -> Self {
        let lines = AWKWARD_NAMES.iter().zip(0..).map(|(name, at)| {
            format!(
                r#"6 0 c{at} T p "{name}"|12 {at} S c{at} "{name}"|17 {at} E c{at} "{name}"|13 {} S c{at}"#,
                at + 1
            )
        });
        Self::new(&lines.collect::<Vec<_>>().join("|"))
    }

    /// Calls and messages in a pattern with no short period, with six lines for each round.
    pub fn busy(rounds: u64) -> Self {
        let round = |at: u64| {
            let (name, end) = (at * at / 7 % 5, at * at % 89 + 10);
            format!(
                "12 {at} S a outer|12 {at}.05 S a f{name}|15 {at}.05 L p m a k{at}|13 {at}.{end} S a|13 {at}.{end} S a|\
                 16 {at}.99 L p m b k{at}|"
            )
        };
        Self::new(&(0..rounds).map(round).collect::<String>())
    }

    /// Returns the file.
    pub fn converted(&self, name: &str, options: &[&str]) -> PathBuf {
        let file = self.directory.path().join(name);
        run(tracekit("convert", &self.path).args(options).arg("-o").arg(&file)).ok();
        file
    }
}

/// Sorted, with times in seconds: `ta Running 1..2 0`.
pub fn told(items: &[Item]) -> Vec<String> {
    let tell = |item: &Item| {
        let detail = if item.kind == "variable" { item.value.to_string() } else { item.detail.clone() };
        let [start, end] = [item.start, item.end].map(|time| time as f64 / 1e9);
        format!("{} {} {start}..{end} {detail}", item.container, item.name).trim_end().to_string()
    };
    let mut lines: Vec<_> = items.iter().map(tell).collect();
    lines.sort();
    lines
}

pub fn summary_of(trace: &Path, options: &[&str]) -> Value {
    serde_json::from_str(&run(tracekit("summary", trace).arg("--format=json").args(options)).ok()).unwrap()
}

/// The peak memory of `tracekit WORDS TRACE`, in kB.
pub fn peak_memory(words: &str, trace: &Path) -> u64 {
    let mut time = Command::new("time");
    time.arg("--format=%M").arg(built("bin/tracekit")).args(words.split(' ')).arg(trace);
    run(time.arg("-o/dev/null")).exits(0).stderr.trim().parse().unwrap()
}
