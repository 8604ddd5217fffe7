//! Builds the two libraries that the command carries inside it and loads into other programs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const JIT_MAP: &str = "src/commands/monogrind/jit_map.c";
/// `make` has built the lock agent already, and says where with this.
const BUILT_AGENT: &str = "TRACEKIT_LOCKS_AGENT";

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    println!("cargo::rerun-if-changed={JIT_MAP}");
    run(compiler().args(["-shared", JIT_MAP, "-ldl", "-o"]).arg(out.join("jit_map.so")));

    let agent = out.join("locks.so");
    println!("cargo::rerun-if-env-changed={BUILT_AGENT}");
    if let Some(built) = env::var_os(BUILT_AGENT).filter(|built| Path::new(built).is_file()) {
        println!("cargo::rerun-if-changed={}", built.display());
        fs::copy(built, agent).expect("a readable agent");
    } else if Path::new("../agents/locks").is_dir() {
        build_agent(&out, &agent);
    } else {
        // A package of this crate alone. The command then needs an installed agent.
        fs::write(agent, "").expect("a writable OUT_DIR");
    }
}

/// As agents/agents.mk does.
fn build_agent(out: &Path, agent: &Path) {
    for source in ["agents/locks", "core/src", "ffi/src", "include"] {
        println!("cargo::rerun-if-changed=../{source}");
    }
    let target = env::var("TARGET").expect("Cargo sets TARGET");
    let mut cargo = Command::new(env::var_os("CARGO").expect("Cargo sets CARGO"));
    cargo.args(["rustc", "-p", "tracekit-ffi", "--profile", "clib", "--features", "runtime,hosted"]);
    cargo.args(["--crate-type", "staticlib", "--target", &target, "--target-dir"]).arg(out);
    for setting in ["RUSTC_WORKSPACE_WRAPPER", "RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS"] {
        cargo.env_remove(setting);
    }
    run(cargo.env("CARGO_PROFILE_CLIB_DEBUG", "0").current_dir(".."));

    // The rest of Cargo's archive would displace the C library's own routines.
    let archiver = || cc::Build::new().get_archiver();
    let (raw, object, library) =
        (out.join(target).join("clib/libtracekit.a"), out.join("tk.o"), out.join("tk.a"));
    let members = String::from_utf8(run(archiver().arg("t").arg(&raw))).expect("names in UTF-8");
    let member = members.lines().find(|name| name.starts_with("tracekit")).expect("the library's object");
    fs::write(&object, run(archiver().arg("p").arg(&raw).arg(member))).expect("a writable OUT_DIR");
    run(archiver().arg("rcs").args([&library, &object]));

    let entries = fs::read_dir("../agents/locks").expect("the agent's folder").flatten();
    let mut sources: Vec<_> =
        entries.map(|entry| Path::new("agents/locks").join(entry.file_name())).collect();
    sources.retain(|path| path.extension().is_some_and(|ending| ending == "c"));
    sources.sort();
    let mut link = compiler();
    link.args(["-O2", "@agents/locks/flags"]).args(sources).arg(library).args(["-ldl", "-o"]).arg(agent);
    run(link.current_dir(".."));
}

fn compiler() -> Command {
    cc::Build::new().debug(false).pic(true).get_compiler().to_command()
}

fn run(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
