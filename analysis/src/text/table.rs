//! Tables within the width of a screen.

use std::io::{self, Write};
use unicode_truncate::{Alignment, UnicodeTruncateStr};
use unicode_width::UnicodeWidthStr;

pub const WIDTH: usize = 110;

/// In columns of a terminal.
pub fn width_of(text: &str) -> usize {
    text.width()
}

/// With spaces after it, up to `width` columns of a terminal.
pub fn padded(text: &str, width: usize) -> std::borrow::Cow<'_, str> {
    text.unicode_pad(width, Alignment::Left, false)
}

/// Leaves out the middle.
pub fn shortened(text: &str, width: usize) -> String {
    if width_of(text) <= width {
        return text.into();
    }
    let (front, back) = ((width - 2) / 3, width - 2 - (width - 2) / 3);
    format!("{}..{}", text.unicode_truncate(front).0, text.unicode_truncate_start(back).0)
}

/// After a blank line, unless there are no rows. The first column holds names, and the rest numbers.
pub fn write_table(
    out: &mut impl Write,
    headings: Vec<String>,
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    write_table_with_brief_names(out, headings, rows, |_| None)
}

/// A name that is too wide gives way to the brief one for its row, and if that is not enough, loses its middle.
pub fn write_table_with_brief_names(
    out: &mut impl Write,
    headings: Vec<String>,
    rows: impl Iterator<Item = Vec<String>>,
    brief_name: impl Fn(usize) -> Option<String>,
) -> io::Result<()> {
    const LEAST_NAME_WIDTH: usize = 32;
    let rows: Vec<_> = [headings].into_iter().chain(rows).collect();
    if rows.len() == 1 {
        return Ok(());
    }
    let widest = |column: usize| rows.iter().map(|row| width_of(&row[column])).fold(0, usize::max);
    let widths: Vec<_> = (0..rows[0].len()).map(widest).collect();
    let numbers_width: usize = widths[1..].iter().map(|width| width + 2).sum();
    let name_width = widths[0].min(WIDTH.saturating_sub(numbers_width).max(LEAST_NAME_WIDTH));
    writeln!(out)?;
    for (position, row) in rows.iter().enumerate() {
        let brief = position.checked_sub(1).filter(|_| width_of(&row[0]) > name_width).and_then(&brief_name);
        write!(out, "{}", padded(&shortened(brief.as_ref().unwrap_or(&row[0]), name_width), name_width))?;
        row.iter().zip(&widths).skip(1).try_for_each(|(cell, width)| write!(out, "  {cell:>width$}"))?;
        writeln!(out)?;
    }
    Ok(())
}
