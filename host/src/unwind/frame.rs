//! Where a walk is, and what one full step works with and comes to.

use super::cache::Rule;
use super::memory::{Memory, Window};
use super::registers::{Registers, SP};
use super::stack::Stack;
use core::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    /// The program counter is a return address.
    AfterCall,
    /// Likewise, but the stack pointer is only a lower bound, as after a frame record on AArch64.
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), expect(dead_code))]
    AfterFrameRecord,
    /// It is the address of the next instruction.
    Interrupted,
}

/// A frame, which a step turns into its caller's.
pub struct Frame<'a, 'stack> {
    pub pc: usize,
    pub position: Position,
    pub registers: &'a mut Registers,
    pub stack: &'a mut Stack<'stack>,
    pub stack_window: &'a mut Window,
    pub code: Memory<'a>,
    /// The functions of a program that has no table of them, and their entries.
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), expect(dead_code))]
    pub index: &'a [[usize; 2]],
    /// Set by a step if no call comes before the return address, which the kernel or a coroutine library planted.
    pub is_trampoline: bool,
    /// Set by a step if that is all there is to it, with the bytes of the table's entry that says so.
    pub rule: Option<(Rule, Range<usize>)>,
}

/// Why a frame has no caller.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Outermost,
    Cut,
    /// Its program counter is no address of code, so it is no frame.
    NotCode,
    /// Cached rules do not follow the register that it needs.
    UnknownRegister,
}

impl Frame<'_, '_> {
    /// An address inside the instruction.
    pub fn instruction(&self) -> usize {
        if self.position == Position::Interrupted { self.pc } else { self.pc.wrapping_sub(1) }
    }

    pub fn register(&self, number: usize) -> Result<usize, Stop> {
        self.registers.get(number).ok_or(Stop::UnknownRegister)
    }

    pub fn sp(&self) -> usize {
        self.registers.get(SP).unwrap_or(0)
    }

    pub fn word(&mut self, address: usize) -> Result<usize, Stop> {
        self.stack.word(address, self.stack_window).ok_or(Stop::Cut)
    }
}
