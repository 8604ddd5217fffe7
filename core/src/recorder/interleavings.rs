//! A writer beside a drain under loom, which tries the orders of threads and the stale reads that the
//! memory model allows.

use super::drain::Drain;
use super::encoding::Encoding;
use super::record;
use super::ring::{Ring, RingOptions};
use super::vocabulary::{HELLO, LOST, SWITCH_LAYOUT};
use super::word::{Word, get_wide};
use crate::rastro::wire;

/// Checks each event that the drain keeps against the count of those before it.
#[derive(Clone, Copy, Default)]
struct Checker {
    accounted: u64,
    is_wrong: bool,
}

impl Encoding for Checker {
    fn put(&mut self, _: &mut [u8], _: &Ring<'_>, found: &[Word], ticks: u64, sequence: u64) -> bool {
        let value = get_wide(found, record::VALUES_AT);
        match (record::word(found, record::HEADER_AT) >> wire::TYPE_SHIFT) as u16 {
            HELLO => {}
            LOST => self.accounted += value,
            _ => {
                self.is_wrong |= [value, ticks, sequence] != [self.accounted; 3];
                self.accounted += 1;
            }
        }
        true
    }

    fn is_empty(&self) -> bool {
        false
    }
}

/// The ring holds two events, so the third wraps, and overwrites or is dropped.
fn model(overwrites: bool) {
    const EVENTS: u64 = 3;
    let mut builder = loom::model::Builder::new();
    (builder.preemption_bound, builder.max_branches) = (Some(1), 100_000);
    builder.check(move || {
        let options = RingOptions { buffer_bytes: 64, catalog_bytes: 56, overwrites, ..RingOptions::new(1) };
        let memory = Vec::leak((0..options.words().unwrap()).map(|_| Word::new(0)).collect());
        let ring = Ring::init(memory, &options).unwrap();
        let record = move |number| _ = ring.record(&SWITCH_LAYOUT.draft(&[number], &mut []), || (number, 0));
        let (mut drain, mut checker) = (Drain::new(0), Checker::default());
        drain.run(&ring, &mut checker, &mut []);
        (0..2).for_each(record);

        let writer = loom::thread::spawn(move || (2..EVENTS).for_each(record));
        drain.run(&ring, &mut checker, &mut []);
        writer.join().unwrap();
        drain.run(&ring, &mut checker, &mut []);
        assert_eq!((checker.accounted, checker.is_wrong), (EVENTS, false));
    });
}

#[test]
fn a_drain_never_keeps_an_event_that_is_being_overwritten() {
    model(true);
}

#[test]
fn drops_are_counted_in_their_place() {
    model(false);
}
