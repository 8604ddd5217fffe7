//! The core registers of one frame.

pub const SP: usize = 13;
pub const LR: usize = 14;
pub const PC: usize = 15;

/// `None` where a value is not known, as when the dump lacks the place where it was saved.
pub type Registers = [Option<u32>; 16];

/// Takes the registers of a mask off the stack, the lowest first.
pub fn pop(registers: &mut Registers, mask: u16, word_at: impl Fn(u32) -> Option<u32>) -> Option<()> {
    let mut address = registers[SP]?;
    for number in (0..16).filter(|number| mask >> number & 1 != 0) {
        registers[number] = word_at(address);
        address = address.wrapping_add(4);
    }
    if mask >> SP & 1 == 0 {
        registers[SP] = Some(address);
    }
    Some(())
}
