//! The maps of GNU ld and gold, in any language: headings are translated, but rows are not.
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
//! Symbols have no sizes, and static ones are not listed, so the end of each is a guess. The exception is a
//! section such as `.text.NAME` or `.bss.NAME`, which holds `NAME` alone, whether that is listed or not.

use super::format::Format;
use super::sections;
use crate::Cause;
use crate::memory::{Heap, List, hash_of};
use crate::symbols::builder::{Builder, Extent};
use crate::symbols::symbol::{Completeness, Kind};
use crate::text::{skip_blanks, split_hex, split_word};

/// A name that stood alone on the line before, so that this line may hold its numbers.
#[derive(Clone, Copy, Default)]
enum Wrapped {
    #[default]
    Nothing,
    Input,
    /// Or a heading of one word, if no numbers follow.
    Output,
}

pub(super) struct Parser {
    wrapped: Wrapped,
    /// ld's `OUTPUT` line, or gold's last section.
    has_passed_the_end: bool,
    is_done: bool,
    /// The kind that the output section's name suggests; `None` if it occupies no memory.
    output_kind: Option<Kind>,
    /// Or the name of an output section that wrapped.
    input_name: List<u8>,
    input_object: List<u8>,
    /// Its hash, once that is needed.
    object_hash: Option<u64>,
    /// Whether the builder has been told of it.
    is_object_set: bool,
    input_start: u64,
    /// 0 outside an input section.
    input_size: u64,
    /// Worked out at the section's first symbol.
    input_kind: Option<Kind>,
    /// The builder's index for that symbol.
    input_first: usize,
    /// A key, made of its name and object file, for each function that has a section of its own.
    functions: List<u64>,
    /// The key and the builder's index of each variable that is known only by its section.
    variables: List<(u64, usize)>,
}

impl Parser {
    pub fn new(heap: Heap) -> Self {
        Self {
            wrapped: Wrapped::Nothing,
            has_passed_the_end: false,
            is_done: false,
            output_kind: None,
            input_name: List::new(heap),
            input_object: List::new(heap),
            object_hash: None,
            is_object_set: false,
            input_start: 0,
            input_size: 0,
            input_kind: None,
            input_first: 0,
            functions: List::new(heap),
            variables: List::new(heap),
        }
    }

    /// Takes a line of a file whose format is not yet known, and adds no symbols. The file is a map if it has an
    /// input section inside an output section; discarded ones are listed before any. A map with none is known
    /// by its English heading. On `true`, the line is still to be given to `line`.
    pub fn recognises(&mut self, line: &[u8], builder: &mut Builder) -> Result<bool, Cause> {
        if self.input_size > 0 || matches!(line, b"Linker script and memory map" | b"Memory map") {
            return Ok(true);
        }
        // The discarded sections cannot matter, and there may be megabytes of them.
        if !line.starts_with(b" ") || self.output_kind.is_some() || matches!(self.wrapped, Wrapped::Output) {
            self.line(line, builder)?;
            (self.has_passed_the_end, self.is_done) = (false, false);
        }
        Ok(false)
    }

    fn output_entry(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        self.end_input_section(builder)?;
        // Its rows would give nothing, but they can be most of the file.
        self.is_done = line == b"Cross Reference Table";
        self.has_passed_the_end |= line.starts_with(b"OUTPUT(") || line.starts_with(b".shstrtab");
        let (name, rest) = split_word(line);
        if rest.is_empty() {
            (self.wrapped, self.output_kind) = (Wrapped::Output, None);
            self.input_name.truncate(0);
            self.input_name.extend(name)?;
        } else if address_and_size(rest).is_some() {
            self.output_kind = kind_of_output(name);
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
        if sections::is_thread_local(name) {
            return Ok(());
        }
        self.input_name.truncate(0);
        self.input_name.extend(name)?;
        if rest.is_empty() {
            self.wrapped = Wrapped::Input;
        }
        address_and_size(rest)
            .map_or(Ok(()), |(start, size, object)| self.begin_input_section(start, size, object))
    }

    fn begin_input_section(&mut self, start: u64, size: u64, object: &[u8]) -> Result<(), Cause> {
        (self.input_start, self.input_size, self.input_kind) = (start, size, None);
        if *self.input_object == *object {
            return Ok(());
        }
        (self.object_hash, self.is_object_set) = (None, false);
        self.input_object.truncate(0);
        self.input_object.extend(object)
    }

    fn indented(&mut self, text: &[u8], wrapped: Wrapped, builder: &mut Builder) -> Result<(), Cause> {
        let Some((address, rest)) = split_hex(text) else { return Ok(()) };
        match (split_hex(rest), wrapped) {
            (Some((size, object)), Wrapped::Input) => return self.begin_input_section(address, size, object),
            (Some(_), Wrapped::Output) => self.output_kind = kind_of_output(&self.input_name),
            (Some(_), Wrapped::Nothing) => {}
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
        if !core::mem::replace(&mut self.is_object_set, true) {
            builder.set_object(&self.input_object)?;
        }
        self.input_first = builder.len();
        let kind = sections::kind_of_input(&self.input_name, self.output_kind.unwrap_or(Kind::Unknown));
        Ok(*self.input_kind.insert(kind))
    }

    #[inline]
    fn end_input_section(&mut self, builder: &mut Builder) -> Result<(), Cause> {
        match core::mem::take(&mut self.input_size) {
            0 => Ok(()),
            size => self.credit_owner(size, builder),
        }
    }

    /// Gives the input section to the function or variable that it is named after, if any.
    fn credit_owner(&mut self, size: u64, builder: &mut Builder) -> Result<(), Cause> {
        let mut key_of = |name: &[u8]| {
            hash_of(name)
                ^ *self.object_hash.get_or_insert_with(|| hash_of(&*self.input_object).rotate_left(1))
        };
        let (name, kind) = if let Some(name) = sections::function_named_by(&self.input_name) {
            self.functions.push(key_of(name))?;
            (name, Kind::Code)
        } else if let Some(name) = sections::variable_named_by(&self.input_name) {
            (name, Kind::Data)
        } else {
            return Ok(());
        };
        if self.input_kind.is_some() {
            // A section that a person named may hold anything. Symbols are demangled, but sections are not.
            let is_owner = |symbol: &[u8]| {
                matches!(name, [b'_', b'Z' | b'R', ..])
                    || matches!(symbol.strip_prefix(name), Some([] | [b'@', ..]))
            };
            if builder.are_aliases_of(self.input_first, self.input_start, is_owner) {
                builder.mark_last_as_certain();
            }
            return Ok(());
        }
        if *self.input_object == *b"linker stubs" {
            return Ok(());
        }
        if kind == Kind::Data {
            self.variables.push((key_of(name), builder.len()))?;
        }
        builder.set_object(&self.input_object)?;
        builder.add(name, self.input_start, Extent::Within(size), kind)?;
        builder.mark_last_as_certain();
        if self.input_name.starts_with(b".text.unlikely.") {
            builder.mark_last_as_secondary();
        }
        Ok(())
    }

    /// `.rodata.NAME` holds no variable if its object file has a function `NAME`.
    fn drop_jump_tables(&mut self, builder: &mut Builder) {
        if self.variables.is_empty() {
            return;
        }
        self.variables.sort_by_key(|&variable| variable);
        for function in self.functions.iter() {
            let from = self.variables.partition_point(|(key, _)| key < function);
            let namesakes = self.variables.iter().skip(from).take_while(|(key, _)| key == function);
            namesakes.for_each(|&(_, index)| builder.discard(index));
        }
        builder.drop_discarded();
    }
}

impl Format for Parser {
    fn line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        let wrapped = core::mem::take(&mut self.wrapped);
        match line {
            [] => Ok(()),
            _ if self.is_done => Ok(()),
            [b' ', b' ', ..] if self.input_size == 0 && matches!(wrapped, Wrapped::Nothing) => Ok(()),
            [b' ', b' ' | b'\t', ..] | [b'\t', ..] => self.indented(skip_blanks(line), wrapped, builder),
            [b' ', entry @ ..] => self.input_entry(entry, builder),
            _ => self.output_entry(line, builder),
        }
    }

    /// It may end the section before it, but a symbol there would be cut.
    fn unended_line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        if line.starts_with(b"  ") { Ok(()) } else { self.line(line, builder) }
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<Completeness, Cause> {
        if !self.has_passed_the_end && sections::function_named_by(&self.input_name).is_none() {
            builder.distrust_last_in((self.input_start, self.input_size));
        }
        self.end_input_section(builder)?;
        self.drop_jump_tables(builder);
        Ok(if self.has_passed_the_end { Completeness::Whole } else { Completeness::Cut })
    }
}

fn kind_of_output(name: &[u8]) -> Option<Kind> {
    sections::occupies_memory(name).then(|| sections::kind_of(name))
}

fn address_and_size(text: &[u8]) -> Option<(u64, u64, &[u8])> {
    let (address, rest) = split_hex(text)?;
    let (size, rest) = split_hex(rest)?;
    Some((address, size, rest))
}

/// Whether the text after an address is a name, rather than a script statement or a remark.
fn is_symbol(text: &[u8]) -> bool {
    const STATEMENTS: [&[u8]; 5] =
        [b"PROVIDE (", b"PROVIDE_HIDDEN (", b"HIDDEN (", b"ASSERT (", b"[!provide]"];
    match text {
        [] => return false,
        [b'P' | b'H' | b'A' | b'[', ..] if STATEMENTS.iter().any(|statement| text.starts_with(statement)) => {
            return false;
        }
        // `(size before relaxing)` in any language.
        [b'(', ..] if !text.contains(&b':') => return false,
        _ => {}
    }
    let Some(target) = memchr::memchr(b'=', text).and_then(|at| text.get(..at)) else { return true };
    // An assignment's target is one plain word. Other equals signs are part of a C++ or Rust name.
    let operator_len = target.iter().rev().take_while(|byte| b"+-*/%&|^<>! ".contains(byte)).count();
    let word = target.get(..target.len() - operator_len).unwrap_or_default();
    word == b"operator" || word.iter().any(|byte| b" :(<[{".contains(byte))
}
