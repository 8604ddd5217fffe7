//! What maps and listings leave out or misstate: static symbols, thread-locals, the radix and the language.

use crate::support::*;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const SECTIONS: [&str; 2] = ["-ffunction-sections", "-fdata-sections"];
const NAMES: [&str; 9] =
    ["_start", "baud", "calls.0", "hidden", "names", "rx_buffer", "shared", "table", "visible"];

/// The program and its map.
fn link(directory: &Path, language: &str, options: &[&str]) -> (PathBuf, PathBuf) {
    let (program, map) = (directory.join("statics"), directory.join("statics.map"));
    let mut command = Command::new("cc");
    command.arg(data("programs/statics.c")).args(["-O0", "-nostdlib", "-Wl,--gc-sections"]).args(options);
    command.env("LC_ALL", "C.UTF-8").env("LANGUAGE", language);
    run(command.arg(format!("-Wl,-Map={}", map.display())).arg("-o").arg(&program)).ok();
    (program, map)
}

/// The name, address, size and kind of each symbol that is one of `NAMES` or thread-local.
fn listed(source: &Path) -> Vec<[String; 4]> {
    let ran = run(tracekit("symbolize", source).args(["--list", "--format=tsv"])).exits(0);
    assert_eq!(ran.stderr, "");
    let mut found = Vec::new();
    for row in table(&ran.stdout) {
        let is_wanted =
            |name: &&&str| NAMES.contains(name) || ["seeded", "scratch", "request_id"].contains(name);
        let names = row[1..2].iter().chain(&row[8..]).filter(is_wanted);
        found.extend(names.map(|name| [name, row[0], row[2], row[3]].map(String::from)));
    }
    found.sort();
    found
}

#[test]
fn with_a_section_each_a_map_has_every_function_and_variable_and_no_guess() {
    let directory = scratch();
    for linker in ["bfd", "gold", "lld", "mold"].into_iter().filter(|linker| has(&[&format!("ld.{linker}")]))
    {
        let choice = format!("-fuse-ld={linker}");
        let (program, map) =
            link(directory.path(), "en", &[SECTIONS[0], SECTIONS[1], "-DTHREAD_LOCALS", &choice]);
        let expected = listed(&program);
        assert_eq!(expected.iter().map(|row| &row[0]).collect::<Vec<_>>(), NAMES);
        assert_eq!(listed(&map), expected, "{linker}");
        let second_bytes =
            expected.iter().map(|row| format!("{:x}", u64::from_str_radix(&row[1][2..], 16).unwrap() + 1));
        let answers = run(tracekit("symbolize", &map).args(second_bytes)).ok();
        assert!(answers.matches("+0x1  ").count() == NAMES.len(), "{linker}: {answers}");
    }
}

#[test]
fn every_output_marks_a_static_function_that_is_credited_to_its_neighbour() {
    let directory = scratch();
    let (program, map) = link(directory.path(), "en", &["-fuse-ld=bfd"]);
    let symbols = listed(&program);
    let address_of = |name: &str| &symbols.iter().find(|row| row[0] == name).unwrap()[1];
    let addresses = [address_of("visible"), address_of("hidden")];
    let marks =
        |output: String, mark: &str| output.lines().map(|line| line.contains(mark)).collect::<Vec<_>>();

    assert_eq!(marks(run(tracekit("symbolize", &map).args(addresses)).ok(), " (guess)  "), [false, true]);
    let rows = run(tracekit("symbolize", &map).arg("--format=tsv").args(addresses)).ok();
    assert_eq!(table(&rows).iter().map(|row| &row[8..]).collect::<Vec<_>>(), [&[][..], &["guess"]]);
    let report = addresses.map(|address| format!("==1==    by {address}: ???\n")).concat();
    let annotated = run_with_input(tracekit("symbolize", &map).arg("--annotate"), report.as_bytes()).ok();
    assert_eq!(marks(annotated, "visible (guess)"), [false, true]);
    assert!(run(tracekit("symbolize", &map).arg("--list")).ok().contains("visible (guess)  "));
}

#[test]
fn listings_in_every_radix_agree_with_the_elf_file_and_have_no_thread_locals() {
    let directory = scratch();
    let listing = directory.path().join("listing");
    for kind in ["-pie", "-static"] {
        let (program, _) = link(directory.path(), "en", &["-DTHREAD_LOCALS", kind]);
        let expected = listed(&program);
        for nm in ["nm", "llvm-nm"].into_iter().filter(|nm| has(&[nm])) {
            for radix in ["x", "d", "o"] {
                fs::write(&listing, run(Command::new(nm).args(["-S", "-t", radix]).arg(&program)).ok())
                    .unwrap();
                assert_eq!(listed(&listing), expected, "{kind} {nm} {radix}");
            }
        }
    }
}

#[test]
fn maps_in_the_linkers_own_translations_agree_with_the_elf_file() {
    let directory = scratch();
    for linker in ["bfd", "gold"].into_iter().filter(|linker| has(&[&format!("ld.{linker}")])) {
        for language in ["fr", "ja"] {
            let (program, map) = link(
                directory.path(),
                language,
                &[SECTIONS[0], SECTIONS[1], "-Wl,--cref", &format!("-fuse-ld={linker}")],
            );
            if read(&map).is_ascii() {
                skip(&format!("ld.{linker} has no translation into {language}"));
            }
            assert_eq!(listed(&map), listed(&program), "{linker} {language}");
        }
    }
}

/// They were made from `statics.c` by binutils 2.40, with `-static` and a section for each symbol.
#[test]
fn stored_maps_in_french_and_japanese_have_every_symbol() {
    for map in entries(&data("maps/translated"), 4, |name| name.ends_with(".map")) {
        let symbols = listed(&map);
        assert_eq!(symbols.iter().map(|row| &row[0]).collect::<Vec<_>>(), NAMES, "{map:?}");
        assert_eq!(symbols[5][2..], ["64", "data"]);
    }
}
