//! The units of one file, and names that lead from one unit to another.

use super::file::DebugFile;
use super::section::Bytes;
use super::unit::{Bases, Root, Text, Unit, header_of};
use anyhow::{Context, bail};
use foldhash::HashMap;
use gimli::{Abbreviations, Endianity};
use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::{Rc, Weak};

/// Where the units are in `.debug_info`, and what is wrong with the rest if they do not reach its end.
pub fn spans_in(file: &DebugFile) -> (Vec<Range<u64>>, anyhow::Result<()>) {
    const WINDOW_BYTES: u64 = 4096;
    const LONGEST_LENGTH_FIELD: usize = 12;
    let (mut spans, mut window, mut offset) = (Vec::new(), Bytes::default(), 0);
    let mut read_all = || {
        while offset < file.info.len() {
            if window.len() < LONGEST_LENGTH_FIELD {
                window = file.info.part(offset, WINDOW_BYTES)?;
            }
            let len = file.length_of(&window).ok().filter(|&len| len <= file.info.len() - offset);
            let len = len.with_context(|| format!(".debug_info: byte {offset}: a unit is cut short"))?;
            // Some linkers pad with zeros, which read as empty units.
            if len > 4 {
                spans.push(offset..offset + len);
            }
            (window, offset) = (window.slice(len as usize..usize::MAX), offset + len);
        }
        Ok(())
    };
    let outcome = read_all();
    (spans, outcome)
}

/// Units may share a table, as all do after `dwz`.
#[derive(Default)]
pub struct AbbreviationCache {
    by_offset: HashMap<usize, Weak<Abbreviations>>,
    newest: Rc<Abbreviations>,
}

impl AbbreviationCache {
    /// `base` is where the unit's tables are in a package, and otherwise 0.
    pub fn unit(
        &mut self,
        file: &Rc<DebugFile>,
        (offset, bytes): (u64, Bytes),
        base: usize,
        bases: Bases,
    ) -> anyhow::Result<Unit> {
        let header = header_of(file, &bytes)?;
        let (encoding, at) = (header.encoding(), base.wrapping_add(header.debug_abbrev_offset().0));
        self.newest = match self.by_offset.get(&at).and_then(Weak::upgrade) {
            Some(known) => known,
            None => {
                let tables = gimli::DebugAbbrev::from(file.whole(&file.abbrev)?);
                Rc::new(tables.abbreviations(gimli::DebugAbbrevOffset(at))?)
            }
        };
        self.by_offset.insert(at, Rc::downgrade(&self.newest));
        Ok(Unit { file: file.clone(), offset, bytes, abbreviations: self.newest.clone(), encoding, bases })
    }
}

pub struct Units {
    pub file: Rc<DebugFile>,
    pub spans: Vec<Range<u64>>,
    /// Those that others refer to, by position.
    kept: Vec<OnceCell<Box<Unit>>>,
    abbreviations: RefCell<AbbreviationCache>,
    pub supplementary: Option<Box<Units>>,
}

/// A function's name, as good as was found.
#[derive(Clone, Copy, Default)]
pub struct Name<'a> {
    pub text: Option<&'a [u8]>,
    is_linkage_name: bool,
    pub line: Option<u64>,
}

impl Units {
    pub fn new(file: DebugFile, spans: Vec<Range<u64>>) -> Self {
        let kept = spans.iter().map(|_| OnceCell::new()).collect();
        Self { file: Rc::new(file), spans, kept, abbreviations: RefCell::default(), supplementary: None }
    }

    pub fn read(&self, position: usize) -> anyhow::Result<(Unit, Root)> {
        let span = &self.spans[position];
        self.read_from(span.start, self.file.info.part(span.start, span.end - span.start)?)
    }

    /// It reads only the unit's head, unless the first entry goes on beyond that.
    pub fn read_root(&self, position: usize) -> anyhow::Result<Root> {
        const HEAD_BYTES: u64 = 2048;
        let span = &self.spans[position];
        let from_head = || {
            let head = self.file.info.part(span.start, HEAD_BYTES.min(span.end - span.start))?;
            // The head must pass for a whole unit, so its 32-bit length is rewritten.
            let mut head = head.to_vec();
            let (len, (length_field, _)) = (head.len() as u32 - 4, head.split_at_mut(4));
            anyhow::ensure!(*length_field != [0xff; 4]);
            self.file.endian.write_u32(length_field, len);
            self.read_from(span.start, head.into())
        };
        Ok(from_head().or_else(|_| self.read(position))?.1)
    }

    fn read_from(&self, offset: u64, bytes: Bytes) -> anyhow::Result<(Unit, Root)> {
        let mut unit =
            self.abbreviations.borrow_mut().unit(&self.file, (offset, bytes), 0, Bases::default())?;
        let root = unit.read_root()?;
        Ok((unit, root))
    }

    /// `None` for a string that is empty, in a file that was not found, or `InUnit`.
    pub fn string(&self, text: Text) -> anyhow::Result<Option<&[u8]>> {
        let string = match (text, &self.supplementary) {
            (Text::InStr(offset), _) => self.file.str.string(offset)?,
            (Text::InLineStr(offset), _) => self.file.line_str.string(offset)?,
            (Text::InSupplementaryStr(offset), Some(other)) => other.file.str.string(offset)?,
            (Text::OfEntry(_) | Text::OfSupplementaryEntry(_), _) => {
                return Ok(self.name_elsewhere(text)?.text);
            }
            _ => b"",
        };
        Ok(Some(string).filter(|string| !string.is_empty()))
    }

    pub fn string_in<'a>(&'a self, unit: &'a Unit, text: Text) -> anyhow::Result<Option<&'a [u8]>> {
        match text {
            Text::InUnit(offset) => Ok(Some(unit.string_at(offset)).filter(|string| !string.is_empty())),
            _ => self.string(text),
        }
    }

    /// Follows `OfEntry` and `OfSupplementaryEntry`, until a linkage name or the end.
    pub fn name_elsewhere(&self, mut reference: Text) -> anyhow::Result<Name<'_>> {
        const LONGEST_CHAIN: usize = 16;
        let (mut units, mut name) = (self, Name::default());
        for _ in 0..LONGEST_CHAIN {
            let offset;
            (units, offset) = match (reference, &units.supplementary) {
                _ if name.is_linkage_name => return Ok(name),
                (Text::OfEntry(offset), _) => (units, offset),
                (Text::OfSupplementaryEntry(offset), Some(other)) => (&**other, offset),
                _ => return Ok(name),
            };
            let unit = units.kept_at(offset)?;
            let naming = unit.naming(&unit.header()?, (offset - unit.offset) as usize)?;
            let linkage_name = units.string_in(unit, naming.linkage_name)?;
            let text = linkage_name
                .or(name.text)
                .map_or_else(|| units.string_in(unit, naming.name), |text| Ok(Some(text)))?;
            name = Name { text, is_linkage_name: linkage_name.is_some(), line: name.line.or(naming.line) };
            reference = naming.elsewhere;
        }
        bail!("entries refer to each other in a circle")
    }

    fn kept_at(&self, offset: u64) -> anyhow::Result<&Unit> {
        let position = self.spans.partition_point(|span| span.end <= offset);
        anyhow::ensure!(
            self.spans.get(position).is_some_and(|span| span.contains(&offset)),
            "a reference is to no unit"
        );
        if let Some(unit) = self.kept[position].get() {
            return Ok(unit);
        }
        let (unit, _) = self.read(position)?;
        Ok(self.kept[position].get_or_init(|| Box::new(unit)))
    }
}
