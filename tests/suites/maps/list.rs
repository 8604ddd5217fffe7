//! `symbolize --list`.

use crate::support::*;

const LISTING: &str = "08000000 0000001c T reset\n08000000 0000001c T _start\n08000004 00000008 t inner\n\
    0800001c T stub\n08000020 0000000a R table\n20000000 00000100 b buffer\n";

fn list(options: &[&str]) -> String {
    run_with_input(tracekit("symbolize", "-").arg("--list").args(options), LISTING.as_bytes()).ok()
}

#[test]
fn aliases_and_nested_ranges_count_once_in_each_memory() {
    let expected = "\
        0x8000000    28  code  reset  also _start\n\
        0x8000004     8  code  inner\n\
        0x800001c    ~4  code  stub (guess)\n\
        0x8000020    10  data  table\n\
        0x20000000  256  data  buffer\n\n\
        0x8000000 to 0x8000029: 32 bytes of code, 10 bytes of data\n\
        0x20000000 to 0x200000ff: 256 bytes of data\n\
        ~ marks a size that is inferred from the next symbol or the end of the section.\n";
    assert_eq!(list(&[]), expected);
}

#[test]
fn rows_have_the_bias_and_the_bytes_to_add_up() {
    let rows = list(&["--format=tsv", "--bias=100"]);
    let rows = table(&rows);
    assert_eq!(rows[0], ["0x8000100", "reset", "28", "code", "exact", "", "20", "certain", "_start"]);
    assert_eq!(rows[2], ["0x800011c", "stub", "4", "code", "inferred", "", "4", "guess"]);
}

#[test]
fn a_map_gives_object_files_and_demangled_names() {
    let listed = run(tracekit("symbolize", data("maps/gnu-2.40-cortex-m.map")).arg("--list")).ok();
    assert!(listed.contains("  code  (anonymous namespace)::anon_step(int)  arm/shapes.o\n"), "{listed}");
    assert!(listed.contains(" ~124  code  main  arm/start.o\n"), "{listed}");
}
