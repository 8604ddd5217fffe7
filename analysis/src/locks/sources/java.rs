//! A Java trace: a process for each JVM.

mod contention;
mod deadlocks;
mod jvm;
mod naming;
mod stacks;

use crate::locks::model::{Process, Wrappers};
use jvm::{Jvm, Stream};
use std::collections::HashMap;
use std::ops::Range;
use tracekit_core::Cause;
use tracekit_core::io::Source;
use tracekit_core::rastro::{Damage, Merge};
use tracekit_core::ticks::{NANOSECONDS_PER_SECOND, rescale};
use tracekit_core::views::java::{JavaEvent, is_definition};

/// `window` is in nanoseconds since the first event.
pub fn read<S: Source>(
    merge: &mut Merge<'_, S>,
    window: Range<u64>,
    wrappers: &Wrappers,
    on_damage: &mut dyn FnMut(Damage),
) -> anyhow::Result<Vec<Process>> {
    let (rate, mut start, mut now) = (merge.ticks_per_second(), None, 0);
    let (mut jvms, mut positions) = (Vec::<Jvm>::new(), HashMap::new());
    let mut streams = Vec::from_iter((0..merge.input_count()).map(|_| None));
    loop {
        let merged = match merge.next_event() {
            Ok(Some(merged)) => merged,
            Ok(None) => break,
            Err(damage) if damage.error.cause == Cause::NoMemory => return Err(damage.error.into()),
            Err(damage) => {
                on_damage(damage);
                continue;
            }
        };
        let Some(event) = JavaEvent::from(merged.event.clone()) else { continue };
        if !is_definition(merged.event.kind) {
            let elapsed = merged.time.saturating_sub(*start.get_or_insert(merged.time));
            now = rescale(elapsed, rate, NANOSECONDS_PER_SECOND).max(now);
        }
        let origin = merged.origin;
        let (position, stream) = streams[merged.input].get_or_insert_with(|| {
            let position = *positions.entry((origin.host().to_vec(), origin.id1)).or_insert_with(|| {
                jvms.push(Jvm::new(origin.id1, window.clone()));
                jvms.len() - 1
            });
            (position, Stream::new(merged.input, origin.id2))
        });
        jvms[*position].take(stream, event, (!is_definition(merged.event.kind)).then_some(now), wrappers);
    }
    anyhow::ensure!(
        window.start <= now,
        "the trace ends at {}, before the stretch to count",
        crate::text::units::duration(now)
    );
    Ok(jvms.into_iter().filter_map(Jvm::finish).collect())
}
