//! The plot of tests/data/locks/plot.cpp, with Rust's locks. The first argument names the lock.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Barrier, Mutex, RwLock, mpsc};
use std::thread::{scope, sleep, spawn};
use std::time::{Duration, Instant};

#[inline(never)]
fn culprit<G>(take: impl Fn() -> G) {
    let _guard = take();
    sleep(Duration::from_millis(20));
}

#[inline(never)]
fn innocent<G>(take: impl Fn() -> G) -> Duration {
    let began = Instant::now();
    let _guard = take();
    began.elapsed()
}

fn plot<A, B>(slowly: impl Fn() -> A, briefly: impl Fn(bool) -> B + Sync) {
    let is_done = AtomicBool::new(false);
    let bystander = |is_first: bool| {
        let mut waited = Duration::ZERO;
        while !is_done.load(Relaxed) {
            waited += innocent(|| briefly(is_first));
            sleep(Duration::from_micros(200));
        }
        waited
    };
    let waited: Duration = scope(|scope| {
        let threads = [true, false, false].map(|is_first| scope.spawn(move || bystander(is_first)));
        for _ in 0..10 {
            sleep(Duration::from_millis(5));
            culprit(&slowly);
        }
        is_done.store(true, Relaxed);
        threads.into_iter().flat_map(|thread| thread.join()).sum()
    });
    println!("{}", waited.as_nanos());
}

fn idle() {
    let (sender, receiver) = mpsc::channel();
    let worker = spawn(move || receiver.recv());
    sleep(Duration::from_millis(300));
    _ = (sender.send(()), worker.join());
}

fn deadlock() {
    let (locks, both_hold) = ([Mutex::new(()), Mutex::new(())], Barrier::new(2));
    let take_both = |first: usize| {
        let _guard = locks[first].lock();
        both_hold.wait();
        drop(locks[1 - first].lock());
    };
    scope(|scope| _ = [0, 1].map(|first| scope.spawn(move || take_both(first))));
}

fn main() {
    static GATE: Mutex<()> = Mutex::new(());
    let (table, parked) = (Arc::new(RwLock::new(())), Arc::new(parking_lot::Mutex::new(())));
    match std::env::args().nth(1).as_deref() {
        Some("mutex") => plot(|| GATE.lock(), |_| GATE.lock()),
        Some("rwlock") => {
            plot(|| table.write(), |writes| (writes.then(|| table.write()), (!writes).then(|| table.read())))
        }
        Some("parking_lot") => plot(|| parked.lock(), |_| parked.lock()),
        Some("deadlock") => deadlock(),
        _ => idle(),
    }
}
