//! `symbolize --emit-table`, and its tables in firmware.

use crate::support::*;
use crate::targets::Microcontroller;
use std::fs;
use std::path::Path;
use std::process::Command;
use tracekit_core::symbols::NameTable;

fn emit(source: &Path, output: &Path) -> Command {
    let mut command = tracekit("symbolize", source);
    command.args(["--emit-table", "-o"]).arg(output);
    command
}

fn emitted(source: &Path, options: &[&str]) -> Vec<u8> {
    let directory = scratch();
    run(emit(source, &directory.path().join("names")).args(options)).ok();
    fs::read(directory.path().join("names")).unwrap()
}

fn name_at(table: &[u8], address: u64) -> Option<(String, u64)> {
    let location = NameTable::new(table).unwrap().lookup(address).unwrap()?;
    Some((String::from_utf8(location.name.to_vec()).unwrap(), location.offset))
}

/// At each address that a map's .expected.tsv lists.
fn tables_agree_with_the_command(directory: &Path, count: usize) {
    let hex = |text: &str| u64::from_str_radix(&text[2..], 16).unwrap();
    let (mut functions, mut variables) = (0, 0);
    for map in entries(directory, count, |name| name.ends_with(".map")) {
        let expected = read(map.with_extension("expected.tsv"));
        for (options, bias) in
            [(&[][..], 0), (&["--raw", "--bias=fffffffffffff000"], 0u64.wrapping_sub(0x1000))]
        {
            let names = emitted(&map, options);
            let addresses = table(&expected).into_iter().map(|row| hex(row[0]).wrapping_add(bias));
            let addresses: String = addresses.map(|address| format!("{address:x}\n")).collect();
            let mut command = tracekit("symbolize", &map);
            for row in
                table(&run_with_input(command.args(options).arg("--format=tsv"), addresses.as_bytes()).ok())
            {
                let is_function = row[1] != "-" && row[4] != "data";
                let mark = if row.last() == Some(&"guess") { "?" } else { "" };
                let answer = is_function.then(|| (format!("{}{mark}", row[1]), row[2].parse().unwrap()));
                assert_eq!(name_at(&names, hex(row[0])), answer, "{map:?}: {row:?}");
                functions += usize::from(is_function);
                variables += usize::from(row[4] == "data");
            }
        }
    }
    assert!(functions > 1000 && variables > 100, "{functions}, {variables}");
}

#[test]
fn a_table_has_the_functions_of_each_bundled_map() {
    tables_agree_with_the_command(&data("maps"), 11);
}

#[test]
fn a_table_has_the_functions_of_each_public_map() {
    if let Some(directory) = corpus("maps/public") {
        tables_agree_with_the_command(&directory, 10);
    }
}

#[test]
fn names_are_demangled_and_stay_text_in_c() {
    let directory = scratch();
    let [map, source, program] = ["perf.map", "names.c", "program"].map(|name| directory.path().join(name));
    fs::write(&map, b"10 8 _ZN3geo5scaleEi\n20 8 \"}; */ ??/ \\\n30 8 \x1b[2J\xff\xc3\xa9\n").unwrap();
    let names = emitted(&map, &[]);
    for (address, name) in [(0x10, "geo::scale(int)"), (0x20, "\"}; */ ??/ \\"), (0x30, "\\x1b[2J\\xffé")] {
        assert_eq!(name_at(&names, address + 7), Some((name.into(), 7)));
    }
    assert_eq!(name_at(&emitted(&map, &["--raw"]), 0x10).unwrap().0, "_ZN3geo5scaleEi");

    run(&mut emit(&map, &source)).ok();
    assert_eq!(run(tracekit("symbolize", &map).arg("--emit-table=c")).ok(), read(&source));
    let mut compiler = Command::new("cc");
    compiler.args(["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror", "-o"]);
    let copier = b"#include <stdio.h>\n\
        extern const unsigned char tk_name_table[];\n\
        extern const size_t tk_name_table_size;\n\
        int main(void) { return !fwrite(tk_name_table, tk_name_table_size, 1, stdout); }\n";
    run_with_input(compiler.args([&program, &source]).args(["-x", "c", "-"]), copier).ok();
    assert_eq!(Command::new(program).output().unwrap().stdout, names);
    for arguments in [&["--emit-table"][..], &["--emit-table=binary", "-o", "-"]] {
        assert_eq!(tracekit("symbolize", &map).args(arguments).output().unwrap().stdout, names);
    }
}

#[test]
fn a_failure_leaves_the_old_table() {
    let directory = scratch();
    let [listing, names] = ["app.nm", "names"].map(|name| directory.path().join(name));
    fs::write(&names, "old").unwrap();
    run(&mut emit(&listing, &names)).exits(1).says("app.nm: No such file");
    fs::write(&listing, "20000000 00000004 D counter\n20000004 00000004 B total\n").unwrap();
    run(&mut emit(&listing, &names)).exits(1).says("app.nm: no functions to put in a table");
    run(&mut emit(&listing, &listing)).exits(1).says("app.nm: the output would replace one of the inputs");
    assert_eq!(read(&names), "old");
    entries(directory.path(), 2, |_| true);

    let map = data("maps/gnu-2.40-cortex-m.map");
    run(&mut emit(&map, Path::new("/dev/full"))).exits(1).says("/dev/full: cannot write: No space");
    for wrong in ["--emit-table 1000", "--emit-table --annotate", "--emit-table=tsv", "-o out", "-o out 1000"]
    {
        run(tracekit("symbolize", &map).args(wrong.split(' ')).current_dir(&directory)).exits(2);
    }
}

#[test]
fn a_cut_map_gives_a_table_of_what_it_has() {
    let directory = scratch();
    let [map, names] = ["cut.map", "names"].map(|name| directory.path().join(name));
    let text = read(data("maps/gnu-2.40-cortex-m.map"));
    fs::write(&map, &text[..text.find("__aeabi_dmul\n").unwrap()]).unwrap();
    run(&mut emit(&map, &names)).exits(3).says("cut short");
    assert_eq!(name_at(&fs::read(names).unwrap(), 0x800_0048), Some(("util_sum".into(), 0)));
}

const FAULT: &str = "tests/c/cortex-m/fault.c";
const FAULT_REPORT: &str = "read_sensor+0 poll_sensors poll_sensors+0 tk_name_table_lookup - ";

#[test]
fn a_second_link_adds_the_table_and_moves_no_function() {
    let (Some(m0), directory) = (Microcontroller::m0(), scratch()) else { return };
    let [program, map, names] = ["fault.elf", "fault.map", "names.c"].map(|name| directory.path().join(name));
    let link = |table: &str| {
        let options = [table, "-lc", "-lgcc", "-Wl,--gc-sections", &format!("-Wl,-Map={}", map.display())];
        run(m0.linker(FAULT, &program).args(options)).ok();
    };
    for source in [&program, &map] {
        link("-Wl,--defsym=tk_name_table=0,--defsym=tk_name_table_size=0");
        run(&mut emit(source, &names)).ok();
        link(names.to_str().unwrap());
        assert_eq!(run(tracekit("symbolize", source).arg("--emit-table=c")).ok(), read(&names));
        assert_eq!(m0.run(&program), FAULT_REPORT);
    }
}

#[test]
fn a_table_is_found_after_the_image() {
    let (Some(m0), directory) = (Microcontroller::m0(), scratch()) else { return };
    let [program, image] = ["fault.elf", "fault.bin"].map(|name| directory.path().join(name));
    run(m0.linker(FAULT, &program).args(["-DAPPENDED", "-lc", "-lgcc", "-Wl,--gc-sections"])).ok();
    run(Command::new("arm-none-eabi-objcopy").args(["-O", "binary"]).args([&program, &image])).ok();
    assert_eq!(m0.run(&image), "no-table ".repeat(5));

    let code = fs::read(&image).unwrap();
    assert!(code.len() < 1800, "the linker kept more than the lookup: {} bytes", code.len());
    fs::write(&image, [code.clone(), emitted(&program, &[])].concat()).unwrap();
    assert_eq!(m0.run(&image), FAULT_REPORT);

    run(m0.linker(FAULT, &program).args(["-DAPPENDED", "-O0", "-lc", "-lgcc", "-Wl,--gc-sections"])).ok();
    fs::write(&image, [code, emitted(&program, &[])].concat()).unwrap();
    assert_eq!(m0.run(&image), "no-table ".repeat(5));
}
