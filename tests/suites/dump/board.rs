//! Captures of a board, made to a script.

use crate::support::*;
use serde_json::Value as Json;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use tracekit_core::Value::{Text, U8, U32, U64};
use tracekit_core::rastro::{Encoder, Generation, Origin};
use tracekit_core::recorder::vocabulary::{OBJECT, RUNNING, TASK};
use tracekit_core::recorder::{ObjectAction, ObjectKind, TaskChange};

/// Runs tests/c/board.c.
pub struct Board {
    pub directory: TempDir,
    program: PathBuf,
}

impl Board {
    pub fn new() -> Self {
        let directory = scratch();
        Self { program: compile("board", directory.path()), directory }
    }

    pub fn bytes(&self, script: &str) -> Vec<u8> {
        let output = Command::new(&self.program).args(script.split_whitespace()).output().unwrap();
        assert!(output.status.success(), "{script}");
        output.stdout
    }

    pub fn save(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.directory.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn capture(&self, script: &str) -> PathBuf {
        self.save("capture", self.bytes(script))
    }
}

pub fn summary_of(trace: &Path, options: &[&str]) -> Json {
    serde_json::from_str(&run(tracekit("summary", trace).arg("--format=json").args(options)).ok()).unwrap()
}

/// What the port of an RTOS would write. `tasks` are the names and priorities of the ids from 1, and the last is idle.
/// The script has `MICROSECONDS VERB NAME...;`, where the running task is the subject.
pub fn rtos_trace(
    directory: &Path,
    tasks: &[(&str, u32)],
    objects: &[(&str, ObjectKind)],
    script: &str,
) -> PathBuf {
    let (mut bytes, mut origin) = (Vec::new(), Origin::new(Generation::G2, 0, 0, b"target-0").unwrap());
    origin.ticks_per_second = 1_000_000;
    let mut encoder = Encoder::begin(&mut bytes, &origin, 0).unwrap();
    let mut write =
        |ticks, kind, fields: &[_]| encoder.event(&mut bytes, ticks, kind, fields.iter().copied()).unwrap();
    write(0, 16381, &[U32(1), U32(16352), U32(16381), U32(0), Text(b"tracekit"), Text(b"")]);
    (1..).zip(tasks).for_each(|(id, task)| write(0, 16378, &[U64(id), U8(3), Text(task.0.as_bytes())]));
    (1..).zip(objects).for_each(|(id, object)| write(0, 16378, &[U64(id), U8(5), Text(object.0.as_bytes())]));
    write(0, 16378, &[U64(tasks.len() as u64), U8(6), Text(b"")]);

    let (mut priorities, mut running): (Vec<_>, _) = (tasks.iter().map(|task| task.1).collect(), 0);
    for line in script.split(';').filter(|line| !line.trim().is_empty()) {
        let words: Vec<_> = line.split_whitespace().collect();
        let task = |at: usize| tasks.iter().position(|task| task.0 == words[at]).unwrap();
        let change = |task: usize, value, change: TaskChange| {
            (TASK, vec![U64(task as u64 + 1), U32(value), U32(change as u32)])
        };
        let act = |action: ObjectAction, value: u32| {
            let at = objects.iter().position(|object| object.0 == words[2]).unwrap();
            (OBJECT, vec![U64(at as u64 + 1), U32(value), U32(action as u32), U32(objects[at].1 as u32)])
        };
        let (kind, fields) = match words[1] {
            "switch" => {
                running = task(2);
                (16371, vec![U64(running as u64 + 1), U32(priorities[running])])
            }
            "still" => {
                running = task(2);
                (RUNNING, vec![U64(running as u64 + 1)])
            }
            "ready" => change(task(2), priorities[task(2)], TaskChange::Ready),
            verb @ ("inherit" | "disinherit") => {
                priorities[task(2)] = words[3].parse().unwrap();
                let kind = if verb == "inherit" { TaskChange::Inherited } else { TaskChange::Disinherited };
                change(task(2), priorities[task(2)], kind)
            }
            "sleep" => change(running, 0, TaskChange::Delayed),
            "suspend" => change(task(2), 0, TaskChange::Suspended),
            "wait-briefly" => act(ObjectAction::BlockedWithTimeout, task(3) as u32 + 1),
            "take" => act(ObjectAction::Took, 0),
            "give" => act(ObjectAction::Gave, 1),
            "signal" => act(ObjectAction::GaveFromInterrupt, 1),
            "wait" => act(ObjectAction::BlockedTaking, if words.len() > 3 { task(3) as u32 + 1 } else { 0 }),
            "fail" => act(ObjectAction::TakeFailed, 0),
            "enter" => (16370, vec![U32(words[2].parse().unwrap())]),
            "return" => (16369, vec![]),
            "lost" => (16376, vec![U64(1), U8(2)]),
            verb => panic!("{verb}"),
        };
        write(words[0].parse().unwrap(), kind, &fields);
    }
    let path = directory.join("rtos.rst");
    std::fs::write(&path, bytes).unwrap();
    path
}
