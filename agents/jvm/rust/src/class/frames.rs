//! Stack maps: the verifier's types at each offset that a jump can reach.
//! Inserted code has no jumps and no locals, so frames only move, and one is added for each new handler.

use super::bytes::{Put, Reader, narrow};
use super::refusal::{Outcome, Refusal};

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    /// By its tag: top, a primitive or null.
    Plain(u8),
    UninitializedThis,
    Object(u16),
    /// Made by the `new` at this offset.
    Uninitialized(u16),
}

impl Type {
    pub const INT: Self = Self::Plain(1);
    pub const LONG: Self = Self::Plain(4);

    pub fn slots(self) -> usize {
        if matches!(self, Self::Plain(3) | Self::LONG) { 2 } else { 1 }
    }

    fn parse(reader: &mut Reader<'_>) -> Outcome<Self> {
        Ok(match reader.u8()? {
            tag @ 0..=5 => Self::Plain(tag),
            6 => Self::UninitializedThis,
            7 => Self::Object(reader.u16()?),
            8 => Self::Uninitialized(reader.u16()?),
            _ => return Err(Refusal::Unreadable),
        })
    }

    fn write(self, out: &mut Vec<u8>) {
        match self {
            Self::Plain(tag) => out.u8(tag),
            Self::UninitializedThis => out.u8(6),
            Self::Object(class) => out.u8(7).u16(class),
            Self::Uninitialized(offset) => out.u8(8).u16(offset),
        };
    }
}

/// How a frame's locals differ from the last frame's.
pub enum Locals {
    /// 0 to 3.
    Fewer(u8),
    More(Vec<Type>),
    All(Vec<Type>),
}

pub struct Frame {
    pub offset: usize,
    pub locals: Locals,
    pub stack: Vec<Type>,
}

pub fn parse(table: &[u8]) -> Outcome<Vec<Frame>> {
    let mut least_offset = 0;
    Reader(table).list(|reader| {
        let kind = reader.u8()?;
        let delta = match kind {
            0..128 => u16::from(kind % 64),
            247.. => reader.u16()?,
            _ => return Err(Refusal::Unreadable),
        };
        let (locals, stack) = match kind {
            0..64 => (Locals::Fewer(0), Vec::new()),
            64..=247 => (Locals::Fewer(0), vec![Type::parse(reader)?]),
            248..=251 => (Locals::Fewer(251 - kind), Vec::new()),
            252..=254 => {
                (Locals::More((251..kind).map(|_| Type::parse(reader)).collect::<Outcome<_>>()?), Vec::new())
            }
            255 => (Locals::All(reader.list(Type::parse)?), reader.list(Type::parse)?),
        };
        let offset = least_offset + usize::from(delta);
        least_offset = offset + 1;
        Ok(Frame { offset, locals, stack })
    })
}

impl Frame {
    pub fn relocate(&mut self, moved: impl Fn(usize) -> Outcome<u16>) -> Outcome<()> {
        self.offset = moved(self.offset)?.into();
        let locals = match &mut self.locals {
            Locals::Fewer(_) => &mut [][..],
            Locals::More(types) | Locals::All(types) => types,
        };
        for item in locals.iter_mut().chain(&mut self.stack) {
            if let Type::Uninitialized(offset) = item {
                *offset = moved(usize::from(*offset))?;
            }
        }
        Ok(())
    }
}

pub fn to_bytes(frames: &[Frame]) -> Outcome<Vec<u8>> {
    let (mut out, mut least_offset) = (Vec::new(), 0);
    out.u16(narrow(frames.len())?);
    let put = |out: &mut Vec<u8>, types: &[Type]| types.iter().for_each(|item| item.write(out));
    for Frame { offset, locals, stack } in frames {
        let delta = narrow(offset.checked_sub(least_offset).ok_or(Refusal::Unreadable)?)?;
        least_offset = offset + 1;
        match locals {
            Locals::Fewer(0) if delta < 64 => _ = out.u8(delta as u8 + 64 * stack.len() as u8),
            Locals::Fewer(0) if stack.len() == 1 => _ = out.u8(247).u16(delta),
            Locals::Fewer(count) => _ = out.u8(251 - count).u16(delta),
            Locals::More(types) => put(out.u8(251 + types.len() as u8).u16(delta), types),
            Locals::All(types) => {
                put(out.u8(255).u16(delta).u16(types.len() as u16), types);
                out.u16(stack.len() as u16);
            }
        }
        put(&mut out, stack);
    }
    Ok(out)
}
