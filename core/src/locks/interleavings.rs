//! The table under loom, which tries the orders of threads and the stale reads that the memory model allows.

use super::kind::{Access, Kind};
use super::layout::{Limits, LockTable};
use super::snapshot::Query;
use super::stats::LockStats;
use crate::stacks::Word;
use std::sync::Arc;

type Work = fn(&LockTable<'_>);

/// So small a table has every key in one of a few chains, and entries reused under the other thread.
fn explore(capacity: usize, before: Work, [first, second]: [Work; 2], check: Work) {
    let mut model = loom::model::Builder::new();
    model.max_branches = 10_000;
    model.preemption_bound.get_or_insert(2);
    model.check(move || {
        let limits = Limits { capacity, record_bytes: 0 };
        run(limits, before, [first, second], check);
    });
}

fn run(limits: Limits, before: Work, [first, second]: [Work; 2], check: Work) {
    let memory: Arc<[Word]> = (0..limits.bytes().unwrap() / 8).map(|_| Word::new(0)).collect();
    let table = LockTable::init_zeroed(&memory, limits, 1_000_000_000).unwrap();
    before(&table);
    let shared = memory.clone();
    let other = loom::thread::spawn(move || second(&LockTable::attach(&shared).unwrap()));
    first(&table);
    other.join().unwrap();
    check(&table);
}

fn entries(table: &LockTable<'_>) -> Vec<LockStats> {
    let mut entries = [LockStats::default(); 4];
    let matched = table.snapshot(&Query::default(), &mut entries).unwrap();
    entries[..matched].to_vec()
}

#[test]
fn first_uses_at_once_share_one_entry() {
    let fail: Work = |table| table.failed(8, None).unwrap();
    explore(
        2,
        |_| {},
        [fail, fail],
        |table| {
            assert_eq!(entries(table).iter().map(|entry| entry.failed_tries).collect::<Vec<_>>(), [2]);
        },
    );
}

#[test]
fn lifetimes_that_end_at_once_share_one_group() {
    explore(
        3,
        |table| [8, 16].into_iter().for_each(|address| table.created(address, Kind::Mutex, 77).unwrap()),
        [|table| table.destroyed(8), |table| table.destroyed(16)],
        |table| assert_eq!(entries(table).iter().map(|entry| entry.lifetimes).collect::<Vec<_>>(), [2]),
    );
}

#[test]
fn an_entry_is_found_while_its_neighbour_in_the_chain_is_unlinked() {
    // Both have the same hash, and the later one is first in the chain.
    const KEPT: u64 = 0;
    const ENDED: u64 = 0xf1de_83e1_9937_733d;
    explore(
        3,
        |table| {
            [KEPT, ENDED].into_iter().for_each(|address| table.created(address, Kind::Mutex, 77).unwrap())
        },
        [|table| table.destroyed(ENDED), |table| assert!(table.lock(KEPT, Kind::Mutex, 0).is_some())],
        |table| assert!(table.lock(ENDED, Kind::Mutex, 0).is_none()),
    );
}

#[test]
fn readers_never_see_another_stretchs_start() {
    fn read(table: &LockTable<'_>, from: u64) {
        table.acquired(8, Access::Shared, from, from).and(table.released(8, from + 1)).unwrap();
    }
    explore(
        1,
        |table| table.created(8, Kind::RwLock, 0).unwrap(),
        [|table| read(table, 100), |table| read(table, 101)],
        |table| {
            assert!(
                matches!(entries(table)[..], [entry] if entry.read_acquired == 2 && entry.read_hold_ns <= 2)
            )
        },
    );
}

#[test]
fn a_key_aggregated_at_once_has_one_record() {
    let aggregate: Work = |table| _ = table.aggregate(&[1, 2], 5).unwrap();
    loom::model(move || {
        run(
            Limits { capacity: 1, record_bytes: 256 },
            |_| {},
            [aggregate, aggregate],
            |table| {
                assert_eq!(
                    table
                        .aggregates()
                        .map(|aggregate| (aggregate.count, aggregate.total_ns))
                        .collect::<Vec<_>>(),
                    [(2, 10)]
                );
            },
        );
    });
}
