//! A step for code that has no call frame information, such as a JIT's.

use crate::unwind::frame::{Frame, Position, Stop};
use crate::unwind::memory::WORD;
use crate::unwind::registers::FP;

#[inline(never)]
pub fn step(frame: &mut Frame<'_, '_>) -> Result<(), Stop> {
    if frame.position == Position::Interrupted && step_without_frame(frame)?.is_some() {
        frame.position = Position::AfterCall;
        return Ok(());
    }
    let record = frame.register(FP)?;
    if !frame.stack.has_frame_at(frame.sp(), record) {
        return Err(Stop::Cut);
    }
    let callers_fp = frame.word(record)?;
    frame.pc = frame.word(record.wrapping_add(WORD))?;
    frame.registers.set_only(record.wrapping_add(2 * WORD), callers_fp);
    #[cfg(target_arch = "x86_64")]
    let position = Position::AfterCall;
    #[cfg(target_arch = "aarch64")]
    let position = Position::AfterFrameRecord;
    frame.position = position;
    Ok(())
}

/// At a function's very start and end, and in a stub, the frame pointer is still the caller's. `None` elsewhere.
#[cfg(target_arch = "x86_64")]
fn step_without_frame(frame: &mut Frame<'_, '_>) -> Result<Option<()>, Stop> {
    let pushed = match frame.code.read(frame.pc) {
        // endbr64, push rbp, ret, and a jump through a table
        Some([0xf3, 0x0f, 0x1e] | [0x55 | 0xc2 | 0xc3, ..] | [0xff, 0x25, _]) => 0,
        // mov rbp, rsp
        Some([0x48, 0x89, 0xe5] | [0x48, 0x8b, 0xec]) => WORD,
        _ => return Ok(None),
    };
    let place = frame.sp().wrapping_add(pushed);
    frame.pc = frame.word(place)?;
    frame.registers.set(crate::unwind::registers::SP, Some(place.wrapping_add(WORD)));
    Ok(Some(()))
}

#[cfg(target_arch = "aarch64")]
fn step_without_frame(frame: &mut Frame<'_, '_>) -> Result<Option<()>, Stop> {
    const RETURN: u32 = 0xd65f_03c0;
    const END_OF_STUB: u32 = 0xd61f_0220;
    /// `stp x29, x30, [sp, #N]!`, without N.
    const PUSH_RECORD: u32 = 0xa980_7bfd;
    let pc = frame.pc;
    let mut instruction = |index: usize| frame.code.u32(pc.wrapping_add(4 * index));
    let is_at_edge =
        instruction(0).is_some_and(|first| first == RETURN || first & 0xffc0_7fff == PUSH_RECORD);
    if !is_at_edge && !(0..4).any(|index| instruction(index) == Some(END_OF_STUB)) {
        return Ok(None);
    }
    frame.pc = frame.register(30)?;
    Ok(Some(()))
}

/// AArch64's kernel returns from a handler through two instructions that have no usable table. `None` for other code.
#[cfg(target_arch = "aarch64")]
#[inline(never)]
pub fn step_out_of_signal(frame: &mut Frame<'_, '_>) -> Option<Result<(), Stop>> {
    const SIGRETURN: [u32; 2] = [0xd280_1168, 0xd400_0001];
    /// Past the `siginfo_t`, the start of the context, and the address of any fault.
    const REGISTERS_OFFSET: usize = 128 + 176 + WORD;
    let is_at = |index: usize, word| {
        frame.code.process.word_equals(frame.pc.wrapping_add(4 * index), word) == Some(true)
    };
    if !SIGRETURN.into_iter().enumerate().all(|(index, word)| is_at(index, word)) {
        return None;
    }
    let first = frame.sp().wrapping_add(REGISTERS_OFFSET);
    (frame.is_trampoline, frame.position) = (true, Position::Interrupted);
    Some((0..=crate::unwind::registers::COUNT).try_for_each(|number| {
        // The program counter comes last.
        frame.pc = frame.word(first.wrapping_add(WORD * number))?;
        frame.registers.set(number, Some(frame.pc));
        Ok(())
    }))
}

#[cfg(target_arch = "x86_64")]
pub fn step_out_of_signal(_: &mut Frame<'_, '_>) -> Option<Result<(), Stop>> {
    None
}
