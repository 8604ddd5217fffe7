//! What a firmware's ELF file puts in the target's memory.

use object::LittleEndian;
use object::elf::{EM_ARM, FileHeader32, PT_LOAD, SHF_ALLOC, SHT_ARM_EXIDX};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};

/// Of a 32-bit, little-endian file.
pub struct LoadedImage {
    /// By where they are used, and then by where they are loaded.
    parts: Vec<(u64, Vec<u8>)>,
    pub is_arm: bool,
    pub entry: u32,
    /// The address and the size of ARM's index of unwinding instructions.
    pub exidx: Option<(u32, u32)>,
}

impl LoadedImage {
    /// `None` for any other file.
    pub fn parse(file: &[u8]) -> Option<Self> {
        let (header, endian) = (FileHeader32::<LittleEndian>::parse(file).ok()?, LittleEndian);
        header.endian().ok()?;
        let sections = header.section_headers(endian, file).ok()?;
        let used = sections.iter().filter(|section| section.sh_flags(endian) & SHF_ALLOC != 0);
        let used =
            used.filter_map(|section| Some((section.sh_addr(endian), section.data(endian, file).ok()?)));
        let loaded = header
            .program_headers(endian, file)
            .ok()?
            .iter()
            .filter(|segment| segment.p_type(endian) == PT_LOAD);
        let loaded =
            loaded.filter_map(|segment| Some((segment.p_paddr(endian), segment.data(endian, file).ok()?)));
        // A corrupt file may list the same bytes any number of times.
        let mut room = 2 * file.len();
        let parts = used
            .chain(loaded)
            .filter(|part| room.checked_sub(part.1.len()).inspect(|&left| room = left).is_some());
        let exidx = sections.iter().find(|section| section.sh_type(endian) == SHT_ARM_EXIDX);
        Some(Self {
            parts: parts.map(|(address, bytes)| (address.into(), bytes.to_vec())).collect(),
            is_arm: header.e_machine(endian) == EM_ARM,
            entry: header.e_entry(endian),
            exidx: exidx.map(|section| (section.sh_addr(endian), section.sh_size(endian))),
        })
    }

    /// The bytes from `address` to the end of their section.
    pub fn bytes_at(&self, address: u64) -> Option<&[u8]> {
        self.parts.iter().find_map(|(start, bytes)| {
            bytes.get(usize::try_from(address.checked_sub(*start)?).ok()?..).filter(|rest| !rest.is_empty())
        })
    }

    pub fn halfword(&self, address: u32) -> Option<u16> {
        self.bytes_at(address.into())?.first_chunk().copied().map(u16::from_le_bytes)
    }

    pub fn word(&self, address: u32) -> Option<u32> {
        self.bytes_at(address.into())?.first_chunk().copied().map(u32::from_le_bytes)
    }

    /// The CRC-32 of these bytes, unless it lacks some.
    pub fn checksum(&self, address: u64, size: u32) -> Option<u32> {
        let (mut crc, mut done) = (flate2::Crc::new(), 0);
        while done < size as usize {
            let bytes = self.bytes_at(address.checked_add(done as u64)?)?;
            let bytes = &bytes[..bytes.len().min(size as usize - done)];
            crc.update(bytes);
            done += bytes.len();
        }
        Some(crc.sum())
    }
}
