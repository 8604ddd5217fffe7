//! A step on PowerPC, where each frame starts with the address of its caller's, and has its return address in that.

use super::frame::{Frame, Position, Stop};
use super::memory::WORD;
use super::registers::SP;
use core::ops::Range;

pub type Workspace = ();

pub fn step(frame: &mut Frame<'_, '_>, _table: Range<usize>, (): &mut Workspace) -> Result<(), Stop> {
    frame.code.process.word_equals(frame.pc & !3, 0).ok_or(Stop::NotCode)?;
    // An interrupted function may not have made its frame, and the chain would then skip its caller.
    if frame.position == Position::Interrupted {
        return Err(Stop::Cut);
    }
    let sp = frame.register(SP)?;
    let callers_sp = frame.word(sp)?;
    if !frame.stack.has_frame_at(frame.sp().saturating_add(WORD), callers_sp) {
        return Err(if callers_sp == 0 { Stop::Outermost } else { Stop::Cut });
    }
    if frame.word(callers_sp)? == 0 {
        return Err(Stop::Outermost);
    }
    frame.pc = frame.word(callers_sp.wrapping_add(WORD))?;
    frame.registers.set(SP, Some(callers_sp));
    if frame.stack.is_own(frame.pc) { Err(Stop::Cut) } else { Ok(()) }
}
