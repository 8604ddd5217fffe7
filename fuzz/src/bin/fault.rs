//! A dump with a fault in it, and after its first 2 KB an ELF file.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((dump, elf)) = bytes.split_at_checked(2048) {
        tracekit_analysis::fault::fuzz(elf, dump);
    }
});
