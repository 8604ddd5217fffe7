//! ELF symbol tables, of 32 or 64 bits and in either byte order. Only the parts needed are read.

use super::Kind;
use super::builder::{Builder, Extent};
use super::formats::sections;
use crate::io::ReadAt;
use crate::memory::{Heap, List};
use crate::{Cause, Error, Place};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{Endian, Endianness, elf, pod};

/// The bytes that identify one build of a program.
pub type BuildId = heapless::Vec<u8, 64>;

/// What is needed of a section's header, whatever the file's class.
#[derive(Clone, Copy)]
struct Section {
    name: u32,
    kind: u32,
    flags: u64,
    address: u64,
    offset: u64,
    size: u64,
    link: u32,
}

pub(super) struct Elf<F> {
    file: F,
    is_64: bool,
    endian: Endianness,
    machine: u16,
    sections: List<Section>,
    section_names: List<u8>,
}

pub(super) fn is_elf(file: &mut impl ReadAt) -> bool {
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

fn string_at(table: &[u8], offset: u32) -> &[u8] {
    let text = table.get(offset as usize..).unwrap_or_default();
    memchr::memchr(0, text).and_then(|end| text.get(..end)).unwrap_or_default()
}

impl<F: ReadAt> Elf<F> {
    pub fn open(mut file: F, heap: Heap) -> Result<Self, Error> {
        let mut class = [0];
        file.read_at(4, &mut class)?;
        match class {
            [elf::ELFCLASS64] => Self::open_as::<elf::FileHeader64<Endianness>>(file, heap),
            _ => Self::open_as::<elf::FileHeader32<Endianness>>(file, heap),
        }
    }

    fn open_as<H: FileHeader<Endian = Endianness>>(mut file: F, heap: Heap) -> Result<Self, Error> {
        let bytes = read_bytes(&mut file, 0, size_of::<H>() as u64, heap)?;
        let header = H::parse(&*bytes).map_err(|_| damaged_at(0))?;
        let endian = header.endian().map_err(|_| damaged_at(0))?;
        if !matches!(header.e_type(endian), elf::ET_EXEC | elf::ET_DYN) {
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

    fn contents(&mut self, section: Section) -> Result<List<u8>, Error> {
        let size = if section.kind == elf::SHT_NOBITS { 0 } else { section.size };
        read_bytes(&mut self.file, section.offset, size, self.sections.heap())
    }

    fn contents_of(&mut self, index: u32) -> Result<List<u8>, Error> {
        self.contents(*self.sections.get(index as usize).ok_or(damaged_at(0))?)
    }

    fn section_named(&self, name: &[u8]) -> Option<Section> {
        self.sections.iter().find(|section| string_at(&self.section_names, section.name) == name).copied()
    }

    fn section_of_kind(&self, kind: u32) -> Option<Section> {
        self.sections.iter().find(|section| section.kind == kind).copied()
    }

    pub fn has_full_symbols(&self) -> bool {
        self.section_of_kind(elf::SHT_SYMTAB).is_some()
    }

    pub fn has_dwarf(&self) -> bool {
        self.section_named(b".debug_info").or(self.section_named(b".zdebug_info")).is_some()
    }

    pub fn build_id(&mut self) -> Result<Option<BuildId>, Error> {
        let Some(section) = self.section_named(b".note.gnu.build-id") else { return Ok(None) };
        let notes = self.contents(section)?;
        Ok(build_id_in(&notes, 4, self.endian.is_big_endian()).and_then(|id| BuildId::from_slice(id).ok()))
    }

    /// The name of the separate debug file, and its checksum.
    pub fn debug_link(&mut self) -> Result<Option<(List<u8>, u32)>, Error> {
        let Some(section) = self.section_named(b".gnu_debuglink") else { return Ok(None) };
        let mut name = self.contents(section)?;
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

    /// Adds the full symbol table, or else the dynamic one. Global symbols are credited to `own_name`.
    pub fn add_symbols(&mut self, builder: &mut Builder, own_name: &[u8]) -> Result<(), Error> {
        let table = self.section_of_kind(elf::SHT_SYMTAB).or(self.section_of_kind(elf::SHT_DYNSYM));
        let table = table.ok_or(Cause::NoElfSymbols)?;
        let (symbols, names) = (self.contents(table)?, self.contents_of(table.link)?);
        let versions = self.section_of_kind(elf::SHT_GNU_VERSYM).filter(|_| table.kind == elf::SHT_DYNSYM);
        let versions = versions.map(|section| self.contents(section)).transpose()?;
        let tables = [&*symbols, &*names, versions.as_deref().unwrap_or_default()];
        let added = match self.is_64 {
            true => self.add_all::<elf::Sym64<Endianness>>(tables, builder, own_name),
            false => self.add_all::<elf::Sym32<Endianness>>(tables, builder, own_name),
        };
        added.map_err(|cause| cause.at(Place::Byte(table.offset)))
    }

    fn add_all<S: Sym<Endian = Endianness>>(
        &self,
        [table, names, versions]: [&[u8]; 3],
        builder: &mut Builder,
        own_name: &[u8],
    ) -> Result<(), Cause> {
        let (mut source_file, mut versions) = (own_name, versions.as_chunks().0.iter());
        for symbol in pod::slice_from_all_bytes::<S>(table).map_err(|()| Cause::DamagedElf)? {
            let (name, is_old) = sections::split_version(string_at(names, symbol.st_name(self.endian)));
            let is_hidden =
                |&version: &[u8; 2]| self.endian.read_u16_bytes(version) & elf::VERSYM_HIDDEN != 0;
            let is_old = versions.next().is_some_and(is_hidden) || is_old;
            if symbol.st_type() == elf::STT_FILE {
                source_file = if name.is_empty() { own_name } else { name };
            } else if let Some((start, extent, kind)) = self.range_of(symbol, name) {
                let is_static =
                    symbol.st_bind() == elf::STB_LOCAL && symbol.st_visibility() == elf::STV_DEFAULT;
                builder.set_object(if is_static { source_file } else { own_name })?;
                builder.add(name, start, extent, kind)?;
                if is_old {
                    builder.mark_last_as_secondary();
                }
            }
        }
        Ok(())
    }

    fn range_of<S: Sym<Endian = Endianness>>(&self, symbol: &S, name: &[u8]) -> Option<(u64, Extent, Kind)> {
        let index = Some(symbol.st_shndx(self.endian)).filter(|&index| index < elf::SHN_LORESERVE)?;
        let section = self
            .sections
            .get(usize::from(index))
            .filter(|section| section.flags & u64::from(elf::SHF_ALLOC) != 0)?;
        let kind = match symbol.st_type() {
            _ if name.is_empty() || name.starts_with(b".L") || sections::mapping_symbol(name).is_some() => {
                return None;
            }
            elf::STT_FUNC | elf::STT_GNU_IFUNC => Kind::Code,
            elf::STT_NOTYPE if section.flags & u64::from(elf::SHF_EXECINSTR) != 0 => Kind::Code,
            elf::STT_NOTYPE | elf::STT_OBJECT => Kind::Data,
            _ => return None,
        };
        let is_thumb =
            self.machine == elf::EM_ARM && matches!(symbol.st_type(), elf::STT_FUNC | elf::STT_GNU_IFUNC);
        let start = symbol.st_value(self.endian).into() & !u64::from(is_thumb);
        let extent = match symbol.st_size(self.endian).into() {
            // Data without a size is a marker, such as `_edata`.
            0 if kind == Kind::Data => Extent::Within(0),
            0 => Extent::Within(section.size.saturating_sub(start.wrapping_sub(section.address))),
            size => Extent::Exactly(size),
        };
        Some((start, extent, kind))
    }
}

/// The build id among ELF notes that are padded to `alignment`.
pub fn build_id_in(mut notes: &[u8], alignment: usize, is_big_endian: bool) -> Option<&[u8]> {
    let number = |bytes: &[u8; 4]| if is_big_endian { u32::from_be_bytes(*bytes) } else { u32::from_le_bytes(*bytes) } as usize;
    loop {
        let [name_len, contents_len, kind] = notes.as_chunks().0.first_chunk::<3>()?.each_ref().map(number);
        let name_end = name_len.checked_add(12)?;
        let contents_at = name_end.checked_next_multiple_of(alignment)?;
        let contents_end = contents_at.checked_add(contents_len)?;
        if kind == elf::NT_GNU_BUILD_ID as usize && notes.get(12..name_end)? == b"GNU\0" {
            return notes.get(contents_at..contents_end);
        }
        notes = notes.get(contents_end.checked_next_multiple_of(alignment)?..)?;
    }
}
