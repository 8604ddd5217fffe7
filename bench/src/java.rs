//! What the JVM agent costs: by default beside JFR, and for a traced call beside JRastro's agent.

use crate::measure::{Row, built_command};
use crate::peers::output_of;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

const TURNS: usize = 9;

/// Flags for one way to run the JVM.
type Side = Vec<String>;

pub fn run() {
    let agent = built_command().with_file_name("../lib/libtracekit-jvm.so");
    if !agent.is_file() {
        return println!("(no Java rows: the agent needs a JDK)");
    }
    let classes = tempfile::tempdir().expect("a temporary directory");
    let sources = ["Calls.java", "Compute.java", "Contend.java"]
        .map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join("java").join(name));
    output_of(Command::new("javac").args(["--release", "8", "-d"]).arg(classes.path()).args(sources));
    let ours = |options: &str| vec![format!("-agentpath:{}={options}", agent.display())];
    let row = |work, peer, target| Row { work, peer, target, operations: 1 };

    let jfr = vec!["-XX:StartFlightRecording=filename=run.jfr".into(), "-Xlog:jfr+startup=off".into()];
    let sides = [ours(""), Vec::new(), jfr];
    let [working, starting] = ["8", "0"].map(|rounds| best_of(classes.path(), &sides, ["Compute", rounds]));
    for (work, times, target) in [
        (
            "a CPU-bound Java program, by default",
            working.iter().map(|time| time.reported).collect::<Vec<_>>(),
            Some(1.0 / 1.02),
        ),
        ("the same, from start to exit", working.iter().map(|time| time.whole).collect(), Some(1.0 / 1.02)),
        ("a JVM that does nothing", starting.iter().map(|time| time.whole).collect(), None),
    ] {
        row(work, "no agent", target).print(times[0], times[1]);
        row(work, "JFR", None).print(times[0], times[2]);
    }

    // At its usual threshold of 20 ms, JFR would record none of these waits.
    let thresholds = ["ThreadPark", "JavaMonitorEnter", "JavaMonitorWait"]
        .map(|event| format!(",jdk.{event}#threshold=0ms"));
    let mut sides = sides;
    sides[2][0].extend(thresholds);
    for (work, program) in [
        ("start and join a platform thread", ["Compute", "threads"]),
        ("processor time to hand over a fair lock", ["Contend", ""]),
    ] {
        let times = best_of(classes.path(), &sides, program);
        row(work, "no agent", None).print(times[0].reported, times[1].reported);
        row(work, "JFR at threshold 0", Some(1.0)).print(times[0].reported, times[2].reported);
    }

    let jrastro = jrastro(classes.path());
    for (work, receivers, options) in [
        ("a traced static call, per event", "0", "select=Leaf"),
        ("the same, on one of 64 objects", "64", "select=Leaf"),
        ("the same, on one of 65536 objects", "65536", "select=Leaf"),
        ("the same, with receivers=no", "65536", "select=Leaf,receivers=no"),
    ] {
        let sides = [ours(options), jrastro.clone().unwrap_or_default()];
        let times = best_of(classes.path(), &sides, ["Calls", receivers]);
        let (peer, target) =
            if jrastro.is_some() { ("JRastro's agent", Some(4.0)) } else { ("no agent", None) };
        row(work, peer, target).print(times[0].reported, times[1].reported);
    }
}

fn jrastro(directory: &Path) -> Option<Side> {
    let Some(prefix) = std::env::var_os("JRASTRO_AGENT").map(PathBuf::from) else {
        println!(
            "(not beside JRastro's agent: set JRASTRO_AGENT to a prefix with lib/libJRastro.so and classes/)"
        );
        return None;
    };
    let file = |name, text| {
        fs::write(directory.join(name), text).map(|()| directory.join(name)).expect("a writable folder")
    };
    let (events, methods) = (file("e", "Method\n"), file("m", "C Leaf M *\n"));
    Some(vec![
        format!(
            "-agentpath:{}/lib/libJRastro.so={},{}",
            prefix.display(),
            events.display(),
            methods.display()
        ),
        format!("-Xbootclasspath/a:{}/classes", prefix.display()),
        "-noverify".into(),
    ])
}

/// In nanoseconds: as the program timed its own work, and as long as the JVM ran.
#[derive(Clone, Copy)]
struct Time {
    reported: f64,
    whole: f64,
}

/// The sides take turns, each in an empty directory, and must print the same sum.
fn best_of(classes: &Path, sides: &[Side], program: [&str; 2]) -> Vec<Time> {
    let (mut best, mut first_sum) = (vec![Time { reported: f64::MAX, whole: f64::MAX }; sides.len()], None);
    for _ in 0..TURNS {
        for (flags, best) in sides.iter().zip(&mut best) {
            let (directory, start) = (tempfile::tempdir().expect("a temporary directory"), Instant::now());
            let output = output_of(
                Command::new("java")
                    .args(flags)
                    .arg("-cp")
                    .arg(classes)
                    .args(program)
                    .current_dir(&directory),
            );
            best.whole = best.whole.min(start.elapsed().as_nanos() as f64);
            // JRastro's agent prints lines of its own, in brackets.
            let result = output.lines().rfind(|line| !line.starts_with('['));
            let (sum, time) = result.and_then(|line| line.split_once(' ')).expect("a result line");
            assert_eq!(sum, first_sum.get_or_insert_with(|| sum.to_owned()), "{flags:?} changed the result");
            best.reported = best.reported.min(time.parse().expect("a time"));
        }
    }
    best
}
