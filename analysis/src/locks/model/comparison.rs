//! What grew and what shrank since an earlier profile.

use super::process::Process;
use super::stack::past_wrappers;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// The waiting for one lock, in all processes of its program. `None` if that profile lacks the lock.
#[derive(Clone)]
pub struct Change {
    pub program: String,
    pub name: String,
    pub before_ns: Option<u64>,
    pub now_ns: Option<u64>,
}

impl Change {
    pub fn growth_ns(&self) -> i128 {
        i128::from(self.now_ns.unwrap_or(0)) - i128::from(self.before_ns.unwrap_or(0))
    }
}

struct Row {
    program: String,
    name: String,
    wait_ns: u64,
    /// For a lock that is named after a call: the functions that held it or waited.
    users: BTreeSet<String>,
}

impl Row {
    /// Lines and addresses move when the program is edited.
    fn lasting_name(&self) -> String {
        let calls = self.name.split(" <- ").map(|call| call.split(" at ").next().unwrap_or(call));
        calls.map(|call| call.split(" (").next().unwrap_or(call)).collect::<Vec<_>>().join(" <- ")
    }
}

fn rows_of(processes: &[Process]) -> Vec<Row> {
    let mut rows = BTreeMap::new();
    for (process, lock) in
        processes.iter().flat_map(|process| process.locks.iter().map(move |lock| (process, lock)))
    {
        let (program, name) = (process.program.clone(), lock.name.to_string());
        let is_of_call =
            name.contains(" (") || lock.origin.iter().any(|frame| name.starts_with(&frame.title()));
        let row = rows.entry((program.clone(), name.clone()));
        let row = row.or_insert(Row { program, name, wait_ns: 0, users: BTreeSet::new() });
        row.wait_ns = row.wait_ns.saturating_add(lock.waiting_ns());
        let stacks =
            lock.holders.iter().chain(&lock.waiters).filter(|_| is_of_call).map(|charge| &charge.stack);
        row.users.extend(stacks.filter_map(|stack| Some(past_wrappers(stack).first()?.title())));
    }
    rows.into_values().collect()
}

/// The greatest change first. Locks that nobody waited for are left out.
pub(super) fn compare(before: &[Process], now: &[Process]) -> Vec<Change> {
    let (mut before, mut now, mut changes) = (rows_of(before), rows_of(now), Vec::new());
    // A renamed program is still the same, if each profile has but one.
    let is_one_program = |rows: &[Row]| rows.iter().all(|row| row.program == rows[0].program);
    let ignores_programs = is_one_program(&before) && is_one_program(&now);
    // The last is for a lock that nothing creates, and that another thread was first to use this time.
    let keys: [fn(&Row) -> Option<String>; 3] = [
        |row| Some(row.name.clone()),
        |row| Some(row.lasting_name()),
        |row| (!row.users.is_empty()).then(|| format!("{:?}", row.users)),
    ];
    for key in keys {
        let key =
            |row: &Row| Some((if ignores_programs { String::new() } else { row.program.clone() }, key(row)?));
        let mut alike = BTreeMap::<_, [Vec<usize>; 2]>::new();
        for (side, rows) in [&before, &now].into_iter().enumerate() {
            for (position, key) in
                rows.iter().enumerate().filter_map(|(position, row)| Some((position, key(row)?)))
            {
                alike.entry(key).or_default()[side].push(position);
            }
        }
        alike.retain(|_, sides| sides.iter().all(|positions| positions.len() == 1));
        for [old, new] in alike.values() {
            let (old, new) = (&before[old[0]], &now[new[0]]);
            changes.push(Change { before_ns: Some(old.wait_ns), ..change_to(new) });
        }
        for rows in [&mut before, &mut now] {
            rows.retain(|row| key(row).is_none_or(|key| !alike.contains_key(&key)));
        }
    }
    changes.extend(before.iter().map(|row| Change {
        before_ns: Some(row.wait_ns),
        now_ns: None,
        ..change_to(row)
    }));
    changes.extend(now.iter().map(change_to));
    changes.retain(|change| change.before_ns > Some(0) || change.now_ns > Some(0));
    changes.sort_by_key(|change| Reverse(change.growth_ns().abs()));
    changes
}

fn change_to(row: &Row) -> Change {
    Change {
        program: row.program.clone(),
        name: row.name.clone(),
        before_ns: None,
        now_ns: Some(row.wait_ns),
    }
}
