use crate::support::*;
use std::path::Path;
use std::process::Command;

fn gives_expected_names(map: &Path) {
    let expected = read(map.with_extension("expected.tsv"));
    let expected = table(&expected);
    let addresses: String = expected.iter().map(|row| format!("{}\n", row[0])).collect();
    let found =
        run_with_input(tracekit("symbolize", map).args(["--raw", "--format=tsv"]), addresses.as_bytes()).ok();
    let found = table(&found);
    assert!(found.len() == expected.len() && found.len() > 30);
    for (found, expected) in found.iter().zip(&expected) {
        assert_eq!(found[..2], expected[..2], "{map:?}");
        let wrong_kind = if expected[2] == "data" { "code" } else { "data" };
        assert_ne!(found[4], wrong_kind, "{map:?}: {expected:?}");
    }
}

#[test]
fn bundled_maps_give_their_expected_names() {
    entries(&data("maps"), 5, |name| name.ends_with(".map")).iter().for_each(|map| gives_expected_names(map));
}

#[test]
fn public_maps_give_their_expected_names() {
    let Some(folder) = corpus("maps/public") else { return };
    entries(&folder, 7, |name| name.ends_with(".map") && !name.starts_with("iar"))
        .iter()
        .for_each(|map| gives_expected_names(map));
}

#[test]
fn a_fresh_link_agrees_with_nm() {
    let folder = scratch();
    let (program, map) = (folder.path().join("program"), folder.path().join("program.map"));
    let mut link = compiler("tests/c/rastro.c", &program);
    link.args(["-ffunction-sections", "-fuse-ld=bfd", "-Wl,--no-demangle"])
        .arg(format!("-Wl,-Map={}", map.display()));
    run(link.arg(built("lib/libtracekit.a"))).ok();
    let listing = run(Command::new("nm").arg("-S").arg(&program)).ok();
    let functions = listing.lines().filter_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
        [start, size, "T" | "t", name] => {
            Some((u64::from_str_radix(start, 16).ok()?, u64::from_str_radix(size, 16).ok()?, name))
        }
        _ => None,
    });
    let functions: Vec<_> = functions.collect();
    let own: Vec<_> = functions
        .iter()
        .filter(|function| ["tk_", "main", "reencodes"].iter().any(|start| function.2.starts_with(start)))
        .collect();
    assert!(own.len() > 50);
    let last_bytes = own.iter().map(|(start, size, _)| format!("{:x}", start + size - 1));
    let found = run(tracekit("symbolize", &map).args(["--raw", "--format=tsv"]).args(last_bytes)).ok();
    for (row, (start, _, name)) in table(&found).iter().zip(own) {
        assert!(functions.iter().any(|alias| (alias.0, alias.2) == (*start, row[1])), "{name}: {row:?}");
    }
}

#[test]
fn addresses_may_be_biased_or_offsets_and_names_are_demangled() {
    let symbolize =
        |map: &str, arguments: &[&str]| run(tracekit("symbolize", data(map)).args(arguments)).ok();
    let (gnu, armlink) = ("maps/gnu-2.40-cortex-m.map", "maps/armlink-rvct22-layout.dll.map");
    assert_eq!(
        symbolize(gnu, &["0X800121C", "80013a0"]),
        "0x800121c  (anonymous namespace)::anon_step(int)+0x2  arm/shapes.o\n0x80013a0  ??\n"
    );
    assert_eq!(
        symbolize(gnu, &["--bias=1000", "80023e1", "--format=tsv"]),
        "0x80023e1\tmain\t1\t124\tcode\tinferred\tarm/start.o\n"
    );
    assert_eq!(
        symbolize(gnu, &["--name", "(anonymous namespace)::anon_step(int)", "--raw"]),
        "0x800121a  _ZN12_GLOBAL__N_19anon_stepEi  arm/shapes.o\n"
    );
    assert_eq!(symbolize(armlink, &["--offsets", "41"]), "0x41  ClampLevel(int)+0x1  gauge.o\n");
    assert_eq!(
        symbolize(armlink, &["--offsets", "--name=__tide_divide"]),
        "0x150  __tide_divide  divide.o\n"
    );
}

#[test]
fn bad_input_is_named() {
    let map = data("maps/gnu-2.40-cortex-m.map");
    let typed =
        run_with_input(&mut tracekit("symbolize", &map), "\u{feff}80013e0\r\n\r\nmain\n 0x10 ".as_bytes());
    let typed = typed.exits(3).says("standard input: line 3: \"main\": not a hex address");
    assert_eq!(typed.stdout, "0x80013e0  main  arm/start.o\n0x10  fast_second  arm/start.o\n");
    run(tracekit("symbolize", &map).arg("xyz")).exits(2).says("not a hex address");
    run(tracekit("symbolize", &map).arg("--name=nobody")).exits(1).says("no symbol named nobody");
    run(tracekit("symbolize", repository().join("ffi/exports.map")).arg("0"))
        .exits(1)
        .says("exports.map: unknown map format");
    run(tracekit("symbolize", "missing.map").arg("0")).exits(1).says("missing.map: No such file");
}
