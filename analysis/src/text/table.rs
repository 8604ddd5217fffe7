//! Tables within the width of a screen.

use std::io::{self, Write};

pub const WIDTH: usize = 110;

pub fn width_of(text: &str) -> usize {
    text.chars().count()
}

/// Leaves out files and lines, and if that is not enough, the middle.
pub fn shortened(text: &str, width: usize) -> String {
    if width_of(text) <= width {
        return text.into();
    }
    let is_place = |word: &&str| word.starts_with('(') && word.ends_with(')') && word.contains(':');
    let characters: Vec<char> =
        text.split(' ').filter(|word| !is_place(word)).collect::<Vec<_>>().join(" ").chars().collect();
    if characters.len() <= width {
        return characters.into_iter().collect();
    }
    let (front, back) = ((width - 2) / 3, width - 2 - (width - 2) / 3);
    characters[..front].iter().chain(&['.', '.']).chain(&characters[characters.len() - back..]).collect()
}

/// After a blank line, unless there are no rows. The first column holds names, and the rest numbers.
pub fn write_table(
    out: &mut impl Write,
    headings: Vec<String>,
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    let rows: Vec<_> = [headings].into_iter().chain(rows).collect();
    if rows.len() == 1 {
        return Ok(());
    }
    let widest = |column: usize| rows.iter().map(|row| width_of(&row[column])).fold(0, usize::max);
    let widths: Vec<_> = (0..rows[0].len()).map(widest).collect();
    let numbers_width: usize = widths[1..].iter().map(|width| width + 2).sum();
    let name_width = widths[0].min(WIDTH.saturating_sub(numbers_width).max(32));
    writeln!(out)?;
    for row in rows {
        write!(out, "{:name_width$}", shortened(&row[0], name_width))?;
        row.iter().zip(&widths).skip(1).try_for_each(|(cell, width)| write!(out, "  {cell:>width$}"))?;
        writeln!(out)?;
    }
    Ok(())
}
