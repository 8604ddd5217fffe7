//! The programs of tests/c and c-examples.

use crate::support::*;
use crate::viewers::*;
use std::process::Command;

pub const SELF_CHECKING: [&str; 10] = [
    "arguments",
    "batches",
    "exhaustion",
    "jit",
    "locks",
    "options",
    "rastro",
    "recorder",
    "stacks",
    "symbols",
];

#[test]
fn c_tests_pass_with_the_static_library() {
    let directory = scratch();
    for name in SELF_CHECKING {
        run(Command::new(compile(name, directory.path())).current_dir(data(""))).ok();
    }
}

#[test]
fn c_tests_pass_with_the_shared_library() {
    let directory = scratch();
    for name in SELF_CHECKING {
        let program = directory.path().join(name);
        run(compiler(&format!("tests/c/{name}.c"), &program).arg("-L").arg(built("lib")).arg("-ltracekit"))
            .ok();
        run(Command::new(program).env("LD_LIBRARY_PATH", built("lib")).current_dir(data(""))).ok();
    }
}

#[test]
#[ignore = "slow; part of make test-full"]
fn c_tests_are_clean_under_valgrind() {
    let directory = scratch();
    for name in SELF_CHECKING.into_iter().filter(|_| has(&["valgrind"])) {
        let mut valgrind = Command::new("valgrind");
        valgrind.args(["-q", "--error-exitcode=9", "--leak-check=full"]).arg(compile(name, directory.path()));
        run(valgrind.current_dir(data(""))).ok();
    }
}

#[test]
fn the_demo_runs_every_example() {
    let directory = scratch();
    std::fs::create_dir(directory.path().join("build")).unwrap();
    for part in ["bin", "examples"] {
        std::os::unix::fs::symlink(built(part), directory.path().join("build").join(part)).unwrap();
    }
    std::os::unix::fs::symlink(repository().join("tests"), directory.path().join("tests")).unwrap();
    let output =
        run(Command::new("sh").arg(repository().join("c-examples/demo.sh")).current_dir(&directory)).ok();
    for expected in [
        "0x80013e8  main+8",
        "0x80013a0  no symbol",
        "type 8  42  \"hi\"",
        "queue       acquired 200",
        "shelf_add = SHELF_FULL;",
        "x  audit (shop.c:",
        ";main;make_word 48000000\n",
    ] {
        assert!(output.contains(expected), "{expected}\n{output}");
    }
    assert!(read(directory.path().join("build/demo/cpu.svg")).contains(">count_word</text>"));
    assert!(read(directory.path().join("build/demo/record.pftrace")).contains("checksum"));
    if has_viewers() {
        let drawn = viewed(&directory.path().join("build/demo/timeline.paje"));
        assert_eq!((drawn.rows("State").len(), drawn.rows("Link").len()), (6, 3));
        let by_the_command = converted(&data("rastro/jrastro-bakery"), None).0;
        assert_eq!(
            viewed(&directory.path().join("build/demo/bakery.paje")).states(),
            by_the_command.states()
        );
    }
}

#[test]
fn the_converter_example_reports_damage_and_warnings() {
    let directory = scratch();
    let mut command = Command::new(built("examples/convert"));
    command
        .arg(directory.path().join("out"))
        .args([data("rastro/jrastro-ctor-throws"), data("rastro/damaged/empty.rst")]);
    run(&mut command).exits(1).says("empty.rst: byte 0: empty file").says("warning: 1 unbalanced call:");
}
