//! A summary as tables.

use super::durations::Spread;
use super::report::{PlaceRow, Report, Title};
use indicatif::DecimalBytes;
use std::io::{self, Write};
use tracekit_analysis::text::table::write_table;
use tracekit_analysis::text::units::{counted, duration, short_number};

struct Tables<'a> {
    out: &'a mut dyn Write,
    limit: usize,
}

impl Tables<'_> {
    fn write<R, const N: usize>(
        &mut self,
        headings: [&str; N],
        rows: &[R],
        cells: impl Fn(&R) -> [String; N],
    ) -> io::Result<()> {
        write_table(
            &mut self.out,
            headings.map(String::from).into(),
            rows.iter().take(self.limit).map(|row| cells(row).into()),
        )?;
        match rows.len().saturating_sub(self.limit) {
            0 => Ok(()),
            hidden => writeln!(self.out, "({hidden} more; --max 0 shows all)"),
        }
    }

    /// Rows with a name, one cell of their own, and their durations.
    fn write_timed<R>(
        &mut self,
        [heading, own_heading]: [&str; 2],
        rows: &[R],
        parts: impl Fn(&R) -> (String, String, &Spread),
    ) -> io::Result<()> {
        self.write([heading, "Count", "Total", own_heading, "p50", "p90", "p99", "Max"], rows, |row| {
            let (name, own, spread) = parts(row);
            let [total, p50, p90, p99, max] =
                [spread.total_ns, spread.p50_ns, spread.p90_ns, spread.p99_ns, spread.max_ns].map(duration);
            [name, spread.count.to_string(), total, own, p50, p90, p99, max]
        })
    }

    fn write_places(&mut self, heading: &str, rows: &[PlaceRow]) -> io::Result<()> {
        let has_one_parent = rows.iter().all(|row| row.parent == rows[0].parent);
        self.write_timed([heading, "Mean"], rows, |row| {
            let mut name = row.name.clone();
            if let Some(parent) = row.parent_name.as_ref().filter(|_| !has_one_parent) {
                name += &format!(" in {parent}");
            }
            if let Some(text) = row.fields.values().find_map(|field| field.as_str()) {
                name += &format!(" ({text})");
            }
            (name, duration(row.spread.total_ns / row.spread.count), &row.spread)
        })
    }
}

fn full_name(title: &Title) -> String {
    if title.name == title.type_name {
        title.name.clone()
    } else {
        format!("{} ({})", title.name, title.type_name)
    }
}

pub fn write(out: &mut dyn Write, report: Report, limit: usize) -> io::Result<()> {
    writeln!(
        out,
        "{} in {}: {}, {}, {}; {}",
        duration(report.end_ns - report.start_ns),
        counted(report.container_count, "container"),
        counted(report.states.iter().map(|row| row.spread.count).sum(), "state"),
        counted(report.events.iter().map(|row| row.count).sum(), "event"),
        counted(report.messages.iter().map(|row| row.spread.count).sum(), "message"),
        counted(report.lost_event_count, "lost event"),
    )?;
    let mut tables = Tables { out, limit };

    // Each type of state divides the same time in its own way, so each has a table.
    let mut states = report.states;
    while let Some(type_name) = states.first().map(|row| row.title.type_name.clone()) {
        let rows: Vec<_> = states.extract_if(.., |row| row.title.type_name == type_name).collect();
        tables.write_timed([&type_name, "Self"], &rows, |row| {
            (row.title.name.clone(), duration(row.self_ns), &row.spread)
        })?;
    }
    tables.write_places("Blocked on", &report.blocked)?;
    tables.write_places("Collections in", &report.collections)?;
    tables.write_timed(["Messages", "Bytes"], &report.messages, |row| {
        (
            full_name(&row.title),
            row.bytes.map_or("-".into(), |bytes| DecimalBytes(bytes).to_string()),
            &row.spread,
        )
    })?;
    tables
        .write(["Events", "Count"], &report.events, |row| [full_name(&row.title), row.count.to_string()])?;
    tables.write(["Variables", "Values", "Min", "Mean", "Max"], &report.variables, |row| {
        let [min, mean, max] = [row.min, row.mean, row.max].map(short_number);
        [row.name.clone(), row.count.to_string(), min, mean, max]
    })
}
