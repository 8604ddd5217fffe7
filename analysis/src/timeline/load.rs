//! The processor's time, by task and by interrupt.

use super::model::{Container, Transition, path_of};
use crate::text::table::write_table;
use crate::text::units::{duration, moment};
use foldhash::HashMap;
use serde::Serialize;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::io::{self, Write};
use std::ops::Range;
use std::rc::Rc;
use tracekit_core::timeline::ValueKind;

/// A summary keeps it up to date, so that it can be shown while the trace is still being read.
pub type SharedLoad = Rc<RefCell<Load>>;

#[derive(Default)]
pub struct Load {
    /// By container.
    users: HashMap<u32, User>,
    /// By the container around them, from the first state of its tasks and interrupts to the last.
    spans: HashMap<u32, Range<u64>>,
    /// Where those ended at the last `mark`.
    marks: HashMap<u32, u64>,
}

/// A task or an interrupt.
struct User {
    container: Rc<Container>,
    is_interrupt: bool,
    /// Of the states that have ended.
    cpu_ns: u64,
    /// The longest time that it was ready, and when that began.
    longest_ready: Option<(u64, Reverse<u64>)>,
    open: Option<(ValueKind, u64)>,
    marked_cpu_ns: u64,
}

#[derive(Serialize)]
pub(super) struct UsageRow {
    name: String,
    /// The path of its process.
    parent: String,
    /// That process's name, if there are several.
    #[serde(skip)]
    parent_name: Option<String>,
    cpu_ns: u64,
    cpu_share: f64,
    #[serde(skip)]
    recent_share: f64,
}

#[derive(Serialize)]
pub(super) struct TaskRow {
    #[serde(flatten)]
    usage: UsageRow,
    max_ready_ns: Option<u64>,
    max_ready_at_ns: Option<u64>,
}

/// Each list has the busiest first.
#[derive(Serialize)]
pub(super) struct LoadReport {
    pub tasks: Vec<TaskRow>,
    pub interrupts: Vec<UsageRow>,
}

fn parent_of(container: &Container) -> u32 {
    container.parent.as_ref().map_or(0, |parent| parent.id)
}

impl User {
    /// With a state that is still open counted up to `now`.
    fn totals(&self, now: u64) -> (u64, Option<(u64, Reverse<u64>)>) {
        match self.open {
            Some((ValueKind::Ready, start)) => {
                (self.cpu_ns, self.longest_ready.max(Some((now.saturating_sub(start), Reverse(start)))))
            }
            Some((_, start)) => (self.cpu_ns.saturating_add(now.saturating_sub(start)), self.longest_ready),
            None => (self.cpu_ns, self.longest_ready),
        }
    }
}

impl Load {
    pub(super) fn counts(kind: ValueKind) -> bool {
        matches!(kind, ValueKind::RunningTask | ValueKind::RunningInterrupt | ValueKind::Ready)
    }

    pub(super) fn add<T>(&mut self, state: &Transition<'_, T>) {
        let (kind, start, time) = (state.own.label.kind, state.own.start, state.time);
        let span = self.spans.entry(parent_of(state.container)).or_insert(start..time);
        *span = span.start.min(start)..span.end.max(time);
        let user = self.users.entry(state.container.id).or_insert_with(|| User {
            container: state.container.clone(),
            is_interrupt: kind == ValueKind::RunningInterrupt,
            cpu_ns: 0,
            longest_ready: None,
            open: None,
            marked_cpu_ns: 0,
        });
        user.open = Some((kind, start));
        if state.is_end {
            (user.cpu_ns, user.longest_ready) = user.totals(time);
            user.open = None;
        }
    }

    /// Time has passed for the tasks beside this container, though none has changed its state.
    pub(super) fn advance(&mut self, container: &Container, time: u64) {
        if let Some(span) = self.spans.get_mut(&parent_of(container)) {
            span.end = span.end.max(time);
        }
    }

    /// The tables so far, with a column for the time since the last call. Empty if nothing has run.
    pub fn refresh(&mut self, max_rows: usize) -> String {
        let mut text = Vec::new();
        _ = self.report().write(&mut text, max_rows, true);
        self.mark();
        String::from_utf8_lossy(&text).into()
    }

    fn mark(&mut self) {
        self.marks = self.spans.iter().map(|(&parent, span)| (parent, span.end)).collect();
        for user in self.users.values_mut() {
            user.marked_cpu_ns = user.totals(self.marks[&parent_of(&user.container)]).0;
        }
    }

    pub(super) fn report(&self) -> LoadReport {
        let share = |part: u64, whole: u64| if whole == 0 { 0.0 } else { part as f64 / whole as f64 };
        let totals = |user: &User| user.totals(self.spans[&parent_of(&user.container)].end);
        let mut users: Vec<_> = self.users.values().collect();
        users.sort_by_cached_key(|user| (Reverse(totals(user).0), user.container.id));
        let (mut tasks, mut interrupts) = (Vec::new(), Vec::new());
        for user in users {
            let (parent, (cpu_ns, longest_ready)) = (parent_of(&user.container), totals(user));
            let (span, around) = (&self.spans[&parent], user.container.parent.as_deref());
            let recent_ns = span.end.saturating_sub(*self.marks.get(&parent).unwrap_or(&span.start));
            let usage = UsageRow {
                name: user.container.name.to_string(),
                parent: path_of(around),
                parent_name: around.filter(|_| self.spans.len() > 1).map(|around| around.name.to_string()),
                cpu_ns,
                cpu_share: share(cpu_ns, span.end - span.start),
                recent_share: share(cpu_ns.saturating_sub(user.marked_cpu_ns), recent_ns),
            };
            match user.is_interrupt {
                true => interrupts.push(usage),
                false => tasks.push(TaskRow {
                    usage,
                    max_ready_ns: longest_ready.map(|ready| ready.0),
                    max_ready_at_ns: longest_ready.map(|ready| ready.1.0),
                }),
            }
        }
        LoadReport { tasks, interrupts }
    }
}

impl LoadReport {
    pub fn write(&self, mut out: &mut dyn Write, limit: usize, has_recent: bool) -> io::Result<()> {
        let percent = |share: f64| format!("{:.1}%", 100.0 * share);
        let usage_cells = |row: &UsageRow| {
            let name = row
                .parent_name
                .as_ref()
                .map_or(row.name.clone(), |parent| format!("{} in {parent}", row.name));
            let recent = has_recent.then(|| percent(row.recent_share));
            [name]
                .into_iter()
                .chain(recent)
                .chain([duration(row.cpu_ns), percent(row.cpu_share)])
                .collect::<Vec<_>>()
        };
        let has_ready = self.tasks.iter().any(|row| row.max_ready_ns.is_some());
        let task_cells = |row: &TaskRow| {
            let ready = [row.max_ready_ns.map(duration), row.max_ready_at_ns.map(moment)];
            let ready = ready.into_iter().filter(|_| has_ready).map(|cell| cell.unwrap_or("-".into()));
            usage_cells(&row.usage).into_iter().chain(ready).collect()
        };
        let tables: [(_, &[_], Vec<Vec<_>>); 2] = [
            (
                "Task",
                if has_ready { &["Longest ready", "From"] } else { &[] },
                self.tasks.iter().take(limit).map(task_cells).collect(),
            ),
            ("Interrupt", &[], self.interrupts.iter().take(limit).map(usage_cells).collect()),
        ];
        for ((title, own, rows), count) in tables.into_iter().zip([self.tasks.len(), self.interrupts.len()]) {
            let headings =
                [title].into_iter().chain(has_recent.then_some("Now")).chain(["CPU time", "Share"]);
            write_table(
                &mut out,
                headings.chain(own.iter().copied()).map(String::from).collect(),
                rows.into_iter(),
            )?;
            if count > limit {
                writeln!(out, "({} more; --max 0 shows all)", count - limit)?;
            }
        }
        Ok(())
    }
}
