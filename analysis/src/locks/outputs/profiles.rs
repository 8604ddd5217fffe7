//! The waiting as two profiles, of waiters and of holders, for pprof and flame graphs.

use super::options::Options;
use crate::locks::model::{Charge, Process};
use crate::profile::{Profile, Sample, Sums, Weight};
use crate::symbolizer::{CallTree, ROOT};

/// A stack starts with its lock, and if there are several processes, with its program before that.
pub fn with_profiles<R>(
    processes: &[&Process],
    options: &Options,
    work: impl FnOnce(&[Profile<'_>; 2]) -> R,
) -> R {
    let (mut tree, mut samples) = (CallTree::default(), [Vec::new(), Vec::new()]);
    for process in processes {
        for lock in options.locks.pick(&process.locks).into_iter().take(options.max.unwrap_or(usize::MAX)) {
            let roots = (processes.len() > 1)
                .then(|| process.program.clone())
                .into_iter()
                .chain([lock.name.to_string()]);
            let roots: Vec<_> = roots.collect();
            for (samples, charges) in samples.iter_mut().zip([&lock.waiters, &lock.holders]) {
                samples.extend(charges.iter().map(|charge| sample_of(charge, &roots, &mut tree)));
            }
        }
    }
    let profile = |name, samples| Profile { tree: &tree, weight: Weight::new(name, "nanoseconds"), samples };
    let [waiters, holders] = samples;
    work(&[profile("waited", waiters), profile("caused", holders)])
}

fn sample_of(charge: &Charge, roots: &[String], tree: &mut CallTree) -> Sample {
    let preface = charge.stack_of.preface().map(|preface| format!("({preface})"));
    let mut locations: Vec<_> = roots.iter().chain(&preface).map(|name| tree.label(name)).collect();
    locations.extend(charge.stack.iter().rev().map(|frame| {
        let (file, line) = frame.location.as_ref().map_or(("", 0), |at| (&at.file, at.line));
        tree.source_line(&frame.title(), file, line)
    }));
    let stack = locations.into_iter().fold(ROOT, |caller, location| tree.callee(caller, location));
    Sample::new(stack, Sums { count: charge.count, weight: charge.wait_ns.into() }, tree)
}
