//! Work and memory against the number of types and tasks.

use super::scene::*;
use crate::support::*;
use std::process::Command;

const COMMANDS: [&str; 6] = [
    "convert --format=paje",
    "convert --format=perfetto --from=1ns",
    "convert --format=csv",
    "convert --format=svg",
    "summary",
    "summary --format=folded",
];

fn instructions(words: &str, scene: &Scene) -> u64 {
    let mut valgrind = Command::new("valgrind");
    valgrind
        .args(["--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=counts"])
        .arg(built("bin/tracekit"));
    run(valgrind.args(words.split(' ')).arg(&scene.path).arg("-o/dev/null").current_dir(&scene.directory))
        .ok();
    read(scene.directory.path().join("counts")).rsplit("summary: ").next().unwrap().trim().parse().unwrap()
}

#[test]
#[ignore = "slow; part of make test-full"]
fn work_follows_the_number_of_types_on_one_container() {
    if !has(&["valgrind"]) {
        return;
    }
    let round = |at| {
        format!(
            "1 s{at} P s{at}|3 v{at} P v{at} \"1 0 0\"|6 0 c{at} T p t|12 {at} s{at} p run|8 {at} v{at} p 1|"
        )
    };
    let scenes = [500, 4000].map(|types| Scene::new(&(0..types).map(round).collect::<String>()));
    for words in COMMANDS {
        let [few, many] = scenes.each_ref().map(|scene| instructions(words, scene));
        assert!(many < 10 * few, "{words}: {few} instructions, then {many}");
    }
}

#[test]
fn a_task_that_has_run_takes_little_memory() {
    if !has(&["time"]) {
        return;
    }
    let scenes = [2000, 52_000].map(|count| Scene::recorded("tasks", count));
    for words in COMMANDS {
        // Folded stacks have a line for each task.
        let limit = if words.ends_with("folded") { 900 } else { 680 };
        let words = words.trim_end_matches(" --from=1ns");
        let [few, many] = scenes.each_ref().map(|scene| peak_memory(words, &scene.path));
        assert!((many - few) * 1024 / 50_000 < limit, "{words}: {few} kB, then {many} kB");
    }
}
