//! DWARF, through every function of an ELF file.
#![no_main]

use std::sync::Arc;
use tracekit_analysis::symbolizer::{ModuleId, Symbolizer};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    thread_local!(static FILE: tempfile::NamedTempFile = tempfile::NamedTempFile::new().unwrap());
    let path = FILE.with(|file| file.path().to_owned());
    std::fs::write(&path, bytes).unwrap();
    let Ok(module) = Symbolizer::new(None, Arc::new(|_| ())).module(&ModuleId { path, build_id: None })
    else {
        return;
    };
    for symbol in (0..20).map_while(|index| module.symbols().get(index)) {
        for offset in 0..symbol.size.min(20) {
            assert!(module.frames(symbol.start + offset).last().unwrap().function.is_some());
        }
    }
});
