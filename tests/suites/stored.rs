//! Files as each version of each format was written. Every later version must read them; never change one.

use crate::items::*;
use crate::support::*;
use std::process::Command;
use tracekit_core::symbols::NameTable;

#[test]
fn stored_traces_give_the_events_that_they_gave_when_written() {
    let in_release =
        |(release, count)| entries(&data(release), count, |name| name.ends_with(".expected.tsv"));
    for expected in [("stored/1", 5), ("stored/2", 2)].into_iter().flat_map(in_release) {
        let trace = expected.with_extension("").with_extension("");
        assert!(run(tracekit("dump", &trace).arg("--format=tsv")).ok() == read(&expected), "{trace:?}");
        let warnings = run(tracekit("convert", &trace).args(["-o", "/dev/null"])).exits(0).stderr;
        // The ring in one dump had overwritten some.
        let is_clean = |line: &str| !line.contains("warning") || line.contains(" 2572 lost events");
        assert!(warnings.lines().all(is_clean), "{warnings}");
    }
}

/// Its program is gone, so a conversion warns that it has no names.
#[test]
fn a_stored_trace_with_stacks_gives_its_events_and_its_profile() {
    let trace = data("stored/2/heap");
    assert!(run(tracekit("dump", &trace).arg("--format=tsv")).ok() == read(data("stored/2/heap.events.tsv")));
    let summary = run(tracekit("summary", &trace).args(["--weight=size", "--format=json"])).exits(0).stdout;
    assert_eq!(serde_json::from_str::<serde_json::Value>(&summary).unwrap()["function_total"], 15360);
}

#[test]
fn a_stored_name_table_gives_its_names() {
    for table in ["stored/1/firmware.names", "stored/2/firmware.names"] {
        let bytes = std::fs::read(data(table)).unwrap();
        let found = NameTable::new(&bytes).unwrap().lookup(0x80013e8).unwrap().unwrap();
        assert_eq!((found.name, found.offset), (&b"main"[..], 8));
    }
}

#[test]
fn stored_java_traces_give_their_waits() {
    let first_lock = |version: u32| {
        let mut report = tracekit("locks", "--report");
        let report =
            run(report.arg(data(&format!("stored/{version}/java"))).args(["--format=json", "-o-"])).ok();
        serde_json::from_str::<serde_json::Value>(&report).unwrap()["processes"][0]["locks"][0].take()
    };
    let (old, new) = (first_lock(1), first_lock(2));
    assert_eq!((&old["contended"], &old["holders"]), (&4.into(), &serde_json::json!([])));
    assert_eq!((&new["name"], &new["contended"]), (&"Shop.STOCK".into(), &30.into()));
    assert_eq!(new["holders"][0]["stack"][0]["function"], "Shop.audit");
}

fn report_of_stored(version: u32, name: &str) -> serde_json::Value {
    let (directory, name) = (scratch(), format!("{name}.gz"));
    std::fs::copy(data(&format!("stored/{version}/{name}")), directory.path().join(&name)).unwrap();
    run(Command::new("gzip").args(["-d", &name]).current_dir(&directory)).ok();
    let report = run(tracekit("locks", "--report").arg(directory.path()).args(["--format=json", "-o-"])).ok();
    serde_json::from_str(&report).unwrap()
}

#[test]
#[cfg(all(target_endian = "little", target_pointer_width = "64"))]
fn a_stored_lock_file_gives_its_counts() {
    let report = report_of_stored(1, "shop.locks");
    let lock = &report["processes"][0]["locks"][0];
    let counts = ["acquired", "contended", "wait_ns", "hold_ns"].map(|member| lock[member].as_u64().unwrap());
    assert_eq!(counts, [1234, 56, 605_829_919, 207_328_830]);
    assert_eq!(
        (&lock["holders"][0]["count"], &lock["holders"][0]["stack"][0]["address"]),
        (&10.into(), &"0x1113".into())
    );
}

#[test]
#[cfg(all(target_endian = "little", target_pointer_width = "64"))]
fn a_stored_lock_file_of_version_2_gives_its_blame() {
    let report = report_of_stored(2, "chain.locks");
    let locks = report["processes"][0]["locks"].as_array().unwrap();
    let outer = locks.iter().find(|lock| lock["holders"][0]["behind"].is_array()).unwrap();
    let counts = [
        &outer["acquired"],
        &outer["contended"],
        &outer["wait_ns"],
        &outer["holders"][0]["behind"][0]["wait_ns"],
    ];
    assert_eq!(counts.map(|count| count.as_u64().unwrap()), [2, 1, 51_244_531, 51_212_216]);
    assert_eq!(outer["waiters"][0]["wait_ns"], outer["wait_ns"]);
}

#[test]
fn a_stored_timeline_gives_what_pj_dump_found_in_it() {
    let ran = as_csv(&data("stored/1/java.paje"), &[]);
    assert!(!ran.stderr.contains("warning"), "{ran:?}");
    let items = items_of_csv(&ran.ok());
    assert_eq!(["state", "event", "variable", "link"].map(|kind| count(&items, kind)), [399, 80, 2, 18]);
}

#[test]
fn a_stored_source_still_traces_and_its_configuration_still_applies() {
    let (directory, stored) = (scratch(), data("stored/1/shelf"));
    let (program, source) = (directory.path().join("shelf"), directory.path().join("calls.c"));
    run(compiler("tests/data/stored/1/shelf/calls.c", &program).arg(built("lib/libtracekit.a"))).ok();
    run(Command::new(program).env("TRACEKIT_CALLS", "trace")).exits(0).says("= SHELF_OK, *left=8;");

    std::fs::copy(stored.join("calls.c"), &source).unwrap();
    run(tracekit("instrument", &source).arg("--remove")).ok();
    assert!(!read(&source).contains("TK_") && read(&source).contains("return SHELF_FULL;"));
    run(tracekit("instrument", &source).arg("--config").arg(stored.join("calls.toml"))).ok();
    assert_eq!(read(&source).matches("TK_TRACE_CALL(").count(), 3);
}
