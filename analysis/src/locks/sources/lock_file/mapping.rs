//! A lock file, mapped read-only. The program may still be writing to it, and may have scribbled on it.

#![allow(unsafe_code, reason = "the file is mapped")]

use super::{current, v1};
use crate::locks::sources::counts::contents::{Contents, Summary};
use anyhow::{Context, bail, ensure};
use memmap2::{Mmap, MmapOptions};
use std::fs::File;
use std::os::unix::fs::FileExt;
use tracekit_core::locks::Word;
use tracekit_core::locks::file::layout::Wait;
use tracekit_core::locks::file::{self, Part, Reader, version_of};

const FOREIGN: &str = "not a file of the lock agent's";
const CORRUPT: &str = "the file is cut or corrupt";

pub struct LockFile {
    /// As the process saw it. In a container that is not what others see, so a caller may know better.
    pub pid: u32,
    /// As it was at first, for the members that do not change.
    pub(super) first: Summary,
    /// The counts at the start of the stretch that is wanted, and that time.
    pub(super) skipped: Option<(Contents, u64)>,
    /// Where the threads' records are, as far as the file was used when they were looked for.
    threads: (Vec<usize>, u64),
    is_v1: bool,
    mapping: Mmap,
}

impl LockFile {
    pub fn open(file: &File) -> anyhow::Result<Self> {
        // On a full tmpfs, even reading a page of the mapping that was never written raises SIGBUS.
        let mut magic = [0; 8];
        ensure!(
            file.read_at(&mut magic, 0)? > 0 && magic != [0; 8],
            "the file is empty: nothing has been written to it"
        );
        // SAFETY: it is read only as atomic words, and no agent shortens it once it has counted anything.
        Self::of(unsafe { MmapOptions::new().map_copy_read_only(file) }.context("cannot map the file")?)
    }

    pub(in crate::locks) fn of(mapping: Mmap) -> anyhow::Result<Self> {
        let is_v1 = match words_of(&mapping).first().and_then(|magic| version_of(magic.read())) {
            Some(version @ (1 | 2)) => version == 1,
            Some(_) => bail!("written by another version of the lock agent"),
            None => bail!(FOREIGN),
        };
        let mut file = Self {
            pid: 0,
            first: Summary::default(),
            skipped: None,
            threads: Default::default(),
            is_v1,
            mapping,
        };
        file.first = file.summary()?;
        file.pid = file.first.pid as u32;
        Ok(file)
    }

    /// When its program started, on `CLOCK_MONOTONIC`.
    pub fn started_ns(&self) -> u64 {
        self.first.started_ns
    }

    /// A fork keeps the file mapped until it uses a lock, runs another program, or ends.
    pub fn has_forked(&self) -> bool {
        self.summary().is_ok_and(|summary| summary.forks > 0)
    }

    /// Each thread's id, as its process knows it, and its wait or its last one.
    pub fn waits(&mut self) -> Vec<(u32, Wait)> {
        let Some(reader) = Reader::new(words_of(&self.mapping)).filter(|_| !self.is_v1) else {
            return Vec::new();
        };
        if self.threads.1 != reader.header().used {
            let offsets = reader
                .parts()
                .filter_map(|part| if let Part::Thread(offset) = part { Some(offset) } else { None });
            self.threads = (offsets.collect(), reader.header().used);
        }
        self.threads.0.iter().filter_map(|&offset| reader.wait(offset)).collect()
    }

    fn summary(&self) -> anyhow::Result<Summary> {
        Ok(if self.is_v1 {
            v1::summary(&self.v1_reader()?)
        } else {
            current::summary(self.reader()?.header())
        })
    }

    /// As they are now.
    pub(super) fn contents(&self) -> anyhow::Result<Contents> {
        if self.is_v1 {
            v1::decode(&self.v1_reader()?).context(CORRUPT)
        } else {
            current::decode(|| self.reader())
        }
    }

    /// For the fuzz target, which must open no file.
    #[cfg(any(fuzzing, clippy))]
    pub(in crate::locks) fn module_paths(&self) -> impl Iterator<Item = std::path::PathBuf> {
        self.contents().unwrap_or_default().modules.into_values().map(|module| module.path)
    }

    fn reader(&self) -> anyhow::Result<Reader<'_>> {
        Reader::new(words_of(&self.mapping)).context(CORRUPT)
    }

    fn v1_reader(&self) -> anyhow::Result<file::v1::Reader<'_>> {
        file::v1::Reader::new(words_of(&self.mapping)).context(CORRUPT)
    }
}

fn words_of(mapping: &Mmap) -> &[Word] {
    let (start, len) = (mapping.as_ptr().cast::<Word>(), mapping.len() / size_of::<Word>());
    // SAFETY: a mapping is aligned, any bits are a valid word, and others change words only as atomics do.
    // This module's users call only what the core allows on read-only memory.
    unsafe { std::slice::from_raw_parts(start, len) }
}
