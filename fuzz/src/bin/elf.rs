//! ELF files: symbol tables, build ids and the search for a debug file.
#![no_main]

use tracekit_core::Cause;
use tracekit_core::memory::{Heap, List};
use tracekit_core::symbols::{Files, Loader};

/// Every path leads to the same bytes.
struct Everywhere<'a>(&'a [u8]);

impl<'a> Files for Everywhere<'a> {
    type File = &'a [u8];

    fn open(&mut self, _: &[u8]) -> Result<&'a [u8], Cause> {
        Ok(self.0)
    }

    fn real_path(&mut self, _: &[u8], heap: Heap) -> Result<List<u8>, Cause> {
        Ok(List::new(heap))
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if !bytes.starts_with(b"\x7fELF") {
        return;
    }
    let mut loader = Loader { files: Everywhere(bytes), debug_directory: None, heap: Heap::GLOBAL };
    let Ok(Some(mut elf)) = loader.open_elf(b"program") else { return };
    let build_id = elf.build_id().ok().flatten();
    _ = loader.debug_file(&mut elf, b"program");
    loader.load(b"program", build_id.as_ref()).iter().for_each(tracekit_fuzz::look_up);
});
