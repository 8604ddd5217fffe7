//! Rastro files: decoded whole and in pieces, merged singly and in runs, and drawn in every view.
#![no_main]

use tracekit_core::Event;
use tracekit_core::memory::Heap;
use tracekit_core::rastro::{Damage, Decoder};
use tracekit_core::views::View;
use tracekit_fuzz::merge_of;

/// The type, the time, and a digest of the fields.
type Gist = (u16, u64, u32);

fn gist(event: Event<'_>) -> Gist {
    use tracekit_core::Value::*;
    let mut digest = crc32fast::Hasher::new();
    for field in event.fields {
        match field {
            Text(text) => digest.update(text),
            U32(number) => digest.update(&number.to_le_bytes()),
            U64(number) => digest.update(&number.to_le_bytes()),
            _ => digest.update(&[0]),
        }
    }
    (event.kind, event.ticks, digest.finalize())
}

fn decoded(bytes: &[u8], chunk_len: usize) -> Vec<Gist> {
    let (mut decoder, mut events) = (Decoder::new(None, Heap::GLOBAL).unwrap(), Vec::new());
    for mut chunk in bytes.chunks(chunk_len).chain([&[][..]]) {
        let is_last = chunk.is_empty();
        while let Ok(Some(event)) = decoder.next_event(&mut chunk, is_last) {
            events.push(gist(event));
        }
    }
    events
}

fn merged_singly(files: &[&[u8]]) -> Vec<Result<(usize, Gist), Damage>> {
    let mut merge = merge_of(files);
    let next = || merge.next_event().map(|next| next.map(|next| (next.input, gist(next.event)))).transpose();
    std::iter::from_fn(next).collect()
}

/// In runs of many lengths, of which every third loses its second half again.
fn merged_in_runs(files: &[&[u8]]) -> Vec<Result<(usize, Gist), Damage>> {
    let (mut merge, mut all) = (merge_of(files), Vec::new());
    for turn in 0.. {
        let mut run = Vec::new();
        let outcome = merge.offer_events(|(input, stream), _, event| {
            (run.len() <= turn * 7 % 80).then(|| run.push((stream, (input, gist(event))))).is_some()
        });
        if outcome.is_ok() && run.is_empty() {
            break;
        }
        if turn % 3 == 0 {
            merge.put_back(run.drain(run.len() / 2..).map(|(stream, _)| stream));
        }
        all.extend(run.into_iter().map(|(_, event)| Ok(event)).chain(outcome.err().map(Err)));
    }
    all
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert_eq!(decoded(bytes, usize::MAX), decoded(bytes, 37));
    // The second file is the first's beginning, so that two threads and two readers meet.
    let files = [bytes, &bytes[..bytes.len() * 3 / 4]];
    for files in [&files[..1], &files] {
        assert_eq!(merged_singly(files), merged_in_runs(files));
    }
    for view in [View::Threads, View::Classes, View::Mpi, View::Plain, View::Named] {
        tracekit_fuzz::convert(&files, Some(view));
    }
});
