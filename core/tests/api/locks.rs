use std::sync::{Barrier, Mutex, RwLock};
use tracekit_core::Cause;
use tracekit_core::locks::Access::{Exclusive, Recursive, Shared};
use tracekit_core::locks::{
    CondvarStats, Histogram, Kind, Limits, LockStats, LockTable, Measure, Outcome, Query, Stats, UNTIMED,
    Word,
};

fn table(capacity: usize) -> LockTable<'static> {
    table_with_records(capacity, 0)
}

fn table_with_records(capacity: usize, record_bytes: usize) -> LockTable<'static> {
    let limits = Limits { capacity, record_bytes };
    let memory: Vec<Word> = (0..limits.bytes().unwrap() / 8).map(|_| Word::new(u64::MAX)).collect();
    LockTable::init(memory.leak(), limits, 1_000_000_000).unwrap()
}

fn entries<R: Stats + Default + Clone>(locks: &LockTable, query: Query) -> Vec<R> {
    let mut entries = vec![R::default(); locks.snapshot::<R>(&query, &mut []).unwrap()];
    let matched = locks.snapshot(&query, &mut entries).unwrap();
    entries.truncate(matched);
    entries
}

fn only<R: Stats + Default + Clone + std::fmt::Debug>(locks: &LockTable) -> R {
    let [entry] = entries(locks, Query::default()).try_into().unwrap();
    entry
}

fn hold(locks: &LockTable, address: u64, thread: u64, ticks: u64) {
    locks.acquired(address, Exclusive, thread, 1000).unwrap();
    locks.released(address, 1000 + ticks).unwrap();
}

#[test]
fn exclusive_counters() {
    let locks = table(4);
    hold(&locks, 0, 0, 10);
    locks.contended(0, Exclusive, 7).unwrap();
    hold(&locks, 0, 1, 5_000_000_000);
    locks.contended(0, Exclusive, 2).unwrap();
    hold(&locks, 0, 1, 1);
    locks.failed(0, None).unwrap();
    locks.failed(0, Some(40)).unwrap();
    locks.acquired(0, Exclusive, 0, 0).unwrap();
    let entry: LockStats = only(&locks);
    assert_eq!(
        (entry.acquired, entry.owner_changes, entry.hold_ns, entry.hold_max_ns),
        (4, 2, 5_000_000_011, 5_000_000_000)
    );
    assert_eq!((entry.contended, entry.wait_ns, entry.wait_max_ns), (2, 9, 7));
    assert_eq!((entry.failed_tries, entry.timeouts, entry.timeout_ns, entry.inconsistent), (1, 1, 40, 0));
}

#[test]
fn a_recursive_hold_is_billed_once() {
    let locks = table(4);
    [0, 10, 20].into_iter().for_each(|now| locks.acquired(8, Exclusive, 1, now).unwrap());
    [30, 40, 50].into_iter().for_each(|now| locks.released(8, now).unwrap());
    let entry: LockStats = only(&locks);
    assert_eq!((entry.acquired, entry.hold_ns, entry.inconsistent), (3, 50, 0));
}

#[test]
fn a_recursive_access_overrides_the_kind_that_was_created() {
    let locks = table(1);
    locks.created(8, Kind::Mutex, 0).and(locks.acquired(8, Recursive, 1, 0)).unwrap();
    assert_eq!(
        [1, 2].map(|thread| locks.acquired(8, Recursive, thread, 0)),
        [Ok(()), Err(Cause::InconsistentLock)]
    );
}

#[test]
fn untimed_holds_are_counted_and_their_time_is_estimated() {
    let locks = table(4);
    locks.created(8, Kind::Mutex, 77).unwrap();
    [10, 30].into_iter().for_each(|ticks| hold(&locks, 8, 1, ticks));
    for (from, to) in [(UNTIMED, UNTIMED), (UNTIMED, 5), (5, UNTIMED)] {
        locks.acquired(8, Exclusive, 1, from).and(locks.released(8, to)).unwrap();
    }
    locks.lock(8, Kind::Mutex, 0).unwrap().mark(6);
    locks.destroyed(8);
    let entry: LockStats = only(&locks);
    assert_eq!(
        (entry.address, entry.acquired, entry.hold_ns, entry.hold_max_ns, entry.marks),
        (8, 5, 100, 30, 6)
    );
}

#[test]
fn each_hold_is_charged_with_the_waiting_that_ran_during_it() {
    // Also where the queue's 48 bits of time wrap.
    for start in [0, (1 << 48) - 25, u64::MAX - 1000] {
        let locks = table(1);
        let lock = locks.lock(8, Kind::Mutex, 77).unwrap();
        assert_eq!(lock.acquire(Exclusive, 1, 0, start), Ok(Outcome::Quiet));
        [10, 20].into_iter().for_each(|time| lock.set_waiting(true, start + time));
        assert_eq!(lock.take_waiting(start + 12), 0, "a waiter read the clock later");
        assert_eq!(
            (lock.release(&locks, start + 50), lock.take_waiting(start + 50)),
            (Ok(Outcome::Awaited), 70)
        );
        lock.set_waiting(false, start + 53);
        assert_eq!(
            (lock.acquire(Exclusive, 2, 0, start + 53), lock.take_waiting(start + 53)),
            (Ok(Outcome::Awaited), 6)
        );
        lock.set_waiting(false, start + 60);
        assert_eq!(
            (lock.release(&locks, start + 90), lock.take_waiting(start + 90)),
            (Ok(Outcome::Awaited), 7)
        );
        assert_eq!(lock.acquire(Exclusive, 2, 0, start + 91), Ok(Outcome::Quiet));
    }
}

proptest::proptest! {
    #[test]
    fn percentiles_are_within_a_sixteenth(
        durations in proptest::collection::vec((0..1u64 << 47, 0..47), 1..700),
        percent in 0..=100u32,
    ) {
        let (locks, mut histogram) = (table_with_records(2, 1 << 16), Histogram::default());
        let mut durations: Vec<u64> = durations.into_iter().map(|(bits, shift)| bits >> shift).collect();
        durations.iter().for_each(|&ticks| hold(&locks, 8, 1, ticks));
        locks.for_each_bucket(|site, measure, bucket, count| {
            assert_eq!((site, measure), (8, Measure::Hold));
            histogram.add(bucket, count);
        });
        durations.sort_unstable();
        let exact = durations[(durations.len() * percent as usize).div_ceil(100).max(1) - 1];
        assert!(histogram.percentile_ns(percent, locks.ticks_per_second()).unwrap().abs_diff(exact) <= exact / 16);
    }
}

#[test]
fn full_records_keep_room_for_aggregates_and_count_what_they_left_out() {
    let locks = table_with_records(1, 1024);
    (0..40).for_each(|shift| hold(&locks, 8, 1, 1 << shift));
    let mut kept = 0;
    locks.for_each_bucket(|_, _, _, count| kept += count);
    assert!(kept > 0 && kept + locks.dropped_records() == 40);
    let (id, is_first) = locks.aggregate(&[1, 2], 5).unwrap();
    assert_eq!(
        (is_first, locks.aggregate(&[1, 2], 9), locks.aggregate(&[0; 40], 0)),
        (true, Ok((id, false)), Err(Cause::LockTableFull))
    );
    let sums = locks.aggregates().map(|aggregate| {
        (aggregate.key().collect(), aggregate.count, aggregate.total_ns, aggregate.longest_ns)
    });
    assert_eq!(sums.collect::<Vec<_>>(), [(vec![1, 2], 2, 14, 9)]);
}

#[test]
fn read_holds_are_the_time_with_any_reader() {
    let locks = table(4);
    locks.acquired(8, Shared, 1, 0).unwrap();
    locks.contended(8, Shared, 3).unwrap();
    locks.acquired(8, Shared, 2, 10).unwrap();
    [20, 30].into_iter().for_each(|now| locks.released(8, now).unwrap());
    hold(&locks, 8, 2, 4);
    locks.acquired(8, Shared, 1, 2000).unwrap();
    locks.released(8, 2005).unwrap();
    let entry: LockStats = only(&locks);
    assert_eq!(
        (entry.read_acquired, entry.read_hold_ns, entry.read_hold_max_ns, entry.read_wait_ns),
        (3, 35, 30, 3)
    );
    assert_eq!(
        (entry.kind, entry.acquired, entry.hold_ns, entry.owner_changes),
        (Kind::RwLock as u32, 1, 4, 2)
    );
}

#[test]
fn contradictions_are_counted_and_recovered_from() {
    let (locks, inconsistent) = (table(4), Err(Cause::InconsistentLock));
    locks.created(8, Kind::Mutex, 0).unwrap();
    assert_eq!(locks.released(8, 0), inconsistent);
    locks.acquired(8, Exclusive, 1, 0).unwrap();
    assert_eq!(locks.acquired(8, Exclusive, 1, 1), inconsistent);
    assert_eq!(locks.acquired(8, Shared, 2, 2), inconsistent);
    assert_eq!(locks.acquired(8, Exclusive, 2, 3), inconsistent);
    locks.released(8, 4).unwrap();
    hold(&locks, 8, 1, 1);
    assert_eq!(only::<LockStats>(&locks).inconsistent, 4);
}

#[test]
fn condvar_counters() {
    let (locks, condvar, mutex) = (table(4), 16, 8);
    locks.signal(condvar, 0).unwrap();
    for (thread, now) in [(1, 10), (2, 20)] {
        locks.acquired(mutex, Exclusive, thread, now - 1).unwrap();
        locks.wait_began(condvar, mutex, now).and(locks.released(mutex, now)).unwrap();
    }
    locks.signal(condvar, 27).unwrap();
    locks.broadcast(condvar).unwrap();
    for (thread, began, now, timed_out) in [(1, 10, 30, false), (2, 20, 50, true)] {
        locks
            .wait_ended(condvar, now - began, timed_out)
            .and(locks.acquired(mutex, Exclusive, thread, now))
            .unwrap();
        locks.released(mutex, now + 2).unwrap();
    }
    locks.broadcast(condvar).unwrap();
    let entry: CondvarStats = only(&locks);
    assert_eq!((entry.waits, entry.wait_ns, entry.wait_max_ns, entry.timeouts), (2, 50, 30, 1));
    assert_eq!((entry.signals, entry.broadcasts, entry.unheard_signals), (2, 2, 2));
    assert_eq!((entry.contended_waits, entry.contended_ns, entry.contended_max_ns), (1, 7, 7));
    let entry: LockStats = only(&locks);
    assert_eq!((entry.acquired, entry.contended, entry.hold_ns), (4, 0, 6));

    for (other_mutex, expected) in [(24, Ok(())), (32, Err(Cause::InconsistentLock))] {
        assert_eq!(locks.wait_began(condvar, other_mutex, 0), expected);
    }
}

#[test]
fn a_condvar_may_be_destroyed_before_its_woken_waiters_report() {
    let locks = table(4);
    locks.created(16, Kind::Condvar, 77).unwrap();
    locks.wait_began(16, 8, 0).and(locks.broadcast(16)).unwrap();
    locks.destroyed(16);
    locks.created(16, Kind::Condvar, 77).and(locks.wait_ended(16, 30, false)).unwrap();
    let found: Vec<_> = entries::<CondvarStats>(&locks, Query::default())
        .iter()
        .map(|entry| (entry.waits, entry.wait_ns, entry.is_live))
        .collect();
    assert_eq!((found, locks.dropped_events()), (vec![(1, 30, 0), (0, 0, 1)], 0));
}

#[test]
fn every_key_sorts_and_filters() {
    // Lock `n` of 5 gets `amount(n)` of everything, so each key orders them alike.
    let (locks, amount) = (table(16), |n: u64| n * 3 % 5 + 1);
    for (n, amount) in (0..5).map(|n| (n, amount(n))) {
        let (lock, condvar, long) = (n, 100 + n, amount << 32);
        for round in 0..amount {
            for access in [Exclusive, Shared] {
                locks.contended(lock, access, long).unwrap();
                locks.acquired(lock, access, round, 0).unwrap();
                locks.released(lock, long).unwrap();
            }
            locks.failed(lock, None).and(locks.failed(lock, Some(1))).and(locks.broadcast(condvar)).unwrap();
            (0..2).for_each(|_| locks.wait_began(condvar, 99, 0).unwrap());
            locks.signal(condvar, long).unwrap();
            (0..2).for_each(|_| locks.wait_ended(condvar, long, true).unwrap());
        }
    }
    let descending = [3, 1, 4, 2, 0];
    let mut keys = vec!["n-owner-changed".to_string(), "n-failed-tries".into(), "n-timeouts".into()];
    for what in ["locked", "contended", "read-locked", "read-contended"] {
        keys.extend(
            [format!("n-{what}")]
                .into_iter()
                .chain(["total", "avg", "max"].map(|how| format!("nsec-{what}-{how}"))),
        );
    }
    for key in keys {
        let query = Query { order: Some(key.as_bytes()), minimums: &[(b"n-read-locked", 1)] };
        assert_eq!(
            entries::<LockStats>(&locks, query).iter().map(|entry| entry.address).collect::<Vec<_>>(),
            descending,
            "{key}"
        );
        let mut top = [LockStats::default(); 2];
        assert_eq!(
            (locks.snapshot(&query, &mut top), top.map(|entry| entry.address)),
            (Ok(5), [3, 1]),
            "{key}"
        );
        assert_eq!(
            entries::<LockStats>(&locks, Query { order: None, minimums: &[(key.as_bytes(), u64::MAX)] }),
            []
        );
    }
    for key in "n-wait n-signal n-broadcast n-wait-contended n-signal-contended nsec-wait-total nsec-wait-max nsec-wait-avg \
        nsec-wait-contended-total nsec-wait-contended-max nsec-wait-contended-avg".split(' ') {
        let found = entries::<CondvarStats>(&locks, Query { order: Some(key.as_bytes()), minimums: &[] });
        assert_eq!(found.iter().map(|entry| entry.address - 100).collect::<Vec<_>>(), descending, "{key}");
    }
    let by_id = entries::<LockStats>(
        &locks,
        Query { order: Some(b"id"), minimums: &[(b"n-contended", 3), (b"n-locked", 2)] },
    );
    assert_eq!(by_id.iter().map(|entry| entry.address).collect::<Vec<_>>(), [4, 3, 1]);
    assert_eq!(
        locks.snapshot::<LockStats>(&Query { order: Some(b"n-wait"), minimums: &[] }, &mut []),
        Err(Cause::UnknownKey)
    );
}

#[test]
fn keys_read_their_own_counter() {
    let locks = table(1);
    for (access, waits, holds) in
        [(Exclusive, &[20, 40][..], &[100, 200, 600][..]), (Shared, &[7, 8, 9, 12], &[1, 2, 3, 4, 45])]
    {
        waits.iter().for_each(|&waited| locks.contended(8, access, waited).unwrap());
        holds
            .iter()
            .for_each(|&held| locks.acquired(8, access, held, 0).and(locks.released(8, held)).unwrap());
    }
    let expected = "n-locked=3 n-contended=2 n-owner-changed=7 nsec-contended-total=60 nsec-contended-avg=30 nsec-contended-max=40 \
        nsec-locked-total=900 nsec-locked-avg=300 nsec-locked-max=600 n-read-locked=5 n-read-contended=4 nsec-read-contended-total=36 \
        nsec-read-contended-avg=9 nsec-read-contended-max=12 nsec-read-locked-total=55 nsec-read-locked-avg=11 nsec-read-locked-max=45";
    for (key, value) in expected.split(' ').map(|pair| pair.split_once('=').unwrap()) {
        let reaches = |least| {
            entries::<LockStats>(&locks, Query { order: None, minimums: &[(key.as_bytes(), least)] }).len()
        };
        assert_eq!([0, 1].map(|more| reaches(value.parse::<u64>().unwrap() + more)), [1, 0], "{key}");
    }
}

#[test]
fn without_a_site_each_lifetime_keeps_its_entry() {
    let locks = table(4);
    for ticks in [1, 2, 3] {
        locks.created(8, Kind::Mutex, 0).unwrap();
        hold(&locks, 8, 1, ticks);
    }
    let found: Vec<_> = entries::<LockStats>(&locks, Query::default())
        .iter()
        .map(|entry| (entry.hold_ns, entry.is_live))
        .collect();
    assert_eq!(found, [(3, 1), (2, 0), (1, 0)]);
}

#[test]
fn a_full_table_counts_what_it_left_out_and_recovers() {
    let (locks, full) = (table(2), Err(Cause::LockTableFull));
    assert_eq!([1, 2, 3].map(|address| locks.created(address, Kind::Mutex, 77)), [Ok(()), Ok(()), full]);
    assert_eq!(locks.acquired(3, Exclusive, 1, 0), full);
    [1, 2].into_iter().for_each(|address| locks.destroyed(address));
    assert_eq!(locks.released(3, 0), full, "its acquisition was dropped, so this is no inconsistency");
    for address in 0..100 {
        locks.created(address, Kind::Mutex, 77).unwrap();
        locks.destroyed(address);
    }
    assert_eq!(
        (only::<LockStats>(&locks).lifetimes, locks.dropped_events(), locks.dropped_lifetimes()),
        (102, 3, 1)
    );
}

#[test]
fn threads_lose_no_count_while_entries_are_recycled_around_them() {
    const THREADS: u64 = 6;
    const ROUNDS: u64 = 60_000;
    let (locks, mutex, rwlock) =
        (table(THREADS as usize * (THREADS as usize + 2)), Mutex::new(()), RwLock::new(()));
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            let (mutex, rwlock) = (&mutex, &rwlock);
            scope.spawn(move || {
                for round in 0..ROUNDS {
                    let own = 1000 + round * THREADS + thread;
                    locks.created(own, Kind::Mutex, 77).unwrap();
                    hold(&locks, own, thread, 2);
                    locks.destroyed(own);
                    mutex.lock().map(|_held| hold(&locks, 1, thread, 3)).unwrap();
                    if round % 16 == 0 {
                        rwlock.write().map(|_held| hold(&locks, 2, thread, 5)).unwrap();
                    } else {
                        rwlock
                            .read()
                            .map(|_held| locks.acquired(2, Shared, thread, 0).and(locks.released(2, 0)))
                            .unwrap()
                            .unwrap();
                    }
                }
            });
        }
    });
    let (all, total) = (entries::<LockStats>(&locks, Query::default()), THREADS * ROUNDS);
    let sums = |wanted: fn(&&LockStats) -> bool| {
        all.iter().filter(wanted).fold([0; 4], |[a, b, c, d], entry| {
            [a + entry.lifetimes, b + entry.acquired, c + entry.read_acquired, d + entry.hold_ns]
        })
    };
    assert_eq!(sums(|entry| entry.site == 77), [total, total, 0, 2 * total]);
    assert_eq!(sums(|entry| entry.address == 1), [1, total, 0, 3 * total]);
    assert_eq!(sums(|entry| entry.address == 2), [1, total / 16, total / 16 * 15, total / 16 * 5]);
}

#[test]
fn threads_that_first_use_a_lock_together_share_one_entry() {
    const LOCKS: u64 = 100_000;
    let (locks, barrier) = (table(LOCKS as usize + 2), Barrier::new(2));
    let use_all = || {
        for address in 0..LOCKS {
            if address % 64 == 0 {
                barrier.wait();
            }
            locks.failed(address, None).unwrap();
        }
    };
    std::thread::scope(|scope| [scope.spawn(use_all), scope.spawn(use_all)].map(drop));
    assert_eq!(
        locks.snapshot::<LockStats>(&Query { order: None, minimums: &[(b"n-failed-tries", 2)] }, &mut []),
        Ok(LOCKS as usize)
    );
}
