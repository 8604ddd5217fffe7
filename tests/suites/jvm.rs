//! The JVM agent, on real JVMs. The programs are in tests/data/jvm.

mod counts;
mod event_types;
mod everything;
mod locks;
mod surroundings;

use crate::support::*;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

struct Jdk {
    version: u32,
    home: PathBuf,
}

/// Where `make deps` looks and installs.
fn jdks() -> Vec<Jdk> {
    let cache = std::env::var_os("XDG_CACHE_HOME")
        .map_or(std::env::home_dir().unwrap().join(".cache"), PathBuf::from);
    let inside = |directory: PathBuf| {
        std::fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
    };
    let installed = inside(cache.join("tracekit/jdks")).map(|prefix| prefix.join("lib/jvm"));
    let homes: Vec<_> = inside("/usr/lib/jvm".into())
        .chain(installed)
        .filter(|home| home.join("bin/javac").exists())
        .collect();
    let find = |version: u32| {
        let has_it =
            |home: &&PathBuf| read(home.join("release")).contains(&format!("JAVA_VERSION=\"{version}"));
        let found = homes.iter().filter(|home| home.join("release").exists()).find(has_it);
        found
            .map(|home| Jdk { version, home: home.clone() })
            .or_else(|| (report_missing(&format!("JDK {version}")), None).1)
    };
    if has(&["javac"]) { [17, 25].into_iter().filter_map(find).collect() } else { Vec::new() }
}

fn classes() -> &'static Path {
    static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
        let (directory, sources) = (built("java"), entries(&data("jvm"), 8, |name| name.ends_with(".java")));
        run(Command::new("javac")
            .args(["-g", "--release", "17", "-encoding", "UTF-8", "-d"])
            .arg(&directory)
            .args(sources))
        .ok();
        directory
    });
    &CLASSES
}

fn agent(directory: &Path, options: &str) -> String {
    format!("-agentpath:{}=dir={},{options}", built("lib/libtracekit-jvm.so").display(), directory.display())
}

impl Jdk {
    fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(self.home.join("bin").join(name));
        command.env_remove("JAVA_TOOL_OPTIONS").env("CLASSPATH", classes());
        command
    }

    /// The JVM's complaints about JNI, and about monitors that keep a method from being compiled, go to its output.
    fn java(&self) -> Command {
        let mut command = self.tool("java");
        command.args(["-Xcheck:jni", "-Xlog:monitormismatch=info"]);
        command
    }

    /// Runs a program, which must print what it does with no agent. Also returns the agent's messages.
    fn record(&self, options: &str, program: &[&str]) -> (tempfile::TempDir, String) {
        let (directory, plain) = (scratch(), run(self.java().args(program)));
        let ran = run(self.java().arg(agent(directory.path(), options)).args(program)).exits(plain.status);
        assert_eq!(ran.stdout, plain.stdout, "JDK {}", self.version);
        (directory, ran.stderr)
    }
}

struct Event {
    stream: String,
    /// The one that its stream has switched to.
    thread: String,
    kind: u16,
    /// Without their letters.
    fields: Vec<String>,
}

struct Trace(Vec<Event>);

#[derive(Debug, PartialEq)]
struct Call {
    name: String,
    caller: String,
    /// 66, 996, or 0 if it never ended.
    end: u16,
}

impl Trace {
    fn of(directory: impl AsRef<Path>) -> Self {
        let text = run(tracekit("dump", directory.as_ref()).args(["--format", "tsv"])).ok();
        let mut threads = HashMap::<String, String>::new();
        let event = |row: Vec<&str>| {
            let (kind, fields): (_, Vec<String>) =
                (row[4].parse().unwrap(), row[5..].iter().map(|field| field[2..].into()).collect());
            let thread = threads.entry(row[3].into()).or_default();
            if kind == 1003 {
                thread.clone_from(&fields[0]);
            }
            Event { stream: row[3].into(), thread: thread.clone(), kind, fields }
        };
        Self(table(&text).into_iter().map(event).collect())
    }

    fn all(&self, kind: u16) -> impl Iterator<Item = &Event> {
        self.0.iter().filter(move |event| event.kind == kind)
    }

    /// The events of one kind whose object has a class that contains `class`.
    fn about(&self, kind: u16, class: &str) -> Vec<&Event> {
        let mut details = HashMap::new();
        let is_about = |event: &&Event| match event.kind {
            1004 => (details.insert(event.stream.clone(), event.fields[1].clone()), false).1,
            991 | 993 | 995 | 1006 => {
                details.remove(&event.stream).is_some_and(|own| own.contains(class)) && event.kind == kind
            }
            _ => false,
        };
        self.0.iter().filter(is_about).collect()
    }

    /// Every exit must have its entry.
    fn calls(&self) -> Vec<Call> {
        let (mut classes, mut methods) = (HashMap::new(), HashMap::new());
        let (mut calls, mut stacks) = (Vec::<Call>::new(), HashMap::<String, Vec<usize>>::new());
        for Event { thread, kind, fields, .. } in &self.0 {
            let stack = stacks.entry(thread.clone()).or_default();
            match kind {
                554 => _ = classes.insert(&fields[0], fields[1].rsplit('$').next().unwrap()),
                555 => _ = methods.insert(&fields[0], format!("{}.{}", classes[&fields[1]], fields[3])),
                65 | 992 | 997 => {
                    let name =
                        methods[&fields[[997, 65, 992].iter().position(|own| own == kind).unwrap()]].clone();
                    let caller = stack.last().map_or(String::new(), |&open| calls[open].name.clone());
                    stack.push(calls.len());
                    calls.push(Call { name, caller, end: 0 });
                }
                66 | 996 => calls[stack.pop().unwrap()].end = *kind,
                _ => {}
            }
        }
        calls
    }
}

fn count_each<T: Ord>(items: impl IntoIterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.into_iter().for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}
