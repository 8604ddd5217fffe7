//! Threads that compute, panic and recover. Rust gives each a small alternate stack, on which the sampler's handler runs.

use std::hint::black_box;

#[inline(never)]
fn compute(round: u64) -> u64 {
    let sum = (0..20_000).fold(round, |sum, number| black_box(sum ^ number));
    assert!(round % 2 == 0);
    sum
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let work = || (0..4000).filter(|&round| std::panic::catch_unwind(|| compute(round)).is_err()).count();
    let threads = [(); 3].map(|()| std::thread::spawn(work));
    println!("{}", threads.into_iter().map(|thread| thread.join().unwrap()).sum::<usize>());
}
