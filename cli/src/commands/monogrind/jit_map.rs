//! Mono's `--jitmap` file, read as it grows. `jit_map.c` diverts it to a file in memory, which no
//! earlier process can have written and which cannot be left behind.

use crate::child::inherited;
use crate::report::warn;
use nix::sys::memfd::{MFdFlags, memfd_create};
use std::env;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::process::Command;
use tracekit_analysis::diagnostics::explain;
use tracekit_analysis::text::escape::Printable;
use tracekit_core::memory::Heap;
use tracekit_core::symbols::Symbols;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/jit_map.so"));

pub struct JitMap {
    _library: File,
    file: File,
    text: Vec<u8>,
    symbols: Option<Symbols>,
    has_warned: bool,
}

impl JitMap {
    /// The map of the Mono that `command` will start.
    pub fn attach(command: &mut Command) -> io::Result<Self> {
        let in_memory = |name| memfd_create(name, MFdFlags::MFD_CLOEXEC).map(File::from);
        let (mut library, file) = (in_memory("monogrind.so")?, in_memory("monogrind.map")?);
        library.write_all(LIBRARY)?;
        let (map_number, library_number) = (inherited(&file)?, inherited(&library)?);
        let mut preloaded = env::var_os("LD_PRELOAD").unwrap_or_default();
        preloaded.push(format!(":/proc/self/fd/{library_number}"));
        command
            .env("LD_PRELOAD", preloaded)
            .env("TRACEKIT_JIT_MAP", format!("{map_number} {library_number}"));
        Ok(Self { _library: library, file, text: Vec::new(), symbols: None, has_warned: false })
    }

    pub fn name_of(&mut self, address: u64) -> Option<String> {
        if let Err(error) = self.catch_up()
            && !std::mem::replace(&mut self.has_warned, true)
        {
            warn(format_args!("Mono's map of methods: {error:#}"));
        }
        Some(Printable(self.symbols.as_ref()?.lookup(address)?.name).to_string())
    }

    fn catch_up(&mut self) -> anyhow::Result<()> {
        let known = self.text.len();
        let mut added = vec![0; usize::try_from(self.file.metadata()?.len())?.saturating_sub(known)];
        self.file.read_exact_at(&mut added, known as u64)?;
        if let Some(last) = added.iter().rposition(|&byte| byte == b'\n') {
            self.text.extend_from_slice(&added[..=last]);
            self.symbols = Some(Symbols::from_map(&mut &self.text[..], Heap::GLOBAL).map_err(explain)?);
        }
        Ok(())
    }
}
