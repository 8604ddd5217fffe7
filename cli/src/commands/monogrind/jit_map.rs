//! The `--jitmap` files of Mono's processes, read as they grow. `jit_map.c` diverts them to one file in memory, which
//! no earlier process can have written and which cannot be left behind. It also describes that file's records.

use super::channel::path_of;
use crate::terminal::messages::warn;
use nix::sys::memfd::{MFdFlags, memfd_create};
use std::collections::HashMap;
use std::env;
use std::fs::File;
use std::io::{self, Read, Write};
use std::process::Command;
use tracekit_analysis::diagnostics::explain;
use tracekit_analysis::text::escape::Printable;
use tracekit_core::memory::Heap;
use tracekit_core::symbols::Symbols;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/jit_map.so"));

pub struct JitMaps {
    _library: File,
    file: File,
    /// The start of a record that is still being written.
    unfinished: Vec<u8>,
    by_pid: HashMap<u32, JitMap>,
    has_warned: bool,
}

#[derive(Default)]
struct JitMap {
    text: Vec<u8>,
    /// How much of the text the symbols are from.
    parsed_len: usize,
    symbols: Option<Symbols>,
}

impl JitMaps {
    /// The map of the Mono that `command` will start and, `with_children`, those of the ones that it starts in turn.
    pub fn attach(command: &mut Command, with_children: bool) -> io::Result<Self> {
        let in_memory = |name| memfd_create(name, MFdFlags::MFD_CLOEXEC).map(File::from);
        let (mut library, file) = (in_memory("monogrind.so")?, in_memory("monogrind.map")?);
        library.write_all(LIBRARY)?;
        let mut preloaded = env::var_os("LD_PRELOAD").unwrap_or_default();
        preloaded.push(format!(":{}", path_of(&library)?));
        command.env("LD_PRELOAD", preloaded).env("TRACEKIT_JIT_MAP", path_of(&file)?);
        if with_children {
            let mut options = std::ffi::OsString::from("--jitmap ");
            options.extend(env::var_os("MONO_ENV_OPTIONS"));
            command.env("TRACEKIT_JIT_CHILDREN", "1").env("MONO_ENV_OPTIONS", options);
        }
        Ok(Self {
            _library: library,
            file,
            unfinished: Vec::new(),
            by_pid: HashMap::new(),
            has_warned: false,
        })
    }

    pub fn name_of(&mut self, pid: u32, address: u64) -> Option<String> {
        if let Err(error) = self.catch_up(pid)
            && !std::mem::replace(&mut self.has_warned, true)
        {
            warn(format_args!("Mono's map of methods: {error:#}"));
        }
        Some(Printable(self.by_pid.get(&pid)?.symbols.as_ref()?.lookup(address)?.name).to_string())
    }

    fn catch_up(&mut self, pid: u32) -> anyhow::Result<()> {
        self.file.read_to_end(&mut self.unfinished)?;
        let mut rest = &self.unfinished[..];
        while let Some((writer, bytes)) = take_record(&mut rest) {
            let map = self.by_pid.entry(writer).or_default();
            if bytes.is_empty() {
                *map = JitMap::default();
            }
            map.text.extend_from_slice(bytes);
        }
        self.unfinished = rest.to_vec();
        self.by_pid.get_mut(&pid).map_or(Ok(()), JitMap::parse_new_lines)
    }
}

fn take_record<'a>(bytes: &mut &'a [u8]) -> Option<(u32, &'a [u8])> {
    let (pid, rest) = bytes.split_first_chunk()?;
    let (len, rest) = rest.split_first_chunk()?;
    let (record, rest) = rest.split_at_checked(u32::from_ne_bytes(*len) as usize)?;
    *bytes = rest;
    Some((u32::from_ne_bytes(*pid), record))
}

impl JitMap {
    fn parse_new_lines(&mut self) -> anyhow::Result<()> {
        if let Some(last) = self.text[self.parsed_len..].iter().rposition(|&byte| byte == b'\n') {
            self.parsed_len += last + 1;
            self.symbols =
                Some(Symbols::from_map(&mut &self.text[..self.parsed_len], Heap::GLOBAL).map_err(explain)?);
        }
        Ok(())
    }
}
