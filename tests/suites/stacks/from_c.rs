//! `tk_profile`, and the examples that are built on it.

use super::tools::*;
use crate::support::*;
use std::process::Command;

#[test]
fn a_profile_takes_a_space_keeps_the_weight_that_has_no_room_and_refuses_to_be_empty() {
    let directory = scratch();
    let path = |name| directory.path().join(name);
    run(compiler("tests/c/profiles.c", &path("program")).arg(built("lib/libtracekit-analysis.a"))).ok();
    let printed = run(Command::new(path("program")).current_dir(&directory)).ok();
    assert_eq!(read(path("space.folded")), "(no stack) 1\n(stack cut);outer;inner 5\n(unknown) 2\n");
    let (message, refused) = printed.trim().split_once('\n').unwrap();
    assert!(
        message.starts_with("empty.pprof: nothing to draw") && !path("empty.pprof").exists(),
        "{message}"
    );
    let refused: u64 = refused.parse().unwrap();
    assert!((900..1000).contains(&refused));
    let expected = format!("(no room) {}\nouter;(unknown) {}\n", 3 * refused, 3 * (1001 - refused));
    assert_eq!(read(path("full.folded")), expected);
}

#[test]
fn the_heap_example_names_plugins_that_are_gone_alike_in_its_profile_and_its_trace() {
    let directory = scratch();
    let (program, profile) = (directory.path().join("program"), directory.path().join("heap.folded"));
    let mut command = preloaded("heap", build("cc", "plugin_loop.c", program, &[]), &profile);
    run(command.args(plugins("cc", directory.path(), &[])).env("TRACE", "trace")).ok();
    let traced = on_trace(&directory, "summary", &["--weight", "size", "--format", "folded"]).ok();
    for folded in [read(profile), traced] {
        for end in [";use_first;use;alpha", ";use_second;use;omega"] {
            assert_eq!(weight(&folded, |stack| stack.ends_with(end)), 600_000, "{folded}");
        }
    }
}

#[test]
fn each_example_is_under_60_lines() {
    for example in entries(&repository().join("c-examples/preload"), 2, |name| name.ends_with(".c")) {
        assert!(read(&example).lines().count() < 60, "{example:?}");
    }
}

#[test]
fn both_examples_see_c11_threads_and_write_from_a_small_stack() {
    let directory = scratch();
    let (program, profile) = (
        build("cc", "odd_threads.c", directory.path().join("program"), &[]),
        directory.path().join("out.folded"),
    );
    for example in ["sampler", "heap"] {
        run(&mut preloaded(example, &program, &profile)).exits(7);
        assert!(weight(&read(&profile), |stack| stack.contains("in_c11_thread")) >= 1 << 20, "{example}");
    }
}
