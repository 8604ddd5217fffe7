//! Where each value of an event goes, worked out once. What is written is a G2 rastro event.

use super::kinds::Field;
use super::word::{Word, mix, split};
use crate::rastro::wire;

/// An event has at most this many fields.
pub const MAX_FIELDS: usize = 12;
/// At most this many of them are texts.
pub const MAX_TEXTS: usize = 8;
/// No event shows more of a text, so its end need not be looked for further.
pub const TEXT_SCAN_LIMIT: usize = EVENT_LIMIT;

/// The original readers take this much of any text but an event's last.
pub(super) const TEXT_LIMIT: usize = 99;
/// The original readers' 1000 bytes, less a time base.
pub(super) const EVENT_LIMIT: usize = 984;
/// What a text ends in if it was cut.
pub(crate) const CUT_MARK: &[u8] = b"...";

/// The shape of one type of event.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Layout {
    count: u8,
    /// The bytes before the first text.
    fixed_bytes: u8,
    /// Where in `picks` the whole words, the 16-bit values, the bytes and the texts end.
    ends: [u8; 4],
    /// In stored order, which 32-bit half of the caller's values each of those comes from.
    picks: [u8; 2 * MAX_FIELDS],
    /// The header, then each continuation or 0.
    head: [u32; 3],
}

/// Any event with its values.
#[derive(Clone, Copy)]
pub struct Draft<'a> {
    layout: &'a Layout,
    halves: &'a [u32],
    texts: &'a [&'a [u8]],
    words: u16,
    /// A bit for each text that was cut.
    cuts: u16,
}

/// The header and the time.
const HEAD_WORDS: usize = 3;
const LOW_HALF: u8 = cfg!(target_endian = "big") as u8;

impl Layout {
    /// Of a type that a catalog has accepted.
    #[inline(never)]
    #[allow(clippy::indexing_slicing, reason = "each index is held within its array")]
    pub const fn of(number: u16, fields: &[Field<'_>]) -> Self {
        const fn within(index: usize, len: usize) -> usize {
            if index < len { index } else { 0 }
        }
        let mut layout = Self {
            count: fields.len() as u8,
            fixed_bytes: 12,
            ends: [0; 4],
            picks: [0; 2 * MAX_FIELDS],
            head: [(number as u32) << wire::TYPE_SHIFT, 0, 0],
        };
        let (mut groups, mut picked, mut word, mut shift): (&[u32], _, _, _) =
            (&wire::STORED_ORDER, 0, 0, 16);
        while let [group, later_groups @ ..] = groups {
            let (width, part) = match *group {
                wire::F64 | wire::U64 => (8, 0),
                wire::U16 => (2, 1),
                wire::U8 => (1, 2),
                wire::TEXT => (0, 3),
                _ => (4, 0),
            };
            let (mut rest, mut half) = (fields, 0);
            while let [field, later @ ..] = rest {
                if field.kind.stored() == *group {
                    if shift == 0 {
                        (word, shift, layout.fixed_bytes) = (word + 1, 28, layout.fixed_bytes + 4);
                    }
                    shift -= 4;
                    layout.head[within(word, 3)] |= *group << shift;
                    layout.fixed_bytes += width;
                    layout.picks[within(picked, 2 * MAX_FIELDS)] =
                        if width == 8 { half } else { half + LOW_HALF };
                    picked += 1;
                    if width == 8 {
                        layout.picks[within(picked, 2 * MAX_FIELDS)] = half + 1;
                        picked += 1;
                    }
                }
                (rest, half) = (later, half + 2);
            }
            (layout.ends[part], groups) = (picked as u8, later_groups);
        }
        layout.head[within(word, 3)] |= if word == 0 { wire::LAST } else { wire::CONTINUATION_LAST };
        layout
    }

    /// Its type number.
    #[inline(always)]
    pub fn number(&self) -> u16 {
        (self.head[0] >> wire::TYPE_SHIFT) as u16
    }

    /// How many fields it has.
    #[inline(always)]
    pub fn field_count(&self) -> usize {
        self.count.into()
    }

    /// The positions of the texts among the fields.
    pub fn text_positions(&self) -> impl Iterator<Item = usize> {
        let picks = self.picks.get(self.ends[2].into()..self.ends[3].into()).unwrap_or_default();
        picks.iter().map(|&pick| usize::from(pick / 2))
    }

    /// `numbers` has a place for each field: a float is its bits, and a text's is ignored. `texts` has
    /// one for each text, and one that does not fit is cut and marked.
    #[inline(always)]
    pub fn draft<'a, 'text: 'a>(&'a self, numbers: &'a [u64], texts: &'a mut [&'text [u8]]) -> Draft<'a> {
        self.draft_within(numbers, texts, EVENT_LIMIT)
    }

    /// Likewise for names, of which even the last has no more than `TEXT_LIMIT` bytes.
    #[inline(always)]
    pub(super) fn draft_of_names<'a, 'text: 'a>(
        &'a self,
        numbers: &'a [u64],
        names: &'a mut [&'text [u8]],
    ) -> Draft<'a> {
        self.draft_within(numbers, names, 0)
    }

    #[inline(always)]
    fn draft_within<'a, 'text: 'a>(
        &'a self,
        numbers: &'a [u64],
        texts: &'a mut [&'text [u8]],
        bytes: usize,
    ) -> Draft<'a> {
        let (words, cuts) = fit(self.fixed_bytes.into(), texts, bytes);
        Draft { layout: self, halves: bytemuck::must_cast_slice(numbers), texts, words, cuts }
    }

    /// Whether it has at most four fields, and each has 32 or 64 bits.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.head[0] & wire::LAST != 0 && self.ends[0] == self.ends[3]
    }

    /// The words that a plain one's values take.
    #[inline(always)]
    pub fn plain_words(&self) -> usize {
        // The mask changes nothing, but saves checks later.
        usize::from(self.ends[0] & 15)
    }

    /// The quick way, given [`plain_words`](Self::plain_words). With the values in memory as 64-bit
    /// numbers, `half` reads the 32 bits at an index, which is always below twice their count.
    #[inline(always)]
    pub fn plain(&self, words: usize, half: impl Fn(usize) -> u32) -> impl Writable {
        Plain { layout: self, words, half }
    }
}

/// Returns the event's words, and a bit for each text that was cut.
#[inline(never)]
fn fit(fixed_bytes: usize, texts: &mut [&[u8]], event_bytes: usize) -> (u16, u16) {
    let (mut bytes, mut left, mut cuts, mut bit) = (fixed_bytes, texts.len(), 0, 1);
    for text in texts {
        left -= 1;
        let room = if left == 0 { event_bytes as isize - bytes as isize - 1 } else { 0 };
        let limit = room.max(TEXT_LIMIT as isize) as usize;
        if text.len() > limit {
            *text = cut(text, limit - CUT_MARK.len());
            (bytes, cuts) = (bytes + CUT_MARK.len(), cuts | bit);
        }
        (bytes, bit) = (wire::padded(bytes + text.len() + 1), bit << 1);
    }
    ((wire::padded(bytes) / 4) as u16, cuts)
}

/// Cuts the texts of an event that has this many other bytes. Returns its words, and a bit for each that was cut.
#[inline(always)]
pub(super) fn fit_texts(fixed_bytes: usize, texts: &mut [&[u8]]) -> (u16, u16) {
    fit(fixed_bytes, texts, EVENT_LIMIT)
}

/// At most `limit` bytes, which is 3 or more, and not part of a UTF-8 character.
#[inline(always)]
pub(super) fn cut(text: &[u8], limit: usize) -> &[u8] {
    let mut len = limit;
    while len != limit.wrapping_sub(3) && text.get(len).is_some_and(|byte| byte & 0xc0 == 0x80) {
        len = len.wrapping_sub(1);
    }
    text.get(..len).unwrap_or(text)
}

/// An event with its values.
pub trait Writable {
    /// Its size.
    fn words(&self) -> usize;

    /// Fills `places`, which has its size, and returns a sum of what it wrote.
    fn write(&self, time: u64, places: &[Word]) -> u32;
}

/// Writes the header and the time. Returns their sum, and the places that are left.
#[inline(always)]
fn write_head<'a>(layout: &Layout, time: u64, places: &'a [Word]) -> (u32, &'a [Word]) {
    let ([header, earlier, later, rest @ ..], [first, second]) = (places, split(time)) else {
        return (0, &[]);
    };
    header.set(layout.head[0]);
    earlier.set(first);
    later.set(second);
    (mix(mix(mix(0, layout.head[0]), first), second), rest)
}

struct Plain<'a, F> {
    layout: &'a Layout,
    words: usize,
    half: F,
}

impl<F: Fn(usize) -> u32> Writable for Plain<'_, F> {
    #[inline(always)]
    fn words(&self) -> usize {
        HEAD_WORDS + self.words
    }

    #[inline(always)]
    fn write(&self, time: u64, places: &[Word]) -> u32 {
        let (mut sum, rest) = write_head(self.layout, time, places);
        for (place, &pick) in rest.iter().zip(&self.layout.picks) {
            let word = (self.half)(pick.into());
            place.set(word);
            sum = mix(sum, word);
        }
        sum
    }
}

impl Draft<'_> {
    #[inline(always)]
    fn write_texts(&self, out: &mut Output<'_>) {
        let mut cuts = usize::from(self.cuts);
        for mut text in self.texts.iter().copied() {
            // Firmware has no flash to spare for this shortcut.
            while cfg!(not(target_os = "none"))
                && let Some((&four, rest)) = text.split_first_chunk()
                && !has_nul(&four)
            {
                out.put_four(four);
                text = rest;
            }
            // A NUL would end it early, and put the rest of the file out of step.
            text.iter().for_each(|&byte| out.put(if byte == 0 { b'?' } else { byte }.into(), 8));
            (0..CUT_MARK.len() * (cuts & 1)).for_each(|_| out.put(b'.'.into(), 8));
            cuts >>= 1;
            out.put(0, 32);
        }
    }

    /// Whether any text was cut.
    #[inline(always)]
    pub fn has_cuts(&self) -> bool {
        self.cuts != 0
    }

    /// The position of each text that was cut, and how many of its bytes are left.
    pub(super) fn cut_texts(&self) -> impl Iterator<Item = (usize, usize)> {
        self.texts
            .iter()
            .map(|text| text.len())
            .enumerate()
            .filter(|(position, _)| self.cuts >> (position % 16) & 1 != 0)
    }
}

impl Writable for Draft<'_> {
    #[inline(always)]
    fn words(&self) -> usize {
        self.words.into()
    }

    #[inline(never)]
    fn write(&self, time: u64, places: &[Word]) -> u32 {
        let (sum, rest) = write_head(self.layout, time, places);
        let mut out = Output { places: rest.iter(), sum, held: 0, shift: 0 };
        let Layout { head: [_, continuations @ ..], ends: [words, shorts, bytes, _], picks, .. } =
            self.layout;
        continuations.iter().filter(|&&word| word != 0).for_each(|word| out.put(word.to_le(), 32));
        for (&pick, position) in picks.iter().zip(0..*bytes) {
            let bits = if position < *words {
                32
            } else if position < *shorts {
                16
            } else {
                8
            };
            let highest = self.halves.get(usize::from(pick)).unwrap_or(&0) << (32 - bits);
            out.put(
                if cfg!(target_endian = "big") { highest.swap_bytes() } else { highest >> (32 - bits) },
                bits,
            );
        }
        self.write_texts(&mut out);
        out.put(0, 32);
        out.sum
    }
}

#[inline(always)]
fn has_nul(&bytes: &[u8; 4]) -> bool {
    let word = u32::from_ne_bytes(bytes);
    word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080 != 0
}

/// Gathers values into words, the first byte lowest.
struct Output<'a> {
    places: core::slice::Iter<'a, Word>,
    sum: u32,
    held: u32,
    shift: u32,
}

impl Output<'_> {
    /// These may straddle two words.
    #[inline(always)]
    fn put_four(&mut self, bytes: [u8; 4]) {
        let (value, shift) = (u32::from_le_bytes(bytes), self.shift);
        self.put(value, 32);
        (self.held, self.shift) = ((u64::from(value).wrapping_shl(shift) >> 32) as u32, shift);
    }

    #[cfg_attr(target_pointer_width = "64", inline(always))]
    #[cfg_attr(not(target_pointer_width = "64"), inline(never))]
    fn put(&mut self, value: u32, bits: u32) {
        self.held |= value.wrapping_shl(self.shift);
        self.shift += bits;
        if self.shift >= 32 {
            let word = u32::from_le(self.held);
            (self.held, self.shift) = (0, 0);
            if let Some(place) = self.places.next() {
                place.set(word);
                self.sum = mix(self.sum, word);
            }
        }
    }
}
