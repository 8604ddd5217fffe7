//! The C tests, with both them and the library checked by a sanitizer.

use crate::c_programs::SELF_CHECKING;
use crate::support::*;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// The scenes of tests/c/folder.c that need no more than a count, and end by themselves.
const DIRECTORY_SCENES: [&str; 8] = [
    "threads",
    "forks",
    "capped",
    "signals",
    "closed_under_exiting_threads",
    "closed_under_recording_threads",
    "long_texts",
    "given_times",
];
/// Those of tests/data/instrument/runtime.c.
const CALL_SCENES: [&str; 6] = ["", "pointers", "jumps", "threads", "signals", "forks"];

struct Sanitized {
    directory: TempDir,
    /// What the C code is compiled with.
    checks: &'static str,
    /// The library, and the sanitizer's runtime.
    link_arguments: Vec<PathBuf>,
}

impl Sanitized {
    fn new(sanitizer: &str, runtime: &str, checks: &'static str) -> Self {
        let object = built(&format!("sanitized/{sanitizer}.o"));
        let target = format!("build/sanitized/{sanitizer}.o");
        run(Command::new("make").arg(target).env_remove("MAKEFLAGS").current_dir(repository())).ok();
        // Rust's runtime is newer than the C compiler's, and serves both. AddressSanitizer's includes UBSan's.
        let libraries = run(Command::new("rustc").args(["--print", "target-libdir"])).ok();
        let runtime =
            entries(libraries.trim().as_ref(), 1, |name| name.ends_with(&format!("_rt.{runtime}.a")));
        let link_arguments =
            vec![object, "-Wl,--whole-archive".into(), runtime[0].clone(), "-Wl,--no-whole-archive".into()];
        Self { directory: scratch(), checks, link_arguments }
    }

    fn build(&self, source: &str) -> PathBuf {
        let program = self.directory.path().join(Path::new(source).file_stem().unwrap());
        let object = program.with_extension("o");
        run(compiler(source, &object).args(["-c", &format!("-fsanitize={}", self.checks)])).ok();
        // Less optimised, the library keeps panics. They abort, and nothing unwinds.
        let flags = ["-Wl,--defsym=rust_eh_personality=0", "-rdynamic", "-lm", "-o"];
        run(Command::new("cc").arg(object).args(&self.link_arguments).args(flags).arg(&program)).ok();
        program
    }

    fn check_self_checking_programs(&self) {
        for name in SELF_CHECKING {
            is_clean(Command::new(self.build(&format!("tests/c/{name}.c"))).current_dir(data("")));
        }
    }

    fn check_directories(&self) {
        let program = self.build("tests/c/folder.c");
        for scene in DIRECTORY_SCENES {
            is_clean(Command::new(&program).arg(scene).arg(scratch().path()).arg("200"));
        }
    }

    fn check_spaces(&self) {
        let directories = [(scratch(), "0x11111111"), (scratch(), "0x22222222")];
        let libraries = directories.each_ref().map(|(directory, build_id)| {
            let library = directory.path().join("libshapes.so");
            let flags = ["-shared", "-fPIC", "-nostdlib", &format!("-Wl,--build-id={build_id}")];
            run(compiler("tests/data/programs/shapes.c", &library).args(flags)).ok();
            library
        });
        is_clean(Command::new(self.build("tests/c/space.c")).args(libraries).current_dir(data("")));
    }

    fn check_calls(&self) {
        let program = self.build("tests/data/instrument/runtime.c");
        for scene in CALL_SCENES {
            let trace = scratch();
            let words = format!("1 trace record={}", trace.path().display());
            is_clean(Command::new(&program).arg(scene).env("TRACEKIT_CALLS", words));
        }
    }
}

/// A sanitizer reports on standard error.
#[track_caller]
fn is_clean(command: &mut Command) {
    // A forked child cannot join its parent's threads.
    command.env("TSAN_OPTIONS", "report_thread_leaks=0:atexit_sleep_ms=0");
    assert_eq!(run(command).exits(0).stderr, "", "{command:?}");
}

#[test]
fn c_tests_are_clean_under_address_sanitizer_and_ubsan() {
    let sanitized = Sanitized::new("address", "asan", "address,undefined");
    sanitized.check_self_checking_programs();
    sanitized.check_directories();
    sanitized.check_spaces();
    sanitized.check_calls();
}

#[test]
#[ignore = "needs another build; part of make test-full"]
fn c_tests_are_clean_under_thread_sanitizer() {
    let sanitized = Sanitized::new("thread", "tsan", "thread");
    sanitized.check_self_checking_programs();
    sanitized.check_directories();
}
