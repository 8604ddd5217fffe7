//! Clock-sync files.
#![no_main]

use tracekit_core::memory::Heap;
use tracekit_core::rastro::{ClockSync, Encoder, Generation, Merge, Origin};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(sync) = ClockSync::read(&mut &*bytes, Heap::GLOBAL) else { return };
    let hosts = bytes.split(u8::is_ascii_whitespace).take(8);
    let file_of = |origin: Origin| {
        let mut file = Vec::new();
        let mut encoder = Encoder::begin(&mut file, &origin, 0).unwrap();
        [0, 1 << 40, u64::MAX / 2]
            .into_iter()
            .for_each(|ticks| encoder.event(&mut file, ticks, 1, [].into_iter()).unwrap());
        file
    };
    let files: Vec<_> =
        hosts.filter_map(|host| Origin::new(Generation::G2, 1, 1, host).ok()).map(file_of).collect();
    let mut merge = Merge::new(None, Heap::GLOBAL);
    merge.set_sync(sync);
    files.iter().for_each(|file| merge.add_source(&file[..]).unwrap());
    while !matches!(merge.next_event(), Ok(None)) {}
});
