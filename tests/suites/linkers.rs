//! Fresh links, whose maps and ELF files must agree with `nm`.

mod statics;

use crate::support::*;
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

/// The size and the names of each function that has a size, by its start.
fn functions(nm: &str, program: &Path) -> BTreeMap<u64, (u64, Vec<String>)> {
    let mut functions = BTreeMap::<_, (u64, Vec<_>)>::new();
    for line in run(Command::new(nm).arg("-S").arg(program)).ok().lines() {
        if let [start, size, "T" | "t" | "W", name] = line.split(' ').collect::<Vec<_>>()[..] {
            let [start, size] = [start, size].map(|number| u64::from_str_radix(number, 16).unwrap());
            let function = functions.entry(start).or_default();
            function.0 = function.0.max(size);
            function.1.push(name.to_string());
        }
    }
    functions
}

/// Checks the first and last byte of every function.
fn agrees_with_nm(nm: &str, program: &Path, sources: &[&Path]) {
    // Linkers make some functions of their own, which no map lists.
    let mut functions = functions(nm, program);
    functions.retain(|_, (_, names)| !names[0].contains('$'));
    assert!(functions.len() >= 4);
    let ends =
        functions.iter().flat_map(|(&start, (size, names))| [(start, names), (start + size - 1, names)]);
    let addresses: String = ends.clone().map(|(address, _)| format!("{address:x}\n")).collect();
    for source in sources {
        let ran = run_with_input(
            tracekit("symbolize", source).args(["--raw", "--format=tsv"]),
            addresses.as_bytes(),
        )
        .exits(0);
        assert_eq!((ran.stderr.as_str(), ran.stdout.lines().count()), ("", 2 * functions.len()));
        for (row, (_, names)) in table(&ran.stdout).iter().zip(ends.clone()) {
            assert!(
                names.iter().any(|name| name == row[1]) && row[4] == "code",
                "{source:?}: {names:?}: {row:?}"
            );
        }
    }
}

fn link(compiler: &str, nm: &str, options: &[&str]) {
    let directory = scratch();
    let (program, map) = (directory.path().join("program"), directory.path().join("program.map"));
    let mut command = Command::new(compiler);
    command
        .args(["-O1", "-g", "-ffunction-sections", "-fdata-sections", "-Wl,--no-demangle", "-Iinclude"])
        .args(options);
    run(command.arg(format!("-Wl,-Map={}", map.display())).arg("-o").arg(&program).current_dir(repository()))
        .ok();
    let listing = directory.path().join("program.nm");
    std::fs::write(&listing, run(Command::new(nm).arg("-S").arg(&program)).ok()).unwrap();
    agrees_with_nm(nm, &program, &[&map, &program, &listing]);
}

const BARE: [&str; 3] = ["tests/data/programs/shapes.c", "-nostdlib", "-static"];

#[test]
fn each_linux_linker() {
    let library = built("lib/libtracekit.a");
    for linker in ["bfd", "gold", "lld", "mold"].into_iter().filter(|linker| has(&[&format!("ld.{linker}")]))
    {
        let choice = format!("-fuse-ld={linker}");
        link("cc", "nm", &[&BARE[..], &[&choice]].concat());
        link("cc", "nm", &[BARE[0], "-nostdlib", "-shared", "-fPIC", &choice]);
        link("cc", "nm", &["tests/c/rastro.c", library.to_str().unwrap(), "-Wl,--gc-sections", &choice]);
    }
}

#[test]
fn cortex_m_with_gnu_ld_and_lld_in_both_byte_orders() {
    if has(&["arm-none-eabi-gcc", "ld.lld"]) {
        let (tools, lld) = (scratch(), run(Command::new("sh").args(["-c", "command -v ld.lld"])).ok());
        std::os::unix::fs::symlink(lld.trim(), tools.path().join("ld")).unwrap();
        for variant in ["-mlittle-endian", "-mbig-endian", &format!("-B{}", tools.path().display())] {
            link(
                "arm-none-eabi-gcc",
                "arm-none-eabi-nm",
                &[&BARE[..], &["-mcpu=cortex-m4", "-mthumb", variant]].concat(),
            );
        }
    }
}
