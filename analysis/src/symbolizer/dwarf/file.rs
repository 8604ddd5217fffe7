//! Finds the debug sections of an ELF file.

use super::section::{Compression, Section, SourceFile, Storage};
use crate::diagnostics::explain;
use crate::symbolizer::files::{Loader, bytes_of};
use anyhow::{Context, bail};
use gimli::{EndianSlice, Reader, RunTimeEndian};
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;
use tracekit_core::symbols::BuildId;

pub type Slice<'a> = EndianSlice<'a, RunTimeEndian>;

const SHT_NOBITS: u32 = 8;
const SHF_ALLOC_AND_EXECUTE: u64 = 6;
const SHF_COMPRESSED: u64 = 0x800;

/// A section that the file lacks is empty.
#[derive(Clone)]
pub struct DebugFile {
    pub source: Rc<SourceFile>,
    pub build_id: Option<BuildId>,
    pub endian: RunTimeEndian,
    pub is_linked_by_gold: bool,
    /// The addresses of its executable sections.
    pub code: Vec<Range<u64>>,
    pub info: Rc<Section>,
    pub abbrev: Rc<Section>,
    pub frame: Rc<Section>,
    pub line: Rc<Section>,
    pub str: Rc<Section>,
    pub line_str: Rc<Section>,
    pub str_offsets: Rc<Section>,
    pub addr: Rc<Section>,
    pub ranges: Rc<Section>,
    pub rnglists: Rc<Section>,
    pub cu_index: Rc<Section>,
    pub alt_link: Rc<Section>,
    pub sup: Rc<Section>,
}

impl DebugFile {
    /// With `suffix` as `.dwo`, it takes the sections of split DWARF where there are such.
    pub fn open(loader: &mut Loader<'_>, path: &Path, suffix: &str) -> anyhow::Result<Self> {
        anyhow::ensure!(path.metadata()?.is_file(), "not a regular file");
        let source = Rc::new(SourceFile::new(path.into())?);
        let mut elf = loader.open_elf(bytes_of(path)).map_err(explain)?.context("not an ELF file")?;
        let (build_id, (is_64, is_big_endian)) = (elf.build_id().map_err(explain)?, elf.layout());
        let endian = if is_big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little };
        let find = |name: &str| {
            let found = elf.sections().find(|found| found.0 == name.as_bytes() && found.1.kind != SHT_NOBITS);
            found.map(|(_, section)| (section.offset, section.size, section.flags))
        };
        let section = |name: &'static str| {
            let storage = match find(&format!("{name}{suffix}")).or_else(|| find(name)) {
                Some((offset, len, flags)) if flags & SHF_COMPRESSED != 0 => {
                    compressed(&source, offset, len, (is_64, endian))
                }
                Some((offset, len, _)) => Ok(Storage { offset, len, compression: None }),
                None => find(&format!(".z{}{suffix}", &name[1..]))
                    .map_or(Ok(Storage::default()), |(offset, len, _)| {
                        compressed_as_gnu_did(&source, offset, len)
                    }),
            };
            anyhow::Ok(Rc::new(Section::new(name, source.clone(), storage.context(name)?)))
        };
        let code =
            elf.sections().filter(|found| found.1.flags & SHF_ALLOC_AND_EXECUTE == SHF_ALLOC_AND_EXECUTE);
        Ok(Self {
            code: code.map(|(_, code)| code.address..code.address.saturating_add(code.size)).collect(),
            is_linked_by_gold: find(".note.gnu.gold-version").is_some(),
            info: section(".debug_info")?,
            abbrev: section(".debug_abbrev")?,
            frame: section(".debug_frame")?,
            line: section(".debug_line")?,
            str: section(".debug_str")?,
            line_str: section(".debug_line_str")?,
            str_offsets: section(".debug_str_offsets")?,
            addr: section(".debug_addr")?,
            ranges: section(".debug_ranges")?,
            rnglists: section(".debug_rnglists")?,
            cu_index: section(".debug_cu_index")?,
            alt_link: section(".gnu_debugaltlink")?,
            sup: section(".debug_sup")?,
            source,
            build_id,
            endian,
        })
    }

    pub fn slice<'a>(&self, bytes: &'a [u8]) -> Slice<'a> {
        EndianSlice::new(bytes, self.endian)
    }

    pub fn whole<'a>(&self, section: &'a Section) -> anyhow::Result<Slice<'a>> {
        Ok(self.slice(section.whole()?))
    }

    /// The length of the unit or line program that `head` begins, with that of its length field.
    pub fn length_of(&self, head: &[u8]) -> gimli::Result<u64> {
        let (len, format) = self.slice(head).read_initial_length()?;
        Ok((len as u64).saturating_add(format.initial_length_size().into()))
    }
}

fn compressed(
    file: &SourceFile,
    offset: u64,
    len: u64,
    layout: (bool, RunTimeEndian),
) -> anyhow::Result<Storage> {
    let (is_64, endian) = layout;
    let (header_len, word_size) = if is_64 { (24, 8) } else { (12, 4) };
    let bytes = file.read(offset, header_len)?;
    let compression = match EndianSlice::new(&bytes, endian).read_u32()? {
        1 => Compression::Zlib,
        2 => Compression::Zstd,
        other => bail!("compression {other} is not known"),
    };
    let unpacked_len = EndianSlice::new(&bytes[usize::from(word_size)..], endian).read_address(word_size)?;
    let (offset, len) = (offset + header_len, len.saturating_sub(header_len));
    Ok(Storage { offset, len, compression: Some((compression, unpacked_len)) })
}

/// A `.zdebug` section starts with `ZLIB` and a big-endian length.
fn compressed_as_gnu_did(file: &SourceFile, offset: u64, len: u64) -> anyhow::Result<Storage> {
    let unpacked_len = EndianSlice::new(&file.read(offset, 12)?[4..], gimli::BigEndian).read_u64()?;
    let compression = Some((Compression::Zlib, unpacked_len));
    Ok(Storage { offset: offset + 12, len: len.saturating_sub(12), compression })
}
