//! Provides the libraries that the command carries inside it and loads into other programs.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const JIT_MAP: &str = "src/commands/monogrind/jit_map.c";
/// What the agents are made from, in the repository.
const AGENT_SOURCES: [&str; 8] =
    ["Makefile", "Cargo.toml", "Cargo.lock", "agents", "core/src", "host/src", "ffi/src", "include"];

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    println!("cargo::rerun-if-changed={JIT_MAP}");
    run(compiler().to_command().args(["-shared", JIT_MAP, "-ldl", "-o"]).arg(out.join("jit_map.so")));

    let missing: Vec<_> = ["locks", "jvm"].into_iter().filter(|name| !copy_prebuilt(name, &out)).collect();
    let tree = out.join("tree");
    if !missing.is_empty() && Path::new("../agents/agents.mk").is_file() {
        make_agents(&missing, &tree);
    }
    for name in missing {
        // In a package of this crate alone, or with no JDK, there is none, and the command needs an installed agent.
        let agent = fs::read(tree.join(format!("build/lib/libtracekit-{name}.so"))).unwrap_or_default();
        fs::write(out.join(format!("{name}.so")), agent).expect("a writable OUT_DIR");
    }
}

/// When `make` runs Cargo, it has built the agents already, and says where.
fn copy_prebuilt(name: &str, out: &Path) -> bool {
    let variable = format!("TRACEKIT_{}_AGENT", name.to_uppercase());
    println!("cargo::rerun-if-env-changed={variable}");
    let Some(built) = env::var_os(variable).filter(|built| Path::new(built).is_file()) else { return false };
    println!("cargo::rerun-if-changed={}", built.display());
    fs::copy(built, out.join(format!("{name}.so"))).expect("a readable agent");
    true
}

/// Runs the recipes of agents/*.mk. A build script may write only to OUT_DIR, so they run in a tree of links there.
fn make_agents(names: &[&str], tree: &Path) {
    AGENT_SOURCES.iter().for_each(|source| println!("cargo::rerun-if-changed=../{source}"));
    println!("cargo::rerun-if-env-changed=JAVA_HOME");
    link_sources(tree);

    let mut make = Command::new("make");
    // The Makefile's `find` does not see through the links, and Cargo has already decided that something changed.
    make.args(["--always-make", "TARGET_DIR=target"]).args(names.iter().map(|name| format!("{name}-agent")));
    let [target, host] = ["TARGET", "HOST"].map(|name| env::var(name).expect("Cargo sets TARGET and HOST"));
    if target != host {
        make.args([format!("AGENT_TARGET={target}"), format!("LINUX_TARGETS={target}")]);
        make.env("CC", compiler().path());
    }
    // These are for the command, not for the libraries.
    for setting in
        ["MAKEFLAGS", "CARGO_BUILD_TARGET", "RUSTC_WORKSPACE_WRAPPER", "RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS"]
    {
        make.env_remove(setting);
    }
    run(make.env("CARGO_PROFILE_CLIB_DEBUG", "0").current_dir(tree));
}

fn link_sources(tree: &Path) {
    fs::create_dir_all(tree).expect("a writable OUT_DIR");
    for entry in fs::canonicalize("..").and_then(fs::read_dir).expect("a readable repository").flatten() {
        let name = entry.file_name();
        if name != "build" && name != "target" && name != ".git" {
            _ = fs::remove_file(tree.join(&name));
            symlink(entry.path(), tree.join(&name)).expect("a writable OUT_DIR");
        }
    }
}

fn compiler() -> cc::Tool {
    cc::Build::new().debug(false).pic(true).get_compiler()
}

fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
}
