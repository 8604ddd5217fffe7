//! `make install` and `make dist`, as a project outside the checkout meets them.

use crate::support::*;
use std::path::Path;
use std::process::Command;

const PROGRAM: &str = "#include <tracekit.h>\nint main(void) { return *tk_status_message(TK_OK) != 's'; }\n";
const PROJECT: &str = "cmake_minimum_required(VERSION 3.16)
project(app C)
find_package(tracekit 1.0 REQUIRED)
foreach(kind tracekit static core)
  add_executable(${kind} app.c)
  target_link_libraries(${kind} tracekit::${kind})
endforeach()
foreach(kind analysis analysis_static)
  add_executable(${kind} demangler.c)
  target_link_libraries(${kind} tracekit::${kind})
endforeach()
foreach(kind compat compat_static)
  add_executable(${kind} ported.c)
  target_link_libraries(${kind} tracekit::${kind})
endforeach()";
const PORTED: &str = "#include <poti.h>
#include <rastro.h>
int main(void) { rst_init(0, 0); rst_finalize(); return !poti_init() || remove(\"rastro-0-0.rst\"); }\n";
const DEMANGLER: &str = "#include <tracekit/analysis.h>
int main(void) { return tk_demangle(0, \"_Z1fv\", 0, 0) != 3 || tk_version() != TK_VERSION; }\n";

fn make(words: &[&str]) {
    built("");
    run(Command::new("make").args(words).env_remove("MAKEFLAGS").current_dir(repository())).ok();
}

fn files_under(directory: &Path) -> String {
    run(Command::new("find").arg(directory).args(["-not", "-type", "d", "-printf", "%P\n"])).ok()
}

fn check_prefix(prefix: &Path, libdir: &Path) {
    let project = scratch();
    std::fs::write(project.path().join("app.c"), PROGRAM).unwrap();
    std::fs::write(project.path().join("demangler.c"), DEMANGLER).unwrap();
    std::fs::write(project.path().join("ported.c"), PORTED).unwrap();
    std::fs::write(project.path().join("CMakeLists.txt"), PROJECT).unwrap();
    let shell = |script: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).arg(prefix).arg(libdir).env("PKG_CONFIG_PATH", libdir.join("pkgconfig"));
        run(shell.current_dir(&project)).exits(0)
    };
    if has(&["pkg-config"]) {
        shell(r#"eval "cc app.c $(pkg-config --cflags --libs tracekit)"; LD_LIBRARY_PATH="$1" ./a.out"#);
        shell(r#"eval "cc -static app.c $(pkg-config --static --cflags --libs tracekit)"; ./a.out"#);
        shell(r#"eval "cc app.c $(pkg-config --cflags --libs tracekit-core)"; ./a.out"#);
        shell(
            r#"eval "cc demangler.c $(pkg-config --cflags --libs tracekit-analysis)"; LD_LIBRARY_PATH="$1" ./a.out"#,
        );
        shell(
            r#"eval "cc -static demangler.c $(pkg-config --static --cflags --libs tracekit-analysis)"; ./a.out"#,
        );
        shell(
            r#"eval "cc ported.c $(pkg-config --cflags --libs tracekit-compat)"; LD_LIBRARY_PATH="$1" ./a.out"#,
        );
    }
    if has(&["cmake"]) {
        shell(
            r#"cmake -B b -Dtracekit_DIR="$1/cmake/tracekit"; cmake --build b; b/tracekit; b/static; b/core"#,
        );
        shell("b/analysis; b/analysis_static; b/compat; b/compat_static");
    }
    shell(r#""$0/bin/mutrace" true"#).says("mutrace");
    assert!(read(prefix.join("share/man/man1/tracekit-convert.1")).contains(".TH"));
}

#[test]
fn a_staged_installation_serves_other_projects_and_can_be_removed() {
    let stage = scratch();
    let destination = format!("DESTDIR={}", stage.path().display());
    let places = [&destination, "PREFIX=/opt/tk", "LIBDIR=/opt/tk/lib/x86_64-linux-gnu"];
    make(&[&["install"], &places[..]].concat());
    let prefix = stage.path().join("opt/tk");
    check_prefix(&prefix, &prefix.join("lib/x86_64-linux-gnu"));
    let files = files_under(&prefix);
    let headers = files_under(&repository().join("include"));
    for file in headers.lines().chain(["/libtracekit-locks.so", "/libtracekit.so.1", "completions/tracekit"])
    {
        assert!(files.contains(file), "{file}\n{files}");
    }
    make(&[&["uninstall"], &places[..]].concat());
    assert_eq!(files_under(stage.path()), "");
}

#[test]
fn the_archive_works_wherever_it_is_unpacked() {
    let directory = scratch();
    let place = directory.path().join("a folder");
    std::fs::create_dir(&place).unwrap();
    make(&["dist"]);
    let archive = entries(&built("dist"), 1, |name| name.contains(env!("CARGO_PKG_VERSION")));
    run(Command::new("tar").args(["--strip-components=1", "-xf"]).args(archive).current_dir(&place)).ok();
    check_prefix(&place, &place.join("lib"));
    assert!(read(place.join("share/doc/tracekit/THIRD-PARTY-NOTICES")).contains("==== hashbrown"));
}

/// Cargo, with a build directory of its own and no agent from `make`.
fn cargo(directory: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.env("CARGO_TARGET_DIR", directory.join("target")).current_dir(repository());
    cargo.env_remove("TRACEKIT_LOCKS_AGENT").env_remove("TRACEKIT_JVM_AGENT");
    cargo
}

#[test]
#[ignore = "slow; part of make test-full"]
fn cargo_installs_the_last_commit_with_its_agents() {
    let (directory, url) = (scratch(), format!("file://{}", repository().canonicalize().unwrap().display()));
    let words = ["install", "--debug", "--locked", "--git", &url, "tracekit-cli", "--root"];
    run(cargo(directory.path()).args(words).arg(directory.path())).ok();
    let installed = || Command::new(directory.path().join("bin/tracekit"));
    run(installed().arg("locks").arg(built("examples/shop"))).exits(0).says("audit (shop.c:");
    if has(&["java"]) {
        run(installed().args(["java", "-o", "trace", "--", "java", "-version"]).current_dir(&directory)).ok();
        assert!(run(installed().args(["dump", "trace"]).current_dir(&directory)).ok().contains("\"main\""));
    }
}

#[test]
#[ignore = "slow; part of make test-full"]
fn the_crates_build_from_their_packages() {
    let directory = scratch();
    let words = ["package", "--locked", "--allow-dirty", "--workspace", "--exclude=tracekit-tests"];
    run(cargo(directory.path()).args(words)).exits(0).says("Verifying tracekit-cli");
}
