//! The stubs through which a module calls other modules' functions. They have no symbols.
//!
//! Linkers order and pad them as they like, so each stub's instructions are read. They jump through a slot of the
//! global offset table, and that slot's relocation names the function.

use super::file::{Elf, Section};
use crate::Error;
use crate::io::ReadAt;
use crate::memory::List;
use object::{Endian, elf};

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Unknown,
    /// By its index in the dynamic symbol table.
    Symbol(u32),
    /// The address of a function in this module, which chooses the callee.
    Resolver(u64),
}

#[derive(Clone, Copy)]
pub struct Stub {
    pub start: u64,
    pub size: u64,
    pub target: Target,
    slot: u64,
}

pub fn stubs(file: &mut Elf<impl ReadAt>) -> Result<List<Stub>, Error> {
    let mut stubs = List::<Stub>::new(file.sections.heap());
    let table =
        file.section_named(b".got.plt").or(file.section_named(b".got")).map_or(0, |table| table.address);
    for name in [&b".plt"[..], b".plt.sec", b".plt.got", b".iplt"] {
        let Some(section) = file.section_named(name) else { continue };
        let (code, mut offset) = (file.contents(section)?, 0);
        while let Some(rest) = code.get(offset..).filter(|rest| !rest.is_empty()) {
            let start = section.address.wrapping_add(offset as u64);
            let (step, found) = match file.machine {
                elf::EM_X86_64 | elf::EM_386 => (8, x86(rest, start, file.machine == elf::EM_386, table)),
                elf::EM_AARCH64 => (4, aarch64(rest, start)),
                elf::EM_ARM => (4, arm(rest, start)),
                _ => break,
            };
            let size = found.map_or(step, |(_, size)| size.min(rest.len()));
            if let Some((slot, _)) = found {
                stubs.push(Stub { start, size: size as u64, target: Target::Unknown, slot })?;
            }
            offset += size;
        }
    }
    stubs.sort_by_key(|stub| stub.slot);
    // The large table, of all other relocations, is read only if stubs are left over.
    for name in [&b".rela.plt"[..], b".rel.plt", b".rela.dyn", b".rel.dyn"] {
        let section =
            file.section_named(name).filter(|_| stubs.iter().any(|stub| stub.target == Target::Unknown));
        section.map_or(Ok(()), |section| find_targets(file, section, &mut stubs))?;
    }
    Ok(stubs)
}

fn find_targets(file: &mut Elf<impl ReadAt>, section: Section, stubs: &mut [Stub]) -> Result<(), Error> {
    let (bytes, has_addends) = (file.contents(section)?, section.kind == elf::SHT_RELA);
    let (word_size, symbol_shift) = if file.is_64 { (8, 32) } else { (4, 8) };
    let word = |index: usize| {
        let bytes = bytes.get(index.checked_mul(word_size)?..)?;
        match file.is_64 {
            true => Some(file.endian.read_u64_bytes(*bytes.first_chunk()?)),
            false => Some(file.endian.read_u32_bytes(*bytes.first_chunk()?).into()),
        }
    };
    let mut at = 0;
    while let (Some(slot), Some(info)) = (word(at), word(at + 1)) {
        let target = match (info >> symbol_shift) as u32 {
            0 => word(at + 2).filter(|_| has_addends).map_or(Target::Unknown, Target::Resolver),
            index => Target::Symbol(index),
        };
        let first = stubs.partition_point(|stub| stub.slot < slot);
        stubs
            .iter_mut()
            .skip(first)
            .take_while(|stub| stub.slot == slot)
            .for_each(|stub| stub.target = target);
        at += 2 + usize::from(has_addends);
    }
    Ok(())
}

/// `[endbr] [mov $index, %r11d or %ecx] [bnd] jmp *slot`. These functions return the slot and the stub's size.
fn x86(code: &[u8], start: u64, is_32: bool, table: u64) -> Option<(u64, usize)> {
    let mut rest = code;
    if let [0xf3, 0x0f, 0x1e, 0xfa | 0xfb, later @ ..] = rest {
        rest = later;
    }
    if let [0x41, 0xbb, _, _, _, _, later @ ..] | [0xb9, _, _, _, _, later @ ..] = rest {
        rest = later;
    }
    let (&[0xff, mode, a, b, c, d], rest) = rest.strip_prefix(b"\xf2").unwrap_or(rest).split_first_chunk()?
    else {
        return None;
    };
    let (displacement, len) = (i64::from(i32::from_le_bytes([a, b, c, d])), code.len() - rest.len());
    let slot = match (mode, is_32) {
        (0x25, false) => start.wrapping_add(len as u64).wrapping_add_signed(displacement),
        (0x25, true) => (displacement as u32).into(),
        (0xa3, true) => table.wrapping_add_signed(displacement),
        _ => return None,
    };
    // A stub that is bound lazily goes on with a `push`.
    Some((slot, if len > 8 || rest.first() == Some(&0x68) { 16 } else { 8 }))
}

fn instructions(code: &[u8]) -> impl Iterator<Item = u32> {
    code.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes))
}

/// `[bti c] adrp x16, page; ldr x17, [x16, #offset]; ...; br x17`
fn aarch64(code: &[u8], start: u64) -> Option<(u64, usize)> {
    const BTI_C: u32 = 0xd503_245f;
    const BR_X17: u32 = 0xd61f_0220;
    let skipped = usize::from(instructions(code).next()? == BTI_C);
    let mut rest = instructions(code).skip(skipped);
    let adrp = rest.next().filter(|adrp| adrp & 0x9f00_001f == 0x9000_0010)?;
    let load = rest.next().filter(|load| load & 0xffc0_03ff == 0xf940_0211)?;
    let pages = (((adrp >> 3 & 0x1f_fffc | adrp >> 29 & 3) << 11) as i32) >> 11;
    let page = (start.wrapping_add(4 * skipped as u64) & !0xfff).wrapping_add_signed(i64::from(pages) << 12);
    let count = skipped + 3 + rest.take(3).position(|instruction| instruction == BR_X17)?;
    Some((page.wrapping_add(u64::from(load >> 10 & 0xfff) * 8), 4 * count))
}

/// `add ip, pc, #a; add ip, ip, #b; ...; ldr pc, [ip, #c]!`
fn arm(code: &[u8], start: u64) -> Option<(u64, usize)> {
    let mut slot = (start as u32).wrapping_add(8);
    for (index, instruction) in instructions(code).take(4).enumerate() {
        match (index, instruction >> 12) {
            (0, 0xe28fc) | (1.., 0xe28cc) => {
                slot = slot.wrapping_add((instruction & 0xff).rotate_right(instruction >> 7 & 30));
            }
            (1.., 0xe5bcf) => return Some((slot.wrapping_add(instruction & 0xfff).into(), 4 * (index + 1))),
            _ => break,
        }
    }
    None
}
