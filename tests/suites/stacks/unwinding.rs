//! The unwinder, against call chains that note their own return addresses.

use super::tools::*;
use crate::support::*;
use std::process::Command;

fn chains_are_exact(compiler: &str, options: &[&str], plugin_options: &[&str]) {
    let (directory, archive) = (scratch(), built("lib/libtracekit.a"));
    let plugins = plugins("cc", directory.path(), plugin_options);
    for level in ["-O0", "-O2"] {
        let options = [&[level, "-fomit-frame-pointer", archive.to_str().unwrap()], options].concat();
        let program = build(compiler, "chains.c", directory.path().join("chains"), &options);
        run(Command::new(program).args(&plugins)).ok();
    }
}

#[test]
fn chains_in_c_are_exact_through_plugins_with_build_ids() {
    chains_are_exact("cc", &[], &["-Wl,--build-id"]);
}

#[test]
fn chains_in_cpp_are_exact_through_plugins_without_build_ids() {
    chains_are_exact("c++", &["-fno-omit-frame-pointer"], &["-Wl,--build-id=none"]);
}

#[test]
fn chains_in_a_static_program_are_exact() {
    let (directory, archive) = (scratch(), built("lib/libtracekit.a"));
    let options = [archive.to_str().unwrap(), "-static", "-Wl,--eh-frame-hdr"];
    run(&mut Command::new(build("cc", "chains.c", directory.path().join("chains"), &options))).ok();
}

#[test]
fn a_chain_in_rust_is_whole_and_has_its_inlined_call() {
    let directory = scratch();
    for level in ["-Copt-level=0", "-Copt-level=2"] {
        let mut rustc = Command::new("rustc");
        rustc.args(["--edition=2024", "-g", level, "-ltracekit-analysis", "-L"]).arg(built("lib"));
        run(rustc.arg(data("stacks/chain.rs")).arg("--out-dir").arg(directory.path())).ok();
        let mut chain = Command::new(directory.path().join("chain"));
        run(chain.env("LD_LIBRARY_PATH", built("lib")).current_dir(&directory)).ok();
        let folded = read(directory.path().join("out.folded"));
        let end = ";chain::recurse;chain::recurse;chain::recurse;chain::inlined;chain::innermost 7\n";
        assert!(
            folded.ends_with(end) && folded.contains("thread_start") && !folded.contains("cut"),
            "{folded}"
        );
    }
}

#[test]
fn wild_stacks_are_cut_and_never_fault() {
    let directory = scratch();
    let program = compile("wild_stacks", directory.path());
    for build_id in ["-Wl,--build-id", "-Wl,--build-id=none"] {
        run(Command::new(&program).arg(&plugins("cc", directory.path(), &[build_id])[0])).ok();
    }
}

#[test]
fn the_stack_of_another_process_is_taken_in_place_and_from_a_copy() {
    let directory = scratch();
    run(Command::new(compile("other_process", directory.path()))
        .arg(&plugins("cc", directory.path(), &[])[1]))
    .ok();
}

#[test]
fn unwinding_and_counting_take_about_a_kilobyte_of_the_callers_stack() {
    let directory = scratch();
    let program = directory.path().join("stack_use");
    run(compiler("tests/c/stack_use.c", &program).arg(built("lib/libtracekit.a")).arg("-Wl,-z,now")).ok();
    for build_id in ["-Wl,--build-id", "-Wl,--build-id=none"] {
        let [plugin, _] = plugins("cc", directory.path(), &[build_id]);
        let text = run(Command::new(&program).arg(directory.path().join("trace")).arg(plugin)).ok();
        let bytes: Vec<u32> = table(&text).iter().map(|row| row[1].parse().unwrap()).collect();
        assert!(bytes.len() == 6 && bytes.iter().all(|bytes| (100..=1300).contains(bytes)), "{text}");
    }
}
