//! Gathers what can be seen at the size of a page, in bounded memory.

use super::strip::{Extremes, Marks, Shares, Strip};
use crate::timeline::model::{Container, Event, Interval, Label, Transition, entry_for};
use foldhash::HashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::rc::Rc;
use tracekit_core::timeline::{TypeId, ValueKind};

/// The busiest this many containers are drawn.
const SHOWN_TRACKS: usize = 64;
/// Of those that are alive at once, only this many can be among them.
const LIVE_TRACKS: usize = 128;
/// The last level shows the innermost state, however deep it is.
const LEVELS: usize = 5;
/// Up to this many links are all drawn. Of more, a smaller sample is.
const ARROW_LIMIT: usize = 240;
const SAMPLED_ARROWS: usize = 80;

#[derive(Default)]
pub struct Contents {
    /// By container. Those beyond the limit have none.
    live: HashMap<u32, Option<Box<Track>>>,
    live_count: usize,
    pub ended: Vec<Track>,
    /// How many containers have had anything on them.
    pub track_count: u64,
    pub labels: Vec<Option<Rc<Label>>>,
    /// Those with the lowest random keys.
    pub arrows: BinaryHeap<Arrow>,
    link_count: u64,
    /// How many variables were left out because they never change.
    pub constant_count: usize,
}

pub struct Track {
    pub container: Rc<Container>,
    pub stacks: Vec<Stack>,
    pub curves: Vec<Curve>,
    pub marks: Strip<Marks>,
    /// By type, the position of its stack or curve.
    positions: HashMap<TypeId, usize>,
    records: u64,
}

pub struct Stack {
    pub of: TypeId,
    pub levels: Vec<Strip<Shares>>,
    /// When the innermost state last changed.
    changed: u64,
}

pub struct Curve {
    pub of: TypeId,
    pub label: Rc<Label>,
    pub strip: Strip<Extremes>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Arrow {
    random_key: u64,
    /// The containers and the times.
    pub ends: [(u32, u64); 2],
}

impl Stack {
    fn paint(&mut self, level: usize, span: Range<u64>, label: &Label) {
        if self.levels.len() <= level {
            self.levels.resize_with(level + 1, Strip::default);
        }
        self.levels[level].add(span.clone(), Shares::new(label.id, span.end - span.start));
    }
}

impl Contents {
    fn track(&mut self, container: &Rc<Container>) -> Option<&mut Track> {
        let track = self.live.entry(container.id).or_insert_with(|| {
            self.track_count += 1;
            (self.live_count < LIVE_TRACKS).then(|| {
                self.live_count += 1;
                let (stacks, curves, marks, positions) = Default::default();
                Box::new(Track { container: container.clone(), stacks, curves, marks, positions, records: 0 })
            })
        });
        let track = track.as_deref_mut()?;
        track.records += 1;
        Some(track)
    }

    fn stack(&mut self, state: &Transition<'_, ()>) -> Option<&mut Stack> {
        let Track { stacks, positions, .. } = self.track(state.container)?;
        let position = *positions.entry(state.of).or_insert_with(|| {
            stacks.push(Stack { of: state.of, levels: Vec::new(), changed: 0 });
            stacks.len() - 1
        });
        stacks.get_mut(position)
    }

    fn remember(&mut self, label: &Rc<Label>) {
        entry_for(&mut self.labels, label).get_or_insert_with(|| label.clone());
    }

    fn keep_the_busiest(&mut self) {
        self.ended.sort_by_key(|track| (Reverse(track.records), track.container.id));
        self.ended.truncate(SHOWN_TRACKS);
    }

    /// Simulators describe their platforms with variables that never change, which would crowd out the rest.
    fn drop_constants(&mut self) {
        let changes = |curve: &Curve| curve.strip.extremes().0 < curve.strip.extremes().1;
        let has_activity = |track: &Track| {
            !track.stacks.is_empty() || !track.marks.pieces.is_empty() || track.curves.iter().any(changes)
        };
        if self.ended.iter().any(has_activity) {
            self.ended.retain_mut(|track| {
                let constant_count = track.curves.extract_if(.., |curve| !changes(curve)).count();
                self.constant_count += constant_count;
                constant_count == 0 || has_activity(track)
            });
        }
    }

    pub fn end_container(&mut self, id: u32) {
        if let Some(track) = self.live.remove(&id).flatten() {
            self.live_count -= 1;
            self.ended.push(*track);
            if self.ended.len() >= 2 * SHOWN_TRACKS {
                self.keep_the_busiest();
            }
        }
    }

    pub fn begin_state(&mut self, state: &Transition<'_, ()>) {
        self.remember(&state.own.label);
        if let Some(stack) = self.stack(state) {
            let since = std::mem::replace(&mut stack.changed, state.own.start);
            if let Some(outer) = state.around.last().filter(|_| state.around.len() >= LEVELS) {
                stack.paint(LEVELS - 1, since..state.own.start, &outer.label);
            }
        }
    }

    pub fn end_state(&mut self, state: &Transition<'_, ()>) {
        let end = state.time;
        if let Some(stack) = self.stack(state) {
            let (since, level) =
                (std::mem::replace(&mut stack.changed, end), state.around.len().min(LEVELS - 1));
            stack.paint(
                level,
                if level == LEVELS - 1 { since } else { state.own.start }..end,
                &state.own.label,
            );
        }
    }

    pub fn add_event(&mut self, &Event { container, label, time, .. }: &Event<'_>) {
        self.remember(label);
        if let Some(track) = self.track(container) {
            track.marks.add(
                time..time,
                Marks { label: label.id, count: 1, has_loss: label.kind == ValueKind::Loss },
            );
        }
    }

    pub fn add_interval(
        &mut self,
        &Interval { ref container, of, ref label, ref span, value, .. }: &Interval,
    ) {
        let Some(Track { curves, positions, .. }) = self.track(container) else { return };
        let position = *positions.entry(of).or_insert_with(|| {
            curves.push(Curve { of, label: label.clone(), strip: Strip::default() });
            curves.len() - 1
        });
        curves[position].strip.add(span.clone(), Extremes(value, value));
    }

    /// Gives a track to a container at the end of a link.
    pub fn touch(&mut self, container: &Rc<Container>) {
        self.track(container);
    }

    pub fn add_arrow(&mut self, ends: [(u32, u64); 2]) {
        self.link_count += 1;
        let arrow = Arrow { ends, random_key: random_key_of(self.link_count) };
        if self.link_count <= ARROW_LIMIT as u64 || self.arrows.peek().is_some_and(|highest| arrow < *highest)
        {
            self.arrows.push(arrow);
        }
        while self.link_count > ARROW_LIMIT as u64 && self.arrows.len() > SAMPLED_ARROWS {
            self.arrows.pop();
        }
    }

    pub fn finish(&mut self) {
        self.ended.extend(self.live.drain().filter_map(|entry| Some(*entry.1?)));
        self.keep_the_busiest();
        self.drop_constants();
    }
}

/// Scatters a count, so that the sample does not fall in step with a program's loops.
fn random_key_of(count: u64) -> u64 {
    let mixed = count.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}
