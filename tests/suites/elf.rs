//! ELF files: DWARF, stripping, separate debug files and the running process.

use crate::support::*;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tracekit_core::memory::Heap;
use tracekit_core::symbols::Symbols;

fn shared_library(directory: &Path, build_id: &str) -> PathBuf {
    let library = directory.join("libshapes.so");
    run(compiler("tests/data/programs/shapes.c", &library).args([
        "-shared",
        "-fPIC",
        "-nostdlib",
        &format!("-Wl,--build-id={build_id}"),
    ]))
    .ok();
    library
}

fn objcopy(options: &str, file: &Path) {
    run(Command::new("objcopy").arg(file).args(options.split(' ')).current_dir(file.parent().unwrap())).ok();
}

/// The object file and source line of the static function, if it can be found.
fn hidden_in(file: &Path, options: &[&str]) -> Option<String> {
    let ran = run(tracekit("symbolize", file).args(["--name=hidden", "--format=tsv"]).args(options));
    table(&ran.stdout).first().map(|row| format!("{} {}", row[6], row[7].rsplit('/').next().unwrap()))
}

#[test]
fn dwarf_gives_lines_and_inlined_calls_also_with_a_bias() {
    let directory = scratch();
    let library = shared_library(directory.path(), "sha1");
    let output =
        run(tracekit("symbolize", &library).args(["--name=outer", "--bias=7f0000000000", "--format=tsv"]))
            .ok();
    let row: Vec<_> = table(&output)[0].iter().map(|cell| cell.rsplit('/').next().unwrap()).collect();
    assert_eq!(row[4..], ["code", "exact", "libshapes.so", "shapes.c:12", "bump", "shapes.c:7"]);
    assert!(
        run(tracekit("symbolize", &library).arg("--name=outer"))
            .ok()
            .contains("shapes.c:12\n    inlined bump  ")
    );
    assert!(
        run(tracekit("symbolize", &library).args(["--name=greeting", "--format=tsv"]))
            .ok()
            .contains("\t6\tdata\texact\t")
    );
}

#[test]
fn a_stripped_file_has_its_dynamic_symbols_and_no_neighbours_name() {
    let directory = scratch();
    let library = shared_library(directory.path(), "none");
    let hidden = run(tracekit("symbolize", &library).args(["--name=hidden", "--format=tsv"])).ok();
    objcopy("--strip-all", &library);
    assert!(run(tracekit("symbolize", &library).arg(table(&hidden)[0][0])).ok().ends_with("  ??\n"));
    assert!(
        run(tracekit("symbolize", &library).arg("--name=outer")).ok().ends_with("  outer  libshapes.so\n")
    );
}

#[test]
fn an_elf_file_may_come_through_a_pipe() {
    let directory = scratch();
    let bytes = fs::read(shared_library(directory.path(), "none")).unwrap();
    assert!(
        run_with_input(tracekit("symbolize", "-").arg("--name=hidden"), &bytes)
            .ok()
            .ends_with("  hidden  shapes.c\n")
    );
}

#[test]
fn a_debug_file_is_found_by_link_or_build_id_and_only_if_it_matches() {
    let found = Some("shapes.c shapes.c:15".to_string());
    for build_id in ["none", "0xab12cd34"] {
        let directory = scratch();
        let (library, beside) =
            (shared_library(directory.path(), build_id), directory.path().join("shapes.debug"));
        objcopy("--only-keep-debug shapes.debug", &library);
        objcopy("--strip-all --add-gnu-debuglink=shapes.debug", &library);
        assert_eq!(hidden_in(&library, &[]), found);

        let root = directory.path().join("root");
        let moved = if build_id == "none" {
            directory.path().join(".debug/shapes.debug")
        } else {
            root.join(".build-id/ab/12cd34.debug")
        };
        fs::create_dir_all(moved.parent().unwrap()).and(fs::rename(&beside, &moved)).unwrap();
        assert_eq!(hidden_in(&library, &["--debug-dir", root.to_str().unwrap()]), found);

        let other = scratch();
        fs::copy(shared_library(other.path(), "0x99999999"), &moved).unwrap();
        assert_eq!(hidden_in(&library, &["--debug-dir", root.to_str().unwrap()]), None);
    }
}

#[test]
fn the_current_version_of_a_symbol_wins() {
    let directory = scratch();
    let [source, script, library] =
        ["versions.c", "versions.map", "libversions.so"].map(|name| directory.path().join(name));
    let text = "void f(void) {} void g(void) {} __asm__(\".symver f,zold@V1,remove\\n.symver f,now@@V2\\n.symver g,now@V1,remove\");";
    fs::write(&source, text).and(fs::write(&script, "V1 {}; V2 {} V1;")).unwrap();
    run(compiler(source.to_str().unwrap(), &library)
        .args(["-shared", "-fPIC"])
        .arg(format!("-Wl,--version-script={}", script.display())))
    .ok();
    for _ in ["with its symbol table", "stripped"] {
        let address_of = |name: &str| {
            table(&run(tracekit("symbolize", &library).args(["--format=tsv", "--name", name])).ok())[0][0]
                .to_string()
        };
        assert_eq!(address_of("now"), address_of("zold"));
        assert!(run(tracekit("symbolize", &library).arg(address_of("zold"))).ok().contains("  now  "));
        objcopy("--strip-all", &library);
    }
}

#[test]
fn unusable_files_say_why() {
    let directory = scratch();
    let (library, object) = (shared_library(directory.path(), "none"), directory.path().join("shapes.o"));
    run(compiler("tests/data/programs/shapes.c", &object).arg("-c")).ok();
    run(tracekit("symbolize", &object).arg("0")).exits(1).says("shapes.o: ELF file is not a linked program");
    fs::write(&library, &fs::read(&library).unwrap()[..5000]).unwrap();
    run(tracekit("symbolize", &library).arg("0")).exits(1).says("ELF file is cut or corrupt");
}

#[test]
fn any_ruined_byte_gives_an_error_or_a_consistent_table() {
    let directory = scratch();
    let mut bytes = fs::read(shared_library(directory.path(), "sha1")).unwrap();
    let mut refusals = 0;
    for at in (0..64).chain(bytes.len() - 3000..bytes.len()) {
        bytes[at] ^= 0xff;
        match Symbols::from_bytes(&bytes, Heap::GLOBAL) {
            Ok(symbols) => (0..)
                .map_while(|index| symbols.get(index))
                .for_each(|symbol| assert_eq!(symbols.lookup(symbol.start), Some(symbol))),
            Err(_) => refusals += 1,
        }
        bytes[at] ^= 0xff;
    }
    assert!((20..1000).contains(&refusals));
}

#[test]
fn a_process_names_its_own_addresses() {
    let (directory, other) = (scratch(), scratch());
    let program = compile("space", directory.path());
    let headers = run(Command::new("readelf").arg("-l").arg(&program).env("LC_ALL", "C")).ok();
    let loader = headers.split_once("interpreter: ").unwrap().1.split_once(']').unwrap().0;
    for launcher in ["env", loader] {
        let libraries =
            [shared_library(directory.path(), "0x11111111"), shared_library(other.path(), "0x22222222")];
        run(Command::new(launcher).arg(&program).args(libraries).current_dir(data(""))).ok();
    }
}

/// Two libraries of one size and layout, so that each is loaded where the other was.
pub fn plugins(directory: &Path, build_id: &str) -> [PathBuf; 2] {
    ["alpha", "omega"].map(|name| {
        let (source, library) =
            (directory.join(format!("{name}.c")), directory.join(format!("lib{name}.so")));
        fs::write(&source, format!("int plugin_{name}(int x) {{ return x + 1; }}")).unwrap();
        let flags = ["-shared", "-fPIC", "-nostdlib", &format!("-Wl,--build-id={build_id}")];
        run(compiler(source.to_str().unwrap(), &library).args(flags)).ok();
        library
    })
}

#[test]
fn a_space_follows_libraries_that_come_and_go() {
    let directory = scratch();
    let program = directory.path().join("unloading");
    run(compiler("tests/c/unloading.c", &program)
        .arg(built("lib/libtracekit.a"))
        .arg("-Wl,--build-id=0x1234abcd"))
    .ok();
    for build_id in ["sha1", "none"] {
        run(Command::new(&program).args(plugins(directory.path(), build_id))).ok();
    }
}
