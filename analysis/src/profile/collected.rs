//! Names the stacks that a program has collected while it ran.

use super::model::{Sample, Sums};
use crate::symbolizer::{ROOT, SpaceSymbolizer, TraceSymbolizer};
use foldhash::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use tracekit_core::dictionary::{CodeNames, Emitter};
use tracekit_core::stacks::Word;
use tracekit_host::modules::Space;
use tracekit_host::profile::Profile as Collected;

/// The stacks go into the call tree of `code`, which names them unless there is a `space`.
pub fn name_samples(collected: &Collected, space: Option<&Space>, code: &mut TraceSymbolizer) -> Vec<Sample> {
    let mut by_space = space.map(|space| (space, SpaceSymbolizer::new(space)));
    // Each set of libraries is a process of its own to the symbolizer.
    let mut processes = HashMap::<Vec<u64>, Emitter>::default();
    let mut samples = Vec::new();
    // The sums are read first, since a sampler that is still running would add the work of naming them.
    let (sums, dropped) = (Vec::from_iter(collected.samples()), collected.dropped());
    for sample in sums {
        let [frames, mut libraries] =
            [sample.frames, sample.libraries].map(|words| Vec::from_iter(words.iter().map(Word::read)));
        libraries.sort_unstable();
        let mut fresh = Emitter::default();
        (fresh.process, fresh.id) = (processes.len() as u32, std::process::id().into());
        let emitter = *processes.entry(libraries).or_insert_with_key(|libraries| {
            collected.permanent_modules().for_each(|module| code.module(fresh.process, &module));
            libraries
                .iter()
                .for_each(|&id| _ = collected.with_library(id, |module| code.module(fresh.process, module)));
            fresh
        });
        let stack = match &mut by_space {
            Some((space, symbolizer)) => {
                symbolizer.add_stack(space, &frames, &mut code.call_tree.borrow_mut())
            }
            None => code.add_stack(emitter, &frames),
        };
        samples.push(Sample::new(
            stack,
            Sums { count: sample.count, weight: sample.weight.into() },
            &mut code.call_tree.borrow_mut(),
        ));
    }
    if let [count @ (1..), weight] = dropped {
        let root = Some(code.call_tree.borrow_mut().label("(no room)"));
        samples.push(Sample { stack: ROOT, root, sums: Sums { count, weight: weight.into() } });
    }
    samples
}

/// The perf map that this process has written, if any. One from an earlier process with this pid, or from another
/// user, is none.
pub fn own_perf_map() -> Option<PathBuf> {
    let path = PathBuf::from(format!("/tmp/perf-{}.map", std::process::id()));
    let (map, (user, started_s)) =
        (path.symlink_metadata().ok()?, tracekit_host::system::user_and_start_time()?);
    (map.is_file() && map.uid() == user && map.mtime() >= started_s).then_some(path)
}
