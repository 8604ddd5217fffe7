//! Walks from a fault outwards, through calls and exceptions.

use super::cfi::Cfi;
use super::memory::Memory;
use super::record::FaultRecord;
use super::registers::{LR, PC, Registers, SP, pop};
use super::thumb::{Call, call_before};
use super::{exidx, thumb};
use crate::symbolizer::LoadedImage;
use tracekit_core::symbols::Symbols;

const DEPTH_LIMIT: usize = 4096;
/// What LR holds at reset, and what some RTOSes start a task with.
const NO_CALLER: u32 = u32::MAX;

/// The bits of EXC_RETURN, a return address that ends an exception.
const IS_EXC_RETURN: u32 = 0xff00_0000;
const USES_PSP: u32 = 1 << 2;
const TO_THREAD: u32 = 1 << 3;
const HAS_NO_FPU_STATE: u32 = 1 << 4;
const HAS_NO_CALLEE_STATE: u32 = 1 << 5;
/// r0 to r3, r12, lr and pc, before xPSR.
const STACKED: u16 = 0xd00f;
/// r4 to r11, after a signature and a spare word.
const CALLEE_SAVED: u16 = 0x0ff0;
const FPU_STATE_BYTES: u32 = 72;
/// The bits of the stacked xPSR.
const EXCEPTION_NUMBER: u32 = 0x1ff;
const WAS_REALIGNED: u32 = 1 << 9;

#[derive(Clone, Copy)]
pub struct RawFrame {
    /// A return address or, if an exception stopped it, that of the next instruction.
    pub address: u32,
    pub stopped_by: Option<u32>,
    pub is_in_thread: bool,
    /// It was found with no table, and could not be confirmed.
    pub is_guess: bool,
}

impl RawFrame {
    /// An address inside the instruction.
    pub fn instruction(&self) -> u32 {
        self.address.wrapping_sub(self.stopped_by.is_none().into())
    }
}

/// Why there are no more frames, though the stack goes on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    FrameNotPushed,
    NotInDump(u32),
    NoTable,
    Corrupt,
    ReturnsToZero,
    TooDeep,
}

pub struct Unwinder<'a> {
    image: &'a LoadedImage,
    symbols: &'a Symbols,
    memory: &'a Memory,
    cfi: Cfi<'a>,
}

enum Step {
    Caller(Registers, bool),
    Outermost,
}

impl<'a> Unwinder<'a> {
    pub fn new(
        image: &'a LoadedImage,
        symbols: &'a Symbols,
        debug_frame: &'a [u8],
        memory: &'a Memory,
    ) -> Self {
        let cfi = Cfi::new(debug_frame, symbols.lookup(0).map(|symbol| symbol.size));
        Self { image, symbols, memory, cfi }
    }

    /// Adds the frames, the innermost first.
    pub fn unwind(&self, fault: &FaultRecord, frames: &mut Vec<RawFrame>) -> Result<(), Stop> {
        if fault.has_no_frame() {
            return Err(Stop::FrameNotPushed);
        }
        let mut registers: Registers = [None; 16];
        registers[4..12].copy_from_slice(&fault.r4_to_r11.map(Some));
        (registers[SP], registers[PC]) = (Some(fault.msp), Some(fault.exc_return));
        let (mut exception, mut is_in_thread, mut is_guess) = (fault.exception, false, false);
        while frames.len() < DEPTH_LIMIT {
            let (mut address, mut stopped_by) = (registers[PC].ok_or(Stop::Corrupt)?, None);
            if address >= IS_EXC_RETURN {
                if is_in_thread {
                    return Err(Stop::Corrupt);
                }
                (is_in_thread, stopped_by) = (address & TO_THREAD != 0, Some(exception));
                exception = self.leave_exception(&mut registers, address, fault.psp)?;
                address = registers[PC].ok_or(Stop::Corrupt)?;
            }
            let frame = RawFrame { address: address & !1, stopped_by, is_in_thread, is_guess };
            frames.push(frame);
            match self.step(frame, &registers)? {
                Step::Caller(caller, is_unconfirmed) => {
                    // What rests on a guess is one too, until a call confirms it.
                    is_guess &= !self.is_call_of(self.function_at(frame.instruction()), frame, &caller);
                    (registers, is_guess) = (caller, is_guess || is_unconfirmed);
                }
                Step::Outermost => return Ok(()),
            }
            // The call has overwritten it.
            registers[LR] = None;
        }
        Err(Stop::TooDeep)
    }

    /// Takes off the stack what the processor pushed. Returns the exception that was being handled before, or 0.
    fn leave_exception(&self, registers: &mut Registers, exc_return: u32, psp: u32) -> Result<u32, Stop> {
        let start = if exc_return & USES_PSP != 0 { psp } else { registers[SP].ok_or(Stop::Corrupt)? };
        let mut take = || {
            registers[SP] = Some(start);
            if exc_return & HAS_NO_CALLEE_STATE == 0 {
                registers[SP] = Some(start.wrapping_add(8));
                pop(registers, CALLEE_SAVED, |at| self.memory.word(at))?;
            }
            pop(registers, STACKED, |at| self.memory.word(at))?;
            let (at, _) = registers[SP].zip(registers[PC])?;
            let status = self.memory.word(at)?;
            let fpu_bytes = if exc_return & HAS_NO_FPU_STATE == 0 { FPU_STATE_BYTES } else { 0 };
            registers[SP] =
                Some(at.wrapping_add(4 + fpu_bytes + if status & WAS_REALIGNED != 0 { 4 } else { 0 }));
            Some(status & EXCEPTION_NUMBER)
        };
        take().ok_or(Stop::NotInDump(start))
    }

    fn function_at(&self, address: u32) -> Option<u32> {
        self.symbols.lookup(address.into()).map(|symbol| symbol.start as u32)
    }

    fn step(&self, frame: RawFrame, own: &Registers) -> Result<Step, Stop> {
        let (address, memory) = (frame.instruction(), self.memory);
        let function = self.function_at(address);
        // A jump through a null pointer may land in the vector table, or in any function at 0.
        if frame.is_in_thread && address != 0 && function == Some(self.image.entry & !1) {
            return Ok(Step::Outermost);
        }
        let by_epilogue = frame
            .stopped_by
            .and(function)
            .and_then(|_| thumb::after_epilogue(self.image, address, own, memory));
        let by_cfi = || self.cfi.caller(address, own, memory);
        let by_exidx = || function.and_then(|_| exidx::caller(self.image, address, own, memory));
        let by_prologue = || thumb::caller(self.image, (function?, frame.address), own, memory);
        let as_leaf = || own[LR].map(|_| std::array::from_fn(|at| own[if at == PC { LR } else { at }]));
        // ARM's tables are wrong where an exception has stopped a prologue or an epilogue.
        let exact = by_epilogue.or_else(by_cfi).or_else(|| by_exidx().filter(|_| frame.stopped_by.is_none()));
        if let Some(caller) = exact {
            return self.judge(frame, own, caller);
        }
        let candidates = [by_prologue(), by_exidx(), as_leaf()];
        let mut steps =
            candidates.into_iter().flatten().filter(|caller| caller[PC].is_some_and(|pc| pc != 0));
        if let Some(caller) = steps.clone().find(|caller| self.is_call_of(function, frame, caller)) {
            return Ok(Step::Caller(caller, false));
        }
        let is_agreed =
            candidates[0].zip(candidates[1]).is_some_and(|(a, b)| (a[SP], a[PC]) == (b[SP], b[PC]));
        match steps.find_map(|caller| self.judge(frame, own, caller).ok()) {
            Some(Step::Caller(caller, _)) => Ok(Step::Caller(caller, !is_agreed)),
            Some(Step::Outermost) => Ok(Step::Outermost),
            None => Err(Stop::NoTable),
        }
    }

    /// Whether the caller is just past a call of this very function, or of the wild address that it stopped at.
    fn is_call_of(&self, function: Option<u32>, frame: RawFrame, caller: &Registers) -> bool {
        match caller[PC].and_then(|address| call_before(self.image, address & !1)) {
            Some(Call::To(target)) => Some(target) == function,
            Some(Call::Through(register)) => {
                frame.stopped_by.is_some()
                    && caller[register].is_some_and(|target| target & !1 == frame.address)
            }
            None => false,
        }
    }

    fn judge(&self, frame: RawFrame, own: &Registers, caller: Registers) -> Result<Step, Stop> {
        let (sp, own_sp) = caller[SP].zip(own[SP]).ok_or(Stop::Corrupt)?;
        let Some(address) = caller[PC] else {
            // A function that never returns need not save where to.
            let is_in_dump = self.memory.word(sp.wrapping_sub(4)).is_some();
            return Err(if is_in_dump { Stop::NoTable } else { Stop::NotInDump(sp) });
        };
        if address == 0 {
            return Err(Stop::ReturnsToZero);
        }
        if address == NO_CALLER {
            let is_outermost = frame.is_in_thread && self.function_at(frame.instruction()).is_some();
            return if is_outermost { Ok(Step::Outermost) } else { Err(Stop::Corrupt) };
        }
        let (call, code) = (call_before(self.image, address & !1), address & !1);
        // An RTOS starts a task as if the start of a function, which catches its return, had called it.
        let starts_a_task = frame.is_in_thread
            && self.function_at(code) == Some(code)
            && !self.is_call_of(self.function_at(frame.instruction()), frame, &caller);
        match call {
            _ if sp < own_sp => Err(Stop::Corrupt),
            _ if address >= IS_EXC_RETURN && !frame.is_in_thread => Ok(Step::Caller(caller, false)),
            _ if address & 1 == 0 => Err(Stop::Corrupt),
            None | Some(Call::To(_)) if starts_a_task => Ok(Step::Outermost),
            Some(_) => Ok(Step::Caller(caller, false)),
            None => Err(Stop::Corrupt),
        }
    }
}

/// Whatever an ELF file and a dump hold, the walk ends.
pub fn fuzz(elf: &[u8], dump: &[u8]) {
    let symbols = Symbols::from_bytes(elf, tracekit_core::memory::Heap::GLOBAL);
    if let (Some(image), Ok(symbols), Ok((memory, fault))) =
        (LoadedImage::parse(elf), symbols, Memory::of(dump))
    {
        // The dump stands in for the section, so that it changes as often.
        _ = Unwinder::new(&image, &symbols, dump, &memory).unwind(&fault, &mut Vec::new());
        fault.describe();
    }
}
