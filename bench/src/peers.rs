//! Peers that no registry has. A variable names the prefix where each was installed.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Builds our driver in peers/ against the peer, or says that the row is left out.
pub fn driver(name: &str, library: &str, variable: &str, directory: &Path) -> Option<PathBuf> {
    let Some(prefix) = std::env::var_os(variable).map(PathBuf::from) else {
        println!("(not beside {name}: set {variable} to a prefix with include/ and lib/lib{library}.a)");
        return None;
    };
    let (source, program) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("peers/{name}.c")), directory.join(variable));
    let mut compiler = Command::new("cc");
    compiler
        .args(["-O2", "-I"])
        .arg(prefix.join("include"))
        .arg(source)
        .arg(prefix.join(format!("lib/lib{library}.a")));
    output_of(compiler.args(["-lm", "-pthread", "-o"]).arg(&program));
    Some(program)
}

/// Builds one of our own C programs. Paths are relative to the benchmarks' directory.
pub fn compile(source: &str, program: PathBuf, options: &[&str]) -> PathBuf {
    let mut compiler = Command::new("cc");
    compiler.current_dir(env!("CARGO_MANIFEST_DIR")).args(["-O2", "-I../include", source]).args(options);
    output_of(compiler.arg("-o").arg(&program));
    program
}

pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().into()
}
