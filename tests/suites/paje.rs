//! The Paje writer through the C interface, and the plain view.

use crate::outputs::Scene;
use crate::support::*;
use crate::viewers::*;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use tracekit_core::rastro::Generation::G1;

/// The file that a scene of tests/c/timeline.c writes, and its warnings.
fn scene(name: &str) -> (TempDir, PathBuf, String) {
    let directory = scratch();
    let file = directory.path().join("scene.paje");
    let warnings = run(Command::new(compile("timeline", directory.path())).arg(name).arg(&file)).ok();
    (directory, file, warnings)
}

#[test]
fn all_eighteen_events_and_extra_fields() {
    let (_directory, file, warnings) = scene("with-reset");
    let text = read(&file);
    let kinds: BTreeSet<_> =
        text.lines().filter_map(|line| line.strip_prefix("%EventDef ")?.split(' ').next()).collect();
    assert_eq!((kinds.len(), warnings.as_str()), (18, ""));
    if has_viewers() {
        let dump = Dump::of(&file);
        let states = dump.columns("State", &[0, 2, 3, 5, 6, 7, 9], 1.0);
        assert_eq!(states, ["ta|1|2|0|Running|-7|x y", "ta|5|6|0|Running", "ta|6|7|0|Running"]);
        assert_eq!(dump.columns("Variable", &[2, 3, 5], 1.0), ["2|3|1.5", "3|4|3.5", "4|9|2.5"]);
        assert_eq!(dump.columns("Link", &[2, 3, 5, 6, 7, 9, 10, 11], 1.0), ["4|5|m|ta|tb|-7|0.25|x y"]);
        assert_eq!(dump.columns("Event", &[0, 2, 3], 1.0), ["ta|6|hi"]);
        assert_eq!(viewed(&scene("without-reset").1).states(), dump.states());
    }
}

#[test]
fn mistakes_are_refused_or_repaired_and_counted() {
    let (_directory, file, warnings) = scene("mistakes");
    assert!(warnings.contains("1 half link:") && warnings.contains("3 out-of-order times:"), "{warnings}");
    if has_viewers() {
        let dump = viewed(&file);
        assert_eq!(dump.columns("State", &[0, 2, 3, 5], 1.0), ["ta|5|8|0", "ta|5|8|1", "tb|0|8|0"]);
        assert_eq!(dump.columns("Link", &[2, 3, 6, 7], 1.0), ["4|4|ta|tb", "6|8|tb|(unknown)"]);
        assert_eq!(dump.columns("Variable", &[2, 5], 1.0), ["4|3"]);
    }
}

#[test]
fn any_name_is_safe() {
    let (_directory, file, warnings) = scene("names");
    assert!(warnings.contains("long texts"), "{warnings}");
    assert!(String::from_utf8(std::fs::read(&file).unwrap()).unwrap().lines().all(|line| line.len() < 4095));
    if has_viewers() {
        let dump = viewed(&file);
        let mut states = dump.rows("State");
        states.sort_by_key(|row| row[2].parse::<f64>().unwrap() as u64);
        let names: Vec<&str> = states.iter().map(|row| row[0]).collect();
        let expected = [
            "(empty)",
            " ",
            "0 ",
            "$1 ",
            "$4 ",
            "/",
            "say 'hi'",
            "it's",
            "#x",
            "%EventDef",
            "a\\x0ab\\x0dc\td",
            "back\\",
            "café \\xe9",
            "Time",
            "Time",
        ];
        assert_eq!(names[..15], expected);
        assert!(names[15].starts_with("ééé") && names[15].ends_with("é..."));
        assert!(states.iter().all(|row| row.len() == 7 + 12));
        assert_eq!(dump.rows("Link").len(), 16);
    }
}

#[test]
fn the_plain_view_shows_every_event_of_any_trace() {
    for case in entries(&data("rastro"), 14, |name| name.starts_with('g')).iter().filter(|_| has_viewers()) {
        let (expected, dump) = (read(case.join("events.tsv")), converted(case, None).0);
        let mut expected: Vec<_> =
            table(&expected).iter().map(|row| format!("{}-{}|{}", row[3], row[4], row[5])).collect();
        expected.sort();
        assert_eq!(dump.columns("Event", &[0, 3], 1.0), expected, "{case:?}");
    }
}

#[test]
fn the_plain_view_keeps_times_and_fields() {
    if has_viewers() {
        let dump = converted(&data("rastro/g2-tiny"), None).0;
        assert_eq!(
            dump.columns("Event", &[2, 3, 4, 5, 9], 1e9),
            ["0|7", "1000001000|9|1|2|abc", "999999000|8|42|hi"]
        );
    }
}

#[test]
fn a_clock_that_steps_back_is_counted() {
    if has_viewers() {
        let directory = scratch();
        write_trace(directory.path(), G1, ("host", 1, 1), "100 1; 200 2; 150 3; 50 4; 300 5");
        let (dump, warnings) = converted(directory.path(), None);
        assert_eq!(dump.columns("Event", &[3, 2], 1e6), ["1|0", "2|100", "3|100", "4|100", "5|200"]);
        assert!(warnings.contains("2 out-of-order times"), "{warnings}");
    }
}

#[test]
fn times_are_exact_or_rounded_down_at_any_rate() {
    use tracekit_core::memory::Heap;
    use tracekit_core::timeline::{ContainerId, Extras, Paje, TimelineWriter, TypeId, TypeKind};
    for (rate, ticks, expected) in [
        (1, u64::MAX, "18446744073709551615.0"),
        (1000, 61_007, "61.007"),
        (64, 65, "1.015625"),
        (1_000_000_000, 1_999_999_999, "1.999999999"),
        (32_768, 32_769, "1.000030517"),
        (3_000_000_000, 3_000_000_001, "1.000000000333"),
    ] {
        let mut file = Vec::new();
        let mut timeline =
            TimelineWriter::new(Paje::new(&mut file, rate, Heap::GLOBAL).unwrap(), 0, Heap::GLOBAL).unwrap();
        let row = timeline.define_type(TypeId::ROOT, TypeKind::Container, b"row").unwrap();
        timeline
            .create_container(ticks, ContainerId::ROOT, row, b"a", Extras::NONE)
            .and(timeline.flush())
            .unwrap();
        assert_eq!(str::from_utf8(&file).unwrap().lines().last().unwrap().split(' ').nth(1), Some(expected));
    }
}

/// `pj_dump --flex` takes definitions only at the top, and keeps the quotes around names.
#[track_caller]
fn both_parsers_agree(file: &Path) {
    let flex = run(Command::new("pj_dump").args(["--flex", "-u", "-l", "9"]).arg(file)).ok();
    let [flex, usual] = [Dump(flex.replace('"', "")), Dump::of(file)].map(|dump| {
        ["State", "Event", "Variable", "Link"].map(|kind| dump.columns(kind, &[0, 1, 2, 3, 4, 5, 6, 7], 1e9))
    });
    assert!(!usual[0].is_empty() && flex == usual, "{file:?}");
}

#[test]
fn the_flex_parser_reads_what_is_written() {
    if !has_viewers() {
        return;
    }
    both_parsers_agree(&scene("with-reset").1);
    // The larger one gets new fields long after its first lines have gone out.
    for count in [3, 9000] {
        let recorded = Scene::recorded("late-fields", count);
        let file = recorded.converted("out.paje", &[]);
        both_parsers_agree(&file);
        assert_eq!(viewed(&file).columns("Event", &[3, 4, 5, 6, 7], 1.0), ["move|1|2|3|4"]);
        // A pipe cannot have late definitions at the top, and still has them before their use.
        let piped = Scene::of_bytes(run(tracekit("convert", &recorded.path).arg("-o-")).ok().as_bytes());
        assert_eq!(Dump::of(&piped.path).0, Dump::of(&file).0);
    }
    for trace in ["rastro/jrastro-bakery", "rastro/mpi-sized"].map(data) {
        both_parsers_agree(
            &Scene::of_bytes(run(tracekit("convert", &trace).arg("-o-")).ok().as_bytes()).path,
        );
    }
}

#[test]
fn a_stream_has_at_the_top_all_that_its_lists_of_fields_may_need() {
    if has_viewers() {
        let (_directory, file, _) = scene("flushed");
        both_parsers_agree(&file);
        vite_accepts(&file);
    }
}
