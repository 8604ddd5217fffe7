//! Linker maps, listings and JIT logs.
#![no_main]

use tracekit_core::memory::Heap;
use tracekit_core::symbols::Symbols;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    Symbols::from_bytes(bytes, Heap::GLOBAL).iter().for_each(tracekit_fuzz::look_up);
});
