//! jitdump files, whole and as of a time.
#![no_main]

use tracekit_core::memory::Heap;
use tracekit_core::symbols::Symbols;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The header's own time is not used otherwise.
    let Some(time) = bytes.get(24..).and_then(<[u8]>::first_chunk) else { return };
    let as_of = Symbols::from_jitdump_at(&mut &*bytes, u64::from_le_bytes(*time), Heap::GLOBAL);
    as_of.iter().for_each(tracekit_fuzz::look_up);
    if as_of.is_ok() {
        Symbols::from_bytes(bytes, Heap::GLOBAL).iter().for_each(tracekit_fuzz::look_up);
    }
});
