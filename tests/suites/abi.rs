//! What was promised to C programs: tests/abi has a directory for each release that added to the interface.

use crate::support::*;
use std::path::{Path, PathBuf};
use std::process::Command;

fn releases() -> Vec<PathBuf> {
    entries(&repository().join("tests/abi"), 2, |name| name.parse::<u32>().is_ok())
}

/// What the headers in `include` and the built library break of a release's interface.
fn breaks(release: &Path, include: &Path) -> String {
    let (now, abi) = (scratch(), repository().join("tests/abi"));
    let mut describe = Command::new("sh");
    run(describe.arg(abi.join("describe.sh")).args([include, &built("lib/libtracekit.so"), now.path()])).ok();
    let mut found = String::new();
    for part in ["symbols.abi", "types.abi"] {
        let mut abidiff = Command::new("abidiff");
        abidiff
            .args(["--no-added-syms", "--leaf-changes-only", "--suppressions"])
            .arg(abi.join("growth.suppr"));
        let ran = run(abidiff.args([release.join(part), now.path().join(part)]));
        if ran.status != 0 {
            found += &format!("{part}:\n{}{}", ran.stdout, ran.stderr);
        }
    }
    let constants = read(now.path().join("constants.txt"));
    for line in read(release.join("constants.txt")).lines() {
        if !constants.lines().any(|own| own == line) {
            found += &format!("lost: {line}\n");
        }
    }
    found
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_interface_of_every_release_is_still_there() {
    for release in releases().iter().filter(|_| has(&["abidiff"])) {
        let found = breaks(release, &repository().join("include"));
        assert!(found.is_empty(), "see docs/compatibility.md\n{found}");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_break_would_be_noticed_and_growth_would_not() {
    let (directory, header) = (scratch(), read(tracekit_tests::header_path()));
    run(Command::new("cp").arg("-r").arg(repository().join("include/tracekit")).arg(directory.path())).ok();
    let after = |changes: &[(&str, &str)]| {
        let changed = changes.iter().fold(header.clone(), |text, (old, new)| text.replace(old, new));
        assert_ne!(changed, header);
        std::fs::write(directory.path().join("tracekit.h"), changed).unwrap();
        breaks(&releases()[0], directory.path())
    };
    if has(&["abidiff"]) {
        assert_eq!(after(&[("} tk_jit_options;", "size_t more; } tk_jit_options;")]), "");
        let found = after(&[
            ("} tk_symbol;", "size_t more; } tk_symbol;"),
            ("struct tk_folder_options {", "struct tk_folder_options { size_t first;"),
            ("uint32_t tk_symbols_index(", "uint64_t tk_symbols_index("),
            ("#define TK_FULL ", "#define TK_FULL 1"),
        ]);
        for name in ["tk_symbol'", "tk_folder_options", "tk_symbols_index", "TK_FULL"] {
            assert!(found.contains(name), "{name}\n{found}");
        }
    }
}

#[test]
fn the_header_has_the_version_of_the_crates() {
    let number =
        env!("CARGO_PKG_VERSION").split('.').fold(0, |sum, part| sum * 100 + part.parse::<u32>().unwrap());
    assert!(read(tracekit_tests::header_path()).contains(&format!("#define TK_VERSION {number}\n")));
}

#[test]
fn the_client_of_every_release_passes_with_its_own_headers_and_with_these() {
    for release in releases() {
        for include in [release.join("include"), repository().join("include")] {
            let (directory, mut compiler) = (scratch(), Command::new("cc"));
            compiler
                .args(["-std=c11", "-Wall", "-Wextra", "-Werror", "-I"])
                .arg(include)
                .arg(release.join("client.c"));
            run(compiler
                .args(["", "-analysis"].map(|kind| built(&format!("lib/libtracekit{kind}.so"))))
                .current_dir(&directory))
            .ok();
            let mut client = Command::new(directory.path().join("a.out"));
            client
                .env("LD_LIBRARY_PATH", built("lib"))
                .env("TRACEKIT_CALLS", "trace")
                .current_dir(&directory);
            run(&mut client).exits(0).says("paint(color=GREEN, cells=").says(r#""fair") = 0.5;"#);
        }
    }
}
