//! Paje lines to a null sink, beside `fprintf` of the same lines and poti.

use crate::measure::Row;
use crate::peers::{driver, output_of};
use std::process::Command;

const LINES: usize = 2_000_000;

unsafe extern "C" {
    safe fn bench_paje(lines: u64) -> u64;
    safe fn bench_fprintf(lines: u64) -> u64;
}

pub fn run() {
    let row = Row {
        work: "write a Paje line to a null sink",
        peer: "fprintf",
        target: Some(8.0),
        operations: LINES,
    };
    row.compare(|| bench_paje(LINES as u64), || bench_fprintf(LINES as u64));

    let directory = tempfile::tempdir().expect("a temporary directory");
    let Some(poti) = driver("poti", "poti", "POTI", directory.path()) else { return };
    let write_to = |path: &str| output_of(Command::new(&poti).args([path, &LINES.to_string()]));
    assert_eq!(write_to("/dev/stdout").lines().count(), LINES);
    Row { peer: "poti", target: Some(10.0), ..row }
        .beside_floor(|| Some(bench_paje(LINES as u64)), || Some(write_to("/dev/null")).and(None));
}
