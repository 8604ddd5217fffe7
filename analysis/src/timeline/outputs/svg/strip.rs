//! One line of the picture in bounded memory. When it has too many pieces, short neighbours are blended into one,
//! while long pieces keep their exact ends.

use std::ops::Range;

const PIECE_LIMIT: usize = 1024;
/// A blend tells this many names apart.
const SHARE_LIMIT: usize = 16;

pub trait Blend {
    fn blend(&mut self, other: Self);
}

pub struct Piece<T> {
    pub span: Range<u64>,
    pub content: T,
}

pub struct Strip<T> {
    pub pieces: Vec<Piece<T>>,
    /// Pieces that are shorter than this, and start in the same such step of time, are blended.
    step: u64,
    /// The step that the last piece starts in.
    last_step: Range<u64>,
}

impl<T> Default for Strip<T> {
    fn default() -> Self {
        Self { pieces: Vec::new(), step: 1, last_step: 0..0 }
    }
}

impl<T: Blend> Strip<T> {
    pub fn add(&mut self, span: Range<u64>, content: T) {
        self.append(Piece { span, content });
        if self.pieces.len() > PIECE_LIMIT {
            while self.pieces.len() > PIECE_LIMIT * 3 / 4 {
                self.blend_by(self.step.saturating_mul(2));
            }
        }
    }

    /// Blends by steps of at least `least_step`, and further until at most `limit` pieces are left.
    pub fn coarsen(&mut self, least_step: u64, limit: usize) {
        self.blend_by(self.step.max(least_step));
        while self.pieces.len() > limit.max(2) {
            self.blend_by(self.step.saturating_add(self.step.div_ceil(8)));
        }
    }

    fn blend_by(&mut self, step: u64) {
        self.step = step;
        self.pieces.sort_by_key(|piece| piece.span.start);
        std::mem::take(&mut self.pieces).into_iter().for_each(|piece| self.append(piece));
    }

    fn append(&mut self, piece: Piece<T>) {
        let Range { start, end } = piece.span;
        match self.pieces.last_mut() {
            Some(last) if self.last_step.contains(&start) && end - start < self.step => {
                last.span = last.span.start.min(start)..last.span.end.max(end);
                last.content.blend(piece.content);
            }
            _ => {
                let step_start = start - start % self.step;
                self.last_step = step_start..step_start.saturating_add(self.step);
                self.pieces.push(piece);
            }
        }
    }
}

/// Stands for the labels that a blend no longer tells apart.
pub const OTHER_LABELS: usize = usize::MAX;

/// Time by label.
pub struct Shares {
    first: (usize, u64),
    rest: Vec<(usize, u64)>,
}

impl Shares {
    pub fn new(label: usize, time: u64) -> Self {
        Self { first: (label, time), rest: Vec::new() }
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, u64)> {
        [self.first].into_iter().chain(self.rest.iter().copied())
    }

    pub fn time(&self) -> u64 {
        self.iter().map(|share| share.1).sum()
    }

    pub fn only_label(&self) -> Option<usize> {
        self.rest.is_empty().then_some(self.first.0)
    }

    fn add(&mut self, (label, time): (usize, u64)) {
        if let Some(share) =
            std::iter::once(&mut self.first).chain(&mut self.rest).find(|share| share.0 == label)
        {
            share.1 += time;
        } else if self.rest.len() < SHARE_LIMIT || label == OTHER_LABELS {
            self.rest.push((label, time));
        } else {
            let named = self.rest.iter_mut().filter(|share| share.0 != OTHER_LABELS);
            let smallest = named.min_by_key(|share| share.1).filter(|share| share.1 < time);
            let lumped = smallest.map_or(time, |share| std::mem::replace(share, (label, time)).1);
            self.add((OTHER_LABELS, lumped));
        }
    }
}

impl Blend for Shares {
    fn blend(&mut self, other: Self) {
        other.iter().for_each(|share| self.add(share));
    }
}

/// The lowest and highest value of a variable.
#[derive(Clone, Copy)]
pub struct Extremes(pub f64, pub f64);

impl Strip<Extremes> {
    pub fn extremes(&self) -> Extremes {
        let mut all = Extremes(f64::MAX, f64::MIN);
        self.pieces.iter().for_each(|piece| all.blend(piece.content));
        all
    }
}

impl Blend for Extremes {
    fn blend(&mut self, other: Self) {
        *self = Self(self.0.min(other.0), self.1.max(other.1));
    }
}

/// Instants.
pub struct Marks {
    /// Of the first.
    pub label: usize,
    pub count: u64,
    pub has_loss: bool,
}

impl Blend for Marks {
    fn blend(&mut self, other: Self) {
        self.count += other.count;
        self.has_loss |= other.has_loss;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blending_keeps_all_the_time_and_the_ends_of_long_pieces() {
        let mut strip = Strip::default();
        let mut add =
            |span: Range<u64>, label| strip.add(span.clone(), Shares::new(label, span.end - span.start));
        (0..100_000).for_each(|number| add(number * 10..number * 10 + 7, number as usize % 40));
        add(1_000_003..1_500_001, 99);
        (0..100_000).for_each(|number| add(1_500_001 + number..1_500_002 + number, 0));
        strip.coarsen(1, 100);
        assert!((50..=100).contains(&strip.pieces.len()), "{}", strip.pieces.len());
        let shares = strip.pieces.iter().flat_map(|piece| piece.content.iter());
        assert_eq!(shares.map(|share| share.1).sum::<u64>(), 700_000 + 499_998 + 100_000);
        let long = strip.pieces.iter().find(|piece| piece.content.only_label() == Some(99));
        assert_eq!(long.map(|piece| piece.span.clone()), Some(1_000_003..1_500_001));
    }
}
