//! A 40 MB GNU map, from the file to a finished table, beside mapfile_parser.

use crate::lookup::function_size;
use crate::measure::{Row, built_command, c_path, print_peak_memory};
use crate::peers::output_of;
use mapfile_parser::MapFile;
use std::ffi::c_char;
use std::fmt::Write;
use std::process::Command;

const MAP_BYTES: usize = 40_000_000;

unsafe extern "C" {
    fn bench_parse_map(path: *const c_char) -> u64;
}

/// Laid out as ld does, with `-ffunction-sections` in every other object. Also returns the symbol count.
fn generate(bytes: usize) -> (String, usize) {
    let mut map = String::from(
        "\nLinker script and memory map\n\n.text           0x0000000000401000 0x7fffffff\n *(.text .text.*)\n",
    );
    let (mut random, mut address, mut count) = (fastrand::Rng::with_seed(2), 0x401000u64, 0);
    for number in 0.. {
        let object = format!("build/src/component_{}/unit_{number}.o", number / 40);
        let sizes: Vec<u64> =
            (0..random.usize(5..40)).map(|_| function_size(&mut random).next_multiple_of(16)).collect();
        if number % 2 == 0 {
            _ = writeln!(map, " .text          {address:#018x} {:#10x} {object}", sizes.iter().sum::<u64>());
        }
        for size in sizes {
            let name = format!("unit_{number}_handle_request_{count}");
            if number % 2 == 1 {
                _ = writeln!(map, " .text.{name}\n                {address:#018x} {size:#10x} {object}");
            }
            _ = writeln!(map, "                {address:#018x}                {name}");
            (address, count) = (address + size, count + 1);
        }
        if map.len() >= bytes {
            break;
        }
    }
    (map + "OUTPUT(large elf64-x86-64)\n", count)
}

pub fn run() {
    let (directory, (text, symbols)) =
        (tempfile::tempdir().expect("a temporary directory"), generate(MAP_BYTES));
    let path = directory.path().join("large.map");
    std::fs::write(&path, text).expect("room for the map");
    Row {
        work: "parse a 40 MB GNU map, per symbol",
        peer: "mapfile_parser",
        target: Some(10.0),
        operations: symbols,
    }
    .compare(
        // SAFETY: a C string.
        || unsafe { bench_parse_map(c_path(&path).as_ptr()) },
        || {
            let segments = MapFile::new_from_map_file(&path).segments_list;
            segments
                .iter()
                .flat_map(|segment| &segment.sections_list)
                .map(|section| section.symbols.len() as u64)
                .sum()
        },
    );
    print_peak_memory(
        "  its peak memory",
        &["symbolize".as_ref(), &path, "0".as_ref()],
        2.0 * MAP_BYTES as f64 / 1e6,
    );

    let larger = directory.path().join("larger.map");
    std::fs::write(&larger, generate(10 * MAP_BYTES).0).expect("room for the map");
    // In fresh processes, since a repeat of the small map would find its memory already paged in.
    let parse = |path| output_of(Command::new(built_command()).arg("symbolize").arg(path).arg("401000"));
    Row {
        work: "the command on 400 MB, per symbol",
        peer: "ten times on 40 MB",
        target: None,
        operations: 10 * symbols,
    }
    .compare(|| 10 * parse(&larger).len() as u64, || (0..10).map(|_| parse(&path).len() as u64).sum());
}
