mod jitdump;
mod list;

use crate::support::*;
use std::path::Path;

fn gives_expected_names(map: &Path) {
    let expected =
        read(map.to_str().unwrap().replace(".stdout.txt", ".map").replace(".map", ".expected.tsv"));
    let expected = table(&expected);
    let addresses: String = expected.iter().map(|row| format!("{}\n", row[0])).collect();
    let found =
        run_with_input(tracekit("symbolize", map).args(["--raw", "--format=tsv"]), addresses.as_bytes()).ok();
    let found = table(&found);
    assert!(found.len() == expected.len() && found.len() > 5);
    for (found, expected) in found.iter().zip(&expected) {
        assert_eq!(found[..2], expected[..2], "{map:?}");
        let wrong_kind = if expected[2] == "data" { "code" } else { "data" };
        assert_ne!(found[4], wrong_kind, "{map:?}: {expected:?}");
    }
}

#[test]
fn bundled_maps_give_their_expected_names() {
    entries(&data("maps"), 11, |name| name.ends_with(".map"))
        .iter()
        .for_each(|map| gives_expected_names(map));
}

#[test]
fn public_maps_give_their_expected_names() {
    let Some(directory) = corpus("maps/public") else { return };
    entries(&directory, 10, |name| name.ends_with(".map")).iter().for_each(|map| gives_expected_names(map));
}

#[test]
fn jit_maps_and_logs_give_their_expected_names() {
    let sources = entries(&data("jit"), 6, |name| name.ends_with(".map") || name.ends_with(".stdout.txt"));
    sources.iter().for_each(|source| gives_expected_names(source));
}

#[test]
fn a_saved_report_gets_the_names_from_monos_log() {
    for case in ["mono-plain", "mono-tuned"] {
        let file = |stem: &str| data(&format!("jit/{case}.{stem}.txt"));
        let annotated = run_with_input(
            tracekit("symbolize", file("stdout")).arg("--annotate"),
            read(file("stderr")).as_bytes(),
        );
        assert_eq!(annotated.ok(), read(file("stderr.expected")));
    }
}

#[test]
fn nm_listings_name_the_functions_that_their_maps_do() {
    for listing in entries(&data("maps"), 10, |name| name.ends_with(".nm-demangled.txt")) {
        let expected = read(listing.to_str().unwrap().replace("nm-demangled.txt", "expected.tsv"));
        // The tools spell C++ names differently.
        let expected: Vec<_> = table(&expected)
            .into_iter()
            .filter(|row| row[2] == "symbol" && !row[1].contains(['(', 'Z']))
            .collect();
        let found =
            run(tracekit("symbolize", &listing).arg("--format=tsv").args(expected.iter().map(|row| row[0])))
                .ok();
        assert!(expected.len() > 20);
        for (found, expected) in table(&found).iter().zip(&expected) {
            assert!(expected[1..].contains(&found[1]), "{listing:?}: {found:?} {expected:?}");
        }
    }
}

#[test]
fn a_cut_map_gives_what_it_has_and_never_a_wrong_name() {
    let directory = scratch();
    let file = directory.path().join("cut.map");
    for map in entries(&data("maps"), 11, |name| name.ends_with(".map")) {
        let (whole, expected) = (std::fs::read(&map).unwrap(), read(map.with_extension("expected.tsv")));
        let expected = table(&expected);
        let last_of = |name: &str| whole.windows(name.len()).rposition(|window| window == name.as_bytes());
        let cut = last_of(" util_tail").or(last_of(" CGauge::Changed() ")).unwrap() + 5;
        std::fs::write(&file, &whole[..cut]).unwrap();
        let mut command = tracekit("symbolize", &file);
        let ran = run(command.args(["--raw", "--format=tsv"]).args(expected.iter().map(|row| row[0])))
            .exits(3)
            .says("is cut short");
        let found = table(&ran.stdout);
        assert!(found.iter().filter(|row| row[1] != "-").count() > 2, "{map:?}");
        for (found, expected) in found.iter().zip(&expected) {
            assert!(found[1] == "-" || found[1] == expected[1], "{map:?}: {found:?} {expected:?}");
        }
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
        "0x80023e1\tmain\t1\t124\tcode\tinferred\tarm/start.o\t\n"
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
