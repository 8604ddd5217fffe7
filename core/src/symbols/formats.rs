//! The text sources. Each is recognised by its first line or by a marker line, which may be megabytes
//! in, and its parser gets the lines from there on.

mod armlink;
mod gnu;
mod iar;
mod jit;
mod lld;
mod nm;
pub(super) mod sections;

use super::Completeness;
use super::builder::Builder;
use crate::io::{Source, for_each_line};
use crate::memory::Heap;
use crate::{Cause, Error};

trait Format {
    fn line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause>;

    /// The last line, if it has no newline. By default a whole file has no symbol there, so one that
    /// seems to be there is cut.
    fn unended_line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        let count = builder.len();
        self.line(line, builder)?;
        builder.truncate(count);
        Ok(())
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<Completeness, Cause>;
}

enum Parser {
    Gnu(gnu::Parser),
    Lld(lld::Parser),
    Armlink(armlink::Parser),
    Iar(iar::Parser),
    Jit(jit::Parser),
    Nm(nm::Parser),
}

impl Parser {
    fn recognise(line: &[u8], is_first: bool, heap: Heap) -> Option<Self> {
        let text = line.trim_ascii_start();
        let by_first_line = || {
            let parser = lld::Parser::for_heading(text, heap).map(Self::Lld);
            parser
                .or_else(|| nm::Parser::for_line(line).map(Self::Nm))
                .or_else(|| jit::Parser::for_perf_line(text).map(Self::Jit))
        };
        (is_first.then(by_first_line).flatten())
            .or_else(|| gnu::Parser::for_marker(text, heap).map(Self::Gnu))
            .or_else(|| armlink::Parser::for_marker(text).map(Self::Armlink))
            .or_else(|| iar::Parser::for_banner(text, heap).map(Self::Iar))
            .or_else(|| jit::Parser::for_mono_line(text).map(Self::Jit))
    }

    fn format(&mut self) -> &mut dyn Format {
        match self {
            Self::Gnu(parser) => parser,
            Self::Lld(parser) => parser,
            Self::Armlink(parser) => parser,
            Self::Iar(parser) => parser,
            Self::Jit(parser) => parser,
            Self::Nm(parser) => parser,
        }
    }
}

pub(super) fn read(
    source: &mut impl Source,
    builder: &mut Builder,
    heap: Heap,
) -> Result<Completeness, Error> {
    let (mut parser, mut is_first) = (None, true);
    let outcome = for_each_line(source, heap, |line, is_ended| {
        if parser.is_none() && !line.is_empty() {
            parser = Parser::recognise(line, core::mem::take(&mut is_first), heap);
        }
        match parser.as_mut().map(Parser::format) {
            Some(format) if is_ended => format.line(line, builder),
            Some(format) => format.unended_line(line, builder),
            None => Ok(()),
        }
    });
    match (parser, outcome) {
        (None, Ok(())) if is_first => Err(Cause::EmptySource.into()),
        (None, Ok(()) | Err(Error { cause: Cause::LineTooLong, .. })) => Err(Cause::UnknownMapFormat.into()),
        (_, Err(error)) => Err(error),
        (Some(mut parser), Ok(())) => Ok(parser.format().finish(builder)?),
    }
}

/// For the formats that are only a list of rows: whether the file is one, and whether it is whole.
#[derive(Default)]
struct RowCount {
    good: u64,
    bad: u64,
    completeness: Completeness,
}

impl RowCount {
    fn count(&mut self, line: &[u8], is_good: bool) {
        self.good += u64::from(is_good);
        self.bad += u64::from(!is_good && !line.is_empty());
    }

    /// Call after counting the last line, if it has no newline.
    fn note_unended(&mut self, is_good: bool) {
        self.completeness = if is_good { Completeness::Abrupt } else { Completeness::Cut };
    }

    /// Prose can begin with a line that looks like a row.
    fn finish(&self) -> Result<Completeness, Cause> {
        let excused = u64::from(self.completeness == Completeness::Cut);
        if self.bad.saturating_sub(excused) >= self.good {
            Err(Cause::UnknownMapFormat)
        } else {
            Ok(self.completeness)
        }
    }
}
