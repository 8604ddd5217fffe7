//! A summary as tables.

use super::durations::Spread;
use super::report::{LocationRow, Report, StateRow, Title};
use crate::text::table::write_table;
use crate::text::units::{counted, duration, size};
use crate::timeline::outputs::number::short_number;
use foldhash::HashMap;
use std::io::{self, Write};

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

    fn write_locations(&mut self, heading: &str, rows: &[LocationRow]) -> io::Result<()> {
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

/// Keeps the order of the rows, and that of each type's first.
fn by_type(states: &[StateRow]) -> Vec<Vec<&StateRow>> {
    let (mut groups, mut positions) = (Vec::<Vec<_>>::new(), HashMap::<&str, usize>::default());
    // Other tables have all the states of a schedule.
    let schedule = states.iter().find(|row| row.title.is_load).map(|row| &row.title.type_name);
    for row in states.iter().filter(|row| Some(&row.title.type_name) != schedule && !row.title.idle) {
        let position = *positions.entry(&row.title.type_name).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(row);
    }
    groups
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
    report.load.write(out, limit, false)?;
    let mut tables = Tables { out, limit };

    // Each type of state divides the same time in its own way, so each has a table.
    for rows in by_type(&report.states) {
        tables.write_timed([&rows[0].title.type_name, "Self"], &rows, |row| {
            (row.title.name.clone(), duration(row.self_ns), &row.spread)
        })?;
    }
    let (weight, heading) =
        (&report.function_weight, format!("Functions, by {}", report.function_weight.name));
    let share = |part: u128| format!("{:.1}%", 100.0 * part as f64 / report.function_total.max(1) as f64);
    tables.write([&heading, "Self", "Share", "Total", "Share"], &report.functions, |row| {
        [row.name.clone(), weight.show(row.own), share(row.own), weight.show(row.total), share(row.total)]
    })?;
    tables.write_locations("Blocked on", &report.blocked)?;
    let idle: Vec<_> = report.states.iter().filter(|row| row.title.idle).collect();
    tables.write_timed(["Idle", "Self"], &idle, |row| {
        (row.title.name.clone(), duration(row.self_ns), &row.spread)
    })?;
    tables.write_locations("Collections in", &report.collections)?;
    tables.write_timed(["Messages", "Bytes"], &report.messages, |row| {
        (full_name(&row.title), row.bytes.map_or("-".into(), size), &row.spread)
    })?;
    // Samples are events too, and a row that only repeats a function's says nothing more.
    let counts_samples = weight.unit == "count";
    let samples: HashMap<_, _> = report
        .functions
        .iter()
        .filter(|_| counts_samples)
        .map(|row| (&row.name, [row.own, row.total]))
        .collect();
    let events: Vec<_> = report
        .events
        .iter()
        .filter(|row| samples.get(&row.title.name).is_none_or(|counts| !counts.contains(&row.count.into())))
        .collect();
    tables.write(["Events", "Count"], &events, |row| [full_name(&row.title), row.count.to_string()])?;
    tables.write(["Variables", "Values", "Min", "Mean", "Max"], &report.variables, |row| {
        let [min, mean, max] = [row.min, row.mean, row.max].map(short_number);
        [row.name.clone(), row.count.to_string(), min, mean, max]
    })
}
