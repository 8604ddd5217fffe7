//! Where a loaded module's code and unwind table are, and how to tell later that it is still that module.

use super::memory::{Direct, Memory, PAGE, Process};
use core::mem::offset_of;
use core::ops::Range;
#[cfg(target_pointer_width = "32")]
use libc::{Elf32_Ehdr as FileHeader, Elf32_Phdr as Segment};
#[cfg(target_pointer_width = "64")]
use libc::{Elf64_Ehdr as FileHeader, Elf64_Phdr as Segment};

const PT_ARM_EXIDX: u32 = 0x7000_0001;
const TABLE_SEGMENT: u32 = if cfg!(target_arch = "arm") { PT_ARM_EXIDX } else { libc::PT_GNU_EH_FRAME };
const NT_GNU_BUILD_ID: u32 = 3;

/// Bytes that another module in the same place would not have. Zeros are for a module that is never unloaded.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Check {
    pub address: usize,
    /// The first word of a build id; or the hash of some bytes, and above it their count.
    pub value: usize,
}

impl Check {
    /// For a module with no build id.
    pub fn of_bytes(bytes: Range<usize>, memory: &mut Memory<'_>) -> Option<Self> {
        let mut words = (0..bytes.len() / 4).map(|index| memory.u32(bytes.start.wrapping_add(4 * index)));
        let hash = words
            .try_fold(0u32, |hash, word| Some((hash.rotate_left(13) ^ word?).wrapping_mul(0x9e37_79b1)))?;
        Some(Self { address: bytes.start, value: ((bytes.len() as u64) << 32 | u64::from(hash)) as usize })
    }

    /// `None` if that takes `of_bytes`.
    pub fn holds(self, process: Process) -> Option<bool> {
        self.bytes().is_empty().then(|| process.word_equals(self.address, self.value as u32) == Some(true))
    }

    pub fn bytes(self) -> Range<usize> {
        self.address..self.address.saturating_add((self.value as u64 >> 32) as usize)
    }
}

#[derive(Default)]
pub struct Image {
    pub extent: Range<usize>,
    pub code: Range<usize>,
    /// `.eh_frame_hdr` or `.ARM.exidx`. Empty if it has none.
    pub table: Range<usize>,
    /// The segment with the table, if the module is never unloaded.
    pub direct: Direct,
    /// `None` if it may be unloaded, and has no build id.
    pub check: Option<Check>,
}

impl Image {
    /// # Safety
    /// The module is this process's, and is never unloaded.
    pub unsafe fn permanent(bias: usize, segments: &[Segment]) -> Self {
        let mut image = Self { check: Some(Check::default()), ..Self::default() };
        segments.iter().for_each(|segment| image.add(bias, segment));
        let readable =
            segments.iter().filter(|it| it.p_type == libc::PT_LOAD && it.p_flags & libc::PF_R != 0);
        let home = readable.map(|it| extent_of(bias, it)).find(|extent| extent.contains(&image.table.start));
        // SAFETY: the caller's promise.
        Self { direct: unsafe { Direct::mapped(home.unwrap_or_default()) }, ..image }
    }

    /// Turns a default one into the module whose ELF header is at `base`.
    #[inline(never)]
    pub fn read(&mut self, memory: &mut Memory<'_>, base: usize) -> Option<()> {
        memory.read(base).filter(|magic| magic == b"\x7fELF")?;
        let first = memory.read(base + offset_of!(FileHeader, e_phoff)).map(usize::from_ne_bytes)?;
        let count = memory.read(base + offset_of!(FileHeader, e_phnum)).map(u16::from_ne_bytes)?;
        let places = (0..usize::from(count))
            .map(|index| base.wrapping_add(first).wrapping_add(index * size_of::<Segment>()));
        // 32-bit ARM lists its table before the first segment that is loaded.
        let lowest = places
            .clone()
            .map_while(|place| segment_at(memory, place))
            .find(|it| it.p_type == libc::PT_LOAD)?;
        let bias = base.wrapping_sub(lowest.p_vaddr as usize & !(PAGE - 1));
        for place in places {
            let segment = segment_at(memory, place)?;
            self.add(bias, &segment);
            if segment.p_type == libc::PT_NOTE && self.check.is_none() {
                self.check = check_of_build_id(memory, extent_of(bias, &segment), segment.p_align == 8);
            }
        }
        Some(())
    }

    fn add(&mut self, bias: usize, segment: &Segment) {
        let own = extent_of(bias, segment);
        let widen = |range: &mut Range<usize>| {
            *range = if Range::is_empty(range) {
                own.clone()
            } else {
                range.start.min(own.start)..range.end.max(own.end)
            }
        };
        match segment.p_type {
            libc::PT_LOAD if segment.p_flags & libc::PF_X != 0 => {
                [&mut self.extent, &mut self.code].into_iter().for_each(widen)
            }
            libc::PT_LOAD => widen(&mut self.extent),
            TABLE_SEGMENT => self.table = own,
            _ => {}
        }
    }
}

#[inline(always)]
fn segment_at(memory: &mut Memory<'_>, place: usize) -> Option<Segment> {
    // SAFETY: any bits make a segment.
    memory
        .read(place)
        .map(|bytes| unsafe { core::mem::transmute::<[u8; size_of::<Segment>()], Segment>(bytes) })
}

fn extent_of(bias: usize, segment: &Segment) -> Range<usize> {
    let start = bias.wrapping_add(segment.p_vaddr as usize);
    start..start.saturating_add(segment.p_memsz as usize)
}

fn check_of_build_id(memory: &mut Memory<'_>, mut notes: Range<usize>, is_wide: bool) -> Option<Check> {
    let aligned = |address: usize| address.checked_next_multiple_of(if is_wide { 8 } else { 4 });
    while notes.len() >= 20 {
        let mut field = |offset: usize| memory.u32(notes.start + offset);
        let (name_len, len, kind) = (field(0)? as usize, field(4)? as usize, field(8)?);
        let address = aligned((notes.start + 12).checked_add(name_len)?)?;
        if kind == NT_GNU_BUILD_ID && len >= 4 && field(12)? == u32::from_ne_bytes(*b"GNU\0") {
            return Some(Check { address, value: memory.u32(address)? as usize });
        }
        notes.start = aligned(address.checked_add(len)?)?;
    }
    None
}
