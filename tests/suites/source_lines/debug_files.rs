//! A file as distributions ship it answers as it did before it was packed.

use super::probe::*;
use crate::support::*;

const STRIP: &str =
    "objcopy --only-keep-debug app app.debug; objcopy --strip-all --add-gnu-debuglink=app.debug app";

fn built_app(flags: &str) -> (Probe, Vec<u64>, Vec<Frames>) {
    let probe = Probe::new();
    probe.shell(&format!(
        "c++ -O2 -g {flags} -c $DATA/orders.cpp; c++ -Wl,--build-id orders.o -o app; cp app original"
    ));
    let addresses: Vec<_> = probe.text_of("app").collect();
    let (expected, complaints) = probe.frames("app", &addresses);
    assert!(complaints.is_empty() && expected.iter().flatten().any(|frame| frame.0 == "checked"));
    (probe, addresses, expected)
}

#[test]
fn compressed_and_shared_dwarf_reads_the_same() {
    if !has(&["c++", "dwz"]) {
        return;
    }
    let (probe, addresses, expected) = built_app("");
    for packing in [
        "objcopy --compress-debug-sections=zlib-gnu app",
        "objcopy --compress-debug-sections=zstd app",
        "cp app twin; dwz -5 -m standard.debug app twin",
        &format!(
            "cp app twin; dwz -m common.debug app twin; objcopy --compress-debug-sections common.debug; {STRIP}"
        ),
    ] {
        probe.shell(&format!("cp original app; {packing}"));
        assert!(probe.frames("app", &addresses) == (expected.clone(), String::new()), "{packing}");
    }
    probe.shell("rm common.debug");
    let (answers, complaints) = probe.frames("app", &addresses);
    assert!(complaints.contains("common.debug, which has names that it shares with others, is missing"));
    assert!(answers.iter().map(Vec::len).eq(expected.iter().map(Vec::len)));
}

#[test]
fn split_dwarf_is_found_beside_a_stripped_program() {
    for version in [4, 5].into_iter().filter(|_| has(&["c++", "dwp"])) {
        let (probe, addresses, expected) = built_app(&format!("-gdwarf-{version} -gsplit-dwarf"));
        // binutils' dwp packs only DWARF 4.
        let pack = if version == 4 { "dwp -e app; rm orders.dwo" } else { "true" };
        probe.shell(&format!("{pack}; {STRIP}"));
        assert!(probe.frames("app", &addresses) == (expected, String::new()), "{version}");
        probe.shell("rm -f app.dwp orders.dwo");
        assert!(probe.frames("app", &addresses).1.contains("orders.dwo is missing or of another build"));
    }
}

fn names_in(probe: &Probe, file: &str) -> [bool; 3] {
    ["outer", "hidden", "greeting"]
        .map(|name| run(tracekit("symbolize", probe.path(file)).args(["--name", name])).status == 0)
}

#[test]
fn a_partial_symbol_table_hides_nothing() {
    let probe = Probe::new();
    probe.shell(
        "cc -O1 -g -shared -fPIC $DATA/shapes.c -o app; objcopy --only-keep-debug app app.debug
         objcopy --strip-all -K greeting --add-gnu-debuglink=app.debug app",
    );
    assert_eq!(names_in(&probe, "app"), [true; 3]);
    probe.shell("rm app.debug");
    assert_eq!(names_in(&probe, "app"), [true, false, true]);
}

#[test]
fn mini_debug_info_joins_the_dynamic_symbols() {
    let probe = Probe::new();
    if has(&["xz"]) {
        probe.shell(
            "cc -O1 -g -shared -fPIC $DATA/shapes.c -o app; objcopy --only-keep-debug app mini
             objcopy -S -K hidden mini; xz mini; strip app; cp app corrupt
             objcopy --add-section .gnu_debugdata=mini.xz app
             head -c 100 mini.xz > cut.xz; objcopy --add-section .gnu_debugdata=cut.xz corrupt",
        );
        assert_eq!(names_in(&probe, "app")[..2], [true, true]);
        assert_eq!(names_in(&probe, "corrupt")[..2], [true, false]);
    }
}

#[test]
fn a_stripped_file_says_once_what_would_name_it() {
    let probe = Probe::new();
    probe.shell("cc -O1 -shared -fPIC $DATA/shapes.c -Wl,--build-id=0xab12cd34 -o whole; strip whole -o app");
    let address = format!("{:x}", probe.symbols_of("whole")["hidden"][0].0);
    let ran = run(tracekit("symbolize", probe.path("app")).args([&address, &address])).exits(0);
    assert_eq!(ran.stderr.lines().count(), 1);
    ran.says("the debug package with build id ab12cd34 has them");
    assert_eq!(run(tracekit("symbolize", probe.path("whole")).arg("1")).stderr, "");
    probe.shell("cc -nostdlib -static $DATA/shapes.c -s -Wl,-e,outer,--build-id=0xab12cd35 -o static");
    run(tracekit("symbolize", probe.path("static")).arg("1")).exits(1).says("build id ab12cd35");
}
