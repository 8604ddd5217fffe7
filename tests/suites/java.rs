use crate::support::*;
use crate::viewers::*;
use std::collections::HashMap;
use std::path::Path;
use tempfile::TempDir;
use tracekit_core::rastro::Generation::G1;

const VIEWS: [&str; 3] = ["threads", "objects", "classes"];

/// Every call as `start|end|Class.method`, worked out from the original reader's events.
fn calls_in(case: &Path) -> Vec<String> {
    let text = read(case.join("events.tsv"));
    let events = table(&text);
    let ticks = |row: &Vec<&str>| row[0].parse::<u64>().unwrap();
    let start = ticks(events.iter().find(|row| row[5] == "999").unwrap());
    let definition = |jvm: &str, kind: &str, number: &str| {
        events.iter().find(|row| (row[3], row[5], row.get(6)) == (jvm, kind, Some(&number)))
    };
    let (mut stacks, mut calls) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for row in &events {
        let stack = stacks.entry((row[3], row[4])).or_default();
        match row[5] {
            "997" | "65" | "992" => {
                let number = row.iter().rfind(|field| field.starts_with("i:")).unwrap();
                let name = definition(row[3], "555", number).map_or(
                    format!("(unknown method {})", &number[2..]),
                    |method| {
                        format!(
                            "{}.{}",
                            &definition(row[3], "554", method[7]).unwrap()[7][2..],
                            &method[9][2..]
                        )
                    },
                );
                stack.push((ticks(row) - start, name));
            }
            "66" | "996" => calls
                .extend(stack.pop().map(|(began, name)| format!("{began}|{}|{name}", ticks(row) - start))),
            _ => {}
        }
    }
    assert!(stacks.values().all(Vec::is_empty));
    calls.sort();
    calls
}

#[test]
fn every_view_has_each_call_with_its_own_start_and_end() {
    for case in
        entries(&data("rastro"), 7, |name| name.starts_with("jrastro")).iter().filter(|_| has_viewers())
    {
        let expected = calls_in(case);
        for view in VIEWS {
            let (dump, warnings) = converted(case, Some(view));
            // One thread's name holds pj_dump's separator.
            let dump = Dump(dump.0.replace("pool#1, ", "pool#1 "));
            let states = dump.columns("State", &[1, 2, 3, 6], 1e6);
            let calls = states
                .iter()
                .filter_map(|state| state.strip_prefix("Method|"))
                .filter(|call| !call.ends_with("Thread locked"));
            assert_eq!(calls.collect::<Vec<_>>(), expected, "{case:?} {view}");
            let expected_warning = match case.file_name().unwrap().to_str().unwrap() {
                "jrastro-ctor-throws" => "1 unbalanced call:",
                "jrastro-unknown-method" => "1 undefined name:",
                _ => "",
            };
            assert!(
                warnings.contains(expected_warning)
                    && warnings.lines().count() == expected_warning.len().min(1),
                "{warnings}"
            );
        }
    }
}

fn without(mut rows: Vec<String>, marks: &[&str]) -> Vec<String> {
    rows.retain(|row| !marks.iter().any(|mark| row.contains(mark)));
    rows
}

#[test]
fn the_thread_view_agrees_with_the_original() {
    let Some(corpus) = corpus("rastro").filter(|_| has_viewers()) else { return };
    for case in ["jrastro-bakery", "jrastro-all-objects", "jrastro-two-jvms"].map(|name| corpus.join(name)) {
        let (ours, original) =
            (converted(&case, None).0, Dump(read(case.join("threads.repaired.pj_dump.csv"))));
        // The original merges all untagged monitors into one, and gives a class the name of an object.
        let ours = Dump(ours.0.lines().map(|line| line.replace(", c-", ", o-") + "\n").collect());
        for (kind, cells) in [
            ("State", &[0, 2, 3, 5, 6, 7][..]),
            ("Event", &[0, 2, 3, 4]),
            ("Variable", &[0, 2, 5]),
            ("Link", &[2, 3, 5, 6, 7]),
        ] {
            let original = original.columns(kind, cells, 1e6);
            let is_merged = |row: &String| {
                row.split('|').any(|cell| cell.starts_with("Monitor-") && cell.ends_with(".0"))
            };
            let ours = ours.columns(kind, cells, 1e6);
            assert_eq!(ours.len(), original.len());
            assert_eq!(
                without(ours, &["Untagged"]),
                original.into_iter().filter(|row| !is_merged(row)).collect::<Vec<_>>(),
                "{case:?}"
            );
        }
    }
}

#[test]
fn the_object_views_agree_with_the_original() {
    let Some(corpus) = corpus("rastro").filter(|_| has_viewers()) else { return };
    for case in ["jrastro-bakery", "jrastro-all-objects"].map(|name| corpus.join(name)) {
        for view in ["objects", "classes"] {
            let (ours, original) = (
                converted(&case, Some(view)).0,
                Dump(read(case.join(format!("{view}.repaired.pj_dump.csv")))),
            );
            let in_one_lane = Dump(ours.0.replace(" (2),", ",").replace(" (3),", ","));
            // Where threads share an object, the original pairs the right starts and ends wrongly.
            for cells in [&[0, 2, 6][..], &[0, 3]] {
                assert_eq!(
                    without(in_one_lane.columns("State", cells, 1e6), &["Untagged"]),
                    original.columns("State", cells, 1e6),
                    "{case:?}"
                );
            }
            assert_eq!(
                in_one_lane.columns("Event", &[0, 2, 3], 1e6),
                original.columns("Event", &[0, 2, 3], 1e6)
            );
            let containers = |dump: &Dump| {
                without(dump.columns("Container", &[0, 5], 1.0), &["Program", "Untagged", " (2)", " (3)"])
            };
            assert_eq!(containers(&ours), containers(&original), "{case:?} {view}");
        }
    }
}

#[test]
fn thread_names_stay_readable() {
    if has_viewers() {
        let dump = converted(&data("rastro/jrastro-thread-names"), None).0;
        for name in
            ["say 'hi' now-3", "pool#1, worker-4", "-5", "tab\there-6", "line\\x0abreak-7", "café 😀-8"]
        {
            assert!(
                dump.0.contains(&format!(", {name}\n")) || dump.0.contains(&format!(", {name}, ")),
                "{name}\n{}",
                dump.0
            );
        }
    }
}

/// JVM 9, with class 1 `A`, its methods 1 `f` and 2 `g`, and a thread for each script.
fn jvm(threads: &[&str]) -> TempDir {
    let directory = scratch();
    write_trace(
        directory.path(),
        G1,
        ("host", 9, 1234),
        "0 554 i:1 s:A; 0 555 i:1 i:1 i:0 s:f; 0 555 i:2 i:1 i:8 s:g",
    );
    for (script, id2) in threads.iter().zip(10..) {
        write_trace(directory.path(), G1, ("host", 9, id2), &format!("0 999 i:1 i:5 i:0 i:0 s:t; {script}"));
    }
    directory
}

fn states(trace: &TempDir, view: &str) -> (Vec<String>, String) {
    let (dump, warnings) = converted(trace.path(), Some(view));
    (without(dump.states(), &["Executing"]), warnings)
}

#[test]
fn a_definition_tied_with_its_first_use_still_names_it() {
    if has_viewers() {
        assert_eq!(
            states(&jvm(&["0 997 i:2; 5 66"]), "threads"),
            (vec!["t-0|0|5|A.g".into()], String::new())
        );
    }
}

#[test]
fn threads_in_one_object_end_their_own_calls() {
    if has_viewers() {
        let trace =
            jvm(&["1 65 i:7 i:1; 3 66; 6 65 i:7 i:1; 7 66", "2 65 i:7 i:2; 4 65 i:7 i:1; 5 66; 8 66"]);
        assert_eq!(
            states(&trace, "objects").0,
            ["o-9.A.7 (2)|2|8|A.g", "o-9.A.7 (2)|4|5|A.f", "o-9.A.7|1|3|A.f", "o-9.A.7|6|7|A.f"]
        );
    }
}

#[test]
fn a_class_and_an_object_with_one_number_stay_apart() {
    if has_viewers() {
        let trace = jvm(&["1 997 i:2; 2 992 l:8 i:1 i:1 s:A; 3 66; 4 66"]);
        assert_eq!(states(&trace, "classes").0, ["o-9.A.1 (instance)|2|3|A.f", "o-9.A.1|1|4|A.g"]);
    }
}

#[test]
fn untagged_monitors_of_different_threads_stay_apart() {
    if has_viewers() {
        let found = states(&jvm(&["1 995 i:0; 3 994 i:0", "2 995 i:0; 4 994 i:0"]), "threads").0;
        assert_eq!(
            found[..2],
            [
                "Untagged monitors of thread 0|1|3|Monitor locked",
                "Untagged monitors of thread 1|2|4|Monitor locked"
            ]
        );
    }
}

#[test]
fn the_end_of_a_wait_never_ends_a_call() {
    if has_viewers() {
        let (found, warnings) = states(&jvm(&["1 997 i:2; 2 990 i:5; 3 991 i:5; 4 66; 5 66"]), "threads");
        assert_eq!(found, ["t-0|1|4|A.g", "t-0|3|4|Thread locked"]);
        assert!(warnings.contains("3 unbalanced calls"), "{warnings}");
    }
}

#[test]
fn calls_left_open_are_counted_and_the_last_instant_is_shown_whole() {
    if has_viewers() {
        let (found, warnings) = states(&jvm(&["1 997 i:2; 3 997 i:2; 3 66; 3 997 i:2; 3 66"]), "threads");
        assert_eq!(found, ["t-0|1|3|A.g", "t-0|3|3|A.g", "t-0|3|3|A.g"]);
        assert!(warnings.contains("1 unbalanced call:"), "{warnings}");
    }
}

#[test]
fn jvms_with_one_id_on_two_hosts_stay_apart() {
    if has_viewers() {
        let trace = jvm(&["1 997 i:2; 4 66"]);
        write_trace(trace.path(), G1, ("other", 9, 1234), "0 554 i:1 s:B; 0 555 i:2 i:1 i:8 s:h");
        write_trace(trace.path(), G1, ("other", 9, 10), "1 999 i:1 i:5 i:0 i:0 s:u; 2 997 i:2; 3 66");
        assert_eq!(states(&trace, "threads").0, ["t-0|1|4|A.g", "u-1|2|3|B.h"]);
    }
}
