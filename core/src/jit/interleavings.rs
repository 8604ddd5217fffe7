//! The table under loom, which tries the orders of threads and the stale reads that the memory model allows.

use super::layout::{JitTable, Limits};
use super::lookup::Miss;
use super::word::Word;
use std::sync::Arc;

/// Start, size, name and time of adding. Names take two words, so that they can tear.
type Entry = (u64, u64, [u8; 9], u64);

const A: Entry = (0x100, 0x20, [b'a'; 9], 10);
const B: Entry = (0x110, 0x30, [b'b'; 9], 20);
const C: Entry = (0x108, 0x10, [b'c'; 9], 30);
const D: Entry = (0x104, 0x18, [b'd'; 9], 40);
const APART: Entry = (0x200, 0x10, [b'e'; 9], 10);
/// An address of A, B, C and D.
const SHARED: u64 = 0x114;

#[derive(Clone)]
struct Shared(Arc<[Word]>);

impl Shared {
    fn table(&self) -> JitTable<'_> {
        JitTable::attach(&self.0).unwrap()
    }

    fn add(&self, (start, size, name, time): Entry) {
        self.table().add(start, size, &name, time).unwrap();
    }

    fn find(&self, address: u64, time: u64) -> Result<Entry, Miss> {
        let mut name = [0; 9];
        let method = self.table().lookup(address, time, &mut name)?;
        assert_eq!(method.name_len, name.len());
        Ok((method.start, method.size, name, method.added))
    }

    fn spawn(&self, work: impl FnOnce(&Self) + 'static) -> loom::thread::JoinHandle<()> {
        let shared = self.clone();
        loom::thread::spawn(move || work(&shared))
    }
}

/// So short a history has cells and slots reused under the reader. One preemption goes a long way, as
/// stale reads give the reader a mix of moments as well; LOOM_MAX_PREEMPTIONS asks for more.
fn explore(history: usize, preemptions: usize, test: fn(&Shared)) {
    let mut model = loom::model::Builder::new();
    model.max_branches = 10_000;
    model.preemption_bound.get_or_insert(preemptions);
    model.check(move || {
        let limits = Limits { methods: 2, name_bytes: 18, history };
        let shared = Shared((0..limits.words().unwrap()).map(|_| Word::new(0)).collect());
        JitTable::init(&shared.0, limits).unwrap();
        test(&shared);
    });
}

#[test]
fn a_replaced_method_is_seen_whole_and_without_a_gap() {
    explore(1, 1, |shared| {
        shared.add(A);
        let reader = shared.spawn(|shared| {
            let found = shared.find(SHARED, JitTable::NOW).unwrap();
            assert!([A, B, C, D].contains(&found), "{found:?}");
        });
        [B, C, D].into_iter().for_each(|entry| shared.add(entry));
        reader.join().unwrap();
    });
}

#[test]
fn the_past_is_right_or_forgotten() {
    explore(1, 1, |shared| {
        shared.add(A);
        let reader = shared.spawn(|shared| {
            let found = shared.find(SHARED, 15);
            assert!([Ok(A), Err(Miss::Forgotten)].contains(&found), "{found:?}");
        });
        [B, C, D].into_iter().for_each(|entry| shared.add(entry));
        reader.join().unwrap();
    });
}

#[test]
fn a_time_within_the_history_is_found_while_older_ones_go() {
    explore(2, 3, |shared| {
        [A, B].into_iter().for_each(|entry| shared.add(entry));
        let reader = shared.spawn(|shared| assert_eq!(shared.find(SHARED, 25), Ok(B)));
        shared.add(C);
        assert!(shared.table().remove(C.0, 40));
        reader.join().unwrap();
    });
}

#[test]
fn a_method_stays_visible_while_its_neighbour_changes() {
    explore(1, 1, |shared| {
        [APART, A].into_iter().for_each(|entry| shared.add(entry));
        let reader = shared.spawn(|shared| assert_eq!(shared.find(APART.0, JitTable::NOW), Ok(APART)));
        shared.add(B);
        assert!(shared.table().remove(B.0, 25));
        shared.add(C);
        reader.join().unwrap();
    });
}

#[test]
fn two_writers_lose_nothing() {
    explore(1, 3, |shared| {
        let other = shared.spawn(|shared| shared.add(APART));
        shared.add(A);
        other.join().unwrap();
        assert_eq!(
            (shared.find(A.0, JitTable::NOW), shared.find(APART.0, JitTable::NOW)),
            (Ok(A), Ok(APART))
        );
        assert_eq!(shared.table().stats().live, 2);
    });
}
