//! A space-time diagram. This module gathers what can be seen at the size of a page, in bounded memory; `layout` places
//! it, and `page` writes it.

mod axis;
mod layout;
mod legend;
mod markup;
mod page;
mod plot;
mod strip;

use super::{Container, Drawing, Event, Fields, LOST_EVENTS, Label, Level, State, Totals, entry_for};
use foldhash::HashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, Write};
use std::ops::Range;
use std::rc::Rc;
use strip::{Extremes, Marks, Shares, Strip};
use tracekit_core::timeline::TypeId;

/// The busiest this many containers are drawn.
const SHOWN_ROWS: usize = 64;
/// Of those that are alive at once, only this many can be among them.
const LIVE_ROWS: usize = 128;
/// The last level shows the innermost state, however deep it is.
const LEVELS: usize = 5;
/// Up to this many links are all drawn. Of more, a smaller sample is.
const ARROW_LIMIT: usize = 240;
const SAMPLED_ARROWS: usize = 80;

#[derive(Default)]
pub struct Svg {
    /// By container. Those beyond the limit have none.
    live: HashMap<u32, Option<Row>>,
    live_count: usize,
    ended: Vec<Row>,
    /// How many containers have had anything on them.
    row_count: u64,
    labels: Vec<Option<Rc<Label>>>,
    /// Those with the lowest lots.
    arrows: BinaryHeap<Arrow>,
    link_count: u64,
    /// How many variables were left out because they never change.
    constant_count: usize,
}

struct Row {
    container: Rc<Container>,
    stacks: Vec<Stack>,
    curves: Vec<Curve>,
    marks: Strip<Marks>,
    records: u64,
}

struct Stack {
    of: TypeId,
    levels: Vec<Strip<Shares>>,
    /// When the innermost state last changed.
    changed: u64,
}

struct Curve {
    of: TypeId,
    label: Rc<Label>,
    strip: Strip<Extremes>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Arrow {
    lot: u64,
    /// The containers and the times.
    ends: [(u32, u64); 2],
}

impl Stack {
    fn paint(&mut self, level: usize, span: Range<u64>, label: &Label) {
        if self.levels.len() <= level {
            self.levels.resize_with(level + 1, Strip::default);
        }
        self.levels[level].add(span.clone(), Shares::new(label.id, span.end - span.start));
    }
}

impl Svg {
    fn row(&mut self, container: &Rc<Container>) -> Option<&mut Row> {
        let row = self.live.entry(container.id).or_insert_with(|| {
            self.row_count += 1;
            (self.live_count < LIVE_ROWS).then(|| {
                self.live_count += 1;
                let (stacks, curves, marks) = Default::default();
                Row { container: container.clone(), stacks, curves, marks, records: 0 }
            })
        });
        let row = row.as_mut()?;
        row.records += 1;
        Some(row)
    }

    fn stack(&mut self, state: &State<'_>) -> Option<&mut Stack> {
        let stacks = &mut self.row(state.container)?.stacks;
        if stacks.iter().all(|stack| stack.of != state.of) {
            stacks.push(Stack { of: state.of, levels: Vec::new(), changed: 0 });
        }
        stacks.iter_mut().find(|stack| stack.of == state.of)
    }

    fn remember(&mut self, label: &Rc<Label>) {
        entry_for(&mut self.labels, label).get_or_insert_with(|| label.clone());
    }

    fn keep_the_busiest(&mut self) {
        self.ended.sort_by_key(|row| (Reverse(row.records), row.container.id));
        self.ended.truncate(SHOWN_ROWS);
    }

    /// Simulators describe their platforms with variables that never change, which would crowd out the rest.
    fn drop_constants(&mut self) {
        let changes = |curve: &Curve| curve.strip.extremes().0 < curve.strip.extremes().1;
        let is_lively = |row: &Row| {
            !row.stacks.is_empty() || !row.marks.pieces.is_empty() || row.curves.iter().any(changes)
        };
        if self.ended.iter().any(is_lively) {
            self.ended.retain_mut(|row| {
                let constant_count = row.curves.extract_if(.., |curve| !changes(curve)).count();
                self.constant_count += constant_count;
                constant_count == 0 || is_lively(row)
            });
        }
    }
}

/// Scatters a count, so that the sample does not fall in step with a program's loops.
fn lot_of(count: u64) -> u64 {
    let mixed = count.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

impl Drawing for Svg {
    fn end_container(&mut self, container: &Container) {
        if let Some(row) = self.live.remove(&container.id).flatten() {
            self.live_count -= 1;
            self.ended.push(row);
            if self.ended.len() >= 2 * SHOWN_ROWS {
                self.keep_the_busiest();
            }
        }
    }

    fn begin_state(&mut self, _: &mut dyn Write, state: &State<'_>) -> io::Result<()> {
        self.remember(&state.own.label);
        if let Some(stack) = self.stack(state) {
            let since = std::mem::replace(&mut stack.changed, state.own.start);
            if let Some(outer) = state.around.last().filter(|_| state.around.len() >= LEVELS) {
                stack.paint(LEVELS - 1, since..state.own.start, &outer.label);
            }
        }
        Ok(())
    }

    fn end_state(&mut self, _: &mut dyn Write, state: &State<'_>, end: u64, _: &Fields) -> io::Result<()> {
        if let Some(stack) = self.stack(state) {
            let (since, level) =
                (std::mem::replace(&mut stack.changed, end), state.around.len().min(LEVELS - 1));
            stack.paint(
                level,
                if level == LEVELS - 1 { since } else { state.own.start }..end,
                &state.own.label,
            );
        }
        Ok(())
    }

    fn event(
        &mut self,
        _: &mut dyn Write,
        &Event { container, label, time, .. }: &Event<'_>,
    ) -> io::Result<()> {
        self.remember(label);
        if let Some(row) = self.row(container) {
            row.marks
                .add(time..time, Marks { label: label.id, count: 1, has_loss: label.name == LOST_EVENTS });
        }
        Ok(())
    }

    fn level(&mut self, _: &mut dyn Write, level: &Level<'_>) -> io::Result<()> {
        let Some(Row { curves, .. }) = self.row(level.container) else { return Ok(()) };
        let position = curves.iter().position(|curve| curve.of == level.of).unwrap_or_else(|| {
            curves.push(Curve { of: level.of, label: level.label.clone(), strip: Strip::default() });
            curves.len() - 1
        });
        curves[position].strip.add(level.span.clone(), Extremes(level.value, level.value));
        Ok(())
    }

    fn link(&mut self, _: &mut dyn Write, start: &Event<'_>, end: &Event<'_>) -> io::Result<()> {
        // The first container may be gone, and must then not come back to life.
        if !start.container.has_ended.get() {
            self.row(start.container);
        }
        self.row(end.container);
        self.link_count += 1;
        let arrow = Arrow {
            ends: [start, end].map(|half| (half.container.id, half.time)),
            lot: lot_of(self.link_count),
        };
        if self.link_count <= ARROW_LIMIT as u64 || self.arrows.peek().is_some_and(|highest| arrow < *highest)
        {
            self.arrows.push(arrow);
        }
        while self.link_count > ARROW_LIMIT as u64 && self.arrows.len() > SAMPLED_ARROWS {
            self.arrows.pop();
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn Write, totals: &Totals) -> io::Result<()> {
        self.ended.extend(self.live.drain().filter_map(|entry| entry.1));
        self.keep_the_busiest();
        self.drop_constants();
        page::write(out, self, totals)
    }
}
