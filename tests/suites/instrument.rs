//! `tracekit instrument` and the runtime of `tracekit/calls.h`.

mod files;
mod hdf5;
mod lengths;
mod libraries;
mod runtime;

use crate::support::*;
use regex_lite::Regex;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

fn instrument(directory: impl AsRef<Path>, arguments: &str) -> Ran {
    let mut command = Command::new(built("bin/tracekit"));
    run(command.arg("instrument").args(arguments.split_whitespace()).current_dir(directory))
}

fn directory_with(files: &[(&str, &str)]) -> TempDir {
    let directory = scratch();
    for (name, text) in files {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    directory
}

/// The files directly in a directory whose names end so.
fn contents(directory: impl AsRef<Path>, suffixes: &[&str]) -> BTreeMap<String, Vec<u8>> {
    let names =
        fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let wanted = names.filter(|name| suffixes.iter().any(|suffix| name.ends_with(suffix)));
    wanted.map(|name| (name.clone(), fs::read(directory.as_ref().join(name)).unwrap())).collect()
}

fn directory_of(files: &BTreeMap<String, Vec<u8>>) -> TempDir {
    let directory = scratch();
    files.iter().for_each(|(name, bytes)| fs::write(directory.path().join(name), bytes).unwrap());
    directory
}

#[track_caller]
fn assert_holds(directory: &TempDir, files: &BTreeMap<String, Vec<u8>>) {
    let differs = |name: &&String| fs::read(directory.path().join(name)).unwrap() != files[*name];
    assert_eq!(files.keys().filter(differs).collect::<Vec<_>>(), [""; 0]);
}

/// The directory of a crate that ships a C library's source. It is downloaded, but never built.
fn crate_directory(name: &str, version: &str) -> Option<PathBuf> {
    let manifest = format!(
        "[package]\nname = 'user'\nedition = '2024'\n[lib]\npath = 'none.rs'\n[workspace]\n\
        [target.'cfg(any())'.dependencies]\n{name} = {{ version = '={version}', default-features = false }}"
    );
    let directory = directory_with(&[("Cargo.toml", &manifest)]);
    let mut cargo = Command::new(env!("CARGO"));
    let ran = run(cargo
        .args(["metadata", "--format-version=1", "--manifest-path"])
        .arg(directory.path().join("Cargo.toml")));
    if ran.status != 0 && !is_strict() {
        skip(&format!("{name} could not be downloaded"));
        return None;
    }
    let metadata: serde_json::Value = serde_json::from_str(&ran.ok()).unwrap();
    let package = metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == name);
    Some(Path::new(package.unwrap()["manifest_path"].as_str().unwrap()).with_file_name(""))
}

/// Builds `program` in the directory.
fn build(directory: impl AsRef<Path>, compiler: &str, options: &str) -> PathBuf {
    let mut command = Command::new(compiler);
    command
        .args(["-pthread", "-I.", "-I"])
        .arg(repository().join("include"))
        .args(options.split_whitespace());
    if !options.contains("TK_NO_TRACE") {
        command.arg(built("lib/libtracekit.a"));
    }
    run(command.args(["-lm", "-o", "program"]).current_dir(&directory)).ok();
    directory.as_ref().join("program")
}

fn tracing(program: &Path, words: &str) -> Command {
    let mut command = Command::new(program);
    command.env("TRACEKIT_CALLS", words).env_remove("HDF5_DEBUG").current_dir(program.parent().unwrap());
    command
}

fn without_addresses(text: &str) -> String {
    Regex::new("0x[0-9a-f]{6,}").unwrap().replace_all(text, "@").into()
}

/// The lines of text that a program prints about its calls.
#[track_caller]
pub fn calls_of(command: &mut Command) -> String {
    without_addresses(&run(command).exits(0).stderr)
}

/// The beginnings and ends of calls, as `dump` prints them, without times and ids.
fn dumped_calls(trace: &Path) -> Vec<String> {
    let text = without_addresses(&run(&mut tracekit("dump", trace)).ok());
    let events = text.lines().filter_map(|line| line.splitn(3, "  ").nth(2));
    events
        .filter(|event| event.starts_with("begin ") || event.starts_with("end ") && *event != "end of thread")
        .map(String::from)
        .collect()
}

#[track_caller]
fn assert_has_lines(text: &str, lines: &[&str]) {
    for line in lines {
        assert!(text.lines().any(|own| own == *line), "expected: {line}\nfound:\n{text:.6000}");
    }
}
