//! The header and the archives themselves.

use crate::support::*;
use std::collections::BTreeSet;
use std::process::Command;

fn symbols(options: &[&str], file: &str) -> BTreeSet<String> {
    let listing = run(Command::new("nm").args(options).arg("--format=just-symbols").arg(built(file))).ok();
    listing
        .lines()
        .map(|name| name.split('@').next().unwrap().to_string())
        .filter(|name| !name.starts_with("TRACEKIT_"))
        .collect()
}

pub fn declared_functions(compiler: &mut Command) -> BTreeSet<String> {
    let calls = repository().join("include/tracekit/calls.h");
    let text = run(compiler.args(["-E", "-include"]).arg(calls).arg(tracekit_tests::header_path())).ok();
    let before_brackets = text.split('(').filter_map(|part| part.rsplit([' ', '*', '\n']).next());
    before_brackets
        .filter(|name| name.starts_with("tk_") && !name.ends_with([')', '_']))
        .map(String::from)
        .collect()
}

#[test]
fn the_header_has_not_drifted() {
    assert!(read(tracekit_tests::header_path()) == tracekit_tests::generate_header(), "run `make header`");
    let analysis = read(tracekit_tests::analysis_header_path());
    assert!(analysis == tracekit_tests::generate_analysis_header(), "run `make header`");
}

#[test]
fn the_header_is_clean_c99_and_cpp_with_no_padding() {
    let warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Wpadded", "-Werror", "-fsyntax-only"];
    for (language, standard) in [("c", "c99"), ("c", "c17"), ("c++", "c++11"), ("c++", "c++20")] {
        if language == "c" || has(&["c++"]) {
            let mut command = Command::new(if language == "c" { "cc" } else { "c++" });
            run(command
                .args(warnings)
                .args(["-x", language, &format!("-std={standard}")])
                .arg(tracekit_tests::header_path()))
            .ok();
        }
    }
}

#[test]
fn every_name_in_the_header_has_the_prefix() {
    let header = read(tracekit_tests::header_path());
    let names = header
        .lines()
        .filter_map(|line| line.strip_prefix("#define ").or(line.strip_prefix("typedef struct ")));
    let strays: Vec<_> = names
        .filter(|name| !["tk_", "TK_", "TRACEKIT_H"].iter().any(|start| name.starts_with(start)))
        .collect();
    assert_eq!(strays, [""; 0]);
}

#[test]
fn a_cpp_program_links() {
    if has(&["c++"]) {
        let (directory, mut command) = (scratch(), Command::new("c++"));
        command
            .args(["-Iinclude", "-x", "c++", "-", "-x", "none"])
            .arg(built("lib/libtracekit.a"))
            .current_dir(repository());
        let source = b"#include <tracekit.h>\nint main() { return *tk_status_message(TK_OK) != 's'; }";
        run_with_input(command.arg("-o").arg(directory.path().join("a")), source).ok();
        run(&mut Command::new(directory.path().join("a"))).ok();
    }
}

#[test]
fn each_library_exports_exactly_what_the_header_declares() {
    let hosted = declared_functions(&mut Command::new("cc"));
    let freestanding = declared_functions(Command::new("cc").arg("-ffreestanding"));
    assert!(freestanding.len() > 50 && hosted.len() > freestanding.len());
    assert_eq!(symbols(&["-g", "--defined-only"], "lib/libtracekit.a"), hosted);
    assert_eq!(symbols(&["-D", "--defined-only"], "lib/libtracekit.so"), hosted);
    assert_eq!(symbols(&["-g", "--defined-only"], "lib/libtracekit-core.a"), freestanding);
    let analysis = tracekit_tests::analysis_header_path();
    let all = declared_functions(
        Command::new("cc").arg("-I").arg(repository().join("include")).arg("-include").arg(analysis),
    );
    assert!(all.len() > hosted.len());
    assert_eq!(symbols(&["-g", "--defined-only"], "lib/libtracekit-analysis.a"), all);
    assert_eq!(symbols(&["-D", "--defined-only"], "lib/libtracekit-analysis.so"), all);
}

#[test]
fn the_freestanding_library_imports_only_memory_routines_and_the_compilers_own() {
    for name in symbols(&["-u"], "lib/libtracekit-core.a") {
        let is_allowed = ["memcpy", "memmove", "memset", "memcmp", "__udivti3"].contains(&name.as_str());
        assert!(is_allowed || name.starts_with("__aarch64_"), "{name}");
    }
}

#[test]
fn no_path_leads_to_a_panic() {
    for library in ["lib/libtracekit.a", "lib/libtracekit-core.a"] {
        has_no_panic(&run(Command::new("nm").arg("-C").arg(built(library))).ok());
    }
}

/// Every panic ends in a function of this module that is never inlined.
#[track_caller]
pub fn has_no_panic(demangled_symbols: &str) {
    let panics: Vec<_> = demangled_symbols.lines().filter(|name| name.contains("core::panicking")).collect();
    assert!(
        demangled_symbols.contains("tracekit_core::") && panics.is_empty(),
        "see docs/architecture.md: {panics:?}"
    );
}

#[test]
#[ignore = "needs two more builds; part of make test-full"]
fn nothing_refers_to_a_panic_handler_that_would_not_link() {
    for build in ["core", "hosted"] {
        let imports = symbols(&["-u"], &format!("obj/{build}-no-panic.o"));
        assert!(
            imports.contains("memcpy") && !imports.contains("a_panic_is_reachable"),
            "see docs/architecture.md: {imports:?}"
        );
    }
}

#[test]
fn the_freestanding_library_runs_without_a_c_library() {
    let directory = scratch();
    let (program, flags) =
        (directory.path().join("bare"), ["-ffreestanding", "-nostdlib", "-static", "-fno-stack-protector"]);
    run(compiler("tests/c/freestanding.c", &program)
        .args(flags)
        .arg(built("lib/libtracekit-core.a"))
        .arg("-lgcc"))
    .ok();
    run(&mut Command::new(program)).ok();
}
