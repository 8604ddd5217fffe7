//! A lock file, mapped read-only. The program may still be writing to it, and may have scribbled on it.

#![allow(unsafe_code, reason = "the file is mapped")]

use crate::diagnostics::explain;
use crate::text::escape::Printable;
use anyhow::{Context, bail, ensure};
use memmap2::{Mmap, MmapOptions};
use std::ffi::c_char;
use std::fs::File;
use std::os::unix::fs::FileExt;
use tracekit_core::locks::file::layout::Header;
use tracekit_core::locks::file::{Reader, Version};
use tracekit_core::locks::{LockTable, Word};

const FOREIGN: &str = "not a file of the lock agent's";

pub struct LockFile {
    /// As the process saw it. In a container that is not what others see, so a caller may know better.
    pub pid: u32,
    /// As it was at first, for the members that do not change.
    pub(super) header: Header,
    mapping: Mmap,
}

impl LockFile {
    pub fn open(file: &File) -> anyhow::Result<Self> {
        // On a full tmpfs, even reading a page of the mapping that was never written raises SIGBUS.
        let mut magic = [0; 8];
        ensure!(
            file.read_at(&mut magic, 0)? > 0 && magic != [0; 8],
            "the file is empty; its disk may have been full"
        );
        // SAFETY: it is read only as atomic words, and the agent shortens it only while it has no table.
        Self::of(unsafe { MmapOptions::new().map_copy_read_only(file) }.context("cannot map the file")?)
    }

    pub(in crate::locks) fn of(mapping: Mmap) -> anyhow::Result<Self> {
        let reader = reader_of(&mapping)?;
        let header = *reader.header();
        match reader.version() {
            Version::Current => Ok(Self { pid: header.pid as u32, header, mapping }),
            Version::Other => bail!("written by another version of the lock agent"),
            Version::NotALockFile => bail!(FOREIGN),
        }
    }

    /// When its program started, on `CLOCK_MONOTONIC`.
    pub fn started_ns(&self) -> u64 {
        self.header.started_ns
    }

    /// The file as it is now, and its table if the program has used a lock.
    pub(in crate::locks) fn view(&self) -> anyhow::Result<(Reader<'_>, Option<LockTable<'_>>)> {
        let reader = reader_of(&self.mapping)?;
        Ok((reader, reader.table().map_err(explain).context("the file is cut or corrupt")?))
    }
}

fn reader_of(mapping: &Mmap) -> anyhow::Result<Reader<'_>> {
    let (start, len) = (mapping.as_ptr().cast::<Word>(), mapping.len() / size_of::<Word>());
    // SAFETY: a mapping is aligned, any bits are a valid word, and others change words only as atomics do.
    // This module's users call only what the core allows on read-only memory.
    Reader::new(unsafe { std::slice::from_raw_parts(start, len) }).context(FOREIGN)
}

/// Up to the first NUL, if there is one.
pub(super) fn text_of(characters: &[c_char]) -> String {
    let bytes: Vec<u8> =
        characters.iter().flat_map(|it| it.to_ne_bytes()).take_while(|&it| it != 0).collect();
    Printable(&bytes).to_string()
}
