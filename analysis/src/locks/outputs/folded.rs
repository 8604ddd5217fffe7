//! Folded stacks, for flame graphs: `holders;program;lock;outer;inner nanoseconds`, and the same for `waiters`.

use super::options::Options;
use crate::locks::model::LockProfile;
use std::collections::BTreeMap;
use std::io::{self, Write};

pub fn write(out: &mut impl Write, profile: &LockProfile, options: &Options) -> io::Result<()> {
    let mut lines = BTreeMap::<String, u128>::new();
    for process in &profile.processes {
        for lock in options.locks.pick(&process.locks).into_iter().take(options.max.unwrap_or(usize::MAX)) {
            for (role, charges) in [("holders", &lock.holders), ("waiters", &lock.waiters)] {
                for charge in charges {
                    let roots = [role.into(), process.program.clone(), lock.name.to_string()];
                    let preface = charge.stack_of.preface().map(|preface| format!("({preface})"));
                    let parts = roots
                        .into_iter()
                        .chain(preface)
                        .chain(charge.stack.iter().rev().map(|frame| frame.title()));
                    // The format has no way to quote its separator.
                    let line = parts.map(|part| part.replace(';', ":")).collect::<Vec<_>>().join(";");
                    *lines.entry(line).or_default() += u128::from(charge.wait_ns);
                }
            }
        }
    }
    lines.iter().try_for_each(|(line, wait_ns)| writeln!(out, "{line} {wait_ns}"))
}
