//! What runtimes say about the code they compile. Addresses get reused, so the later line wins.
//!
//! ```text
//! 18c4000 300 Builtin:DeoptimizationEntry_Eager                              a perf map
//! Method int Demo:Main () emitted at 0x5025510 to 0x50257ef (code length 735) [Demo.exe]     mono -v
//! ```
//!
//! Mono's log is mixed with the program's output, which can tear a line or come before it.

use super::format::{Format, RowCount};
use crate::Cause;
use crate::symbols::builder::{Builder, Extent};
use crate::symbols::symbol::{Completeness, Kind};
use crate::text::{parse_decimal, parse_hex, skip_blanks, split_hex, split_once, split_word};

/// What came before a perf map's first row.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    Whole,
    /// NULs, so the row may have lost the first digits of its address.
    AfterHole,
    AfterTornLine,
}

pub(super) struct PerfMap {
    rows: RowCount,
    start: Start,
    /// The addresses of the first method, and of the lowest of the others.
    first: Option<u64>,
    lowest_other: Option<u64>,
}

pub(super) struct MonoLog;

struct Method<'a> {
    start: u64,
    size: u64,
    name: &'a [u8],
}

impl Method<'_> {
    fn add_to(&self, builder: &mut Builder) -> Result<(), Cause> {
        builder.add(self.name, self.start, Extent::Exactly(self.size), Kind::Code)
    }
}

impl PerfMap {
    pub fn for_line(line: &[u8], start: Start) -> Option<Self> {
        // Words such as `add` and `face` are hex too.
        let is_prose = start == Start::AfterTornLine && !split_word(line).0.iter().any(u8::is_ascii_digit);
        let rows = RowCount::default();
        (perf_line(line).is_some() && !is_prose).then_some(Self {
            rows,
            start,
            first: None,
            lowest_other: None,
        })
    }

    /// Whether the first address follows a hole, and has fewer digits than every other.
    fn is_first_torn(&self) -> bool {
        let digits = |address: u64| (address | 1).ilog2() / 4;
        self.start == Start::AfterHole
            && self.first.zip(self.lowest_other).is_some_and(|(first, other)| digits(first) < digits(other))
    }
}

impl Format for PerfMap {
    fn line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        let method = perf_line(line);
        self.rows.count(line, method.is_some());
        let Some(method) = method.filter(|method| method.size > 0) else { return Ok(()) };
        match self.first {
            None => self.first = Some(method.start),
            Some(_) => self.lowest_other = Some(self.lowest_other.unwrap_or(u64::MAX).min(method.start)),
        }
        method.add_to(builder)
    }

    fn unended_line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        if !line.is_empty() {
            self.rows.note_unended(perf_line(line).is_some());
        }
        self.line(line, builder)
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<Completeness, Cause> {
        if self.is_first_torn() {
            builder.discard(0);
            builder.drop_discarded();
        }
        builder.drop_replaced()?;
        Ok(match self.rows.finish()? {
            Completeness::Whole if self.start != Start::Whole => Completeness::StartMissing,
            completeness => completeness,
        })
    }
}

impl MonoLog {
    pub fn for_line(line: &[u8]) -> Option<Self> {
        mono_line(line).map(|_| Self)
    }
}

impl Format for MonoLog {
    fn line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        mono_line(line).filter(|method| method.size > 0).map_or(Ok(()), |method| method.add_to(builder))
    }

    /// The length follows the name, so a line that has it is whole.
    fn unended_line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        self.line(line, builder)
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<Completeness, Cause> {
        builder.drop_replaced().map(|()| Completeness::Whole)
    }
}

/// The start, size and name in a line of either kind.
pub(super) fn method_in(line: &[u8]) -> Option<(u64, u64, &[u8])> {
    perf_line(line).or_else(|| mono_line(line)).map(|method| (method.start, method.size, method.name))
}

fn perf_line(line: &[u8]) -> Option<Method<'_>> {
    let (start, rest) = split_word(skip_blanks(line));
    let (size, name) = split_word(rest);
    Some(Method {
        start: parse_hex(start)?,
        size: parse_hex(size)?,
        name: Some(name).filter(|name| !name.is_empty())?,
    })
}

fn mono_line(line: &[u8]) -> Option<Method<'_>> {
    let (name, rest) = split_once(split_once(line, b"Method ")?.1, b" emitted at ")?;
    let (start, rest) = split_hex(rest)?;
    let (end, rest) = split_hex(rest.strip_prefix(b"to ")?)?;
    let size = parse_decimal(split_once(rest.strip_prefix(b"(code length ")?, b")")?.0)?;
    (end.checked_sub(start) == Some(size)).then_some(Method { start, size, name })
}
