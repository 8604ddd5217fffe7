//! Chooses a parser by content. A text format is known by one of its first two lines, by a marker line that
//! may be megabytes in, or by its rows. Its parser gets the lines from there on.

use super::format::Format;
use super::{armlink, gnu, iar, jit, jitdump, lld, nm};
use crate::io::{Source, Window, for_each_line_from};
use crate::memory::Heap;
use crate::symbols::builder::Builder;
use crate::symbols::symbol::Completeness;
use crate::text::skip_blanks;
use crate::{Cause, Error};

const BUFFER_BYTES: usize = 1 << 12;

/// Only a jitdump file can be read as of a `time`.
pub fn read(
    source: &mut dyn Source,
    time: Option<u64>,
    builder: &mut Builder,
    heap: Heap,
) -> Result<Completeness, Error> {
    let mut window = Window::new(heap, BUFFER_BYTES)?;
    window.fill(source, jitdump::MAGIC_BYTES)?;
    if let Some(order) = jitdump::ByteOrder::of(window.bytes()) {
        return jitdump::read(window, source, order, time, builder, heap);
    }
    if time.is_some() {
        return Err(Cause::NotAJitdump.into());
    }
    let follows_hole = skip_hole(&mut window, source)?;
    read_text(window, source, follows_hole, builder, heap)
}

/// Gives all that a jitdump file, a perf map or Mono's log has, also what was replaced. True if it has times.
pub fn for_each_jit_record(
    source: &mut dyn Source,
    heap: Heap,
    each: &mut dyn FnMut(jitdump::JitRecord<'_>) -> Result<(), Cause>,
) -> Result<bool, Error> {
    let mut window = Window::new(heap, BUFFER_BYTES)?;
    window.fill(source, jitdump::MAGIC_BYTES)?;
    if let Some(order) = jitdump::ByteOrder::of(window.bytes()) {
        return jitdump::for_each_record(window, source, order, each).map(|_| true);
    }
    skip_hole(&mut window, source)?;
    let read = for_each_line_from(window, source, heap, |line, _| {
        let Some((start, size, name)) = jit::method_in(line) else { return Ok(()) };
        each(jitdump::JitRecord { time: 0, id: 0, start, size, name, moved_from: None })
    });
    read.map(|()| false)
}

/// A log that is emptied while its writer keeps its offset starts with that many NULs. Returns whether it did.
fn skip_hole(window: &mut Window, source: &mut dyn Source) -> Result<bool, Cause> {
    let has_hole = window.bytes().first() == Some(&0);
    while window.bytes().first() == Some(&0) {
        window.take(window.bytes().iter().take_while(|&&byte| byte == 0).count());
        window.fill(source, 1)?;
    }
    Ok(has_hole)
}

fn read_text(
    window: Window,
    source: &mut dyn Source,
    follows_hole: bool,
    builder: &mut Builder,
    heap: Heap,
) -> Result<Completeness, Error> {
    let mut recogniser =
        Recogniser { parser: None, lines: 0, follows_hole, gnu: gnu::Parser::new(heap), heap };
    let outcome = for_each_line_from(window, source, heap, |line, is_ended| {
        if recogniser.parser.is_none() {
            recogniser.line(line, is_ended, builder)?;
        }
        // The largest files are these, and a direct call is faster.
        if is_ended && matches!(recogniser.parser, Some(Parser::Gnu)) {
            return recogniser.gnu.line(line, builder);
        }
        match recogniser.format() {
            Some(format) if is_ended => format.line(line, builder),
            Some(format) => format.unended_line(line, builder),
            None => Ok(()),
        }
    });
    let is_empty = recogniser.lines == 0 && !follows_hole;
    match (recogniser.format(), outcome) {
        (None, Ok(())) if is_empty => Err(Cause::EmptySource.into()),
        (None, Ok(()) | Err(Error { cause: Cause::LineTooLong, .. })) => Err(Cause::UnknownMapFormat.into()),
        (_, Err(error)) => Err(error),
        (Some(format), Ok(())) => Ok(format.finish(builder)?),
    }
}

struct Recogniser {
    parser: Option<Parser>,
    /// How many of the first two that are not blank have gone by.
    lines: u8,
    follows_hole: bool,
    /// It reads along, because GNU ld and gold translate their headings.
    gnu: gnu::Parser,
    heap: Heap,
}

enum Parser {
    /// The recogniser's own.
    Gnu,
    Lld(lld::Parser),
    Armlink(armlink::Parser),
    Iar(iar::Parser),
    PerfMap(jit::PerfMap),
    MonoLog(jit::MonoLog),
    Nm(nm::Parser),
}

impl Recogniser {
    /// Sets the parser, if this line tells which.
    fn line(&mut self, line: &[u8], is_ended: bool, builder: &mut Builder) -> Result<(), Cause> {
        let text = skip_blanks(line);
        if self.gnu.recognises(line, builder)? {
            self.parser = Some(Parser::Gnu);
        } else if let Some(parser) = armlink::Parser::for_marker(text) {
            self.parser = Some(Parser::Armlink(parser));
        } else if let Some(parser) = iar::Parser::for_banner(text, self.heap) {
            self.parser = Some(Parser::Iar(parser));
        } else if self.lines < 2 && !line.is_empty() {
            self.opening_line(line, is_ended)?;
        }
        if self.parser.is_none()
            && let Some(parser) = jit::MonoLog::for_line(text)
        {
            self.parser = Some(Parser::MonoLog(parser));
        }
        Ok(())
    }

    #[cold]
    fn opening_line(&mut self, line: &[u8], is_ended: bool) -> Result<(), Cause> {
        self.lines += 1;
        if self.lines == 1 && !is_ended && line.contains(&b'\r') && !line.contains(&0) {
            return Err(Cause::BareCarriageReturns);
        }
        let start = match (self.lines, self.follows_hole) {
            (1, false) => jit::Start::Whole,
            (1, true) => jit::Start::AfterHole,
            _ => jit::Start::AfterTornLine,
        };
        let text = skip_blanks(line);
        self.parser = (lld::Parser::for_heading(text, self.heap).map(Parser::Lld))
            .or_else(|| nm::Parser::for_line(line, self.heap).map(Parser::Nm))
            .or_else(|| jit::PerfMap::for_line(text, start).map(Parser::PerfMap));
        Ok(())
    }

    fn format(&mut self) -> Option<&mut dyn Format> {
        Some(match self.parser.as_mut()? {
            Parser::Gnu => &mut self.gnu,
            Parser::Lld(parser) => parser,
            Parser::Armlink(parser) => parser,
            Parser::Iar(parser) => parser,
            Parser::PerfMap(parser) => parser,
            Parser::MonoLog(parser) => parser,
            Parser::Nm(parser) => parser,
        })
    }
}
