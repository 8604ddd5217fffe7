//! The map of armlink (RVCT, Keil MDK, Arm Compiler), from `Image Symbol Table` on.
//!
//! ```text
//! .text                  0x00008040   Section      272  gauge.o(.text)     sizes are decimal
//! CGauge::NewL()         0x0000804f   Thumb Code    34  gauge.o(.text)
//!
//! Memory Map of the image
//! 0x08000000   0x08000000   0x000001ac   Data   RO   79   RESET   startup.o    the load column is optional
//! ```
//!
//! Section rows and the memory map say where code of size 0 ends.

use super::format::Format;
use super::sections;
use crate::Cause;
use crate::symbols::builder::{Builder, Extent};
use crate::symbols::symbol::{Completeness, Kind};
use crate::text::{parse_decimal, skip_blanks, split_hex, split_word};

const MARKER: &[u8] = b"Image Symbol Table";

#[derive(PartialEq)]
enum Part {
    Symbols,
    MemoryMap,
    Other,
}

pub(super) struct Parser {
    part: Part,
    completeness: Completeness,
    /// armlink ends a table with a blank line.
    is_amid_rows: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum RowType {
    Code,
    ThumbCode,
    Data,
    Section,
    Number,
}

struct Row<'a> {
    name: &'a [u8],
    value: u64,
    row_type: RowType,
    size: u64,
    object: &'a [u8],
}

impl Parser {
    pub fn for_marker(line: &[u8]) -> Option<Self> {
        (line == MARKER).then_some(Self {
            part: Part::Symbols,
            completeness: Completeness::Cut,
            is_amid_rows: false,
        })
    }
}

impl Format for Parser {
    fn line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        self.is_amid_rows = !line.is_empty();
        match skip_blanks(line) {
            MARKER => self.part = Part::Symbols,
            b"Global Symbols" => self.completeness = Completeness::Whole,
            b"Memory Map of the image" => self.part = Part::MemoryMap,
            [b'=', b'=', b'=', b'=', ..] => self.part = Part::Other,
            text if self.part == Part::Symbols => {
                return symbol_row(text).map_or(Ok(()), |row| row.add_to(builder));
            }
            text if self.part == Part::MemoryMap => {
                return memory_row(text).map_or(Ok(()), |(start, size)| builder.add_section(start, size));
            }
            _ => {}
        }
        Ok(())
    }

    /// A map may end with its symbol table, so only half a row shows a cut.
    fn unended_line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        let is_whole_row = line.is_empty()
            || line.ends_with(b"ABSOLUTE")
            || (line.ends_with(b")") && symbol_row(line).is_some());
        if self.part == Part::Other || is_whole_row {
            return self.line(line, builder);
        }
        self.completeness = Completeness::Cut;
        Ok(())
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<Completeness, Cause> {
        if self.completeness == Completeness::Cut {
            builder.distrust_all();
        }
        let is_abrupt =
            self.completeness == Completeness::Whole && self.is_amid_rows && self.part != Part::Other;
        Ok(if is_abrupt { Completeness::Abrupt } else { self.completeness })
    }
}

/// Names hold blanks and may hold `0x`, so a row is found by the columns that follow its name.
fn symbol_row(text: &[u8]) -> Option<Row<'_>> {
    const TYPES: [(&[u8], RowType); 7] = [
        (b"Thumb Code", RowType::ThumbCode),
        (b"ARM Code", RowType::Code),
        (b"A64 Code", RowType::Code),
        (b"Code", RowType::Code),
        (b"Data", RowType::Data),
        (b"Section", RowType::Section),
        (b"Number", RowType::Number),
    ];
    memchr::memchr_iter(b'x', text).find_map(|x_at| {
        let (name, columns) = text.split_at_checked(x_at.checked_sub(1)?)?;
        name.last().filter(|last| last.is_ascii_whitespace())?;
        let (value, mut rest) = split_hex(columns)?;
        let is_overlaid = rest.first()?.is_ascii_digit();
        if is_overlaid {
            rest = split_word(rest).1;
        }
        let (row_type, rest) =
            TYPES.iter().find_map(|&(word, row_type)| Some((row_type, rest.strip_prefix(word)?)))?;
        let (size, object) = split_word(skip_blanks(rest));
        Some(Row { name: name.trim_ascii_end(), value, row_type, size: parse_decimal(size)?, object })
    })
}

impl Row<'_> {
    fn add_to(&self, builder: &mut Builder) -> Result<(), Cause> {
        let is_bookkeeping = self.object.ends_with(b"ABSOLUTE") || sections::is_arm_bookkeeping(self.name);
        let (start, kind) = match self.row_type {
            RowType::Section => return builder.add_section(self.value, self.size),
            RowType::Code if !is_bookkeeping => (self.value, Kind::Code),
            RowType::ThumbCode if !is_bookkeeping => (self.value & !1, Kind::Code),
            RowType::Data if !is_bookkeeping && self.size > 0 => (self.value, Kind::Data),
            _ => return Ok(()),
        };
        builder.set_object(without_section(self.object))?;
        let extent = if self.size == 0 { Extent::WithinSection } else { Extent::Exactly(self.size) };
        builder.add(self.name, start, extent, kind)?;
        // Static functions are listed too.
        builder.mark_last_as_certain();
        Ok(())
    }
}

/// `gauge.o` from `gauge.o(.text)`.
fn without_section(object: &[u8]) -> &[u8] {
    memchr::memchr(b'(', object).and_then(|at| object.get(..at)).unwrap_or(object)
}

fn memory_row(text: &[u8]) -> Option<(u64, u64)> {
    let (start, rest) = split_hex(text)?;
    let (second, rest) = match split_hex(rest) {
        Some((number, rest)) => (Some(number), rest),
        // In place of a load address: `-` or `COMPRESSED`.
        None => (None, split_word(rest).1),
    };
    let (size, rest) = split_hex(rest).or(second.map(|size| (size, rest)))?;
    (!rest.starts_with(b"PAD")).then_some((start, size))
}
