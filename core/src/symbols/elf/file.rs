//! An ELF file's header and sections.

use super::notes::{BuildId, build_id_in};
use crate::io::ReadAt;
use crate::memory::{Heap, List};
use crate::{Cause, Error, Place};
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endian, Endianness, elf, pod};

/// What is needed of a section's header, whatever the file's class.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "they are ELF's own")]
pub struct Section {
    name: u32,
    pub kind: u32,
    pub flags: u64,
    pub address: u64,
    pub offset: u64,
    pub size: u64,
    pub link: u32,
}

/// An open ELF file.
pub struct Elf<F> {
    file: F,
    pub(super) is_64: bool,
    pub(super) endian: Endianness,
    pub(super) machine: u16,
    pub(super) sections: List<Section>,
    section_names: List<u8>,
}

pub fn is_elf(file: &mut impl ReadAt) -> bool {
    let mut magic = [0; 4];
    file.read_at(0, &mut magic) == Ok(4) && magic == elf::ELFMAG
}

fn damaged_at(offset: u64) -> Error {
    Cause::DamagedElf.at(Place::Byte(offset))
}

/// Grows as the bytes arrive, so that a false size cannot ask for more than the file has.
fn read_bytes(file: &mut impl ReadAt, offset: u64, size: u64, heap: Heap) -> Result<List<u8>, Error> {
    let size = usize::try_from(size)
        .ok()
        .filter(|_| offset.checked_add(size).is_some())
        .ok_or(damaged_at(offset))?;
    let (mut bytes, mut filled) = (List::new(heap), 0);
    while filled < size {
        bytes.grow_to(size.min(filled.saturating_mul(4).max(1 << 16)), 0)?;
        match file.read_at(offset + filled as u64, bytes.get_mut(filled..).unwrap_or_default())? {
            0 => return Err(damaged_at(offset)),
            count => filled += count,
        }
    }
    Ok(bytes)
}

pub(super) fn string_at(table: &[u8], offset: u32) -> &[u8] {
    let text = table.get(offset as usize..).unwrap_or_default();
    memchr::memchr(0, text).and_then(|end| text.get(..end)).unwrap_or_default()
}

impl<F: ReadAt> Elf<F> {
    /// A program or a shared library.
    pub fn open(file: F, heap: Heap) -> Result<Self, Error> {
        Self::open_if(file, |kind| matches!(kind, elf::ET_EXEC | elf::ET_DYN), heap)
    }

    /// Also an object file, which is what split and shared debug information is.
    pub fn open_any(file: F, heap: Heap) -> Result<Self, Error> {
        Self::open_if(file, |_| true, heap)
    }

    fn open_if(mut file: F, is_wanted: fn(u16) -> bool, heap: Heap) -> Result<Self, Error> {
        let mut class = [0];
        file.read_at(4, &mut class)?;
        match class {
            [elf::ELFCLASS64] => Self::open_as::<elf::FileHeader64<Endianness>>(file, is_wanted, heap),
            _ => Self::open_as::<elf::FileHeader32<Endianness>>(file, is_wanted, heap),
        }
    }

    fn open_as<H: FileHeader<Endian = Endianness>>(
        mut file: F,
        is_wanted: fn(u16) -> bool,
        heap: Heap,
    ) -> Result<Self, Error> {
        let bytes = read_bytes(&mut file, 0, size_of::<H>() as u64, heap)?;
        let header = H::parse(&*bytes).map_err(|_| damaged_at(0))?;
        let endian = header.endian().map_err(|_| damaged_at(0))?;
        if !is_wanted(header.e_type(endian)) {
            return Err(Cause::UnlinkedElf.into());
        }
        let table_at = header.e_shoff(endian).into();
        if table_at == 0 {
            return Err(Cause::NoElfSymbols.into());
        }
        let mut read_sections = |count: u64| {
            let bytes = read_bytes(
                &mut file,
                table_at,
                count.saturating_mul(size_of::<H::SectionHeader>() as u64),
                heap,
            )?;
            let mut sections = List::new(heap);
            for raw in
                pod::slice_from_all_bytes::<H::SectionHeader>(&bytes).map_err(|()| damaged_at(table_at))?
            {
                sections.push(Section {
                    name: raw.sh_name(endian),
                    kind: raw.sh_type(endian),
                    flags: raw.sh_flags(endian).into(),
                    address: raw.sh_addr(endian).into(),
                    offset: raw.sh_offset(endian).into(),
                    size: raw.sh_size(endian).into(),
                    link: raw.sh_link(endian),
                })?;
            }
            Ok::<_, Error>(sections)
        };
        // Numbers too large for the header are in section 0.
        let first = *read_sections(1)?.first().ok_or(damaged_at(table_at))?;
        let count = Some(header.e_shnum(endian).into()).filter(|&count| count > 0).unwrap_or(first.size);
        let names = Some(header.e_shstrndx(endian))
            .filter(|&index| index != elf::SHN_XINDEX)
            .map_or(first.link, u32::from);
        let (sections, machine) = (read_sections(count)?, header.e_machine(endian));
        let mut elf = Self {
            file,
            is_64: header.is_type_64(),
            endian,
            machine,
            sections,
            section_names: List::new(heap),
        };
        elf.section_names = elf.contents_of(names)?;
        Ok(elf)
    }

    /// Each with its name.
    pub fn sections(&self) -> impl Iterator<Item = (&[u8], &Section)> {
        self.sections.iter().map(|section| (string_at(&self.section_names, section.name), section))
    }

    /// Whether its class is of 64 bits, and whether it is big-endian.
    pub fn layout(&self) -> (bool, bool) {
        (self.is_64, self.endian.is_big_endian())
    }

    pub(in crate::symbols) fn contents_named(&mut self, name: &[u8]) -> Result<Option<List<u8>>, Error> {
        self.section_named(name).map(|section| self.contents(section)).transpose()
    }

    pub(super) fn contents(&mut self, section: Section) -> Result<List<u8>, Error> {
        let size = if section.kind == elf::SHT_NOBITS { 0 } else { section.size };
        read_bytes(&mut self.file, section.offset, size, self.sections.heap())
    }

    pub(super) fn contents_of(&mut self, index: u32) -> Result<List<u8>, Error> {
        self.contents(*self.sections.get(index as usize).ok_or(damaged_at(0))?)
    }

    pub(super) fn section_named(&self, name: &[u8]) -> Option<Section> {
        self.sections().find(|found| found.0 == name).map(|found| *found.1)
    }

    pub(super) fn section_of_kind(&self, kind: u32) -> Option<Section> {
        self.sections.iter().find(|section| section.kind == kind).copied()
    }

    /// Whether it has more than the dynamic symbols.
    pub fn has_full_symbols(&self) -> bool {
        self.section_of_kind(elf::SHT_SYMTAB).is_some()
    }

    /// Whether it has debug information.
    pub fn has_dwarf(&self) -> bool {
        self.section_named(b".debug_info").or(self.section_named(b".zdebug_info")).is_some()
    }

    /// `None` if it has none.
    pub fn build_id(&mut self) -> Result<Option<BuildId>, Error> {
        let Some(notes) = self.contents_named(b".note.gnu.build-id")? else { return Ok(None) };
        Ok(build_id_in(&notes, 4, self.endian.is_big_endian()).and_then(|id| BuildId::from_slice(id).ok()))
    }

    /// The name of the separate debug file, and its checksum.
    pub fn debug_link(&mut self) -> Result<Option<(List<u8>, u32)>, Error> {
        let Some(mut name) = self.contents_named(b".gnu_debuglink")? else { return Ok(None) };
        let checksum = name.last_chunk().map(|&bytes| self.endian.read_u32_bytes(bytes));
        name.truncate(string_at(&name, 0).len());
        Ok(checksum.map(|checksum| (name, checksum)))
    }

    /// The CRC-32 of the whole file.
    pub fn checksum(&mut self) -> Result<u32, Cause> {
        let (mut buffer, mut hasher, mut offset) =
            (List::filled(self.sections.heap(), 1 << 16, 0)?, crc32fast::Hasher::new(), 0);
        while let count @ 1.. = self.file.read_at(offset, &mut buffer)? {
            hasher.update(buffer.get(..count).unwrap_or_default());
            offset += count as u64;
        }
        Ok(hasher.finalize())
    }
}
