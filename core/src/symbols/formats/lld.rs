//! The maps of lld and mold. Indentation tells output sections, input sections and symbols apart.
//!
//! ```text
//!      VMA      LMA     Size Align Out     In      Symbol      lld: all hex
//!  8000040  8000040     1464    64 .text
//!  8000040  8000040       64     4         arm/util.o:(.text)
//!  8000040  8000040        0     1                 $t
//!  8000041  8000041        8     1                 helper
//!
//!            VMA       Size Align Out     In      Symbol       mold: decimal sizes, and none for symbols
//!         0x1ce9         23     1         obj/main.o:(.text.helper)
//! ```

use super::format::Format;
use super::sections;
use crate::Cause;
use crate::memory::{Heap, List};
use crate::symbols::builder::{Builder, Extent};
use crate::symbols::symbol::{Completeness, Kind};
use crate::text::{parse_decimal, parse_hex, skip_blanks, split_word};

const INDENT: usize = 8;

pub(super) struct Parser {
    is_mold: bool,
    has_placed_a_section: bool,
    has_seen_the_last_section: bool,
    /// `None` if the output section occupies no memory.
    output_kind: Option<Kind>,
    object: List<u8>,
    /// The input section's start and size.
    input: (u64, u64),
    kind: Kind,
    is_thumb: bool,
    holds_one_function: bool,
    holds_one_variable: bool,
}

struct Row<'a> {
    address: u64,
    load_address: u64,
    size: u64,
    level: usize,
    text: &'a [u8],
}

impl Parser {
    pub fn for_heading(line: &[u8], heap: Heap) -> Option<Self> {
        let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let expected: [&[u8]; 6] = [b"VMA", b"Size", b"Align", b"Out", b"In", b"Symbol"];
        words.clone().filter(|word| word != b"LMA").eq(expected).then(|| Self {
            is_mold: words.count() == expected.len(),
            has_placed_a_section: false,
            has_seen_the_last_section: false,
            output_kind: None,
            object: List::new(heap),
            input: (0, 0),
            kind: Kind::Unknown,
            is_thumb: false,
            holds_one_function: false,
            holds_one_variable: false,
        })
    }

    /// A wide number pushes the columns right, so indentation is measured from the last number.
    fn row<'a>(&self, line: &'a [u8]) -> Option<Row<'a>> {
        let (address, rest) = split_word(skip_blanks(line));
        let (load_address, rest) = if self.is_mold { (address, rest) } else { split_word(rest) };
        let (size, from_alignment) = split_word(rest);
        let (alignment, text) = split_word(from_alignment);
        Some(Row {
            address: parse_hex(address)?,
            load_address: parse_hex(load_address)?,
            size: if self.is_mold { parse_decimal(size) } else { parse_hex(size) }?,
            level: (from_alignment.len() - alignment.len() - text.len()) / INDENT,
            text,
        })
    }

    fn output_section(&mut self, row: &Row<'_>) {
        let kind = sections::kind_of(row.text);
        // Sections that take no memory come last, at address 0.
        let is_unloaded =
            (row.address, row.load_address, kind) == (0, 0, Kind::Unknown) && self.has_placed_a_section;
        self.output_kind = (sections::occupies_memory(row.text) && !is_unloaded).then_some(kind);
        self.has_placed_a_section |= row.address != 0;
        self.has_seen_the_last_section |= row.text == b".shstrtab";
        self.input = (0, 0);
    }

    fn input_section(&mut self, row: &Row<'_>) -> Result<(), Cause> {
        let split = row.text.strip_suffix(b")").and_then(|text| {
            let at = memchr::memrchr_iter(b':', text).find(|&at| text.get(at + 1) == Some(&b'('))?;
            Some((text.get(..at)?, text.get(at + 2..)?))
        });
        let (Some((object, name)), Some(output_kind)) = (split, self.output_kind) else { return Ok(()) };
        let size = if sections::is_thread_local(name) { 0 } else { row.size };
        (self.input, self.is_thumb) = ((row.address, size), false);
        self.kind = sections::kind_of_input(name, output_kind);
        self.holds_one_function = sections::function_named_by(name).is_some();
        self.holds_one_variable = sections::variable_named_by(name).is_some();
        self.object.truncate(0);
        self.object.extend(object)
    }

    fn symbol(&mut self, row: &Row<'_>, builder: &mut Builder) -> Result<(), Cause> {
        if let Some(letter) = sections::mapping_symbol(row.text) {
            (self.is_thumb, self.kind) =
                (letter == b't', if letter == b'd' { Kind::Data } else { Kind::Code });
            return Ok(());
        }
        let mut address = row.address & !u64::from(self.is_thumb);
        // For a function that a shared library calls through its PLT, mold lists that entry's address.
        if self.is_mold && address.wrapping_sub(self.input.0) > self.input.1 && self.kind == Kind::Code {
            match self.holds_one_function {
                true => address = self.input.0,
                false => builder.distrust_last_in(self.input),
            }
        }
        let offset = address.wrapping_sub(self.input.0);
        if offset >= self.input.1 || row.text.is_empty() || row.text.starts_with(b".L") {
            return Ok(());
        }
        builder.set_object(&self.object)?;
        let extent =
            if row.size == 0 { Extent::Within(self.input.1 - offset) } else { Extent::Exactly(row.size) };
        builder.add(row.text, address, extent, self.kind)?;
        // These maps list static functions too, but not the literals that may follow a variable.
        if self.kind == Kind::Code || (self.holds_one_variable && offset == 0) {
            builder.mark_last_as_certain();
        }
        Ok(())
    }
}

impl Format for Parser {
    fn line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        match self.row(line) {
            // With a blank in it, it is a statement of the linker script.
            Some(row) if row.level == 0 && !row.text.contains(&b' ') => self.output_section(&row),
            Some(row) if row.level == 1 => self.input_section(&row)?,
            Some(row) if row.level > 1 => self.symbol(&row, builder)?,
            _ => {}
        }
        Ok(())
    }

    /// Half a row could pass for a row of another level.
    fn unended_line(&mut self, line: &[u8], _: &mut Builder) -> Result<(), Cause> {
        self.has_seen_the_last_section |= line.ends_with(b" .shstrtab");
        Ok(())
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<Completeness, Cause> {
        if self.has_seen_the_last_section {
            return Ok(Completeness::Whole);
        }
        builder.distrust_last_in(self.input);
        Ok(Completeness::Cut)
    }
}
