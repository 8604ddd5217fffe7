//! The table of locks, or of condition variables.

use crate::locks::model::Group;
use crate::locks::outputs::columns::TableRow;
use crate::text::table::{WIDTH, padded, shortened, width_of};
use std::io::{self, Write};

const GAP: &str = "  ";
const LEAST_NAME_WIDTH: usize = 32;

fn marked<S: TableRow>(group: &Group<S>, name: &str) -> String {
    let lifetimes = group.stats.lifetimes();
    let many = if lifetimes > 1 { format!("{lifetimes} x ") } else { String::new() };
    format!("{many}{name}{}", if group.is_real_time { " [real-time]" } else { "" })
}

/// After a blank line, unless there are none. A name that is too wide loses its files and lines, and if that
/// is not enough, its middle.
pub fn write_groups<S: TableRow>(out: &mut impl Write, groups: &[&Group<S>]) -> io::Result<()> {
    if groups.is_empty() {
        return Ok(());
    }
    let columns = S::COLUMNS.iter().filter_map(|column| {
        let figures = groups.iter().map(|group| (column.figure)(group).to_string());
        Some([column.in_text?.into()].into_iter().chain(figures).collect::<Vec<_>>())
    });
    let columns: Vec<_> = columns.map(|cells| (widest(&cells), cells)).collect();
    let figures_width: usize = columns.iter().map(|(width, _)| GAP.len() + width).sum();

    let names = groups.iter().map(|group| marked(group, &group.name.to_string()));
    let mut names: Vec<_> = [S::NOUN.into()].into_iter().chain(names).collect();
    let name_width = widest(&names).min(WIDTH.saturating_sub(figures_width).max(LEAST_NAME_WIDTH));
    for (name, group) in names[1..].iter_mut().zip(groups).filter(|(name, _)| width_of(name) > name_width) {
        *name = shortened(&marked(group, &group.name.without_locations()), name_width);
    }

    writeln!(out)?;
    for (row, name) in names.iter().enumerate() {
        write!(out, "{}", padded(name, name_width))?;
        columns.iter().try_for_each(|(width, cells)| write!(out, "{GAP}{:>width$}", cells[row]))?;
        writeln!(out)?;
    }
    Ok(())
}

fn widest(cells: &[String]) -> usize {
    cells.iter().map(|cell| width_of(cell)).fold(0, usize::max)
}
