//! A table from a file of any kind, and the search for an ELF file's separate debug file.

use super::Symbols;
use super::builder::Builder;
use super::elf::{self, BuildId, Elf};
use crate::io::{ReadAt, Source};
use crate::memory::{Heap, List};
use crate::{Cause, Error};

/// The caller's file system.
pub trait Files {
    /// An open file. One that cannot seek, such as a pipe, fails every `read_at`.
    type File: Source + ReadAt;

    /// Opens a file for reading.
    fn open(&mut self, path: &[u8]) -> Result<Self::File, Cause>;

    /// The absolute path with no symbolic links.
    fn real_path(&mut self, path: &[u8], heap: Heap) -> Result<List<u8>, Cause>;
}

/// Reads symbols from files.
pub struct Loader<'a, F> {
    /// Where the files are.
    pub files: F,
    /// Where separate debug files are; `/usr/lib/debug` by default.
    pub debug_directory: Option<&'a [u8]>,
    /// Where the table goes.
    pub heap: Heap,
}

impl Symbols {
    /// Reads an ELF file or any text source that is in memory. It is not kept.
    pub fn from_bytes(mut bytes: &[u8], heap: Heap) -> Result<Self, Error> {
        match elf::is_elf(&mut bytes) {
            true => Self::from_elf(Elf::open(bytes, heap)?, b"", heap),
            false => Self::from_map(&mut bytes, heap),
        }
    }

    fn from_elf(mut elf: Elf<impl ReadAt>, path: &[u8], heap: Heap) -> Result<Self, Error> {
        let mut builder = Builder::new(heap)?;
        elf.add_symbols(&mut builder, split_path(path).1)?;
        Ok(Self::from_builder(builder, heap)?)
    }
}

/// The directory, with its slash, and the name.
fn split_path(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at_checked(memchr::memrchr(b'/', path).map_or(0, |at| at + 1)).unwrap_or_default()
}

type DebugFile<F> = (List<u8>, Elf<<F as Files>::File>);

impl<F: Files> Loader<'_, F> {
    /// Reads an ELF file or any text source. A stripped ELF file gets the symbols of its separate debug
    /// file, if that is found. Given a `build_id`, a file with another one is an error.
    pub fn load(&mut self, path: &[u8], build_id: Option<&BuildId>) -> Result<Symbols, Error> {
        let mut file = self.files.open(path)?;
        if !elf::is_elf(&mut file) {
            return Symbols::from_map(&mut file, self.heap);
        }
        let mut elf = Elf::open(file, self.heap)?;
        if build_id.is_some() && elf.build_id()?.is_some_and(|own| Some(&own) != build_id) {
            return Err(Cause::ReplacedFile.into());
        }
        let debug_file = if elf.has_full_symbols() { None } else { self.debug_file(&mut elf, path)? };
        let richest = debug_file.map(|found| found.1).filter(Elf::has_full_symbols).unwrap_or(elf);
        Symbols::from_elf(richest, path, self.heap)
    }

    /// `None` if the file is not ELF, or has none.
    pub fn build_id(&mut self, path: &[u8]) -> Result<Option<BuildId>, Error> {
        let mut file = self.files.open(path)?;
        if elf::is_elf(&mut file) { Elf::open(file, self.heap)?.build_id() } else { Ok(None) }
    }

    /// The path of the file that has DWARF for this one: itself, or its separate debug file.
    pub fn dwarf_path(&mut self, path: &[u8]) -> Result<Option<List<u8>>, Error> {
        let mut file = self.files.open(path)?;
        if !elf::is_elf(&mut file) {
            return Ok(None);
        }
        let mut elf = Elf::open(file, self.heap)?;
        if elf.has_dwarf() {
            return Ok(Some(self.join(&[path])?));
        }
        Ok(self.debug_file(&mut elf, path)?.filter(|found| found.1.has_dwarf()).map(|found| found.0))
    }

    /// Looks where GDB does. A file is believed if its build id, or else its checksum, is right.
    fn debug_file(&mut self, elf: &mut Elf<F::File>, path: &[u8]) -> Result<Option<DebugFile<F>>, Error> {
        let (root, build_id) = (self.debug_directory.unwrap_or(b"/usr/lib/debug"), elf.build_id()?);
        let has_build_id = |other: &mut Elf<F::File>| Ok(other.build_id()? == build_id);
        if let Some(build_id) = &build_id {
            let mut hex = List::new(self.heap);
            build_id.iter().try_for_each(|&byte| hex.extend(&crate::text::hex_pair(byte)))?;
            let (first, rest) = hex.split_at_checked(2).unwrap_or_default();
            if let Some(found) =
                self.candidate(&[root, b"/.build-id/", first, b"/", rest, b".debug"], has_build_id)?
            {
                return Ok(Some(found));
            }
        }
        let Some((name, checksum)) = elf.debug_link()? else { return Ok(None) };
        let real_path = self.files.real_path(path, self.heap)?;
        let directory = split_path(&real_path).0;
        let is_it = |other: &mut Elf<F::File>| match build_id {
            Some(_) => Ok((other.has_full_symbols() || other.has_dwarf()) && has_build_id(other)?),
            None => Ok(other.checksum()? == checksum),
        };
        for parts in [[&b""[..], directory, &name], [directory, b".debug/", &name], [root, directory, &name]]
        {
            if let Some(found) = self.candidate(&parts, is_it)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// One that is missing or unreadable is simply not it.
    fn candidate(
        &mut self,
        parts: &[&[u8]],
        is_it: impl Fn(&mut Elf<F::File>) -> Result<bool, Error>,
    ) -> Result<Option<DebugFile<F>>, Cause> {
        let path = self.join(parts)?;
        let opened = self.files.open(&path).map_err(Error::from).and_then(|file| Elf::open(file, self.heap));
        match opened.and_then(|mut elf| Ok(is_it(&mut elf)?.then_some(elf))) {
            Err(Error { cause: Cause::NoMemory, .. }) => Err(Cause::NoMemory),
            found => Ok(found.ok().flatten().map(|elf| (path, elf))),
        }
    }

    fn join(&self, parts: &[&[u8]]) -> Result<List<u8>, Cause> {
        let mut path = List::new(self.heap);
        parts.iter().try_for_each(|part| path.extend(part))?;
        Ok(path)
    }
}
