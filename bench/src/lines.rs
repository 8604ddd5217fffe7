//! Source lines and inlined calls for 100,000 addresses of a large program. Each side is a fresh process.

use crate::measure::{Row, Usage, usage_of};
use crate::peers::{compile, output_of};
use blazesym::symbolize::source::{Elf, Source};
use blazesym::symbolize::{Input, Symbolized, Symbolizer};
use std::path::Path;
use std::process::Command;

const ADDRESSES: usize = 100_000;
const ROUNDS: usize = 3;

/// The argument that makes this program blazesym's side.
pub const AS_BLAZESYM: &str = "--as-blazesym";

pub fn run() {
    let Ok(programs) = std::env::var("TRACEKIT_LARGE_PROGRAMS") else {
        return println!(
            "(no lines: set TRACEKIT_LARGE_PROGRAMS to programs with DWARF, with : between them)"
        );
    };
    let directory = tempfile::tempdir().expect("a temporary directory");
    let ours =
        compile("c/frames.c", directory.path().join("frames"), &["../build/lib/libtracekit-analysis.a"]);
    let libbacktrace =
        compile("peers/libbacktrace.c", directory.path().join("libbacktrace"), &["-no-pie", "-lbacktrace"]);
    let (own_program, addresses) =
        (std::env::current_exe().expect("our own path"), directory.path().join("addresses"));
    let sides = [
        ("tracekit", format!("'{}' \"$0\"", ours.display())),
        ("blazesym", format!("'{}' {AS_BLAZESYM} \"$0\"", own_program.display())),
        ("libbacktrace", format!("'{}' \"$0\"", libbacktrace.display())),
        ("llvm-symbolizer", "llvm-symbolizer --no-demangle --obj \"$0\"".into()),
    ];
    for program in programs.split(':').map(Path::new) {
        write_addresses(program, &addresses);
        let mut best: [Option<Usage>; 4] = Default::default();
        for _ in 0..ROUNDS {
            for ((_, side), best) in sides.iter().zip(&mut best) {
                let usage = usage_of(
                    Command::new("sh")
                        .args(["-c", &format!("exec {side} < \"$1\"")])
                        .args([program, &addresses]),
                );
                *best = best.take().filter(|best| best.seconds < usage.seconds).or(Some(usage));
            }
        }
        let [ours, theirs @ ..] = best.map(|usage| usage.expect("a round"));
        let work = format!("lines of {}", program.file_name().unwrap_or_default().display());
        for (theirs, (peer, _)) in theirs.iter().zip(&sides[1..]) {
            let (own_count, count) = (frames_with_lines(&ours.stdout), frames_with_lines(&theirs.stdout));
            assert!(
                own_count > ADDRESSES / 2 && count.abs_diff(own_count) < own_count / 20,
                "{peer}: {count}, not {own_count}"
            );
            let nanoseconds = |usage: &Usage| usage.seconds * 1e9 / ADDRESSES as f64;
            Row { work: &work, peer, target: Some(1.0), operations: ADDRESSES }
                .print(nanoseconds(&ours), nanoseconds(theirs));
            Row { work: "  its peak memory, in MB", peer, target: Some(1.0), operations: 1 }
                .print(ours.peak_mb, theirs.peak_mb);
        }
    }
}

/// llvm-symbolizer prints its frames, and the others their number.
fn frames_with_lines(output: &str) -> usize {
    let has_line = |line: &&str| {
        line.rsplit(':').nth(1).is_some_and(|line| line.parse().is_ok_and(|line: u32| line > 0))
    };
    output.trim().parse().unwrap_or_else(|_| output.lines().filter(has_line).count())
}

/// Spread evenly over `.text`, in random order.
fn write_addresses(program: &Path, to: &Path) {
    let sections = output_of(Command::new("readelf").arg("-SW").arg(program));
    let words: Vec<_> =
        sections.split_once(" .text ").expect("a .text section").1.split_whitespace().collect();
    let [start, size] = [words[1], words[3]].map(|digits| u64::from_str_radix(digits, 16).expect("hex"));
    let mut random = fastrand::Rng::with_seed(1);
    let lines: String = (0..ADDRESSES).map(|_| format!("{:#x}\n", random.u64(start..start + size))).collect();
    std::fs::write(to, lines).expect("room for the addresses");
}

pub fn as_blazesym(program: &str) {
    let parse = |line: String| u64::from_str_radix(&line[2..], 16).expect("hex");
    let addresses: Vec<_> = std::io::stdin().lines().map_while(Result::ok).map(parse).collect();
    let (symbolizer, source) =
        (Symbolizer::builder().enable_demangling(false).build(), Source::Elf(Elf::new(program)));
    let mut total = 0;
    for batch in addresses.chunks(1024) {
        for answer in symbolizer.symbolize(&source, Input::VirtOffset(batch)).expect("a readable program") {
            let Symbolized::Sym(symbol) = answer else { continue };
            let frames = symbol
                .inlined
                .iter()
                .map(|call| &call.code_info)
                .chain([&symbol.code_info.map(|info| *info)])
                .flatten()
                .filter(|info| info.line.is_some_and(|line| line > 0))
                .count();
            total += frames;
        }
    }
    println!("{total}");
}
