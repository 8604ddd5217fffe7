//! The mutexes and semaphores in the trace of an RTOS. A task stands in for a stack.

mod board;
mod objects;
mod tasks;

use crate::locks::model::Process;
use crate::text::time::NANOSECONDS_PER_SECOND;
use board::Board;
use std::collections::BTreeMap;
use std::ops::Range;
use tracekit_core::dictionary::{Decoded, Dictionary, Labels, NoCodeNames};
use tracekit_core::io::Source;
use tracekit_core::memory::Heap;
use tracekit_core::rastro::{Damage, Merge};
use tracekit_core::ticks::{WALL_CLOCK_SECONDS, rescale};

/// `window` is in nanoseconds, on the clock that timelines show.
pub fn read<S: Source>(
    merge: &mut Merge<'_, S>,
    window: Range<u64>,
    on_damage: &mut dyn FnMut(Damage),
) -> anyhow::Result<Vec<Process>> {
    let (mut dictionary, mut labels) = (Dictionary::new(Heap::GLOBAL), Labels::new(Heap::GLOBAL)?);
    let (mut boards, mut zero) = (BTreeMap::new(), None);
    loop {
        let merged = match merge.next_event() {
            Ok(Some(merged)) => merged,
            Ok(None) => {
                return Ok(boards.into_values().map(|board: Board| board.finish(&dictionary)).collect());
            }
            Err(damage) => {
                on_damage(damage);
                continue;
            }
        };
        let (emitter, decoded) = dictionary.read(&merged, &mut NoCodeNames, &mut labels)?;
        if matches!(decoded, Decoded::Description | Decoded::Named(..)) {
            continue;
        }
        let time = rescale(merged.event.ticks, merged.event.ticks_per_second, NANOSECONDS_PER_SECOND);
        let is_wall_clock = time / NANOSECONDS_PER_SECOND >= WALL_CLOCK_SECONDS && window.start < time / 2;
        let time = time.saturating_sub(*zero.get_or_insert(if is_wall_clock { time } else { 0 }));
        let board =
            boards.entry(emitter.process).or_insert_with(|| Board::new(emitter, time, window.clone()));
        if time < window.end {
            board.event(&dictionary, emitter.thread, time, &decoded);
        } else {
            board.advance(&dictionary, window.end);
        }
    }
}
