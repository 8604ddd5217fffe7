//! The table of locks, or of idle waits.

use crate::locks::model::Group;
use crate::locks::outputs::columns::TableRow;
use crate::text::table::write_table_with_brief_names;
use std::io::{self, Write};

fn marked<S: TableRow>(group: &Group<S>, name: &str) -> String {
    let lifetimes = group.stats.lifetimes();
    let many = if lifetimes > 1 { format!("{lifetimes} x ") } else { String::new() };
    format!(
        "{many}{name}{}",
        if group.is_estimate {
            " [sampled]"
        } else if group.is_real_time {
            " [real-time]"
        } else {
            ""
        }
    )
}

/// After a blank line, unless there are none. A name that is too wide loses its files and lines, and if that
/// is not enough, its middle.
pub fn write_groups<S: TableRow>(out: &mut impl Write, groups: &[&Group<S>]) -> io::Result<()> {
    let columns = || S::COLUMNS.iter().filter_map(|column| Some((column.in_text?, column.figure)));
    let headings = [S::NOUN].into_iter().chain(columns().map(|column| column.0)).map(String::from).collect();
    let rows = groups.iter().map(|group| {
        let figures = columns().map(|(_, figure)| figure(group).to_string());
        [marked(group, &group.name.to_string())].into_iter().chain(figures).collect()
    });
    let brief_name = |row: usize| Some(marked(groups[row], &groups[row].name.without_locations()));
    write_table_with_brief_names(out, headings, rows, brief_name)
}
