//! Reading by name from C, and processes with equal ids.

use super::scenes::*;
use crate::perfetto::{has_perfetto, query};
use crate::support::*;
use std::process::Command;

#[test]
fn c_gets_names_kinds_fields_and_modules() {
    run(&mut Stage::new().scene("fields")).ok();
}

#[test]
fn c_gets_the_modules_as_they_were_at_each_event() {
    let stage = Stage::new();
    let mut scene = stage.scene("plugins");
    for name in ["first", "second"] {
        let library = stage.directory.path().join(name);
        let mut compiler = compiler("-xc", &library);
        compiler.args(["-", "-shared", "-fPIC", "-Wl,--build-id=sha1"]);
        run_with_input(&mut compiler, format!("int {name}(void) {{ return 1; }}").as_bytes()).ok();
        scene.arg(library).arg(name);
    }
    run(&mut scene).ok();
}

#[test]
fn running_out_of_memory_is_a_status() {
    let stage = Stage::new();
    (1..=2).for_each(|id| stage.record(id, 1));
    run(&mut stage.scene("exhaustion")).ok();
}

#[test]
fn processes_with_one_pid_are_apart_everywhere() {
    let stage = Stage::new();
    [stage.hold(1, 2), stage.hold(1, 3)].into_iter().for_each(release);
    let output = |subcommand: &str, options: &[&str]| {
        let ran = run(tracekit(subcommand, &stage.trace).args(options)).exits(0);
        assert_eq!(ran.stderr, "");
        ran.stdout
    };
    let text = output("dump", &[]);
    assert_eq!(["  1-1  begin step", "  1(2)-1  begin step"].map(|line| text.matches(line).count()), [2, 3]);
    let folded = output("summary", &["--format=folded"]);
    let processes: Vec<_> = folded.lines().map(|line| line.split(';').nth(1).unwrap()).collect();
    assert!(
        processes.len() == 2 && processes.contains(&"reading") && processes.contains(&"reading (2)"),
        "{folded}"
    );
    assert!(!folded.contains("step;step"), "{folded}");
    let plain = output("convert", &["--view=plain", "--format=csv", "-o-"]);
    assert!(plain.contains("1-1") && plain.contains("1(2)-1"), "{plain}");
}

#[test]
fn the_example_writes_a_recording_as_perfetto() {
    assert!(read(repository().join("c-examples/analysis/to_perfetto.c")).lines().count() < 40);
    let stage = Stage::new();
    [stage.hold(1, 2), stage.hold(2, 3)].into_iter().for_each(release);
    let output = stage.directory.path().join("steps.pftrace");
    run(Command::new(built("examples/to_perfetto")).arg(&stage.trace).args(["step", "number"]).arg(&output))
        .ok();
    if has_perfetto() {
        let [per_track] = query(
            &output,
            ["select '' || (count(*) * 100 + sum(extract_arg(arg_set_id, 'debug.number'))) as n from slice \
              where name = 'step' and dur >= 0 group by track_id order by n"],
        );
        assert_eq!(per_track, ["201", "303"]);
    }
}
