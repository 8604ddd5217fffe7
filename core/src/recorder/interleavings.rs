//! A writer beside a drain under loom, which tries the orders of threads and the stale reads that the
//! memory model allows.

#![allow(unsafe_code, reason = "a ring is made of raw memory")]

use super::drain::{Batch, Drain};
use super::kinds::FieldKind;
use super::packets::Cursor;
use super::packets::events::Events;
use super::ring::{Format, Numbers, Ring, RingOptions};
use super::vocabulary::LOST;
use super::word::Word;
use crate::Value;

/// Checks each event that the drain keeps against the count of those before it.
fn drain_and_check(drain: &mut Drain, ring: &Ring, accounted: &mut u64) {
    let mut bytes = [0; 256];
    let (start, end) = Cursor::ends_of(&mut bytes);
    // SAFETY: a short event fits the second half.
    let mut batch = unsafe { Batch::new([start, start.skip(128), end], true) };
    if !batch.fill(drain, ring) {
        return;
    }
    drain.commit(&batch.drain, ring);
    let len = start.to(batch.out);
    for event in Events::new(&bytes[..len]) {
        match (event.number, event.values.as_slice()) {
            (LOST, &[Value::U64(count), _]) => *accounted += count,
            (_, values) => {
                assert_eq!((values, event.ticks), (&[Value::U32(*accounted as u32)][..], *accounted));
                *accounted += 1;
            }
        }
    }
}

/// The ring has two segments of three events each, so the seventh wraps, and overwrites or is dropped.
fn model(overwrites: bool) {
    const EVENTS: u64 = 7;
    const FORMAT: Format = Format::of(1, &[FieldKind::U32]);
    let mut builder = loom::model::Builder::new();
    (builder.preemption_bound, builder.max_branches) = (Some(1), 100_000);
    builder.check(move || {
        let options = RingOptions { buffer_bytes: 168, overwrites, ..RingOptions::new(1) };
        let memory = Vec::leak((0..options.words().unwrap()).map(|_| Word::new(0)).collect());
        let ring: &mut Ring = Box::leak(Box::default());
        // SAFETY: the memory has that many words, and stays.
        unsafe { ring.init(memory.as_ptr(), &options) };
        let (ring, mut drain, mut accounted) = (&*ring, Drain::default(), 0);
        let record = move |number| _ = ring.record(&Numbers(&FORMAT, |_| number), 0, || number);
        (0..6).for_each(record);

        let writing = loom::thread::spawn(move || (6..EVENTS).for_each(record));
        drain_and_check(&mut drain, ring, &mut accounted);
        writing.join().unwrap();
        drain_and_check(&mut drain, ring, &mut accounted);
        assert_eq!(accounted, EVENTS);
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
