//! A jitdump file as Node writes it.

use crate::support::*;
use std::fs;
use std::process::Command;

const SCRIPT: &str = "function hot(n) { return n * n % 7; }
    const before = process.hrtime.bigint();
    %PrepareFunctionForOptimization(hot); hot(1); %OptimizeFunctionOnNextCall(hot); hot(2);
    console.log(process.pid, `${before}ns`, `${process.hrtime.bigint()}ns`);";

#[test]
fn nodes_jitdump_agrees_with_its_perf_map_and_its_clock() {
    if !has(&["node"]) {
        return;
    }
    let directory = scratch();
    let mut node = Command::new("node");
    node.args(["--perf-prof", "--perf-basic-prof", "--allow-natives-syntax", "-e", SCRIPT]);
    let printed = run(node.current_dir(&directory)).ok();
    let [pid, before, after] = printed.split_whitespace().collect::<Vec<_>>()[..] else {
        panic!("{printed}")
    };
    // Node puts it nowhere else.
    let map_path = format!("/tmp/perf-{pid}.map");
    let map = read(&map_path);
    fs::remove_file(map_path).unwrap();

    let dump = directory.path().join(format!("jit-{pid}.dump"));
    let optimised = map.lines().find(|line| line.contains("*hot ")).unwrap();
    let builtins = map.lines().filter(|line| line.contains(" Builtin:")).take(200);
    let lines: Vec<Vec<_>> = builtins.chain([optimised]).map(|line| line.splitn(3, ' ').collect()).collect();
    let found =
        run(tracekit("symbolize", &dump).arg("--format=tsv").args(lines.iter().map(|line| line[0]))).ok();
    let found: Vec<_> = table(&found).iter().map(|row| (row[1], row[2])).collect();
    assert_eq!(found, lines.iter().map(|line| (line[2], "0")).collect::<Vec<_>>());

    let address = optimised.split(' ').next().unwrap();
    let at = |time| run(tracekit("symbolize", &dump).args(["--at", time, address])).ok();
    assert!(at(before).ends_with("  ??\n") && at(after).contains("*hot "));

    let bytes = fs::read(&dump).unwrap();
    let cut = run_with_input(tracekit("symbolize", "-").arg(lines[0][0]), &bytes[..bytes.len() - 3]);
    assert!(cut.exits(3).says("is cut short").stdout.contains(lines[0][2]));
}
