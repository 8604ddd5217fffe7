//! A table from a file of any kind, and the search for an ELF file's separate debug file.

use super::Symbols;
use super::elf::{self, BuildId, Elf, SymbolTables};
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

    /// False for a pipe, a device, a directory or nothing.
    fn is_regular(&mut self, _path: &[u8]) -> Result<bool, Cause> {
        Ok(true)
    }

    /// The contents of an xz stream. `None` if it is corrupt, or the caller has no decoder.
    fn unpack_xz(&mut self, _packed: &[u8], _heap: Heap) -> Option<List<u8>> {
        None
    }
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
        if !elf::is_elf(&mut bytes) {
            return Self::from_map(&mut bytes, heap);
        }
        let (mut elf, mut tables) = (Elf::open(bytes, heap)?, SymbolTables::new(b"", heap)?);
        tables.add_full(&mut elf)?;
        Ok(Self::from_builder(tables.finish(&mut elf)?, heap)?)
    }
}

/// The directory, with its slash, and the name.
fn split_path(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at_checked(memchr::memrchr(b'/', path).map_or(0, |at| at + 1)).unwrap_or_default()
}

type DebugFile<F> = (List<u8>, Elf<<F as Files>::File>);

/// A module keeps its own names, whatever is wrong with those that it only refers to.
fn unless_corrupt(outcome: Result<(), Error>) -> Result<(), Error> {
    outcome.or_else(|error| if error.cause == Cause::NoMemory { Err(error) } else { Ok(()) })
}

impl<'a, F: Files> Loader<'a, F> {
    /// Reads an ELF file or any text source. A stripped ELF file also gets the symbols of its separate debug
    /// file, or else those that it keeps compressed. Given a `build_id`, a file with another one is an error.
    pub fn load(&mut self, path: &[u8], build_id: Option<&BuildId>) -> Result<Symbols, Error> {
        let mut file = self.files.open(path)?;
        if !elf::is_elf(&mut file) {
            return Symbols::from_map(&mut file, self.heap);
        }
        let mut elf = Elf::open(file, self.heap)?;
        if build_id.is_some() && elf.build_id()?.is_some_and(|own| Some(&own) != build_id) {
            return Err(Cause::ReplacedFile.into());
        }
        let mut tables = SymbolTables::new(split_path(path).1, self.heap)?;
        let mut debug_file = None;
        if !(elf.has_full_symbols() && elf.has_dwarf()) {
            unless_corrupt(self.debug_file(&mut elf, path).map(|found| debug_file = found))?;
        }
        match debug_file.map(|found| found.1).filter(Elf::has_full_symbols) {
            Some(mut debug_file) => unless_corrupt(tables.add_full(&mut debug_file))?,
            None => unless_corrupt(self.add_mini_debug_info(&mut elf, &mut tables))?,
        }
        tables.add_full(&mut elf)?;
        Ok(Symbols::from_builder(tables.finish(&mut elf)?, self.heap)?)
    }

    /// Fedora and Android leave the functions of a stripped file in a second ELF file, inside the first.
    fn add_mini_debug_info(
        &mut self,
        elf: &mut Elf<F::File>,
        tables: &mut SymbolTables<'_>,
    ) -> Result<(), Error> {
        let Some(packed) = elf.contents_named(b".gnu_debugdata")? else { return Ok(()) };
        let Some(bytes) = self.files.unpack_xz(&packed, self.heap) else { return Ok(()) };
        tables.add_full(&mut Elf::open(&*bytes, self.heap)?)
    }

    /// `None` if the file is not ELF.
    pub fn open_elf(&mut self, path: &[u8]) -> Result<Option<Elf<F::File>>, Error> {
        let mut file = self.files.open(path)?;
        elf::is_elf(&mut file).then(|| Elf::open_any(file, self.heap)).transpose()
    }

    /// Where the debug file with this build id would be.
    pub fn path_by_build_id(&self, build_id: &[u8]) -> Result<List<u8>, Cause> {
        let mut hex = List::new(self.heap);
        build_id.iter().try_for_each(|&byte| hex.extend(&crate::text::hex_pair(byte)))?;
        let (first, rest) = hex.split_at_checked(2).unwrap_or_default();
        self.join(&[self.debug_root(), b"/.build-id/", first, b"/", rest, b".debug"])
    }

    fn debug_root(&self) -> &'a [u8] {
        self.debug_directory.unwrap_or(b"/usr/lib/debug")
    }

    /// The separate debug file of `elf`, and its path. It looks where GDB does, and believes a file whose build id,
    /// or else whose checksum, is right. If it finds only one that is corrupt, that is the error.
    pub fn debug_file(&mut self, elf: &mut Elf<F::File>, path: &[u8]) -> Result<Option<DebugFile<F>>, Error> {
        let (root, build_id) = (self.debug_root(), elf.build_id()?);
        let has_build_id = |other: &mut Elf<F::File>| Ok(other.build_id()? == build_id);
        let mut failure = Ok(None);
        if let Some(build_id) = &build_id
            && let Some(found) =
                self.candidate(&[&self.path_by_build_id(build_id)?], has_build_id, &mut failure)?
        {
            return Ok(Some(found));
        }
        let Some((name, checksum)) = elf.debug_link()? else { return failure };
        let real_path = self.files.real_path(path, self.heap)?;
        let directory = split_path(&real_path).0;
        let is_it = |other: &mut Elf<F::File>| match build_id {
            Some(_) => Ok((other.has_full_symbols() || other.has_dwarf()) && has_build_id(other)?),
            None => Ok(other.checksum()? == checksum),
        };
        for parts in [[&b""[..], directory, &name], [directory, b".debug/", &name], [root, directory, &name]]
        {
            // The link may have the file's own name.
            if *self.join(&parts)? != *real_path
                && let Some(found) = self.candidate(&parts, is_it, &mut failure)?
            {
                return Ok(Some(found));
            }
        }
        failure
    }

    /// One that cannot be opened is simply not it. One that is corrupt becomes the `failure`.
    fn candidate(
        &mut self,
        parts: &[&[u8]],
        is_it: impl Fn(&mut Elf<F::File>) -> Result<bool, Error>,
        failure: &mut Result<Option<DebugFile<F>>, Error>,
    ) -> Result<Option<DebugFile<F>>, Cause> {
        let path = self.join(parts)?;
        // Opening a pipe would wait for a writer.
        if !self.files.is_regular(&path)? {
            return Ok(None);
        }
        let opened = self.files.open(&path).map_err(Error::from).and_then(|file| Elf::open(file, self.heap));
        match opened.and_then(|mut elf| Ok(is_it(&mut elf)?.then_some(elf))) {
            Err(Error { cause: Cause::NoMemory, .. }) => Err(Cause::NoMemory),
            Err(error) if error.cause == Cause::DamagedElf => {
                *failure = Err(error);
                Ok(None)
            }
            found => Ok(found.ok().flatten().map(|elf| (path, elf))),
        }
    }

    fn join(&self, parts: &[&[u8]]) -> Result<List<u8>, Cause> {
        let mut path = List::new(self.heap);
        parts.iter().try_for_each(|part| path.extend(part))?;
        Ok(path)
    }
}
