//! Build ids.

use object::elf;

/// The bytes that identify one build of a program.
pub type BuildId = heapless::Vec<u8, 64>;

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
