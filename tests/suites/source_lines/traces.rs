//! Code addresses in a recording.

use crate::support::*;
use std::process::Command;

#[test]
fn the_program_its_jit_and_the_vdso_are_all_named() {
    let directory = scratch();
    let has_vdso = run(Command::new(compile("code_addresses", directory.path())).current_dir(&directory))
        .ok()
        == "vdso\n";
    let output_of = |subcommand, sources: &[&str]| {
        let options = sources.iter().flat_map(|source| ["--symbols", source]);
        let ran = run(tracekit(subcommand, "trace").args(options).current_dir(&directory)).exits(0);
        assert_eq!(ran.stderr, "");
        ran.stdout
    };
    for sources in [&["code_addresses", "perf-1.map"][..], &["perf-1.map"]] {
        let dump = output_of("dump", sources);
        let call = "  code_addresses.c:10 (inlined helper at code_addresses.c:9), ??  call  from=hot+0x";
        assert!(dump.contains(call) && dump.contains("  to=jitted\n"), "{dump}");
        assert_eq!(dump.contains("getcpu"), has_vdso, "{dump}");
    }
    let summary = output_of("summary", &["code_addresses"]);
    let rows: Vec<Vec<_>> = summary
        .lines()
        .filter(|row| row.starts_with("hot"))
        .map(|row| row.split_whitespace().collect())
        .collect();
    assert!(rows.len() == 1 && rows[0][..2] == ["hot", "8"], "{summary}");
}
