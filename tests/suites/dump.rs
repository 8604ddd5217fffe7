pub mod board;
mod captures;
mod faults;
mod following;
mod freertos;
mod hosts;
mod live;
mod named;
mod rtos_locks;
mod runs;
mod scenes;
mod schedule;

use crate::support::*;
use std::path::Path;
use std::process::Command;
use tracekit_core::rastro::Generation::G2;

/// The original reader orders equal times by accident, so files are compared one by one, and the
/// order is checked apart.
fn decodes_as_expected(case: &Path) {
    let (mut command, is_synced) = (tracekit("dump", case), case.join("sync.txt").exists());
    if is_synced {
        command.arg("--sync").arg(case.join("sync.txt"));
    }
    let found = run(command.arg("--format=tsv")).exits(0);
    if case.ends_with("g1-sync") || case.ends_with("g2-sync") {
        assert!(found.stderr.lines().count() == 1 && found.stderr.ends_with("not corrected: node-e\n"));
    } else {
        assert_eq!(found.stderr, "");
    }
    let expected = read(case.join(if is_synced { "corrected.tsv" } else { "events.tsv" }));
    let (mut found, mut expected) = (table(&found.stdout), table(&expected));
    for row in &mut expected {
        let corrected = row.remove(2);
        row[0] = if is_synced { corrected } else { row[0] };
    }
    for pair in
        found.windows(2).filter(|pair| pair[0][0].parse::<u64>().unwrap() > pair[1][0].parse().unwrap())
    {
        assert_eq!(pair[0][2..4], pair[1][2..4], "{case:?}: time goes back between files");
    }
    for rows in [&mut found, &mut expected] {
        rows.sort_by_key(|row| (row[2], row[3]));
    }
    assert!(!expected.is_empty());
    assert_eq!(found, expected, "{case:?}");
}

#[test]
fn bundled_traces_give_their_expected_events() {
    let cases = entries(&data("rastro"), 22, |name| {
        ["g1", "g2", "jrastro", "mpi"].iter().any(|start| name.starts_with(start))
    });
    cases.iter().for_each(|case| decodes_as_expected(case));
}

#[test]
fn public_traces_give_their_expected_events() {
    let Some(directory) = corpus("rastro") else { return };
    entries(&directory, 4, |name| name.starts_with("akypuera"))
        .iter()
        .for_each(|case| decodes_as_expected(case));
}

#[test]
fn damaged_files_give_what_came_before_and_the_place() {
    for (name, status, events, message) in [
        ("empty.rst", 1, 0, "empty.rst: byte 0: empty file"),
        ("g2-cut-in-init.rst", 1, 0, "g2-cut-in-init.rst: byte 0: file is cut inside its INIT event"),
        ("g1-cut-in-event.rst", 3, 1, "g1-cut-in-event.rst: byte 44: file is cut inside an event"),
        ("g2-cut-in-event.rst", 3, 2, "g2-cut-in-event.rst: byte 84: file is cut inside an event"),
        ("g1-bytes-after-stop.rst", 0, 3, ""),
        ("", 3, 6, "empty.rst"),
    ] {
        let ran = run(&mut tracekit("dump", data("rastro/damaged").join(name))).exits(status).says(message);
        assert_eq!(ran.stdout.lines().count(), events, "{name}");
    }
}

#[test]
fn other_layouts_and_files_are_refused() {
    for case in ["x1-interim", "x2-interim"] {
        assert_eq!(
            run(&mut tracekit("dump", data("rastro").join(case)))
                .exits(1)
                .says("interim rastro layout")
                .stdout,
            ""
        );
    }
    run(&mut tracekit("dump", data("rastro/g1-tiny/events.tsv")))
        .exits(1)
        .says("events.tsv: byte 0: not a rastro file");
    run(&mut tracekit("dump", data("maps"))).exits(1).says("no rastro files in this directory");
}

#[test]
fn the_generation_can_be_overridden() {
    let tiny = data("rastro/g1-tiny");
    let expected = "1700000000.123457  1-2  type 7\n1700000001.123456  1-2  type 8  42  \"hi\"\n\
        1700000001.123458  1-2  type 9  1  2  3  4  5  \"abc\"\n";
    assert_eq!(run(tracekit("dump", &tiny).arg("--generation=g1")).ok(), expected);
    assert_eq!(run(tracekit("dump", &tiny).arg("--generation=G2")).exits(1).stdout, "");
}

#[test]
fn standard_input_is_a_trace_and_no_file_is_read_twice() {
    let (directory, file) = (data("rastro/g2-tiny"), data("rastro/g2-tiny/rastro-1-2.rst"));
    let piped = run_with_input(&mut tracekit("dump", "-"), &std::fs::read(&file).unwrap()).ok();
    assert_eq!(piped.lines().count(), 3);
    assert_eq!(run(tracekit("dump", directory).arg(file)).ok(), piped);
}

#[test]
fn a_sync_file_that_does_not_fit_is_reported() {
    let with_sync = |text: &str| {
        run_with_input(tracekit("dump", data("rastro/g1-tiny")).arg("--sync=-"), text.as_bytes())
    };
    with_sync("a 1 b 2\nthree words only\n").exits(1).says("standard input: line 2: expected four words");
    with_sync("a 1 b 2\n").exits(0).says("names none of the trace's hosts");
}

#[test]
fn five_thousand_files_merge_under_a_low_descriptor_limit() {
    const FILES: u64 = 5000;
    let directory = scratch();
    // Some are longer than a read buffer, so they must be opened again.
    let events_in = |file: u64| if file.is_multiple_of(100) { 900 } else { 3 };
    for file in 0..FILES {
        let events: Vec<_> =
            (0..events_in(file)).map(|n| format!("{} 7", n * FILES + (file * 7) % FILES)).collect();
        write_trace(directory.path(), G2, ("host", file, 0), &events.join(";"));
    }
    for (program, arguments) in [("bin/tracekit", &["dump", "--format=tsv"][..]), ("examples/decode", &[])] {
        let mut shell = Command::new("sh");
        shell
            .args(["-c", "ulimit -n 64 && exec \"$@\"", "sh"])
            .arg(built(program))
            .args(arguments)
            .arg(directory.path());
        let ticks: Vec<u64> = run(&mut shell)
            .ok()
            .lines()
            .map(|line| line.split_whitespace().next().unwrap().parse().unwrap())
            .collect();
        assert!(ticks.is_sorted());
        assert_eq!(ticks.len() as u64, (0..FILES).map(events_in).sum::<u64>());
    }
}
