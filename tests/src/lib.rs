//! Generates `include/tracekit.h`, for `make header` and for the test that it has not drifted.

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
    let config =
        cbindgen::Config::from_file(repository().join("ffi/cbindgen.toml")).expect("a valid cbindgen.toml");
    let sources = ["ffi/src/lib.rs"].iter().chain(&CORE_SOURCES).map(|source| repository().join(source));
    let builder = sources.fold(cbindgen::Builder::new().with_config(config), cbindgen::Builder::with_src);
    let mut header = Vec::new();
    builder.generate().expect("sources that cbindgen understands").write(&mut header);
    String::from_utf8(header).expect("UTF-8 sources")
}
