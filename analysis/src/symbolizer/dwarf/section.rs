//! A debug section, read in parts as they are needed.

use anyhow::{Context, anyhow, bail, ensure};
use std::cell::OnceCell;
use std::fs::{File, Metadata};
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::{Deref, Range};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::rc::Rc;

/// Strings are read this many bytes at a time.
const BLOCK_BYTES: u64 = 1 << 14;

/// A file that is open only during each read, since the program that we are in may close any descriptor.
pub struct SourceFile {
    pub path: PathBuf,
    identity: [u64; 4],
    pub len: u64,
}

fn identity_of(metadata: &Metadata) -> [u64; 4] {
    [metadata.ino(), metadata.len(), metadata.mtime() as u64, metadata.mtime_nsec() as u64]
}

impl SourceFile {
    pub fn new(path: PathBuf) -> anyhow::Result<Self> {
        let (metadata, path) = (path.metadata()?, std::path::absolute(path)?);
        Ok(Self { path, identity: identity_of(&metadata), len: metadata.len() })
    }

    fn open(&self) -> anyhow::Result<File> {
        let file = File::open(&self.path)?;
        ensure!(
            identity_of(&file.metadata()?) == self.identity,
            "the file has changed since it was first read"
        );
        Ok(file)
    }

    pub fn read(&self, offset: u64, len: u64) -> anyhow::Result<Vec<u8>> {
        ensure!(offset.checked_add(len).is_some_and(|end| end <= self.len), "the file is cut short");
        let mut bytes = room_for(len)?;
        bytes.resize(len as usize, 0);
        self.open()?.read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    }
}

fn room_for(len: u64) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(len.try_into()?).context("out of memory")?;
    Ok(bytes)
}

#[derive(Clone, Copy)]
pub enum Compression {
    Zlib,
    Zstd,
}

/// Where a section is in its file.
#[derive(Clone, Copy, Default)]
pub struct Storage {
    pub offset: u64,
    pub len: u64,
    /// With the length that unpacking gives.
    pub compression: Option<(Compression, u64)>,
}

/// Part of a section.
#[derive(Clone, Default)]
pub struct Bytes(Rc<Vec<u8>>, Range<usize>);

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0[self.1.clone()]
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        let len = bytes.len();
        Self(Rc::new(bytes), 0..len)
    }
}

impl Bytes {
    /// As much of `range` as there is.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let within = |at: usize| self.1.start + at.min(self.1.len());
        Self(self.0.clone(), within(range.start)..within(range.end))
    }
}

pub struct Section {
    name: &'static str,
    file: Rc<SourceFile>,
    storage: Storage,
    whole: OnceCell<Result<Rc<Vec<u8>>, String>>,
    /// Each goes on to the end of its last string.
    blocks: OnceCell<Vec<OnceCell<Vec<u8>>>>,
}

impl Section {
    pub fn new(name: &'static str, file: Rc<SourceFile>, storage: Storage) -> Self {
        Self { name, file, storage, whole: OnceCell::new(), blocks: OnceCell::new() }
    }

    pub fn len(&self) -> u64 {
        self.storage.compression.map_or(self.storage.len, |(_, len)| len)
    }

    pub fn whole(&self) -> anyhow::Result<&Rc<Vec<u8>>> {
        let read = || self.read_whole().map(Rc::new).map_err(|error| format!("{}: {error:#}", self.name));
        self.whole.get_or_init(read).as_ref().map_err(|message| anyhow!("{message}"))
    }

    fn read_whole(&self) -> anyhow::Result<Vec<u8>> {
        let Storage { offset, len, compression } = self.storage;
        let Some((compression, unpacked_len)) = compression else { return self.file.read(offset, len) };
        let (mut file, mut bytes) = (self.file.open()?, room_for(unpacked_len)?);
        file.seek(SeekFrom::Start(offset))?;
        let mut packed = BufReader::with_capacity(1 << 18, file.take(len));
        match compression {
            Compression::Zlib => {
                _ = flate2::bufread::ZlibDecoder::new(packed).take(unpacked_len).read_to_end(&mut bytes)?
            }
            // A linker that compresses in parallel writes many frames.
            Compression::Zstd => {
                while let left @ 1.. = unpacked_len - bytes.len() as u64 {
                    ruzstd::decoding::StreamingDecoder::new(&mut packed)?
                        .take(left)
                        .read_to_end(&mut bytes)?;
                }
            }
        }
        ensure!(bytes.len() as u64 == unpacked_len, "it unpacks to less than it should");
        Ok(bytes)
    }

    /// As many of these bytes as the section has.
    pub fn part(&self, offset: u64, len: u64) -> anyhow::Result<Bytes> {
        let rest = self
            .len()
            .checked_sub(offset)
            .with_context(|| format!("an offset is past the end of {}", self.name))?;
        let len = len.min(rest);
        if self.storage.compression.is_some() {
            return Ok(Bytes(self.whole()?.clone(), offset as usize..(offset + len) as usize));
        }
        Ok(self.file.read(self.storage.offset.saturating_add(offset), len).context(self.name)?.into())
    }

    /// The string at `offset`, which a NUL follows in memory.
    pub fn string(&self, offset: u64) -> anyhow::Result<&[u8]> {
        ensure!(offset < self.len(), "an offset is past the end of {}", self.name);
        let rest = match self.storage.compression {
            Some(_) => &self.whole()?[offset as usize..],
            None => &self.block(offset / BLOCK_BYTES)?[(offset % BLOCK_BYTES) as usize..],
        };
        let Ok(string) = std::ffi::CStr::from_bytes_until_nul(rest) else {
            bail!("{} is cut short", self.name)
        };
        Ok(string.to_bytes())
    }

    fn block(&self, index: u64) -> anyhow::Result<&[u8]> {
        ensure!(self.len() <= self.file.len, "the file is cut short");
        let blocks =
            self.blocks.get_or_init(|| vec![OnceCell::new(); self.len().div_ceil(BLOCK_BYTES) as usize]);
        let mut overhang = 256;
        loop {
            if let Some(block) = blocks[index as usize].get() {
                return Ok(block);
            }
            let Bytes(bytes, _) = self.part(index * BLOCK_BYTES, BLOCK_BYTES + overhang)?;
            if (bytes.len() as u64) < BLOCK_BYTES + overhang || bytes[BLOCK_BYTES as usize - 1..].contains(&0)
            {
                _ = blocks[index as usize].set(Rc::unwrap_or_clone(bytes));
            }
            overhang *= 8;
        }
    }
}
