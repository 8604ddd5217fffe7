//! What runtimes say about the code they compile. Addresses get reused, so the later line wins.
//!
//! ```text
//! 18c4000 300 Builtin:DeoptimizationEntry_Eager                              a perf map
//! Method int Demo:Main () emitted at 0x5025510 to 0x50257ef (code length 735) [Demo.exe]     mono -v
//! ```
//!
//! Mono's log is mixed with the program's output, which can tear a line or come before it.

use super::{Format, RowCount};
use crate::Cause;
use crate::symbols::builder::{Builder, Extent};
use crate::symbols::{Completeness, Kind};
use crate::text::{parse_decimal, parse_hex, skip_blanks, split_hex, split_once, split_word};

pub(super) enum Parser {
    PerfMap(RowCount),
    MonoLog,
}

struct Method<'a> {
    start: u64,
    size: u64,
    name: &'a [u8],
}

impl Parser {
    pub fn for_perf_line(line: &[u8]) -> Option<Self> {
        perf_line(line).map(|_| Self::PerfMap(RowCount::default()))
    }

    pub fn for_mono_line(line: &[u8]) -> Option<Self> {
        mono_line(line).map(|_| Self::MonoLog)
    }
}

impl Format for Parser {
    fn line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        let method = match self {
            Self::PerfMap(rows) => {
                let method = perf_line(line);
                rows.count(line, method.is_some());
                method
            }
            Self::MonoLog => mono_line(line),
        };
        let method = method.filter(|method| method.size > 0);
        method.map_or(Ok(()), |method| {
            builder.add(method.name, method.start, Extent::Exactly(method.size), Kind::Code)
        })
    }

    fn unended_line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        if let (Self::PerfMap(rows), [_, ..]) = (&mut *self, line) {
            rows.note_unended(perf_line(line).is_some());
        }
        self.line(line, builder)
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<Completeness, Cause> {
        builder.drop_replaced()?;
        match self {
            Self::PerfMap(rows) => rows.finish(),
            Self::MonoLog => Ok(Completeness::Whole),
        }
    }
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
