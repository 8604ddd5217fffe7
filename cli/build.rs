//! Builds the small library that `monogrind` carries inside the command and loads into Mono.

use std::env;
use std::path::Path;

const SOURCE: &str = "src/commands/monogrind/jit_map.c";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let library = Path::new(&env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("jit_map.so");
    let mut compiler = cc::Build::new().debug(false).pic(true).get_compiler().to_command();
    let status = compiler.args(["-shared", SOURCE, "-ldl", "-o"]).arg(library).status();
    assert!(status.expect("a C compiler is needed").success(), "{SOURCE} did not compile");
}
