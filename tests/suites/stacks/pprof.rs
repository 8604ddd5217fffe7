//! Profiles as Go's own pprof reads them.

use super::tools::*;
use crate::support::*;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The one that `make deps` installs, or else the system's.
pub fn go() -> Option<PathBuf> {
    let home = || Some(PathBuf::from(std::env::var_os("HOME")?).join(".cache"));
    let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(home);
    let own = cache.map(|cache| cache.join("tracekit/go/bin/go")).filter(|go| go.is_file());
    own.or_else(|| has(&["go"]).then(|| "go".into()))
}

pub fn pprof(go: &Path, options: &[&str], profile: &Path) -> String {
    run(Command::new(go).args(["tool", "pprof"]).args(options).arg(profile)).ok()
}

/// The percentage with all that it calls, of the rows of `-top` that end so.
fn share(top: &str, end: &str) -> f64 {
    let rows = top.lines().filter(|row| row.trim_end_matches(" (inline)").ends_with(end));
    rows.map(|row| row.split_whitespace().nth(4).unwrap().trim_end_matches('%').parse::<f64>().unwrap()).sum()
}

/// `marker` is the comment on the line that does the work.
fn has_the_known_shares(go: &Path, profile: &Path, marker: &str) {
    let top = pprof(go, &["-top"], profile);
    for (function, expected) in [(" sixty", 60.0), (" thirty", 30.0), (" ten", 10.0)] {
        assert!((share(&top, function) - expected).abs() <= 3.0, "{top}");
    }
    assert!(top.contains(" work (inline)\n"), "{top}");
    let line = read(data("stacks/shares.c")).lines().position(|line| line.contains(marker)).unwrap() + 1;
    let top = pprof(go, &["-top", "-lines"], profile);
    assert!(share(&top, &format!("/shares.c:{line}")) >= 95.0, "{top}");
}

#[test]
fn the_sampler_finds_known_shares_of_processor_time() {
    let (Some(go), directory) = (go(), scratch()) else { return };
    let (program, profile) = (directory.path().join("shares"), directory.path().join("cpu.pprof"));
    run(preloaded("sampler", build("cc", "shares.c", program, &[]), &profile).arg("250")).ok();
    has_the_known_shares(&go, &profile, "/* spins */");
    assert!(pprof(&go, &["-top"], &profile).contains("Type: cpu\n"));
}

#[test]
fn the_heap_example_finds_known_shares_of_bytes_in_its_profile_and_its_trace() {
    let (Some(go), directory) = (go(), scratch()) else { return };
    let [program, profile, converted] =
        ["shares", "heap.pprof", "trace.pb.gz"].map(|name| directory.path().join(name));
    build("cc", "shares.c", program.clone(), &["-Wl,--build-id=0x0123456789abcdef"]);
    run(preloaded("heap", &program, &profile).arg("0").env("TRACE", "trace")).ok();
    on_trace(&directory, "convert", &["--weight", "size", "-o", "trace.pb.gz"])
        .exits(0)
        .says("go tool pprof");
    // All that it shows must come from the profile.
    std::fs::remove_file(&program).unwrap();
    for profile in [profile, converted] {
        has_the_known_shares(&go, &profile, "/* allocates */");
        let raw = pprof(&go, &["-raw"], &profile);
        let mappings = raw.split_once("\nMappings\n").unwrap().1;
        let own = format!(" {} 0123456789abcdef [FN][FL][LN][IN]", program.display());
        assert!(mappings.lines().next().unwrap().ends_with(&own) && mappings.contains("/libc.so"), "{raw}");
        assert!(raw.contains("/bytes") && raw.contains(" 1000     600000: "), "{raw}");
    }
}
