//! Recording, beside the floors of a clock read with a store or a write, and beside librastro.

use crate::measure::{Row, c_path};
use crate::peers::{driver, output_of};
use std::ffi::c_char;
use std::path::Path;
use std::process::Command;

const EVENTS: u64 = 5_000_000;

unsafe extern "C" {
    safe fn bench_ring(events: u64) -> u64;
    safe fn bench_ring_floor(events: u64) -> u64;
    fn bench_folder(path: *const c_char, events: u64) -> u64;
    fn bench_file_floor(path: *const c_char, events: u64) -> u64;
}

/// Removing the files is left out of the time, and so waits for the end of the row.
fn fresh_paths(directory: &Path, prefix: &str) -> impl FnMut() -> std::path::PathBuf {
    let mut paths = (0..).map(move |number| directory.join(format!("{prefix}{number}")));
    move || paths.next().expect("an endless range")
}

pub fn run() {
    let row = Row {
        work: "record two u32 into a ring",
        peer: "a clock read and a store",
        target: Some(1.0 / 1.4),
        operations: EVENTS as usize,
    };
    row.compare(|| bench_ring(EVENTS), || bench_ring_floor(EVENTS));

    let row =
        Row { work: "record two u32 to a file", peer: "the same, and write", target: Some(1.0 / 1.2), ..row };
    let directory = tempfile::tempdir().expect("a temporary directory");
    let (mut ours, mut theirs) =
        (fresh_paths(directory.path(), "ours"), fresh_paths(directory.path(), "theirs"));
    // SAFETY: each gets a C string.
    let mut record = || unsafe { bench_folder(c_path(&ours()).as_ptr(), EVENTS) };
    // SAFETY: as above.
    row.compare(&mut record, || unsafe { bench_file_floor(c_path(&theirs()).as_ptr(), EVENTS) });

    let Some(peer) = driver("librastro_write", "rastro", "LIBRASTRO_G2", directory.path()) else { return };
    let mut write = || {
        let place = theirs();
        std::fs::create_dir(&place).expect("a new folder");
        output_of(Command::new(&peer).arg(EVENTS.to_string()).current_dir(&place));
        // INIT and STOP are less than a hundred bytes.
        place.join("rastro-1-2.rst").metadata().expect("librastro's file").len() / 20 / 10 * 10
    };
    Row { peer: "librastro", target: Some(1.0), ..row }.compare(&mut record, &mut write);
}
