//! The C tests, with both them and the library checked by AddressSanitizer or ThreadSanitizer.

use crate::c_programs::SELF_CHECKING;
use crate::support::*;
use std::process::Command;

/// The scenes of tests/c/folder.c that need no more than a count, and end by themselves.
const FOLDER_SCENES: [&str; 5] = ["threads", "forks", "capped", "signals", "closed_under_exiting_threads"];

fn check_under(sanitizer: &str, runtime: &str) {
    let (folder, object) = (scratch(), format!("build/sanitized/{sanitizer}.o"));
    run(Command::new("make").arg(&object).env_remove("MAKEFLAGS").current_dir(repository())).ok();
    // Rust's runtime is newer than the C compiler's, and serves both.
    let libraries = run(Command::new("rustc").args(["--print", "target-libdir"])).ok();
    let runtime = entries(libraries.trim().as_ref(), 1, |name| name.ends_with(&format!("_rt.{runtime}.a")));
    let build = |name: &str| {
        let (own, program) = (folder.path().join("test.o"), folder.path().join(name));
        run(compiler(&format!("tests/c/{name}.c"), &own).args(["-c", &format!("-fsanitize={sanitizer}")]))
            .ok();
        let mut link = Command::new("cc");
        link.arg(own).arg(&object).arg("-Wl,--whole-archive").args(&runtime).arg("-Wl,--no-whole-archive");
        // Less optimised, the library keeps panics. They abort, and nothing unwinds.
        run(link
            .args(["-Wl,--defsym=rust_eh_personality=0", "-rdynamic", "-lm", "-o"])
            .arg(&program)
            .current_dir(repository()))
        .ok();
        program
    };
    for name in SELF_CHECKING {
        assert_eq!(run(Command::new(build(name)).current_dir(data(""))).exits(0).stderr, "");
    }
    let program = build("folder");
    for scene in FOLDER_SCENES {
        let mut command = Command::new(&program);
        // A forked child cannot join its parent's threads.
        command.env("TSAN_OPTIONS", "report_thread_leaks=0:atexit_sleep_ms=0");
        assert_eq!(run(command.arg(scene).arg(scratch().path()).arg("200")).exits(0).stderr, "", "{scene}");
    }
}

#[test]
#[ignore = "needs another build; part of make test-full"]
fn c_tests_are_clean_under_address_sanitizer() {
    check_under("address", "asan");
}

#[test]
#[ignore = "needs another build; part of make test-full"]
fn c_tests_are_clean_under_thread_sanitizer() {
    check_under("thread", "tsan");
}
