//! Chooses how to step, and applies a row to a frame.

use super::entry::Entry;
use super::expression::evaluate;
use super::frame_pointer::{self, step_out_of_signal};
use super::rows::{Row, Rows, Saved};
use crate::unwind::cache::Rule;
use crate::unwind::frame::{Frame, Position, Stop};
use crate::unwind::registers::{FP, Registers, SP};
use core::ops::Range;

/// Zeros are a valid one.
pub struct Workspace {
    entry: Entry,
    rows: Rows,
    callers: Registers,
}

/// `table` is the module's `.eh_frame_hdr`, or empty.
#[inline(always)]
pub fn step(frame: &mut Frame<'_, '_>, table: Range<usize>, workspace: &mut Workspace) -> Result<(), Stop> {
    let (Workspace { entry, rows, callers }, address) = (workspace, frame.instruction());
    let has_entry = entry.find(&mut frame.code, &table, frame.index, address).is_some();
    if (!has_entry || entry.is_signal_frame)
        && let Some(outcome) = step_out_of_signal(frame)
    {
        return outcome;
    }
    if has_entry {
        rows.run_to(&mut frame.code, entry, address).ok_or(Stop::Cut)?;
        return apply(frame, entry, &rows.current, callers);
    }
    // Only the function at the bottom of a coroutine is returned to at its first instruction.
    if frame.position != Position::Interrupted
        && entry.find(&mut frame.code, &table, frame.index, frame.pc).is_some()
    {
        frame.is_trampoline = true;
        return Err(Stop::Outermost);
    }
    if table.is_empty()
        && (frame.stack.is_own(address) || frame.code.process.word_equals(address & !3, 0).is_none())
    {
        return Err(Stop::NotCode);
    }
    frame_pointer::step(frame)
}

#[inline(never)]
fn apply(frame: &mut Frame<'_, '_>, entry: &Entry, row: &Row, callers: &mut Registers) -> Result<(), Stop> {
    let return_address = *row.saved.get(entry.return_column).ok_or(Stop::Cut)?;
    frame.is_trampoline = entry.is_signal_frame;
    frame.rule = rule_for(row, return_address)
        .filter(|_| !entry.is_signal_frame)
        .map(|rule| (rule, entry.address..entry.instructions.end));
    let (sp, was_interrupted) = (frame.sp(), frame.position == Position::Interrupted);
    match return_address {
        Saved::Undefined => return Err(Stop::Outermost),
        Saved::Unchanged if !was_interrupted => return Err(Stop::Cut),
        _ => {}
    }
    let cfa = match (row.cfa_expression, row.saved[FP]) {
        // A function that has saved the frame pointer has pointed it at that place.
        (0, Saved::AtOffset(offset))
            if frame.position == Position::AfterFrameRecord && row.cfa_register == SP as u32 =>
        {
            frame.register(FP)?.wrapping_add_signed(-(offset as isize))
        }
        (0, _) => frame.register(row.cfa_register as usize)?.wrapping_add_signed(row.cfa_offset as isize),
        (place, _) => evaluate(frame, entry.address.wrapping_add_signed(place as isize), None)?,
    };
    for (number, &saved) in row.saved.iter().enumerate() {
        let value = match (saved, number) {
            (Saved::Unchanged, SP) => Ok(cfa),
            _ => value_of(frame, entry, cfa, number, saved),
        };
        match value {
            Err(stop) if number == SP || number == entry.return_column => return Err(stop),
            Err(Stop::UnknownRegister) if number == FP && saved != Saved::Unchanged => {
                return Err(Stop::UnknownRegister);
            }
            _ => callers.set(number, value.ok()),
        }
    }
    *frame.registers = *callers;
    frame.pc = frame.register(entry.return_column)?;
    frame.position = if entry.is_signal_frame { Position::Interrupted } else { Position::AfterCall };
    if entry.is_signal_frame || was_interrupted || frame.stack.may_follow(sp, frame.sp()) {
        Ok(())
    } else {
        Err(Stop::Cut)
    }
}

fn value_of(
    frame: &mut Frame<'_, '_>,
    entry: &Entry,
    cfa: usize,
    number: usize,
    saved: Saved,
) -> Result<usize, Stop> {
    let mut expression =
        |place: i32| evaluate(frame, entry.address.wrapping_add_signed(place as isize), Some(cfa));
    let address = match saved {
        Saved::Unchanged => return frame.register(number),
        Saved::Undefined => return Err(Stop::Cut),
        Saved::InRegister(other) => return frame.register(other as usize),
        Saved::IsOffset(offset) => return Ok(cfa.wrapping_add_signed(offset as isize)),
        Saved::IsExpression(place) => return expression(place),
        Saved::AtOffset(offset) => cfa.wrapping_add_signed(offset as isize),
        Saved::AtExpression(place) => expression(place)?,
    };
    // An epilogue's rows do not tell of each pop, and a saved copy of the stack lacks what has been popped.
    frame.word(address).or_else(|stop| if address < frame.sp() { frame.register(number) } else { Err(stop) })
}

/// For the usual frame, which only the stack or frame pointer describes.
fn rule_for(row: &Row, return_address: Saved) -> Option<Rule> {
    let fp = match row.saved[FP] {
        _ if return_address == Saved::Undefined => return Some(Rule::OUTERMOST),
        Saved::Unchanged => None,
        Saved::AtOffset(offset) => Some(offset),
        _ => return None,
    };
    match (return_address, row.cfa_register as usize, row.cfa_expression, row.saved[SP]) {
        (Saved::AtOffset(offset), base @ (SP | FP), 0, Saved::Unchanged) => {
            Rule::new(base == FP, row.cfa_offset, offset, fp)
        }
        _ => None,
    }
}
