//! Compiles the C loops, and links the library that `make` built.

fn main() {
    let mut build = cc::Build::new();
    build
        .include("../include")
        .opt_level(2)
        .files(["c/lookup.c", "c/record.c", "c/decode.c", "c/paje.c", "c/locks.c"])
        .compile("loops");
    println!("cargo::rustc-link-arg={}/../build/lib/libtracekit.a", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rustc-link-arg=-lc");
    for input in ["c", "../include/tracekit.h", "../build/lib/libtracekit.a"] {
        println!("cargo::rerun-if-changed={input}");
    }
}
