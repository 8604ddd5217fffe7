//! Wraps a method's code: something at its start, before each return, and when an exception leaves it.

use super::attributes::{Attribute, read_attributes, write_attributes};
use super::bytes::{Put, Reader, narrow};
use super::frames::{self, Frame, Locals, Type};
use super::instructions::{self, Instruction, opcode};
use super::phase::Phase;
use super::pool::Pool;
use super::refusal::{Outcome, Refusal};

const STACK_MAPS: &str = "StackMapTable";
/// What the entry's code may need. The other pieces need one slot or two above what is there.
const ENTRY_STACK: u16 = 3;

/// Each piece is straight code that leaves the stack and the locals as they were.
#[derive(Default)]
pub struct Wrapper {
    pub entry: Vec<u8>,
    pub exit: Vec<u8>,
    pub unwind: Vec<u8>,
    /// For a constructor, that of each instruction.
    pub phases: Vec<Phase>,
    /// What goes before and after each instruction that is `Phase::Delegating`, in order.
    pub around_delegations: Vec<[Vec<u8>; 2]>,
}

struct Handler {
    start: u16,
    end: u16,
    target: u16,
    catches: u16,
}

pub struct Code<'a> {
    pub(super) instructions: Vec<Instruction<'a>>,
    pub(super) frames: Vec<Frame>,
    pub(super) max_locals: u16,
    max_stack: u16,
    len: usize,
    handlers: Vec<Handler>,
    attributes: Vec<Attribute<'a>>,
    has_stack_maps: bool,
}

/// One old instruction, and what is put around it.
struct Piece<'a> {
    before: &'a [u8],
    instruction: &'a Instruction<'a>,
    after: &'a [u8],
    phase: Phase,
}

/// The new offset for each old one, that of the code's end included.
struct Moves(Vec<Option<u16>>);

impl Moves {
    fn of(&self, old: usize) -> Outcome<u16> {
        self.0.get(old).copied().flatten().ok_or(Refusal::Unreadable)
    }

    /// For debug tables, which may point inside an instruction. What began with the method still does.
    fn near(&self, old: u16) -> u16 {
        let up_to = self.0.iter().take(usize::from(old) + 1);
        if old == 0 { 0 } else { up_to.rev().find_map(|&new| new).unwrap_or(0) }
    }
}

impl<'a> Code<'a> {
    pub fn parse(body: &'a [u8], pool: &Pool<'_>, has_stack_maps: bool) -> Outcome<Self> {
        let mut reader = Reader(body);
        let (max_stack, max_locals, len) = (reader.u16()?, reader.u16()?, reader.u32()? as usize);
        let instructions = instructions::split(reader.take(narrow(len)?.into())?)?;
        let handlers = reader.list(|entry| {
            Ok(Handler {
                start: entry.u16()?,
                end: entry.u16()?,
                target: entry.u16()?,
                catches: entry.u16()?,
            })
        })?;
        let attributes = read_attributes(&mut reader)?;
        // The JVM does not read this attribute in an older class.
        let is_map = |attribute: &&Attribute<'_>| pool.text(attribute.name) == Ok(STACK_MAPS.as_bytes());
        let table = attributes.iter().find(is_map).filter(|_| has_stack_maps);
        let frames = table.map_or(Ok(Vec::new()), |table| frames::parse(&table.body))?;
        Ok(Self { instructions, frames, max_locals, max_stack, len, handlers, attributes, has_stack_maps })
    }

    pub fn only_returns(&self) -> bool {
        matches!(self.instructions[..], [Instruction { opcode: opcode::RETURN, .. }])
    }

    /// Whether it calls a static method of `class` that has one of these names.
    pub fn calls_any(&self, class: &str, names: &[&str], pool: &Pool<'_>) -> bool {
        let is_wanted = |call: &Instruction<'_>| {
            let (owner, name, _) = pool.member(Reader(call.operands).u16()?)?;
            Ok(pool.class_name(owner)? == class.as_bytes()
                && names.iter().any(|wanted| wanted.as_bytes() == name))
        };
        let mut calls =
            self.instructions.iter().filter(|instruction| instruction.opcode == opcode::INVOKESTATIC);
        calls.any(|call| is_wanted(call) == Outcome::Ok(true))
    }

    /// The body of the new `Code` attribute.
    pub fn wrapped(mut self, wrapper: &Wrapper, pool: &mut Pool<'_>) -> Outcome<Vec<u8>> {
        let mut frames = std::mem::take(&mut self.frames);
        let pieces = self.pieces(wrapper);
        let moves = self.lay_out(&pieces, wrapper.entry.len())?;
        let moved = |old| moves.of(old);
        let (mut code, stretches) = write_pieces(&wrapper.entry, &pieces, &moves)?;
        frames.iter_mut().try_for_each(|frame| frame.relocate(moved))?;

        let mut handlers = Vec::new();
        for &Handler { start, end, target, catches } in &self.handlers {
            let [start, end, target] = [start, end, target].map(|old| moved(old.into()));
            handlers.push(Handler { start: start?, end: end?, target: target?, catches });
        }
        // The new handlers come last, so that the method's own are tried first.
        for (phase, locals) in [(Phase::Early, vec![Type::UninitializedThis]), (Phase::Normal, Vec::new())] {
            let (target, old_count) = (narrow(code.len())?, handlers.len());
            let own = stretches.iter().filter(|stretch| stretch.phase == phase);
            handlers.extend(own.map(|&Stretch { start, end, .. }| Handler {
                start,
                end,
                target,
                catches: 0,
            }));
            if handlers.len() > old_count {
                let stack = vec![Type::Object(pool.add_class("java/lang/Throwable")?)];
                frames.push(Frame { offset: code.len(), locals: Locals::All(locals), stack });
                code.bytes(&wrapper.unwind).u8(opcode::ATHROW);
            }
        }

        let mut out = Vec::new();
        let max_stack = self.max_stack.checked_add(2).ok_or(Refusal::TooLarge)?.max(ENTRY_STACK);
        out.u16(max_stack).u16(self.max_locals).u32(narrow(code.len())?.into()).bytes(&code);
        out.u16(narrow(handlers.len())?);
        for Handler { start, end, target, catches } in handlers {
            out.u16(start).u16(end).u16(target).u16(catches);
        }
        let mut attributes = self.debug_tables(pool, &moves)?;
        if self.has_stack_maps {
            attributes.push(Attribute {
                name: pool.add_text(STACK_MAPS)?,
                body: frames::to_bytes(&frames)?.into(),
            });
        }
        narrow(attributes.len())?;
        write_attributes(&mut out, &attributes);
        Ok(out)
    }

    fn pieces<'b>(&'b self, wrapper: &'b Wrapper) -> Vec<Piece<'b>> {
        let (mut phases, mut delegations) = (wrapper.phases.iter(), wrapper.around_delegations.iter());
        let piece = |instruction: &'b Instruction<'b>| {
            let phase = phases.next().copied().unwrap_or(Phase::Normal);
            let (before, after) = match (phase == Phase::Delegating).then(|| delegations.next()).flatten() {
                Some([before, after]) => (&before[..], &after[..]),
                None if instruction.is_return() => (&wrapper.exit[..], &[][..]),
                None => Default::default(),
            };
            Piece { before, instruction, after, phase }
        };
        self.instructions.iter().map(piece).collect()
    }

    /// A jump to an instruction lands on what is put before it; one to the first stays behind the entry.
    fn lay_out(&self, pieces: &[Piece<'_>], mut offset: usize) -> Outcome<Moves> {
        let mut moves = vec![None; self.len + 1];
        for Piece { before, instruction, after, .. } in pieces {
            moves[instruction.offset] = Some(narrow(offset)?);
            offset += before.len();
            offset += instruction.len_at(offset) + after.len();
        }
        moves[self.len] = Some(narrow(offset)?);
        Ok(Moves(moves))
    }

    /// The JVM reads no other attribute of code, and the offsets in an unknown one would now be wrong.
    fn debug_tables(&self, pool: &Pool<'_>, moves: &Moves) -> Outcome<Vec<Attribute<'static>>> {
        let mut tables = Vec::new();
        for Attribute { name, body } in &self.attributes {
            let has_lengths = match pool.text(*name)? {
                b"LineNumberTable" => false,
                b"LocalVariableTable" | b"LocalVariableTypeTable" => true,
                _ => continue,
            };
            let (mut out, mut reader) = (Vec::new(), Reader(body));
            let count = reader.u16()?;
            out.u16(count);
            for _ in 0..count {
                let start = reader.u16()?;
                out.u16(moves.near(start));
                if has_lengths {
                    out.u16(moves.near(start.saturating_add(reader.u16()?)) - moves.near(start));
                }
                out.bytes(reader.take(if has_lengths { 6 } else { 2 })?);
            }
            tables.push(Attribute { name: *name, body: out.into() });
        }
        Ok(tables)
    }
}

/// New code that is all in one phase.
struct Stretch {
    phase: Phase,
    start: u16,
    end: u16,
}

fn write_pieces(entry: &[u8], pieces: &[Piece<'_>], moves: &Moves) -> Outcome<(Vec<u8>, Vec<Stretch>)> {
    let (mut code, mut stretches) = (entry.to_vec(), Vec::<Stretch>::new());
    let mut start = narrow(code.len())?;
    let mut mark = |code: &[u8], phase: Phase| {
        let end = narrow(code.len())?;
        match stretches.last_mut() {
            Some(last) if last.phase == phase => last.end = end,
            _ => stretches.extend((end > start).then_some(Stretch { phase, start, end })),
        }
        start = end;
        Ok(())
    };
    for &Piece { before, instruction, after, phase } in pieces {
        let [first, last] =
            if phase == Phase::Delegating { [Phase::Early, Phase::Normal] } else { [phase; 2] };
        mark(code.bytes(before), first)?;
        instruction.write(&mut code, |old| moves.of(old))?;
        mark(&code, phase)?;
        mark(code.bytes(after), last)?;
    }
    Ok((code, stretches))
}
