//! The tables that firmware keeps in flash.
#![no_main]

use tracekit_core::symbols::NameTable;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(table) = NameTable::new(bytes) else { return };
    for word in bytes.as_chunks().0.iter().take(16) {
        for address in [u64::from_le_bytes(*word), u64::from_le_bytes(*word) as u32 as u64 + 40] {
            assert!(
                !table.lookup(address).is_ok_and(|found| found.is_some_and(|found| found.name.contains(&0)))
            );
        }
    }
});
