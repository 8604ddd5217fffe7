//! Programs written for librastro and poti, built against include/tracekit/compat.

use crate::support::*;
use crate::viewers::{Dump, has_viewers};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use tracekit_core::rastro::Generation;

fn source(name: &str) -> PathBuf {
    repository().join("tests/c/compat").join(name)
}

/// A compiler in `directory`, with warnings on for the headers too.
fn compiler_in(directory: &Path, name: &str, standard: &str) -> Command {
    let mut command = Command::new(name);
    command.args([
        standard,
        "-DTK_COMPAT_WARNINGS",
        "-Wall",
        "-Wextra",
        "-Wshadow",
        "-Wconversion",
        "-Werror",
    ]);
    command.args(["-I.", "-I"]).arg(repository().join("include/tracekit/compat")).current_dir(directory);
    command
}

/// Builds a program of tests/c/compat in `directory`, as `program`.
fn build(directory: &Path, name: &str, standard: &str, more: &[&str]) {
    let library = built("lib");
    let mut cc = compiler_in(directory, "cc", standard);
    cc.arg(source(name)).args(more).args(["-o", "program", "-L"]).arg(&library).arg("-ltracekit");
    run(cc.arg(format!("-Wl,-rpath,{}:$ORIGIN", library.display()))).ok();
}

/// Runs the program in a new directory.
fn scene(program: &TempDir, name: &str, variables: &[(&str, &str)]) -> (TempDir, Ran) {
    let (place, mut command) = (scratch(), Command::new(program.path().join("program")));
    let ran = run(command.arg(name).envs(variables.iter().copied()).current_dir(&place)).exits(0);
    (place, ran)
}

fn events(path: impl AsRef<Path>) -> Vec<String> {
    let text = run(tracekit("dump", path.as_ref()).args(["--format", "tsv"])).ok();
    table(&text).iter().map(|row| row.join(" ")).collect()
}

#[test]
fn generated_functions_record_with_the_programs_ids_and_clocks() {
    let program = scratch();
    build(program.path(), "generate.c", "-std=c99", &[]);
    let mut generate = Command::new(program.path().join("program"));
    run(generate.args(["is", "ix", "scwifldsilcw"]).current_dir(&program))
        .exits(0)
        .says("\"ix\" is left out");
    build(program.path(), "write.c", "-std=gnu89", &["events.c", "-O2", "-pthread"]);

    for size in ["102400", "0", "junk"] {
        let (place, ran) = scene(&program, "fields", &[("RST_BUFFER_SIZE", size)]);
        assert_eq!(ran.stderr.contains("RST_BUFFER_SIZE"), size != "102400", "{}", ran.stderr);
        let first = place.path().join("rastro-0-0.rst");
        let expected = [
            "1 1000 0 0 0",
            "2 1000 0 0 16381 i:42 s:hi",
            "4000000 1000 0 0 3 d:0x3fd0000000000000 l:4 l:6 f:0x3f000000 i:3 i:5 w:2 w:8 c:1 c:7 s:a s:",
            "10 1000 0 0 5 i:4294967295 s:fortran",
            &format!("11 1000 0 0 6 i:0 s:{}", "x".repeat(5999)),
        ];
        assert_eq!(events(&first), expected);
        let stop = [&0xfffa_0000_u32.to_ne_bytes()[..], &12_u64.to_ne_bytes()].concat();
        assert!(std::fs::read(first).unwrap().ends_with(&stop));
        let most = u64::MAX;
        assert_eq!(
            events(place.path().join(format!("rastro-{most}-{most}.rst"))),
            [format!("0 7 {most} {most} 9")]
        );
    }

    let counts_up = |path: PathBuf, writer: &str, count: usize| {
        let events = events(path);
        assert_eq!(events.len(), count);
        for (number, event) in events.iter().enumerate() {
            assert!(event.ends_with(&format!(" 1000000000 {writer} i:{number} s:work")), "{event}");
        }
    };
    let (place, _) = scene(&program, "threads", &[("RST_BUFFER_SIZE", "5000")]);
    for id in 0..4 {
        counts_up(place.path().join(format!("rastro-1-{id}.rst")), &format!("1 {id} {id}"), 3000);
    }
    let (place, _) = scene(&program, "flushes", &[]);
    counts_up(place.path().join("rastro-3-0.rst"), "3 0 1", 30000);

    let (place, ran) = scene(&program, "handlers", &[]);
    ran.says("rastro-2-0.rst: events lost: 1");
    assert_eq!(events(place.path()), ["1 1000 2 0 1 i:1 s:interrupted", "4 1000 2 1 2"]);

    let (_, ran) = scene(&program, "failures", &[]);
    ran.says("events before a thread's rst_init")
        .says("rastro-4-0.rst: cannot record: the clock's resolution is 0")
        .says("rastro-4-1.rst: cannot record: Is a directory")
        .says("rastro-4-2.rst: cannot write: No space left")
        .says("rastro-4-2.rst: events lost: 1");
}

/// The time, writer and type of each event that rst_print_event has shown.
fn printed(text: &str) -> Vec<(f64, String)> {
    let heads = text.lines().filter(|line| !line.starts_with('\t')).map(|line| line.split(' ').collect());
    heads.map(|words: Vec<_>| (words[4].parse().unwrap(), format!("{} {}", words[5], words[2]))).collect()
}

#[test]
fn files_are_merged_corrected_and_printed() {
    let program = scratch();
    build(program.path(), "read.c", "-std=c99", &[]);
    let reader = |sync: &Path, files: &[PathBuf]| {
        run(Command::new(program.path().join("program")).arg(sync).args(files))
    };
    let files = |directory: &Path, count| entries(directory, count, |name| name.ends_with(".rst"));
    let (none, sample) = (Path::new(""), |name: &str| data("rastro").join(name));

    let tiny = reader(none, &files(&sample("g2-tiny"), 1)).says("file 0: 1-2 on node-a at 1000000000").ok();
    assert!(tiny.starts_with("0 type: 7 ts: 1700000000.123457909 (id1=1,id2=2)\n"), "{tiny}");
    assert!(tiny.ends_with(
        "\tstrings-> (abc) \n\tu_int32_ts-> (1) (2) (3) \n\tu_int16_ts-> (4) \n\tu_int8_ts-> (\x05) \n"
    ));
    assert_eq!(
        reader(none, &files(&sample("g2-big-endian"), 1)).ok(),
        reader(none, &files(&sample("g2-types"), 1)).ok()
    );

    // This sample's expected events are in the order of librastro's heap, and many have equal times.
    let merged = reader(none, &files(&sample("g1-merge"), 6)).ok();
    let expected = read(sample("g1-merge/events.tsv"));
    let label = |row: &Vec<&str>| format!("(id1={},id2={}) {}", row[3], row[4], row[5]);
    let order: Vec<_> = printed(&merged).into_iter().map(|event| event.1).collect();
    assert_eq!(order, table(&expected).iter().map(label).collect::<Vec<_>>());

    let synced = reader(&sample("g2-sync/sync.txt"), &files(&sample("g2-sync"), 5));
    let synced = printed(&synced.says("1700000000126556789 1700000002472235254").ok());
    let expected = read(sample("g2-sync/corrected.tsv"));
    assert_eq!(synced.len(), table(&expected).len());
    for (event, row) in synced.iter().zip(table(&expected)) {
        assert_eq!(event.1, label(&row));
        assert!((event.0 - row[2].parse::<f64>().unwrap() / 1e9).abs() < 5e-7, "{event:?} {row:?}");
    }

    // Times that a double cannot tell apart, and more than an rst_event_t holds.
    let (place, long) = (scratch(), "y".repeat(200));
    let script = format!("1700000000000000002 2 s:{long} s:{long} {}", "i:1 ".repeat(16));
    write_trace(place.path(), Generation::G2, ("a", 0, 0), &script);
    write_trace(place.path(), Generation::G2, ("a", 1, 0), "1700000000000000001 1");
    let text = reader(none, &files(place.path(), 2)).says("type 2 was cut to fit").ok();
    assert_eq!(printed(&text)[0].1, "(id1=1,id2=0) 1");
    assert!(text.ends_with(&format!(
        "({}...) ({long}) \n\tu_int32_ts-> {}\n",
        &long[..96],
        "(1) ".repeat(15)
    )));

    let eventless = place.path().join("eventless");
    std::fs::write(&eventless, &std::fs::read(&files(&sample("g2-tiny"), 1)[0]).unwrap()[..52]).unwrap();
    assert_eq!(reader(none, &[eventless]).says("file 0: 1-2 on node-a at 1000000000").ok(), "");
    let damaged =
        ["g2-cut-in-event.rst", "empty.rst", "missing.rst"].map(|name| sample("damaged").join(name));
    let ran =
        reader(none, &damaged).exits(2).says("cut inside an event").says("empty file").says("cannot open");
    assert_eq!(printed(&ran.stdout).len(), 2);
    reader(Path::new("missing.txt"), &damaged[..1]).exits(0).says("times are not corrected");
    reader(&source("read.c"), &damaged[..1]).exits(1).says("read.c: line 1");
}

#[test]
fn a_program_and_its_library_write_paje_with_their_own_aliases_and_keys() {
    if !has(&["c++"]) || !has_viewers() {
        return;
    }
    let program = scratch();
    let library = ["-shared", "-fPIC", "-fvisibility=hidden", "-o", "libwork.so"];
    run(compiler_in(program.path(), "c++", "-std=c++98").arg(source("library.cpp")).args(library)).ok();
    build(program.path(), "paje.c", "-std=c11", &["-L.", "-lwork", "-Wpedantic", "-pthread"]);
    let rows = |dump: &Dump, kind| {
        dump.rows(kind).iter().map(|row| row.join("|").replace(".000000000", "")).collect::<Vec<_>>()
    };

    let (place, ran) = scene(&program, "everything", &[]);
    for lines in [
        "# POTI_VERSION 5.0\n%EventDef PajePushState 0\n",
        "%EndEventDef\n# printed\n# 2 lines\n# of comment\n%EventDef PajePushState 18\n",
        "\n10 0.000000000 p 0 P \"first one\"\n",
        "\n6 5.000000000 p V 1.0000000000000001e-09\n4 6.000000000 p V 3.000000\n",
    ] {
        assert!(ran.stdout.contains(lines), "{lines}\n{}", ran.stdout);
    }
    std::fs::write(place.path().join("0.paje"), &ran.stdout).unwrap();
    let dump = Dump::of(&place.path().join("0.paje"));
    assert_eq!(
        rows(&dump, "State"),
        [r"first one|State|1|4|3|0|running", r"first one|State|2|3|1|1|it's \x22so\x22\x0a|a b|c d"]
    );
    assert_eq!(rows(&dump, "Event"), ["second|Event|5|(empty)"]);
    assert_eq!(rows(&dump, "Link"), ["0|Link|7|8|1|message|first one|second|key-1|64|7"]);
    assert_eq!(
        rows(&dump, "Variable"),
        [
            "first one|Load|5|6|1|0.000000001",
            "first one|Load|6|7|1|3.000000001",
            "first one|Load|7|9|2|2.500000001"
        ]
    );
    let variables =
        [("POTI_WITH_COMMENTS", "0"), ("POTI_RELATIVE_TIMESTAMPS", "0"), ("POTI_WITH_ALIAS", "0")];
    let text = scene(&program, "everything", &variables).1.stdout;
    assert!(text.contains("\n10 100.000000000 0 P \"first one\"\n") && !text.contains("comment"), "{text}");

    let (place, _) = scene(&program, "unaliased", &[]);
    assert_eq!(rows(&Dump::of(&place.path().join("0.paje")), "State"), ["p 1|S|6|7|1|0|busy"]);
    assert_eq!(rows(&Dump::of(&place.path().join("1.paje")), "State"), ["p 1|S|1|2|1|0|busy"]);

    let (place, _) = scene(&program, "threads", &[]);
    let states = rows(&Dump::of(&place.path().join("0.paje")), "State");
    assert_eq!(states.iter().filter(|row| row.ends_with("|0.500000000|0|at work")).count(), 2000);

    let (place, ran) = scene(&program, "both", &[]);
    ran.says("the Paje trace could not be written whole");
    let types: Vec<_> = events(place.path()).iter().map(|event| event.chars().last().unwrap()).collect();
    assert_eq!(types, ['1', '2']);
}
