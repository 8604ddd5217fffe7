//! Reads the rows. Names go to the builder at once, and their ranges when the radix is known.

use super::entry::{Entry, Readings};
use super::radix::{self, ANY_RADIX, Number};
use super::thread_locals::{self, Clues};
use crate::Cause;
use crate::memory::{Heap, List};
use crate::symbols::builder::{Builder, Extent};
use crate::symbols::formats::format::{Format, RowCount};
use crate::symbols::formats::sections;
use crate::symbols::symbol::{Completeness, Kind};
use crate::text::{skip_blanks, split_word};

/// A listing has no sections, so a symbol this far from the next is taken for the end of one.
const LONGEST_INFERRED: u64 = 1 << 20;

/// What linker scripts put between sections.
const MARKERS: [&[u8]; 8] =
    [b"etext", b"edata", b"end", b"bss_start", b"bss_end", b"ebss", b"TMC_END", b"executable_start"];

pub struct Parser {
    rows: RowCount,
    entries: List<Entry<Readings>>,
    /// Those that can read every number so far.
    radixes: u8,
    clues: Clues,
}

struct Row<'a> {
    /// `None` for an undefined symbol.
    address: Option<Number>,
    size: Number,
    letter: u8,
    name: &'a [u8],
}

impl Parser {
    pub fn for_line(line: &[u8], heap: Heap) -> Option<Self> {
        let (rows, clues) = Default::default();
        row(line).map(|_| Self { rows, entries: List::new(heap), radixes: ANY_RADIX, clues })
    }

    /// In address order.
    fn take_entries(&mut self) -> Result<List<Entry<u64>>, Cause> {
        let mut entries = List::new(self.entries.heap());
        let mut unread = core::mem::replace(&mut self.entries, List::new(entries.heap()));
        if !unread.is_empty() {
            let radix = radix::choose(&mut unread, self.radixes)?;
            entries.reserve_exact(unread.len())?;
            unread.iter().try_for_each(|entry| entries.push(entry.read_in(radix)))?;
            entries.sort_by_key(|entry| (entry.address, entry.size));
        }
        Ok(entries)
    }
}

impl Format for Parser {
    fn line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        let row = row(line);
        self.rows.count(line, row.is_some());
        let Some(Row { address, size, letter, name }) = row else { return Ok(()) };
        let Some(address) = address else {
            self.clues.note(name, None);
            return Ok(());
        };
        self.radixes &= address.radixes & size.radixes;
        let kind = kind_of(letter).filter(|_| !name.is_empty() && sections::mapping_symbol(name).is_none());
        let Some(kind) = kind else { return Ok(()) };
        let word = name.split(|&byte| byte == b'_').filter(|part| !part.is_empty());
        let is_marker = MARKERS.iter().any(|marker| marker.split(|&byte| byte == b'_').eq(word.clone()));
        let index = builder.len();
        self.clues.note(name, Some(index));
        self.entries.push(Entry {
            address: address.readings,
            size: size.readings,
            letter,
            is_marker,
            index,
        })?;
        builder.add(name, 0, Extent::Within(0), kind)?;
        if sections::split_version(name).1 {
            builder.mark_last_as_secondary();
        }
        Ok(())
    }

    fn unended_line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        if !line.is_empty() {
            self.rows.note_unended(row(line).is_some());
        }
        self.line(line, builder)
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<Completeness, Cause> {
        let completeness = self.rows.finish()?;
        let entries = self.take_entries()?;
        let (mut functions, mut odd) = (0, 0);
        for entry in entries.iter() {
            let extent = match entry.size {
                0 => Extent::Within(if entry.is_marker { 0 } else { LONGEST_INFERRED }),
                size => Extent::Exactly(size),
            };
            builder.set_range(entry.index, entry.address, extent)?;
            if kind_of(entry.letter) == Some(Kind::Code) && !entry.is_marker {
                (functions, odd) = (functions + 1, odd + (entry.address & 1));
            }
        }
        thread_locals::discard(&entries, &self.clues, builder)?;
        builder.drop_discarded();
        // An nm that is not ARM's own leaves the Thumb bit in, which makes nearly all code odd.
        if odd >= 4 && odd >= 4 * (functions - odd) {
            builder.clear_thumb_bits();
        }
        match completeness {
            Completeness::Cut => builder.distrust_all(),
            _ => builder.distrust_isolated(LONGEST_INFERRED),
        }
        Ok(completeness)
    }
}

/// `None` for what has no place in memory.
fn kind_of(letter: u8) -> Option<Kind> {
    match letter {
        b't' | b'T' | b'W' | b'w' | b'i' => Some(Kind::Code),
        b'a' | b'A' | b'N' | b'n' | b'-' | b'?' => None,
        _ => Some(Kind::Data),
    }
}

fn row(line: &[u8]) -> Option<Row<'_>> {
    let (address, rest) = split_number(skip_blanks(line));
    let (size, rest) = split_number(rest);
    let (&[letter], name) = split_word(rest) else { return None };
    // With -l, a tab and the source line follow.
    let name = name.split(|&byte| byte == b'\t').next()?;
    let is_plausible = match address {
        Some(_) if name.is_empty() => letter == b'a',
        Some(_) => letter.is_ascii_alphabetic() || b"-?".contains(&letter),
        None => b"Uwv".contains(&letter) && line.starts_with(b"        "),
    };
    is_plausible.then_some(Row { address, size: size.unwrap_or(Number::ZERO), letter, name })
}

fn split_number(text: &[u8]) -> (Option<Number>, &[u8]) {
    let (word, rest) = split_word(text);
    Number::parse(word).map_or((None, text), |number| (Some(number), rest))
}
