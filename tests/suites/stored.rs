//! Files as each version of each format was written. Every later version must read them; never change one.

use crate::support::*;
use std::process::Command;
use tracekit_core::symbols::NameTable;

#[test]
fn stored_traces_give_the_events_that_they_gave_when_written() {
    for expected in entries(&data("stored/1"), 4, |name| name.ends_with(".expected.tsv")) {
        let trace = expected.with_extension("").with_extension("");
        assert!(run(tracekit("dump", &trace).arg("--format=tsv")).ok() == read(&expected), "{trace:?}");
        let warnings = run(tracekit("convert", &trace).args(["-o", "/dev/null"])).exits(0).stderr;
        assert!(!warnings.contains("warning"), "{warnings}");
    }
}

#[test]
fn a_stored_name_table_gives_its_names() {
    let bytes = std::fs::read(data("stored/1/firmware.names")).unwrap();
    let found = NameTable::new(&bytes).unwrap().lookup(0x80013e8).unwrap().unwrap();
    assert_eq!((found.name, found.offset), (&b"main"[..], 8));
}

#[test]
#[cfg(all(target_endian = "little", target_pointer_width = "64"))]
fn a_stored_lock_file_gives_its_counts() {
    let folder = scratch();
    std::fs::copy(data("stored/1/shop.locks.gz"), folder.path().join("shop.locks.gz")).unwrap();
    run(Command::new("gzip").args(["-d", "shop.locks.gz"]).current_dir(&folder)).ok();
    let report = run(tracekit("locks", "--report").arg(folder.path()).args(["--format=json", "-o-"])).ok();
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    let lock = &report["processes"][0]["locks"][0];
    let counts = ["acquired", "contended", "wait_ns", "hold_ns"].map(|member| lock[member].as_u64().unwrap());
    assert_eq!(counts, [1234, 56, 605_829_919, 207_328_830]);
    assert_eq!(
        (&lock["holders"][0]["count"], &lock["holders"][0]["stack"][0]["address"]),
        (&10.into(), &"0x1113".into())
    );
}
