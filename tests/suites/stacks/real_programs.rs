//! The sampler in programs that are hard on an unwinder. Each runs as it is, and with a true 1 kHz in every thread.

use super::tools::*;
use crate::support::*;
use std::path::Path;
use std::process::Command;

/// Gives what each run printed, and its folded stacks.
fn sampled(program: impl AsRef<Path>, arguments: &[&Path]) -> [(String, String); 2] {
    let directory = scratch();
    let wall_clock =
        build("cc", "wall_clock.c", directory.path().join("wall_clock.so"), &["-shared", "-fPIC"]);
    [Path::new(""), &wall_clock].map(|more| {
        let profile = directory.path().join("cpu.folded");
        let libraries = format!("{} {}", more.display(), built("examples/libsampler.so").display());
        let ran = run(preloaded("sampler", &program, &profile).args(arguments).env("LD_PRELOAD", libraries))
            .exits(0);
        assert_eq!(ran.stderr, "");
        let folded = read(&profile);
        std::fs::remove_file(profile).unwrap();
        (ran.stdout, folded)
    })
}

/// Some stacks have `function`, and at least this percentage of those are as expected.
#[track_caller]
fn mostly(percent: u64, folded: &str, function: &str, is_expected: impl Fn(&str) -> bool) {
    let all = weight(folded, |stack| stack.contains(function));
    let expected = weight(folded, |stack| stack.contains(function) && is_expected(stack));
    let example = folded.lines().find(|line| line.contains(function) && !is_expected(line));
    assert!(all > 0 && 100 * expected >= percent * all, "{function}: {expected} of {all}\n{example:?}");
}

fn is_whole(stack: &str) -> bool {
    !stack.starts_with("(stack cut)")
}

#[test]
fn threaded_python() {
    if has(&["python3"]) {
        // The command may be a script that starts it.
        let python = run(Command::new("python3").args(["-c", "import sys; print(sys.executable)"])).ok();
        for (printed, folded) in sampled(python.trim(), &[&data("stacks/threads.py")]) {
            assert_eq!(printed, "1200000 0\n");
            mostly(95, &folded, "", is_whole);
            mostly(100, &folded, "deflate", |stack| stack.contains("PyEval_EvalFrame"));
        }
    }
}

#[test]
fn node_has_whole_stacks_through_its_jits_frames() {
    if has(&["node"]) {
        let options =
            ["--perf-basic-prof", "--interpreted-frames-native-stack", "--no-turbo-inlining"].map(Path::new);
        let plain = run(Command::new("node").arg(data("stacks/jit.js"))).ok();
        for (printed, folded) in sampled("node", &[&options[..], &[&data("stacks/jit.js")]].concat()) {
            let (pid, sum) = printed.split_once(' ').unwrap();
            std::fs::remove_file(format!("/tmp/perf-{pid}.map")).unwrap();
            assert_eq!(sum, plain.split_once(' ').unwrap().1);
            let calls =
                regex_lite::Regex::new("^_start;.*;uv_run;.*outermost .*middle .*innermost ").unwrap();
            mostly(90, &folded, "innermost ", |stack| calls.is_match(stack));
        }
    }
}

#[test]
fn a_jvm() {
    if has(&["java", "javac"]) {
        let classes = scratch();
        run(Command::new("javac").arg("-d").arg(classes.path()).arg(data("stacks/Busy.java"))).ok();
        let [frame_pointers, class_path, class] = ["-XX:+PreserveFramePointer", "-cp", "Busy"].map(Path::new);
        for options in [&[frame_pointers, class_path][..], &[class_path]] {
            for (printed, folded) in sampled("java", &[options, &[classes.path(), class]].concat()) {
                assert_eq!(printed, "120\n");
                mostly(90, &folded, "CompileBroker::invoke_compiler_on_method", is_whole);
            }
        }
    }
}

#[test]
fn a_rust_program_that_panics_and_recovers() {
    let directory = scratch();
    let mut rustc = Command::new("rustc");
    run(rustc
        .args(["--edition=2024", "-O", "--out-dir"])
        .arg(directory.path())
        .arg(data("stacks/panics.rs")))
    .ok();
    for (printed, folded) in sampled(directory.path().join("panics"), &[]) {
        assert_eq!(printed, "6000\n");
        mostly(95, &folded, "panics::compute", |stack| is_whole(stack) && stack.contains("thread_start"));
    }
}

#[test]
fn coroutines() {
    let directory = scratch();
    for (printed, folded) in sampled(build("cc", "coroutines.c", directory.path().join("program"), &[]), &[])
    {
        assert_eq!(printed, "79600000\n");
        mostly(95, &folded, "take_turn", |stack| {
            stack.contains("coroutine;take_turn") && !stack.contains("main")
        });
    }
}

#[test]
fn plugins_that_are_loaded_and_unloaded_in_a_loop_keep_their_names() {
    let directory = scratch();
    let program = build("cc", "plugin_loop.c", directory.path().join("program"), &[]);
    let [alpha, omega] = plugins("cc", directory.path(), &[]);
    for (printed, folded) in sampled(program, &[&alpha, &omega]) {
        assert_eq!(printed, "done\n");
        mostly(100, &folded, ";alpha", |stack| is_whole(stack) && stack.contains(";use_first;use;alpha"));
        mostly(100, &folded, ";omega", |stack| is_whole(stack) && stack.contains(";use_second;use;omega"));
    }
}
