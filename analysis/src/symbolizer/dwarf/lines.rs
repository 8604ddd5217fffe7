//! A unit's table of source lines.

use super::file::Slice;
use super::unit::{Root, Unit};
use super::units::Units;
use foldhash::HashSet;
use gimli::AttributeValue as Value;
use std::ffi::CString;
use std::ops::Range;
use std::rc::Rc;

/// The paths of a module's source files. Its units have most of them in common.
pub type Paths = HashSet<Rc<CString>>;

#[derive(Clone, Copy)]
struct Row {
    /// From the start of its sequence.
    offset: u32,
    file: u32,
    line: u32,
}

/// The lines of code that the linker kept together, or removed together.
#[derive(Clone)]
pub struct Sequence {
    pub range: Range<u64>,
    /// Of the very first row, which is that of a function's head even if later rows have its address.
    pub first_line: u32,
    rows: Range<u32>,
}

#[derive(Default)]
pub struct Lines {
    pub sequences: Vec<Sequence>,
    rows: Vec<Row>,
    /// By the unit's number for them. Only those that are used are here.
    files: Vec<Option<Rc<CString>>>,
    pub has_sequence_at_zero: bool,
}

impl Lines {
    /// Besides the files of its rows, it keeps `other_files`.
    pub fn read(
        units: &Units,
        (unit, root): (&Unit, &Root),
        other_files: impl Iterator<Item = u32>,
        paths: &mut Paths,
    ) -> anyhow::Result<Self> {
        let (file, mut lines) = (&*units.file, Self::default());
        let Some(offset) = root.line_program else { return Ok(lines) };
        let bytes = file.line.part(offset, file.length_of(&file.line.part(offset, 12)?)?)?;
        let section = gimli::DebugLine::from(file.slice(&bytes));
        let mut rows =
            section.program(gimli::DebugLineOffset(0), unit.encoding.address_size, None, None)?.rows();
        let mut open: Option<Sequence> = None;
        let mut is_wanted = false;
        while let Some((_, row)) = rows.next_row()? {
            let (address, line) = (row.address(), row.line().map_or(0, |line| line.get() as u32));
            let sequence = open.get_or_insert_with(|| {
                lines.has_sequence_at_zero |= address <= 1;
                is_wanted = file.code.iter().any(|code| code.contains(&address));
                Sequence { range: address..address, first_line: line, rows: lines.rows.len() as u32..0 }
            });
            if !is_wanted || row.end_sequence() {
                if row.end_sequence() {
                    (sequence.range.end, sequence.rows.end) = (address, lines.rows.len() as u32);
                    lines
                        .sequences
                        .extend(open.take().filter(|sequence| is_wanted && !sequence.range.is_empty()));
                }
                continue;
            }
            let offset = address.wrapping_sub(sequence.range.start) as u32;
            lines.add(sequence.rows.start as usize, Row { offset, file: row.file_index() as u32, line });
        }
        lines.sequences.sort_by_key(|sequence| sequence.range.start);
        lines.rows.shrink_to_fit();

        let (header, directory) = (rows.header(), units.string_in(unit, root.directory)?.unwrap_or_default());
        let string = |value: Option<Value<Slice<'_>>>| match value {
            Some(Value::String(string)) => anyhow::Ok(string.to_vec()),
            Some(other) => Ok(units.string(unit.text(other)?)?.unwrap_or_default().to_vec()),
            None => Ok(Vec::new()),
        };
        let mut is_used = vec![false; header.file_names().len() + 1];
        for number in lines.rows.iter().map(|row| row.file).chain(other_files) {
            is_used.get_mut(number as usize).into_iter().for_each(|is_used| *is_used = true);
        }
        lines.files = vec![None; is_used.iter().rposition(|&is_used| is_used).map_or(0, |last| last + 1)];
        for (number, kept) in lines.files.iter_mut().enumerate().filter(|&(number, _)| is_used[number]) {
            let Some(entry) = header.file(number as u64) else { continue };
            let own_directory = string(entry.directory(header).filter(|_| entry.directory_index() != 0))?;
            let path =
                Rc::new(CString::new(join([directory, &own_directory, &string(Some(entry.path_name()))?]))?);
            *kept = Some(paths.get(&path).cloned().unwrap_or_else(|| {
                paths.insert(path.clone());
                path
            }));
        }
        Ok(lines)
    }

    /// Of rows with one address the last counts, and one that repeats the line before it says nothing.
    #[inline]
    fn add(&mut self, first: usize, row: Row) {
        if self.rows[first..].last().is_some_and(|last| last.offset == row.offset) {
            self.rows.pop();
        }
        if self.rows[first..].last().is_none_or(|last| (last.file, last.line) != (row.file, row.line)) {
            self.rows.push(row);
        }
    }

    /// The file's number and the line.
    pub fn at(&self, address: u64) -> Option<(u32, u32)> {
        let earlier =
            &self.sequences[..self.sequences.partition_point(|sequence| sequence.range.start <= address)];
        let sequence = earlier.last().filter(|sequence| sequence.range.contains(&address))?;
        let rows = &self.rows[sequence.rows.start as usize..sequence.rows.end as usize];
        let row = rows[..rows.partition_point(|row| u64::from(row.offset) <= address - sequence.range.start)]
            .last()?;
        Some((row.file, row.line))
    }

    pub fn path(&self, number: u32) -> Option<&[u8]> {
        Some(self.files.get(number as usize)?.as_ref()?.as_bytes())
    }
}

/// Each part is relative to those before it, unless it is absolute on Unix or on Windows, where firmware is often built.
fn join(parts: [&[u8]; 3]) -> Vec<u8> {
    let is_absolute = |part: &&[u8]| matches!(part, [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..]);
    let mut path = Vec::new();
    for part in &parts[parts.iter().rposition(is_absolute).unwrap_or(0)..] {
        if !part.is_empty() && path.last().is_some_and(|last| !b"/\\".contains(last)) {
            path.push(if matches!(path[..], [b'\\', ..] | [_, b':', b'\\', ..]) { b'\\' } else { b'/' });
        }
        path.extend(*part);
    }
    path
}
