//! Recording spans beside Tracy and LTTng, and reading them back beside babeltrace2.

use crate::measure::{Row, built_command};
use crate::peers::{compile, output_of};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

const SPANS: usize = 2_500_000;
const TURNS: usize = 7;

/// Tracy listens on this machine alone, and does nothing but keep its zones.
const TRACY_OPTIONS: [&str; 5] = [
    "-DTRACY_ENABLE",
    "-DTRACY_ONLY_LOCALHOST",
    "-DTRACY_NO_BROADCAST",
    "-DTRACY_NO_SYSTEM_TRACING",
    "-DTRACY_NO_CALLSTACK",
];

fn nanoseconds_of(command: &mut Command) -> f64 {
    output_of(command).parse().expect("a time")
}

/// Each side is given the turn's number.
fn compare(row: &Row<'_>, mut ours: impl FnMut(usize) -> f64, mut theirs: impl FnMut(usize) -> f64) {
    let best =
        (0..TURNS).fold([f64::MAX; 2], |best, turn| [best[0].min(ours(turn)), best[1].min(theirs(turn))]);
    row.print(best[0], best[1]);
}

fn build_tracy(program: PathBuf) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--locked", "--format-version=1"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    let metadata: serde_json::Value = serde_json::from_str(&output_of(&mut cargo)).expect("JSON");
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages.find(|package| package["name"] == "tracy-client-sys").expect("Tracy's crate");
    let sources = Path::new(package["manifest_path"].as_str().expect("a path")).with_file_name("tracy");
    let mut compiler = Command::new("c++");
    compiler.current_dir(env!("CARGO_MANIFEST_DIR")).args(["-O2", "-pthread", "peers/tracy.cpp"]);
    compiler.args(TRACY_OPTIONS).arg(sources.join("TracyClient.cpp")).arg("-I").arg(sources);
    output_of(compiler.args(["-ldl", "-o"]).arg(&program));
    program
}

/// A session daemon of our own.
struct Lttng {
    daemon: Child,
    home: PathBuf,
}

impl Lttng {
    /// `None` if it is not installed, or does not start. That is so when root has one already.
    fn start(home: &Path) -> Option<Self> {
        let (mut daemon, pid_file) = (Command::new("lttng-sessiond"), home.join("sessiond.pid"));
        daemon.args(["--no-kernel", "--quiet", "--pidfile"]).arg(&pid_file).env("LTTNG_HOME", home);
        let mut lttng = Self { daemon: daemon.stdout(Stdio::null()).spawn().ok()?, home: home.into() };
        while lttng.daemon.try_wait().ok()?.is_none() {
            if pid_file.exists() && lttng.client("list").output().ok()?.status.success() {
                return Some(lttng);
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        None
    }

    fn client(&self, words: &str) -> Command {
        let mut client = Command::new("lttng");
        client.arg("--no-sessiond").args(words.split(' ')).env("LTTNG_HOME", &self.home);
        client
    }

    /// Its buffers hold the whole run, so that none of it is dropped.
    fn record(&self, program: &Path, trace: &Path) -> f64 {
        output_of(self.client("create bench --output").arg(trace));
        for words in [
            "enable-channel --userspace --subbuf-size=8M --num-subbuf=8 spans",
            "enable-event --userspace --channel=spans bench:*",
            "start",
        ] {
            output_of(&mut self.client(words));
        }
        let time = nanoseconds_of(Command::new(program).arg(SPANS.to_string()).env("LTTNG_HOME", &self.home));
        output_of(&mut self.client("destroy bench"));
        time
    }
}

impl Drop for Lttng {
    /// SIGTERM has it end its own children too.
    fn drop(&mut self) {
        if let Ok(None) = self.daemon.try_wait() {
            _ = Command::new("sh").args(["-c", "kill $0", &self.daemon.id().to_string()]).status();
            _ = self.daemon.wait();
        }
    }
}

fn events_in_summary(trace: &Path) -> u64 {
    let summary = output_of(Command::new(built_command()).args(["summary", "--format=json"]).arg(trace));
    let summary: serde_json::Value = serde_json::from_str(&summary).expect("JSON");
    2 * summary["states"][0]["count"].as_u64().expect("a count")
}

fn events_in_babeltrace(trace: &Path) -> u64 {
    let counter = ["--component=sink.utils.counter", "--params=step=+0"];
    let counts = output_of(Command::new("babeltrace2").arg(trace).args(counter));
    counts.split_whitespace().next().and_then(|count| count.parse().ok()).expect("a count of events")
}

pub fn run() {
    let directory = tempfile::tempdir().expect("a temporary directory");
    let path = |name: &str| directory.path().join(name);
    let ours = compile("c/spans.c", path("spans"), &["../build/lib/libtracekit.a", "-pthread"]);
    let record = |_| {
        _ = std::fs::remove_dir_all(path("ours"));
        nanoseconds_of(Command::new(&ours).arg(SPANS.to_string()).arg(path("ours")))
    };
    let row =
        Row { work: "record a span to a directory", peer: "Tracy", target: Some(1.0 / 0.8), operations: 1 };
    let tracy = build_tracy(path("tracy"));
    compare(&row, record, |_| nanoseconds_of(Command::new(&tracy).arg(SPANS.to_string())));

    let has_babeltrace = Command::new("babeltrace2").arg("--version").output().is_ok();
    let Some(lttng) = has_babeltrace.then(|| Lttng::start(directory.path())).flatten() else {
        return println!(
            "(not beside LTTng: install lttng-tools, liblttng-ust-dev and babeltrace2, and stop any session daemon)"
        );
    };
    let program = compile("peers/lttng.c", path("lttng"), &["-Ipeers", "-llttng-ust", "-ldl"]);
    let trace = |turn: usize| path(&format!("lttng{turn}"));
    compare(&Row { peer: "LTTng", target: None, ..row }, record, |turn| lttng.record(&program, &trace(turn)));
    drop(lttng);
    Row {
        work: "  their summary, per event",
        peer: "babeltrace2, counting",
        target: None,
        operations: 2 * SPANS,
    }
    .compare(|| events_in_summary(&path("ours")), || events_in_babeltrace(&trace(0)));
}
