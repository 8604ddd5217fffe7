//! One walk up a stack.

use super::cache::{ADDRESS_MASK, Cache, CheckHash, Rule};
use super::frame::{Frame, Position, Stop};
use super::image::Check;
use super::images::Images;
use super::memory::{Direct, Memory};
use super::registers::{FP, IS_SUPPORTED, Start};
use super::scratch::{Borrowed, Pool, Scratch, step};
use super::stack::Stack;
use tracekit_core::stacks::CUT;

/// Zeros are a valid one.
pub struct Shared {
    pub cache: Cache,
    pool: Pool,
}

/// Where the registers other than the stack and frame pointers are.
#[derive(Clone, Copy, PartialEq)]
enum Others {
    AtStart,
    InScratch,
    Unknown,
}

pub struct Walk<'a> {
    shared: &'a Shared,
    images: &'a Images,
    start: Start<'a>,
    stack: Stack<'a>,
    borrowed: Option<Borrowed<'a>>,
    /// The libraries that were found to be still loaded, the latest first.
    checked: [Check; 2],
    /// The program counter, the stack pointer and the frame pointer.
    frame: [usize; 3],
    position: Position,
    others: Others,
    depth: usize,
}

impl<'a> Walk<'a> {
    #[inline(always)]
    pub fn new(shared: &'a Shared, images: &'a Images, start: Start<'a>, stack: Stack<'a>) -> Self {
        let (borrowed, checked, frame, depth) = Default::default();
        let (position, others) = (Position::AfterCall, Others::AtStart);
        Self { shared, images, start, stack, borrowed, checked, frame, position, others, depth }
    }

    /// Returns the depth. A zero follows the last entry.
    #[inline(always)]
    pub fn run(&mut self, out: &mut [u64]) -> usize {
        let Some((_, room)) = out.split_last_mut() else { return 0 };
        let mut stop = if IS_SUPPORTED { self.walk(room, true) } else { Stop::Cut };
        if stop == Stop::UnknownRegister {
            stop = self.walk(room, false);
        }
        if stop != Stop::Outermost {
            self.depth = room.len().min(self.depth + 1);
            room.get_mut(self.depth.wrapping_sub(1)).into_iter().for_each(|last| *last = CUT);
        }
        out.get_mut(self.depth).into_iter().for_each(|end| *end = 0);
        self.depth
    }

    #[inline(never)]
    fn walk(&mut self, out: &mut [u64], uses_cache: bool) -> Stop {
        (self.frame, self.others, self.depth) = (self.start.frame(), Others::AtStart, 0);
        self.position =
            if let Start::Call(_) = self.start { Position::AfterCall } else { Position::Interrupted };
        loop {
            if uses_cache
                && self.position == Position::AfterCall
                && let Err(stop) = self.cached_steps(out)
            {
                return stop;
            }
            if let Err(stop) = self.full_step(out) {
                return stop;
            }
        }
    }

    /// Goes on until a frame has no rule.
    #[inline(never)]
    fn cached_steps(&mut self, out: &mut [u64]) -> Result<(), Stop> {
        loop {
            self.usual_steps(out);
            let [pc, sp, mut fp] = self.frame;
            let pc = pc & ADDRESS_MASK;
            let Some((rule, check)) = self.shared.cache.get(pc) else { return Ok(()) };
            if check.address != 0 && check != self.checked[0] && !self.is_still_loaded(check) {
                return Ok(());
            }
            *out.get_mut(self.depth).ok_or(Stop::Cut)? = pc as u64;
            self.depth += 1;
            if rule == Rule::OUTERMOST {
                return Err(Stop::Outermost);
            }
            let place = rule.return_address_place(sp, fp);
            let callers_sp = rule.callers_sp(place);
            if !self.stack.may_follow(sp, callers_sp) {
                return Err(Stop::Cut);
            }
            let return_address = self.word(place).ok_or(Stop::Cut)?;
            if let Some(place) = rule.fp_place(place) {
                fp = self.word(place).unwrap_or(0);
            }
            (self.frame, self.others) = ([return_address, callers_sp, fp], Others::Unknown);
        }
    }

    /// The same for as long as nothing has to be checked or copied. It calls nothing, so all stays in registers.
    #[inline(never)]
    fn usual_steps(&mut self, out: &mut [u64]) {
        let ([mut pc, mut sp, mut fp], mut depth) = (self.frame, self.depth);
        let (cache, direct, passed) = (&self.shared.cache, self.stack.direct, CheckHash::of(self.checked[0]));
        let word = |address| direct.read(address).map(usize::from_ne_bytes);
        while let Some(entry) = out.get_mut(depth)
            && let Some(rule) = cache.get_trusted(pc & ADDRESS_MASK, passed)
            && let place = rule.return_address_place(sp, fp)
            && rule.callers_sp(place) > sp
            && let Some(return_address) = word(place)
            && let Some(callers_fp) = rule.fp_place(place).map_or(Some(fp), word)
        {
            (*entry, depth) = ((pc & ADDRESS_MASK) as u64, depth + 1);
            (pc, sp, fp) = (return_address, rule.callers_sp(place), callers_fp);
        }
        if depth != self.depth {
            (self.frame, self.depth, self.others) = ([pc, sp, fp], depth, Others::Unknown);
        }
    }

    #[inline(always)]
    fn word(&mut self, address: usize) -> Option<usize> {
        self.stack.direct.read(address).map(usize::from_ne_bytes).or_else(|| self.word_elsewhere(address))
    }

    #[cold]
    #[inline(never)]
    fn word_elsewhere(&mut self, address: usize) -> Option<usize> {
        self.stack.word(address, &mut scratch_of(&mut self.borrowed, self.shared)?.stack_window)
    }

    #[cold]
    #[inline(never)]
    fn is_still_loaded(&mut self, check: Check) -> bool {
        let ([latest, earlier], process) = (self.checked, self.stack.process);
        let mut has_same_bytes = || {
            let window = &mut scratch_of(&mut self.borrowed, self.shared)?.code_window;
            Some(
                Check::of_bytes(check.bytes(), &mut Memory { process, direct: Direct::default(), window })?
                    == check,
            )
        };
        let holds = check == earlier || check.holds(process).or_else(&mut has_same_bytes) == Some(true);
        if holds {
            self.checked = [check, latest];
        }
        holds
    }

    #[inline(never)]
    fn full_step(&mut self, out: &mut [u64]) -> Result<(), Stop> {
        let Scratch { registers, stack_window, code_window, image, workspace } =
            scratch_of(&mut self.borrowed, self.shared).ok_or(Stop::Cut)?;
        let ([pc, sp, fp], position, process) = (self.frame, self.position, self.stack.process);
        match core::mem::replace(&mut self.others, Others::InScratch) {
            Others::AtStart => self.start.load(registers),
            Others::InScratch => {}
            Others::Unknown => registers.set_only(sp, fp),
        }
        let (pc, code) =
            (pc & ADDRESS_MASK, Memory { process, direct: Direct::default(), window: code_window });
        let (stack, (is_trampoline, rule)) = (&mut self.stack, Default::default());
        let mut frame = Frame {
            pc,
            position,
            registers,
            stack,
            stack_window,
            code,
            index: self.images.index(),
            is_trampoline,
            rule,
        };
        let image = self.images.at(frame.instruction(), &mut frame.code, image);
        let outcome = match image {
            Some(image) if !image.code.contains(&frame.instruction()) => Err(Stop::NotCode),
            _ => {
                frame.code.direct = image.map(|image| image.direct).unwrap_or_default();
                step(&mut frame, image.map_or(0..0, |image| image.table.clone()), workspace)
            }
        };
        if let (Some(image), Some((rule, entry)), Position::AfterCall) = (image, frame.rule.take(), position)
        {
            // The library may have been replaced while its table was being read.
            let is_unchanged = |check: &Check| check.address == 0 || check.holds(process) == Some(true);
            let check = image
                .check
                .map_or_else(|| Check::of_bytes(entry, &mut frame.code), |it| Some(it).filter(is_unchanged));
            check.into_iter().for_each(|check| self.shared.cache.insert(pc, rule, check));
        }
        // A wild jump is worth showing, and a wild return address is not.
        let is_exact = position == Position::Interrupted || frame.is_trampoline;
        if outcome != Err(Stop::NotCode) || position == Position::Interrupted {
            // On 32-bit ARM, the lowest bit only says that the code is Thumb.
            let pc = if cfg!(target_arch = "arm") { pc & !1 } else { pc };
            *out.get_mut(self.depth).ok_or(Stop::Cut)? = (pc as u64).saturating_add(is_exact.into());
            self.depth += 1;
        }
        (self.frame, self.position) =
            ([frame.pc, frame.sp(), frame.registers.get(FP).unwrap_or(0)], frame.position);
        outcome
    }
}

#[inline(always)]
fn scratch_of<'a, 'shared>(
    borrowed: &'a mut Option<Borrowed<'shared>>,
    shared: &'shared Shared,
) -> Option<&'a mut Scratch> {
    if borrowed.is_none() {
        *borrowed = shared.pool.borrow();
    }
    Some(borrowed.as_mut()?.scratch)
}
