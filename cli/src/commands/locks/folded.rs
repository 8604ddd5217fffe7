//! Folded stacks, for flame graphs: `holders;program;lock;outer;inner nanoseconds`, and the same for `waiters`.

use super::options::View;
use super::profile::Profile;
use std::collections::BTreeMap;
use std::io::{self, Write};

pub fn write(out: &mut impl Write, profiles: &[Profile], view: &View) -> io::Result<()> {
    let mut lines = BTreeMap::<String, u128>::new();
    for profile in profiles {
        for lock in view.locks.pick(&profile.found.locks).into_iter().take(view.max.unwrap_or(usize::MAX)) {
            for (role, charges) in [("holders", &lock.holders), ("waiters", &lock.waiters)] {
                for charge in charges {
                    let roots = [role, &profile.header.program, &lock.name].map(String::from);
                    let parts = roots.into_iter().chain(charge.stack.iter().rev().map(|frame| frame.title()));
                    // The format has no way to quote its separator.
                    let line = parts.map(|part| part.replace(';', ":")).collect::<Vec<_>>().join(";");
                    *lines.entry(line).or_default() += u128::from(charge.wait_ns);
                }
            }
        }
    }
    lines.iter().try_for_each(|(line, wait_ns)| writeln!(out, "{line} {wait_ns}"))
}
