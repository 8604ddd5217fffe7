//! Finds where a constructor calls `super(...)` or `this(...)`.
//!
//! The verifier wants one kind of handler before that call, another after it, and none on it. As the verifier
//! does, this goes once through the code, and takes its state afresh from each stack map. All that it tracks
//! is which slots hold the unfinished `this`.

use super::bytes::Reader;
use super::code::Code;
use super::frames::{Frame, Locals, Type};
use super::instructions::{Instruction, opcode};
use super::phase::Phase;
use super::pool::Pool;
use super::refusal::{Outcome, Refusal};
use crate::numbers::MethodName;
use std::collections::{BTreeSet, HashMap};
use std::iter::repeat_n;

const MAX_OPEN_JUMPS: usize = 64;
const ODD: Refusal = Refusal::OddConstructor;

#[derive(Default)]
pub struct Construction<'a> {
    /// That of each instruction.
    pub phases: Vec<Phase>,
    /// What each delegating instruction calls.
    pub targets: Vec<MethodName<'a>>,
}

/// Where `this` is, until it is initialised.
#[derive(Clone)]
struct Unfinished {
    locals: BTreeSet<usize>,
    stack: Vec<bool>,
}

impl<'a> Construction<'a> {
    pub fn follow(code: &Code<'_>, descriptor: &[u8], pool: &Pool<'a>) -> Outcome<Self> {
        let mut locals = vec![Type::UninitializedThis];
        locals.extend(
            slots_of(descriptor)?.0.iter().map(|&slots| if slots == 2 { Type::LONG } else { Type::INT }),
        );
        let (mut found, mut frames) = (Self::default(), code.frames.iter().peekable());
        let (mut state, mut needs_frame) = (Unfinished::of(&locals, &[]), false);
        // The JVM drops the stack maps of classes that it does not verify. Early jumps then stand in for them.
        let mut after_jumps = HashMap::new();
        for instruction in &code.instructions {
            if let Some(Frame { locals: change, stack, .. }) =
                frames.next_if(|frame| frame.offset == instruction.offset)
            {
                match change {
                    Locals::Fewer(count) => locals.truncate(locals.len().saturating_sub(usize::from(*count))),
                    Locals::More(types) => locals.extend(types),
                    Locals::All(types) => locals.clone_from(types),
                }
                if locals.len() > code.max_locals.into() {
                    return Err(Refusal::Unreadable);
                }
                state = Unfinished::of(&locals, stack);
            } else if let Some(jumped) = after_jumps.remove(&instruction.offset) {
                state = Some(jumped);
            } else if needs_frame && state.is_some() {
                return Err(Refusal::NoStackMaps);
            }
            needs_frame = instruction.ends_a_path();
            let Some(unfinished) = &mut state else {
                found.phases.push(Phase::Normal);
                continue;
            };
            let target = unfinished.step(instruction, pool)?;
            // The early handler's stack map has `this` there.
            if !unfinished.locals.contains(&0) {
                return Err(ODD);
            }
            if code.frames.is_empty() && after_jumps.len() < MAX_OPEN_JUMPS {
                after_jumps.extend(instruction.near_target().map(|target| (target, unfinished.clone())));
            }
            found.phases.push(if target.is_some() { Phase::Delegating } else { Phase::Early });
            found.targets.extend(target);
            state = state.filter(|_| target.is_none());
        }
        Ok(found)
    }
}

impl Unfinished {
    fn of(locals: &[Type], stack: &[Type]) -> Option<Self> {
        let slots = |types: &[Type]| -> Vec<bool> {
            types.iter().flat_map(|&item| repeat_n(item == Type::UninitializedThis, item.slots())).collect()
        };
        let holders =
            slots(locals).into_iter().enumerate().filter_map(|(slot, is_this)| is_this.then_some(slot));
        let state = Self { locals: holders.collect(), stack: slots(stack) };
        (!state.locals.is_empty() || state.stack.contains(&true)).then_some(state)
    }

    fn pop(&mut self, count: usize) -> Outcome<Vec<bool>> {
        Ok(self.stack.split_off(self.stack.len().checked_sub(count).ok_or(ODD)?))
    }

    /// Returns the constructor that it calls, if it is the one that initialises `this`.
    fn step<'a>(
        &mut self,
        instruction: &Instruction<'_>,
        pool: &Pool<'a>,
    ) -> Outcome<Option<MethodName<'a>>> {
        let mut operands = Reader(instruction.operands);
        let is_wide = instruction.opcode == opcode::WIDE;
        let code = if is_wide { operands.u8()? } else { instruction.opcode };
        let mut local =
            || if is_wide { operands.u16().map(usize::from) } else { operands.u8().map(usize::from) };
        // Loads, stores and arithmetic come in the order int, long, float, double, and then reference.
        let width = |kind: u8| 1 + usize::from(kind % 2);
        let (pops, pushes) = match code {
            21..=25 => return Ok(self.load(local()?, width(code - 21))),
            26..=45 => return Ok(self.load(usize::from(code - 26) % 4, width((code - 26) / 4))),
            54..=58 => return self.store(local()?, width(code - 54)),
            59..=78 => return self.store(usize::from(code - 59) % 4, width((code - 59) / 4)),
            89..=94 => {
                let (copied, passed) = (1 + usize::from(code - 89) / 3, usize::from(code - 89) % 3);
                let top = self.pop(passed + copied)?;
                self.stack.extend(top[passed..].iter().chain(&top));
                return Ok(None);
            }
            95 => {
                let top = self.pop(2)?;
                self.stack.extend(top.iter().rev());
                return Ok(None);
            }
            178..=186 => return self.use_member(code, operands.u16()?, pool),
            197 => (operands.take(3)?[2].into(), 1),
            96..=115 => (2 * width(code), width(code)),
            120..=125 => (1 + width(code), width(code)),
            126..=131 => (2 * width(code), width(code)),
            _ => fixed_effect(code)?,
        };
        self.pop(pops)?;
        self.stack.extend(repeat_n(false, pushes));
        Ok(None)
    }

    fn load<T>(&mut self, slot: usize, width: usize) -> Option<T> {
        self.stack.extend((slot..slot + width).map(|slot| self.locals.contains(&slot)));
        None
    }

    fn store<T>(&mut self, first: usize, width: usize) -> Outcome<Option<T>> {
        for (slot, is_this) in (first..).zip(self.pop(width)?) {
            _ = if is_this { self.locals.insert(slot) } else { self.locals.remove(&slot) };
        }
        Ok(None)
    }

    fn use_member<'a>(&mut self, code: u8, number: u16, pool: &Pool<'a>) -> Outcome<Option<MethodName<'a>>> {
        let (class, name, descriptor) = pool.member(number)?;
        let (arguments, result) = slots_of(descriptor)?;
        let (pops, pushes) = match code {
            178 => (0, result),
            179 => (result, 0),
            180 => (1, result),
            181 => (1 + result, 0),
            _ => (arguments.iter().sum::<usize>() + usize::from(matches!(code, 182 | 183 | 185)), result),
        };
        let is_on_this = self.pop(pops)?.first() == Some(&true);
        self.stack.extend(repeat_n(false, pushes));
        let initialises = code == opcode::INVOKESPECIAL && name == b"<init>" && is_on_this;
        initialises.then(|| Ok([pool.class_name(class)?, name, descriptor])).transpose()
    }
}

/// The slots that an instruction pops and pushes.
fn fixed_effect(code: u8) -> Outcome<(usize, usize)> {
    Ok(match code {
        0 | 116..=119 | opcode::IINC | 134 | 138 | 139 | 143 | 145..=147 | 167 | 172..=177 | 200 => (0, 0),
        188..=190 | 192 | 193 => (1, 1),
        1..=8 | 11..=13 | 16..=19 | 187 => (0, 1),
        9 | 10 | 14 | 15 | 20 => (0, 2),
        46 | 48 | 50..=53 | 136 | 137 | 142 | 144 | 149 | 150 => (2, 1),
        47 | 49 => (2, 2),
        79 | 81 | 83..=86 => (3, 0),
        80 | 82 => (4, 0),
        87 | 153..=158 | 170 | 171 | opcode::ATHROW | 194 | 195 | 198 | 199 => (1, 0),
        88 | 159..=166 => (2, 0),
        133 | 135 | 140 | 141 => (1, 2),
        148 | 151 | 152 => (4, 1),
        _ => return Err(ODD),
    })
}

/// The slots of each argument, and of the result or the field.
fn slots_of(descriptor: &[u8]) -> Outcome<(Vec<usize>, usize)> {
    let (mut reader, mut arguments) = (Reader(descriptor), Vec::new());
    if descriptor.starts_with(b"(") {
        reader.u8()?;
        while !reader.0.starts_with(b")") {
            arguments.push(next_type(&mut reader)?);
        }
        reader.u8()?;
    }
    Ok((arguments, next_type(&mut reader)?))
}

fn next_type(reader: &mut Reader<'_>) -> Outcome<usize> {
    let first = reader.u8()?;
    let mut letter = first;
    while letter == b'[' {
        letter = reader.u8()?;
    }
    while letter == b'L' && reader.u8()? != b';' {}
    Ok(match first {
        b'V' => 0,
        b'J' | b'D' => 2,
        _ => 1,
    })
}
