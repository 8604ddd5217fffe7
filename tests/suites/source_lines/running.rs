//! Frames of the running process, from C.

use crate::elf::plugins;
use crate::support::*;
use std::process::Command;

#[test]
fn a_process_gets_frames_however_the_libraries_are_linked() {
    let directory = scratch();
    let program = directory.path().join("frames");
    for libraries in
        [&["-analysis.a"][..], &[".a", "-analysis.a"], &["-analysis.so"], &[".so", "-analysis.so"]]
    {
        let libraries = libraries.iter().map(|rest| built(&format!("lib/libtracekit{rest}")));
        run(compiler("tests/c/frames.c", &program).args(libraries)).ok();
        for build_id in ["sha1", "none"] {
            run(Command::new(&program)
                .args(plugins(directory.path(), build_id))
                .env("LD_LIBRARY_PATH", built("lib")))
            .ok();
        }
    }
}

#[test]
fn the_example_prints_its_stack() {
    let output = run(&mut Command::new(built("examples/backtrace"))).ok();
    let lines: Vec<_> = output.lines().collect();
    assert!(
        lines[0].starts_with("check_order  ") && lines[0].ends_with("backtrace.c:34  (inlined)"),
        "{output}"
    );
    assert!(lines[1].starts_with("main  ") && lines[1].ends_with("backtrace.c:42"), "{output}");
}
