//! The maps of GNU ld and gold, from their marker line to `Cross Reference Table`.
//!
//! ```text
//! .text           0x08000040     0x1460                 output section, in column 0
//!  .text.f        0x080013c0        0xc arm/start.o     input section, in column 1
//!                 0x080013c0                f           symbol
//!  .text.Default_Handler                                after a long name, the rest wraps
//!                 0x080013cc        0x2 arm/start.o
//!                 0x080014a0                _etext = .  assignment
//! ```
//!
//! Symbols have no sizes and static functions are not listed, but a section `.text.NAME` without
//! symbols is the function `NAME`.

use super::{Format, sections};
use crate::Cause;
use crate::memory::{Heap, List};
use crate::symbols::builder::{Builder, Extent};
use crate::symbols::{Completeness, Kind};
use crate::text::{skip_blanks, split_hex, split_word};

pub(super) struct Parser {
    /// ld translates its marker line, so a `LOAD` line may have stood in for it.
    is_guess: bool,
    /// An input section's name stood alone on the line before, so this one may hold its numbers.
    is_wrapped: bool,
    /// ld's `OUTPUT` line, or gold's last section.
    has_passed_the_end: bool,
    is_done: bool,
    /// The kind that the output section's name suggests; `None` if it occupies no memory.
    output_kind: Option<Kind>,
    input_name: List<u8>,
    input_object: List<u8>,
    input_start: u64,
    /// 0 outside an input section.
    input_size: u64,
    /// Worked out at the section's first symbol.
    input_kind: Option<Kind>,
}

impl Parser {
    pub fn for_marker(line: &[u8], heap: Heap) -> Option<Self> {
        let is_guess = line.starts_with(b"LOAD ");
        (is_guess || matches!(line, b"Linker script and memory map" | b"Memory map")).then(|| Self {
            is_guess,
            is_wrapped: false,
            has_passed_the_end: false,
            is_done: false,
            output_kind: None,
            input_name: List::new(heap),
            input_object: List::new(heap),
            input_start: 0,
            input_size: 0,
            input_kind: None,
        })
    }

    fn output_entry(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        self.end_input_section(builder)?;
        self.is_done = line == b"Cross Reference Table";
        self.has_passed_the_end |= line.starts_with(b"OUTPUT(") || line.starts_with(b".shstrtab");
        let (name, rest) = split_word(line);
        if rest.is_empty() || address_and_size(rest).is_some() {
            self.output_kind = sections::occupies_memory(name).then(|| sections::kind_of(name));
        }
        Ok(())
    }

    fn input_entry(&mut self, entry: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        self.end_input_section(builder)?;
        // Of gold's own entries, only this one has symbols.
        let entry = if entry.starts_with(b"** common") { entry.get(3..).unwrap_or_default() } else { entry };
        if self.output_kind.is_none() || entry.starts_with(b"*") {
            return Ok(());
        }
        let (name, rest) = split_word(entry);
        self.input_name.truncate(0);
        self.input_name.extend(name)?;
        self.is_wrapped = rest.is_empty();
        address_and_size(rest)
            .map_or(Ok(()), |(start, size, object)| self.begin_input_section(start, size, object))
    }

    fn begin_input_section(&mut self, start: u64, size: u64, object: &[u8]) -> Result<(), Cause> {
        (self.input_start, self.input_size, self.input_kind) = (start, size, None);
        self.input_object.truncate(0);
        self.input_object.extend(object)
    }

    fn indented(&mut self, text: &[u8], is_wrapped: bool, builder: &mut Builder) -> Result<(), Cause> {
        if !is_wrapped && self.input_size == 0 {
            return Ok(());
        }
        let Some((address, rest)) = split_hex(text) else { return Ok(()) };
        match (split_hex(rest), is_wrapped) {
            (Some((size, object)), true) => return self.begin_input_section(address, size, object),
            (Some(_), false) => {}
            (None, _) => {
                let offset = address.wrapping_sub(self.input_start);
                if offset < self.input_size && is_symbol(rest) {
                    let kind = self.describe_input_section(builder)?;
                    builder.add(rest, address, Extent::Within(self.input_size - offset), kind)?;
                }
            }
        }
        Ok(())
    }

    /// Tells the builder the object file, once per section, and returns the section's kind.
    fn describe_input_section(&mut self, builder: &mut Builder) -> Result<Kind, Cause> {
        if let Some(kind) = self.input_kind {
            return Ok(kind);
        }
        builder.set_object(&self.input_object)?;
        let kind = sections::kind_of_input(&self.input_name, self.output_kind.unwrap_or(Kind::Unknown));
        Ok(*self.input_kind.insert(kind))
    }

    fn end_input_section(&mut self, builder: &mut Builder) -> Result<(), Cause> {
        let size = core::mem::take(&mut self.input_size);
        if size == 0 || self.input_kind.is_some() || *self.input_object == *b"linker stubs" {
            return Ok(());
        }
        let Some(name) = sections::function_named_by(&self.input_name) else { return Ok(()) };
        builder.set_object(&self.input_object)?;
        builder.add(name, self.input_start, Extent::Within(size), Kind::Code)?;
        if self.input_name.starts_with(b".text.unlikely.") {
            builder.mark_last_as_secondary();
        }
        Ok(())
    }
}

impl Format for Parser {
    fn line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        let is_wrapped = core::mem::take(&mut self.is_wrapped);
        match line {
            [] => Ok(()),
            _ if self.is_done => Ok(()),
            [b' ', b' ' | b'\t', ..] | [b'\t', ..] => self.indented(skip_blanks(line), is_wrapped, builder),
            [b' ', entry @ ..] => self.input_entry(entry, builder),
            _ => self.output_entry(line, builder),
        }
    }

    /// It may end the section before it, but a symbol there would be cut.
    fn unended_line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        if line.starts_with(b"  ") { Ok(()) } else { self.line(line, builder) }
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<Completeness, Cause> {
        if self.is_guess && !self.has_passed_the_end {
            return Err(Cause::UnknownMapFormat);
        }
        if !self.has_passed_the_end && sections::function_named_by(&self.input_name).is_none() {
            builder.distrust_last_in((self.input_start, self.input_size));
        }
        self.end_input_section(builder)?;
        Ok(if self.has_passed_the_end { Completeness::Whole } else { Completeness::Cut })
    }
}

fn address_and_size(text: &[u8]) -> Option<(u64, u64, &[u8])> {
    let (address, rest) = split_hex(text)?;
    let (size, rest) = split_hex(rest)?;
    Some((address, size, rest))
}

/// Whether the text after an address is a name, rather than a script statement or a remark.
fn is_symbol(text: &[u8]) -> bool {
    const STATEMENTS: [&[u8]; 6] =
        [b"PROVIDE (", b"PROVIDE_HIDDEN (", b"HIDDEN (", b"ASSERT (", b"(size before ", b"[!provide]"];
    let Some(first) = text.first() else { return false };
    if b"PHA([".contains(first) && STATEMENTS.iter().any(|statement| text.starts_with(statement)) {
        return false;
    }
    let Some(target) = memchr::memchr(b'=', text).and_then(|at| text.get(..at)) else { return true };
    // An assignment's target is one plain word. Other equals signs are part of a C++ or Rust name.
    let operator_len = target.iter().rev().take_while(|byte| b"+-*/%&|^<>! ".contains(byte)).count();
    let word = target.get(..target.len() - operator_len).unwrap_or_default();
    word == b"operator" || word.iter().any(|byte| b" :(<[{".contains(byte))
}
