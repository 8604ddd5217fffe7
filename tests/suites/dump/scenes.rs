//! Runs the scenes of tests/c/reading.c.

use crate::support::*;
use std::io::Read;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

pub struct Stage {
    pub directory: TempDir,
    pub trace: PathBuf,
    program: PathBuf,
}

impl Stage {
    pub fn new() -> Self {
        let directory = scratch();
        let (trace, program) = (directory.path().join("trace"), directory.path().join("reading"));
        std::fs::create_dir(&trace).unwrap();
        let mut compiler = compiler("tests/c/reading.c", &program);
        run(compiler.arg(built("lib/libtracekit.a")).args(["-ldl", "-Wl,--build-id=sha1"])).ok();
        Self { directory, trace, program }
    }

    pub fn scene(&self, name: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.arg(name).arg(&self.trace).env_clear();
        command
    }

    /// A process that is inside the first of its spans.
    pub fn hold(&self, id: u32, spans: u32) -> Child {
        let mut command = self.scene("hold");
        command.args([id, spans].map(|number| number.to_string()));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        child
    }

    pub fn record(&self, id: u32, spans: u32) {
        release(self.hold(id, spans));
    }
}

pub fn release(mut child: Child) {
    assert!(child.wait().unwrap().success());
}

/// Of the first kind of state in a summary's JSON.
pub fn span_count(json: &str) -> u64 {
    serde_json::from_str::<serde_json::Value>(json).unwrap()["states"][0]["count"].as_u64().unwrap()
}
