//! The map of IAR's ilink.
//!
//! ```text
//! *** PLACEMENT SUMMARY
//!   .text              ro code   0x800'2390          4    0x66  ABImemset.o [9]     the alignment is optional
//! *** ENTRY LIST
//! ?main                    0x800'5b69         Code  Gb  cmain.o [9]
//! HAL_RCC_GetSysClockFreq                                                           a long name wraps
//!                          0x800'463b   0x4c  Code  Gb  stm32f1xx_hal_rcc.o [5]
//! ```
//!
//! The placement summary says where code without a size ends.

use super::format::Format;
use super::sections;
use crate::Cause;
use crate::memory::{Heap, List};
use crate::symbols::builder::{Builder, Extent};
use crate::symbols::symbol::{Completeness, Kind};
use crate::text::{parse_hex, skip_blanks, split_word};

#[derive(PartialEq)]
enum Part {
    Placement,
    Entries,
    Other,
}

pub(super) struct Parser {
    is_arm: bool,
    part: Part,
    has_seen_the_totals: bool,
    wrapped_name: List<u8>,
}

struct Entry<'a> {
    name: &'a [u8],
    address: u64,
    size: u64,
    /// `None` for what the linker defines.
    kind: Option<Kind>,
    object: &'a [u8],
}

impl Parser {
    pub fn for_banner(line: &[u8], heap: Heap) -> Option<Self> {
        let version = skip_blanks(line.strip_prefix(b"#")?).strip_prefix(b"IAR ELF Linker V")?;
        let is_arm = version.split(|&byte| byte == b' ').any(|word| word.eq_ignore_ascii_case(b"ARM"));
        Some(Self { is_arm, part: Part::Other, has_seen_the_totals: false, wrapped_name: List::new(heap) })
    }

    fn entry_line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        let Some(entry) = entry(line) else {
            self.wrapped_name.truncate(0);
            return self.wrapped_name.extend(line);
        };
        let name = if entry.name.is_empty() { &self.wrapped_name } else { entry.name };
        let (kind, extent) = match (entry.kind, entry.size) {
            _ if sections::is_arm_bookkeeping(name) => return Ok(()),
            (Some(Kind::Code), 0) => (Kind::Code, Extent::WithinSection),
            (Some(kind), size @ 1..) => (kind, Extent::Exactly(size)),
            _ => return Ok(()),
        };
        builder.set_object(entry.object)?;
        builder.add(name, entry.address & !u64::from(self.is_arm && kind == Kind::Code), extent, kind)?;
        // Static functions are listed too.
        builder.mark_last_as_certain();
        Ok(())
    }
}

impl Format for Parser {
    fn line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        match line {
            b"*** PLACEMENT SUMMARY" => self.part = Part::Placement,
            b"*** ENTRY LIST" => self.part = Part::Entries,
            [b'*', b'*', b'*', b' ', ..] => self.part = Part::Other,
            _ if line.starts_with(b"Errors:") => self.has_seen_the_totals = true,
            _ if self.part == Part::Entries => self.entry_line(line, builder)?,
            [b' ', ..] if self.part == Part::Placement => {
                return placement(line).map_or(Ok(()), |(start, size)| builder.add_section(start, size));
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<Completeness, Cause> {
        if self.has_seen_the_totals {
            return Ok(Completeness::Whole);
        }
        // Entries are sorted by name, so any neighbour may be missing.
        builder.distrust_all();
        Ok(Completeness::Cut)
    }
}

/// A leading word such as `0x800'2390`, and what follows it.
fn split_number(text: &[u8]) -> Option<(u64, &[u8])> {
    let (word, rest) = split_word(text);
    let digits = word.strip_prefix(b"0x")?.iter().filter(|&&byte| byte != b'\'');
    let mut plain = heapless::Vec::<u8, 16>::new();
    digits.copied().try_for_each(|digit| plain.push(digit)).ok()?;
    Some((parse_hex(&plain)?, rest))
}

/// Each place where a number starts: the text before it, its value, and the text after.
fn numbers(line: &[u8]) -> impl Iterator<Item = (&[u8], u64, &[u8])> {
    memchr::memchr_iter(b'x', line).filter_map(|x_at| {
        let (before, text) = line.split_at_checked(x_at.checked_sub(1)?)?;
        let (number, rest) = split_number(text).filter(|_| before.ends_with(b" "))?;
        Some((before.trim_ascii(), number, rest))
    })
}

fn entry(line: &[u8]) -> Option<Entry<'_>> {
    numbers(line).find_map(|(name, address, rest)| {
        let (size, rest) = split_number(rest).unwrap_or((0, rest));
        let (kind, rest) = match split_word(rest) {
            (b"Code", rest) => (Some(Kind::Code), rest),
            (b"Data", rest) => (Some(Kind::Data), rest),
            (b"--", rest) => (None, rest),
            _ => return None,
        };
        // The number in brackets is that of a directory or library.
        let object = split_word(rest).1;
        let object = memchr::memrchr(b'[', object).and_then(|at| object.get(..at)).unwrap_or(object);
        Some(Entry { name, address, size, kind, object: object.trim_ascii_end() })
    })
}

/// Blocks, which hold sections, have an object in angle brackets; totals have none.
fn placement(line: &[u8]) -> Option<(u64, u64)> {
    let mut numbers = numbers(line);
    let ((name, start, _), (_, size, object)) = (numbers.next()?, numbers.next()?);
    (!name.is_empty() && object.first().is_some_and(|&first| first != b'<')).then_some((start, size))
}
