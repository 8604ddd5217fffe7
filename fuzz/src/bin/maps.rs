//! Linker maps, listings, JIT logs and ELF files.
#![no_main]

use tracekit_core::memory::Heap;
use tracekit_core::symbols::{NameTable, Symbols};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(symbols) = Symbols::from_bytes(bytes, Heap::GLOBAL) else { return };
    let table = symbols.to_name_table(|name| name);
    for symbol in (0..symbols.len().min(50) as u32).map(|index| symbols.get(index).unwrap()) {
        assert!(symbols.find(symbol.name).is_some());
        for address in [symbol.start, symbol.start.wrapping_add(symbol.size), symbol.start.wrapping_sub(1)] {
            let found = symbols.lookup(address);
            assert!(found.is_none_or(|found| address.wrapping_sub(found.start) < found.size));
            if let Ok(table) = &table {
                NameTable::new(table).unwrap().lookup(address).unwrap();
            }
        }
    }
});
