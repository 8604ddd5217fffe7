//! One step outwards by `.debug_frame`.

use super::memory::Memory;
use super::registers::{LR, PC, Registers, SP};
use gimli::{
    BaseAddresses, CfaRule, CieOrFde, DebugFrame, EndianSlice, FrameDescriptionEntry, LittleEndian, Register,
    RegisterRule, UnwindContext, UnwindSection,
};

type Slice<'a> = EndianSlice<'a, LittleEndian>;

pub struct Cfi<'a> {
    section: DebugFrame<Slice<'a>>,
    entries: Vec<FrameDescriptionEntry<Slice<'a>>>,
}

impl<'a> Cfi<'a> {
    /// The linker moves the entries of functions that it drops to address 0, where flash often is. So one there counts
    /// only if it has `size_at_zero`, that of a function which really is there.
    pub fn new(bytes: &'a [u8], size_at_zero: Option<u64>) -> Self {
        let (mut section, bases) = (DebugFrame::new(bytes, LittleEndian), BaseAddresses::default());
        section.set_address_size(4);
        let (mut all, mut entries) = (section.entries(&bases), Vec::new());
        while let Ok(Some(entry)) = all.next() {
            if let CieOrFde::Fde(partial) = entry {
                let entry = partial.parse(DebugFrame::cie_from_offset).ok();
                entries.extend(
                    entry.filter(|entry| entry.initial_address() != 0 || Some(entry.len()) == size_at_zero),
                );
            }
        }
        Self { section, entries }
    }

    /// `address` is that of an instruction in the frame's function.
    pub fn caller(&self, address: u32, own: &Registers, memory: &Memory) -> Option<Registers> {
        let entries = self.entries.iter().filter(|entry| entry.contains(address.into()));
        let entry = entries.max_by_key(|entry| entry.initial_address())?;
        let (mut context, bases) = (UnwindContext::new(), BaseAddresses::default());
        let row = entry.unwind_info_for_address(&self.section, &bases, &mut context, address.into()).ok()?;
        let value_of = |register: Register| *own.get(usize::from(register.0))?;
        let &CfaRule::RegisterAndOffset { register, offset } = row.cfa() else { return None };
        let frame = value_of(register)?.wrapping_add(offset as u32);
        let mut caller = *own;
        for (register, rule) in row.registers() {
            let Some(value) = caller.get_mut(usize::from(register.0)) else { continue };
            *value = match *rule {
                RegisterRule::SameValue => *value,
                RegisterRule::Offset(offset) => memory.word(frame.wrapping_add(offset as u32)),
                RegisterRule::ValOffset(offset) => Some(frame.wrapping_add(offset as u32)),
                RegisterRule::Register(other) => value_of(other),
                _ => None,
            };
        }
        (caller[SP], caller[PC]) = (Some(frame), caller[LR]);
        Some(caller)
    }
}
