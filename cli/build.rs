//! Builds the libraries that the command carries inside it and loads into other programs.

use std::cell::LazyCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const JIT_MAP: &str = "src/commands/monogrind/jit_map.c";

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    println!("cargo::rerun-if-changed={JIT_MAP}");
    run(compiler().args(["-shared", JIT_MAP, "-ldl", "-o"]).arg(out.join("jit_map.so")));

    let library = LazyCell::new(|| build_library(&out));
    provide(&out, "locks", || Some(vec![library.clone().into()]));
    provide(&out, "jvm", || {
        let headers = jdk_headers()?;
        let rust =
            build_archive(&out, &["-p", "tracekit-jvm", "--release"]).join("release/libtracekit_jvm.a");
        let search = |directory: PathBuf| ["-isystem".into(), directory];
        let words = [search(headers.join("linux")), search(headers), [library.clone(), rust]];
        Some(words.into_iter().flatten().map(Into::into).chain(["-lm".into()]).collect())
    });
}

/// Puts `name`.so in `out`. `needs` gives the rest of its command line, as in agents/*.mk.
fn provide(out: &Path, name: &str, needs: impl FnOnce() -> Option<Vec<OsString>>) {
    let (agent, directory) = (out.join(format!("{name}.so")), Path::new("agents").join(name));
    // `make` has built it already, and says where.
    let variable = format!("TRACEKIT_{}_AGENT", name.to_uppercase());
    println!("cargo::rerun-if-env-changed={variable}");
    if let Some(built) = env::var_os(variable).filter(|built| Path::new(built).is_file()) {
        println!("cargo::rerun-if-changed={}", built.display());
        fs::copy(built, agent).expect("a readable agent");
        return;
    }
    // In a package of this crate alone, or with no JDK, the command needs an installed agent.
    let Some((entries, needs)) =
        fs::read_dir(Path::new("..").join(&directory)).ok().and_then(|entries| Some((entries, needs()?)))
    else {
        return fs::write(agent, "").expect("a writable OUT_DIR");
    };
    println!("cargo::rerun-if-changed=../{}", directory.display());
    let mut sources: Vec<_> = entries.flatten().map(|entry| directory.join(entry.file_name())).collect();
    sources.retain(|path| path.extension().is_some_and(|ending| ending == "c"));
    sources.sort();
    let mut link = compiler();
    link.args(["-O2", &format!("@{}/flags", directory.display())]).args(sources).args(needs);
    run(link.args(["-ldl", "-o"]).arg(agent).current_dir(".."));
}

fn jdk_headers() -> Option<PathBuf> {
    println!("cargo::rerun-if-env-changed=JAVA_HOME");
    let path = env::var_os("PATH").unwrap_or_default();
    let of_javac =
        |directory: PathBuf| Some(directory.join("javac").canonicalize().ok()?.parent()?.parent()?.into());
    let homes = env::var_os("JAVA_HOME")
        .map(PathBuf::from)
        .into_iter()
        .chain(env::split_paths(&path).filter_map(of_javac));
    homes.map(|home| home.join("include")).find(|headers| headers.join("jvmti.h").is_file())
}

/// Returns the directory that holds those of the profiles.
fn build_archive(out: &Path, arguments: &[&str]) -> PathBuf {
    let target = env::var("TARGET").expect("Cargo sets TARGET");
    let mut cargo = Command::new(env::var_os("CARGO").expect("Cargo sets CARGO"));
    cargo.arg("rustc").args(arguments);
    cargo.args(["--crate-type", "staticlib", "--target", &target, "--target-dir"]).arg(out);
    for setting in ["RUSTC_WORKSPACE_WRAPPER", "RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS"] {
        cargo.env_remove(setting);
    }
    run(cargo.env("CARGO_PROFILE_CLIB_DEBUG", "0").current_dir(".."));
    out.join(target)
}

fn build_library(out: &Path) -> PathBuf {
    for source in ["core/src", "ffi/src", "include"] {
        println!("cargo::rerun-if-changed=../{source}");
    }
    let built =
        build_archive(out, &["-p", "tracekit-ffi", "--profile", "clib", "--features", "runtime,hosted"]);

    // The rest of Cargo's archive would displace the C library's own routines.
    let archiver = || cc::Build::new().get_archiver();
    let (raw, object, library) = (built.join("clib/libtracekit.a"), out.join("tk.o"), out.join("tk.a"));
    let members = String::from_utf8(run(archiver().arg("t").arg(&raw))).expect("names in UTF-8");
    let member = members.lines().find(|name| name.starts_with("tracekit")).expect("the library's object");
    fs::write(&object, run(archiver().arg("p").arg(&raw).arg(member))).expect("a writable OUT_DIR");
    run(archiver().arg("rcs").args([&library, &object]));
    library
}

fn compiler() -> Command {
    cc::Build::new().debug(false).pic(true).get_compiler().to_command()
}

fn run(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
