//! `convert --part` on each host of a run, and the queries of docs/clusters.md.

use super::sql::Engine;
use crate::items::*;
use crate::support::*;
use serde_json::json;
use std::collections::HashSet;
use std::fs;
use std::process::Command;
use tempfile::TempDir;
use tracekit_core::rastro::Generation::G2;

const RANKS: u64 = 1000;
const HOSTS: u64 = 8;
const ROUNDS: u64 = 3;
/// The time of the run's first event, on the reference clock.
const START: u64 = 1_700_000_000_000_000_000;

/// Each host's clock has its own offset, and the odd ones run twice as fast.
fn clock_of(host: u64, time: u64) -> u64 {
    START + host * 7_000_000_000 + time * (1 + host % 2)
}

/// In each round a rank has two messages under way to each of two others, one mostly on its own host and one not. Rank
/// 617 is late for one, and rank 300 seems to get one before it was sent. Then rank 0 broadcasts.
fn events_of(rank: u64) -> Vec<(u64, String)> {
    let mut events = vec![(rank, "1000".to_string())];
    for (round, (position, step)) in (0..ROUNDS).flat_map(|round| [(0, 1), (1, 333)].map(|it| (round, it))) {
        let (to, from) = ((rank + step) % RANKS, (rank + RANKS - step) % RANKS);
        let start = 10_000 + round * 200_000 + position * 100_000;
        let (sent, size) = (start + 1000 + rank, rank * 8 + round);
        let mut call = |(entry, half): (u16, String), time: u64, duration: u64| {
            events.extend([
                (time, entry.to_string()),
                (time + 2, half),
                (time + duration, (entry + 1).to_string()),
            ]);
        };
        let is_early = (rank, round, step) == (300, 1, 333);
        if is_early {
            call((155, format!("5001 i:{from}")), start, 50);
        }
        call((161, format!("5000 l:{round} i:{to} i:{size}")), sent, 20);
        call((161, format!("5000 l:{} i:{to} i:4", round + 100)), sent + 100, 20);
        if !is_early {
            call((155, format!("5001 i:{from}")), start + 5000 + rank, 50);
        }
        let delay = if (rank, round, step) == (617, 2, 333) { 80_000 } else { 0 };
        call((155, format!("5001 i:{from}")), start + 7000 + rank + delay, 50);
    }
    let half = if rank == 0 { format!("5002 l:9 i:{RANKS} i:64") } else { "5003 i:0".into() };
    let rest = [(0, "13".into()), (1, half), (10, "14".into()), (2000, "1002".into()), (2005, "1003".into())];
    events.extend(rest.map(|(time, event)| (700_000 + rank + time, event)));
    events
}

/// The directory `nodeN` of each host, and sync.txt.
fn cluster() -> TempDir {
    let (directory, mut sync) = (scratch(), String::new());
    for host in 0..HOSTS {
        let name = format!("node{host}");
        fs::create_dir(directory.path().join(&name)).unwrap();
        for rank in host * RANKS / HOSTS..(host + 1) * RANKS / HOSTS {
            let event = |(time, event): (u64, String)| format!("{} {event}", clock_of(host, time));
            let script: Vec<_> = events_of(rank).into_iter().map(event).collect();
            write_trace(&directory.path().join(&name), G2, (&name, rank, 0), &script.join(";"));
        }
        for time in [0, 1_000_000].into_iter().filter(|_| host > 0) {
            sync += &format!("node0 {} {name} {}\n", START + time, clock_of(host, time));
        }
    }
    fs::write(directory.path().join("sync.txt"), sync).unwrap();
    directory
}

/// `opening` picks the engine's own statement among those of the page.
fn check_the_documented_queries(engine: &Engine, opening: usize, whole: &str) {
    let directory = cluster();
    let convert = |words: String| {
        let mut command = Command::new(built("bin/tracekit"));
        run(command.args(["convert", "--sync", "sync.txt"]).args(words.split(' ')).current_dir(&directory))
            .exits(0)
    };
    fs::create_dir(directory.path().join("parts")).unwrap();
    for host in 0..HOSTS {
        let said = convert(format!("node{host} --part -o parts/node{host}.parquet")).stderr;
        assert!(!said.contains("warning"), "{said}");
    }
    convert((0..HOSTS).map(|host| format!("node{host} ")).collect::<String>() + "-o whole.parquet")
        .says("1 out-of-order time");

    let page = read(repository().join("docs/clusters.md"));
    let blocks: Vec<_> = page.split("```sql").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
    let state = "parent, container, type, name, duration_ns, depth, fields";
    let message = "container, target, name, duration_ns, fields";
    let comparison = format!(
        "select {state}, start_ns - {START} from timeline where kind = 'state' order by all;
        select {state}, start_ns from {whole} where kind = 'state' order by all;
        select {message}, start_ns - {START} from messages order by all;
        select {message}, start_ns from {whole} where kind = 'link' order by all;
        select count(*) from timeline where container != 'rank' || container_id or target != 'rank' || target_id"
    );
    let statements = [blocks[opening], &blocks[2..].concat(), &comparison].concat();
    let [by_state, slowest, unmatched, states, whole_states, messages, whole_messages, misnumbered] =
        engine.ask(directory.path(), &statements);

    let sends = RANKS * ROUNDS * 4;
    assert_eq!((states.len() as u64, messages.len() as u64), (2 * sends + 2 * RANKS, sends + RANKS - 1));
    assert!(states == whole_states && messages == whole_messages);
    assert_eq!(json!([unmatched, misnumbered]), json!([[], [[0]]]));
    assert_eq!(
        json!(by_state),
        json!([
            ["MPI_Recv", sends, sends * 50],
            ["MPI_Send", sends, sends * 20],
            ["MPI_Bcast", RANKS, RANKS * 10],
            ["MPI_Finalize", RANKS, RANKS * 5]
        ])
    );
    assert_eq!(json!(slowest[0]), json!(["rank284", "rank617", 86_233, r#"{"Size":4,"Mark":102}"#]));
}

#[test]
fn in_duckdb_the_parts_of_a_thousand_ranks_give_one_conversion() {
    if let Some(duckdb) = Engine::find("duckdb") {
        check_the_documented_queries(&duckdb, 0, "'whole.parquet'");
    }
}

#[test]
#[ignore = "slow, and installs PySpark; part of make test-full"]
fn in_spark_the_parts_of_a_thousand_ranks_give_one_conversion() {
    run(Command::new("sh").args(["tests/sql/install.sh", "pyspark"]).current_dir(repository())).ok();
    check_the_documented_queries(&Engine::find("pyspark").unwrap(), 1, "parquet.`whole.parquet`");
}

#[test]
fn the_parts_of_any_view_share_a_clock_and_no_id() {
    let (mut ids, mut times) = (HashSet::new(), Vec::new());
    for (host, script) in [("a", "5000 1"), ("b", "7000 1")] {
        let directory = scratch();
        write_trace(directory.path(), G2, (host, 1, 1), script);
        let rows = csv_rows(&as_csv(directory.path(), &["--part"]).ok());
        ids.insert(rows[0]["container_id"].parse::<i64>().unwrap());
        times.push(rows[0]["start_ns"].clone());
    }
    assert_eq!((ids.len(), times.join(" ")), (2, "5000 7000".into()));
}

#[test]
fn a_forgotten_or_misplaced_flag_is_pointed_out() {
    let directory = scratch();
    write_trace(directory.path(), G2, ("a", 0, 0), "0 1000; 20 5000 l:0 i:1 i:11");
    let sync = directory.path().join("sync.txt");
    fs::write(&sync, "a 0 b 5\n").unwrap();
    as_csv(directory.path(), &["--sync", sync.to_str().unwrap()]).exits(0).says("give --part");
    run(tracekit("convert", directory.path()).args(["--part", "-o-"])).exits(2).says("is for tables");
    as_csv(&data("paje/all-events.paje"), &["--part"]).exits(2).says("not for Paje");
}
