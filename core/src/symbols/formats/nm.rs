//! A listing by `nm`, in any order, with or without `-S`, `-C`, `-D`, `-a` and `-l`.
//!
//! ```text
//! 08000048 00000024 T util_sum
//! 080002f8 T __aeabi_drsub
//!          U printf
//! ```

use super::{Format, RowCount, sections};
use crate::Cause;
use crate::symbols::builder::{Builder, Extent};
use crate::symbols::{Completeness, Kind};
use crate::text::{parse_hex, skip_blanks, split_word};

/// A listing has no sections, so a symbol this far from the next is taken for the end of one.
const LONGEST_INFERRED: u64 = 1 << 20;

/// What linker scripts put between sections.
const MARKERS: [&[u8]; 8] =
    [b"etext", b"edata", b"end", b"bss_start", b"bss_end", b"ebss", b"TMC_END", b"executable_start"];

#[derive(Default)]
pub(super) struct Parser {
    rows: RowCount,
    /// Functions at even and at odd addresses.
    functions: [u64; 2],
}

struct Row<'a> {
    /// `None` for an undefined symbol.
    address: Option<u64>,
    size: u64,
    letter: u8,
    name: &'a [u8],
}

impl Parser {
    pub fn for_line(line: &[u8]) -> Option<Self> {
        row(line).map(|_| Self::default())
    }
}

impl Format for Parser {
    fn line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        let row = row(line);
        self.rows.count(line, row.is_some());
        let Some(Row { address: Some(address), size, letter, name }) = row else { return Ok(()) };
        let kind = match letter {
            _ if name.is_empty() || sections::mapping_symbol(name).is_some() => return Ok(()),
            b't' | b'T' | b'W' | b'w' | b'i' => Kind::Code,
            b'a' | b'A' | b'N' | b'n' | b'-' | b'?' => return Ok(()),
            _ => Kind::Data,
        };
        let word = name.split(|&byte| byte == b'_').filter(|part| !part.is_empty());
        let is_marker = MARKERS.iter().any(|marker| marker.split(|&byte| byte == b'_').eq(word.clone()));
        let extent = match size {
            0 => Extent::Within(if is_marker { 0 } else { LONGEST_INFERRED }),
            size => Extent::Exactly(size),
        };
        if let Some(count) =
            self.functions.get_mut(address as usize & 1).filter(|_| kind == Kind::Code && !is_marker)
        {
            *count += 1;
        }
        builder.add(name, address, extent, kind)?;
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
        // An nm that is not ARM's own leaves the Thumb bit in, which makes nearly all code odd.
        let [even, odd] = self.functions;
        if odd >= 4 && odd >= 4 * even {
            builder.clear_thumb_bits();
        }
        match self.rows.completeness {
            Completeness::Cut => builder.distrust_all(),
            _ => builder.distrust_lonely(LONGEST_INFERRED),
        }
        self.rows.finish()
    }
}

fn row(line: &[u8]) -> Option<Row<'_>> {
    let (address, rest) = split_padded_number(skip_blanks(line));
    let (size, rest) = split_padded_number(rest);
    let (&[letter], name) = split_word(rest) else { return None };
    // With -l, a tab and the source line follow.
    let name = name.split(|&byte| byte == b'\t').next()?;
    let is_plausible = match address {
        Some(_) if name.is_empty() => letter == b'a',
        Some(_) => letter.is_ascii_alphabetic() || b"-?".contains(&letter),
        None => b"Uwv".contains(&letter) && line.starts_with(b"        "),
    };
    is_plausible.then_some(Row { address, size: size.unwrap_or(0), letter, name })
}

fn split_padded_number(text: &[u8]) -> (Option<u64>, &[u8]) {
    let (word, rest) = split_word(text);
    match parse_hex(word).filter(|_| matches!(word.len(), 8 | 16) && !word.starts_with(b"0x")) {
        Some(number) => (Some(number), rest),
        None => (None, text),
    }
}
