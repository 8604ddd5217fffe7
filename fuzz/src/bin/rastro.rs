//! Rastro files and RAM dumps: decoded whole and in pieces, and drawn in every view.
#![no_main]

use tracekit_core::memory::Heap;
use tracekit_core::rastro::Decoder;
use tracekit_core::views::View;

fn decoded(bytes: &[u8], chunk_len: usize) -> Vec<(u16, u64, usize)> {
    let (mut decoder, mut events) = (Decoder::new(None, Heap::GLOBAL).unwrap(), Vec::new());
    for mut chunk in bytes.chunks(chunk_len).chain([&[][..]]) {
        let is_last = chunk.is_empty();
        while let Ok(Some(event)) = decoder.next_event(&mut chunk, is_last) {
            events.push((event.kind, event.ticks, event.fields.count()));
        }
    }
    events
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert_eq!(decoded(bytes, usize::MAX), decoded(bytes, 37));
    // The second file is the first's beginning, so that two threads and two readers meet.
    let files = [bytes, &bytes[..bytes.len() * 3 / 4]];
    for view in [View::Threads, View::Classes, View::Mpi, View::Plain, View::Named] {
        tracekit_fuzz::convert(&files, Some(view));
    }
});
