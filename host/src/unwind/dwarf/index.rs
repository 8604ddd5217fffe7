//! A sorted table of entries for a program that has none, as GCC's static programs have not.

use super::cursor::Cursor;
use super::entry::{Entry, end_of};
use crate::files::{Path, SystemFiles};
use crate::memory::MALLOC;
use crate::unwind::memory::{Direct, Memory, Process, Window};
use tracekit_core::memory::List;
use tracekit_core::symbols::Loader;

/// Each function's start, and the address of its entry. `program` is the process's file.
pub fn index_entries(process: Process, program: &Path) -> Option<List<[usize; 2]>> {
    let mut loader = Loader { files: SystemFiles(MALLOC), debug_directory: None, heap: MALLOC };
    let elf = loader.open_elf(program.bytes()).ok()??;
    let section =
        |wanted: &[u8]| elf.sections().find_map(|(name, section)| (name == wanted).then_some(section));
    let frames = section(b".eh_frame").filter(|_| section(b".eh_frame_hdr").is_none())?;
    // SAFETY: zeros are a valid one of each.
    let (mut entry, mut window): (Entry, Window) = unsafe { core::mem::zeroed() };
    let (mut memory, mut index) =
        (Memory { process, direct: Direct::default(), window: &mut window }, List::new(MALLOC));
    let mut address = frames.address as usize;
    while (address as u64).wrapping_sub(frames.address) < frames.size {
        let (mut cursor, own) = (Cursor(address), address);
        address = end_of(&mut cursor, &mut memory)?;
        let is_common_part = address == cursor.0 || memory.u32(cursor.0)? == 0;
        if !is_common_part && entry.read(&mut memory, own).is_some() && !entry.code.is_empty() {
            index.push([entry.code.start, own]).ok()?;
        }
    }
    index.sort_by_key(|&[start, _]| start);
    Some(index)
}
