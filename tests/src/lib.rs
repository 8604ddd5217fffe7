//! Generates the headers that Rust defines, for `make header` and for the tests that they have not drifted.

use std::path::{Path, PathBuf};

/// The structs that C shares with the core are in these files.
const CORE_SOURCES: [&str; 2] = ["core/src/timeline/warnings.rs", "core/src/locks/stats.rs"];

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("tests/ has a parent")
}

pub fn header_path() -> PathBuf {
    repository().join("include/tracekit.h")
}

pub fn generate_header() -> String {
    generate("ffi/cbindgen.toml", &[&["ffi/src/lib.rs"], &CORE_SOURCES[..]].concat())
}

pub fn analysis_header_path() -> PathBuf {
    repository().join("include/tracekit/analysis.h")
}

pub fn generate_analysis_header() -> String {
    generate("ffi/analysis.toml", &["ffi/src/analysis/mod.rs"])
}

pub fn lock_file_header_path() -> PathBuf {
    repository().join("agents/locks/format.h")
}

pub fn generate_lock_file_header() -> String {
    generate("tests/src/lock_file.toml", &["core/src/locks/file/layout.rs"])
}

fn generate(config: &str, sources: &[&str]) -> String {
    let config = cbindgen::Config::from_file(repository().join(config)).expect("a valid cbindgen config");
    let sources = sources.iter().map(|source| repository().join(source));
    let builder = sources.fold(cbindgen::Builder::new().with_config(config), cbindgen::Builder::with_src);
    let mut header = Vec::new();
    builder.generate().expect("sources that cbindgen understands").write(&mut header);
    String::from_utf8(header).expect("UTF-8 sources")
}
