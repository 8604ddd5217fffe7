//! Where each value of an event goes, worked out once. What is written is a G2 rastro event.

use super::FieldKind;
use super::record::mix;
use super::word::{Word, split};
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

/// The shape of one type of event.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// Each field's declared position, a nibble each, in stored order from the lowest.
    order: u64,
    header: u32,
    /// 0 where there is none.
    continuations: [u32; 2],
    /// The size, unless there are texts.
    words: u8,
    /// The bytes before the first text.
    fixed_bytes: u8,
    count: u8,
    longs: u8,
    ints: u8,
    shorts: u8,
    bytes: u8,
    texts: u8,
}

/// An event with its values, ready to write.
#[derive(Clone, Copy)]
pub struct Draft<'a> {
    layout: &'a Layout,
    numbers: &'a [u64],
    texts: &'a [&'a [u8]],
    words: usize,
}

impl Layout {
    /// The caller has checked the number and the limits on fields.
    pub(super) const fn new(number: u16, kinds: &[FieldKind]) -> Self {
        let (mut order, mut stored, mut counts) = (0u64, 0u64, 0u32);
        let mut groups: &[u32] = &wire::STORED_ORDER;
        while let [earlier @ .., group] = groups {
            let mut rest = kinds;
            while let [before @ .., kind] = rest {
                if kind.stored() == *group {
                    order = order << 4 | before.len() as u64;
                    stored = stored >> 4 | (*group as u64) << 60;
                    counts += 1 << (4 * *group);
                }
                rest = before;
            }
            groups = earlier;
        }
        const fn of(counts: u32, kind: u32) -> u8 {
            (counts >> (4 * kind)) as u8 & 15
        }
        let (count, second, third) = (kinds.len(), (stored >> 20) as u32 & 0x0fff_ffff, (stored as u32) << 8);
        let (last, continuations, head_bytes) = if count <= wire::KINDS_IN_HEADER {
            (wire::LAST, [0, 0], 12)
        } else if count <= wire::KINDS_IN_HEADER + wire::KINDS_IN_CONTINUATION {
            (0, [second | wire::CONTINUATION_LAST, 0], 16)
        } else {
            (0, [second, third & 0x0fff_ffff | wire::CONTINUATION_LAST], 20)
        };
        let (longs, ints) =
            (of(counts, wire::F64) + of(counts, wire::U64), of(counts, wire::F32) + of(counts, wire::U32));
        let (shorts, bytes) = (of(counts, wire::U16), of(counts, wire::U8));
        let fixed_bytes = head_bytes + 8 * longs + 4 * ints + 2 * shorts + bytes;
        Self {
            order,
            header: (number as u32) << wire::TYPE_SHIFT | last | (stored >> 48) as u32,
            continuations,
            words: fixed_bytes.div_ceil(4),
            fixed_bytes,
            count: count as u8,
            longs,
            ints,
            shorts,
            bytes,
            texts: of(counts, wire::TEXT),
        }
    }

    /// Its type number.
    #[inline(always)]
    pub fn number(&self) -> u16 {
        (self.header >> wire::TYPE_SHIFT) as u16
    }

    /// How many fields it has.
    #[inline(always)]
    pub fn field_count(&self) -> usize {
        self.count.into()
    }

    /// Whether any is a text.
    #[inline(always)]
    pub fn has_texts(&self) -> bool {
        self.texts != 0
    }

    /// The positions of the texts among the fields.
    pub fn text_positions(&self) -> impl Iterator<Item = usize> {
        let mut order = self.order;
        (0..self.count).map(move |_| next_position(&mut order)).skip((self.count - self.texts).into())
    }

    /// `numbers` has a place for each field: a float is its bits, and a text's is ignored. `texts` has
    /// one for each text, and these are cut to fit.
    #[inline(always)]
    pub fn draft<'a, 'text: 'a>(&'a self, numbers: &'a [u64], texts: &'a mut [&'text [u8]]) -> Draft<'a> {
        let words = if texts.is_empty() { self.words.into() } else { self.fit(texts) };
        Draft { layout: self, numbers, texts, words }
    }

    #[inline(never)]
    fn fit(&self, texts: &mut [&[u8]]) -> usize {
        let (mut bytes, mut left) = (usize::from(self.fixed_bytes), texts.len());
        for text in texts {
            left -= 1;
            *text = cut(text, if left == 0 { EVENT_LIMIT.saturating_sub(bytes + 1) } else { TEXT_LIMIT });
            bytes = wire::padded(bytes + text.len() + 1);
        }
        bytes / 4
    }
}

/// At most `limit` bytes, and not part of a UTF-8 character.
#[inline(never)]
pub(super) fn cut(text: &[u8], limit: usize) -> &[u8] {
    let mut len = limit;
    while len + 3 > limit && len > 0 && text.get(len).is_some_and(|byte| byte & 0xc0 == 0x80) {
        len -= 1;
    }
    text.get(..len).unwrap_or(text)
}

#[inline(always)]
fn next_position(order: &mut u64) -> usize {
    let position = *order as usize & 15;
    *order >>= 4;
    position
}

struct Output<'a> {
    places: core::slice::Iter<'a, Word>,
    sum: u32,
}

impl Output<'_> {
    #[inline(always)]
    fn put(&mut self, word: u32) {
        if let Some(place) = self.places.next() {
            place.set(word);
            self.sum = mix(self.sum, word);
        }
    }
}

impl Draft<'_> {
    /// Its size.
    #[inline(always)]
    pub fn words(&self) -> usize {
        self.words
    }

    #[inline(always)]
    fn next_number(&self, order: &mut u64) -> u64 {
        self.numbers.get(next_position(order)).copied().unwrap_or(0)
    }

    /// Fills `places`, which has its size, and returns a sum of what it wrote.
    #[inline(always)]
    pub(super) fn write(&self, time: u64, places: &[Word]) -> u32 {
        let (layout, mut order) = (self.layout, self.layout.order);
        let Some((head, rest)) = places.split_first_chunk::<3>() else { return 0 };
        let (mut out, [first, second]) = (Output { places: head.iter(), sum: 0 }, split(time));
        out.put(layout.header);
        out.put(first);
        out.put(second);
        out.places = rest.iter();
        if layout.header & wire::LAST == 0 {
            layout.continuations.into_iter().filter(|&word| word != 0).for_each(|word| out.put(word));
        }
        for _ in 0..layout.longs {
            let [first, second] = split(self.next_number(&mut order));
            out.put(first);
            out.put(second);
        }
        for _ in 0..layout.ints {
            out.put(self.next_number(&mut order) as u32);
        }
        match out.places.as_slice() {
            [] => out.sum,
            rest => write_bytes(layout, self.numbers, self.texts, order, rest, out.sum),
        }
    }
}

/// The values that do not fill whole words.
#[inline(never)]
fn write_bytes(
    layout: &Layout,
    numbers: &[u64],
    texts: &[&[u8]],
    mut order: u64,
    places: &[Word],
    sum: u32,
) -> u32 {
    let mut out = Bytes { out: Output { places: places.iter(), sum }, held: 0, shift: 0 };
    for position in 0..layout.shorts + layout.bytes {
        let number = numbers.get(next_position(&mut order)).map_or(0, |&number| number as u16);
        if position < layout.shorts {
            out.put(number.to_le().into(), 16);
        } else {
            out.put((number as u8).into(), 8);
        }
    }
    for text in texts {
        // A NUL would end it early, and put the rest of the file out of step.
        text.iter().for_each(|&byte| out.put(if byte == 0 { b'?' } else { byte }.into(), 8));
        out.end_word();
    }
    out.end_word();
    out.out.sum
}

/// Gathers bytes into words, the first lowest.
struct Bytes<'a> {
    out: Output<'a>,
    held: u32,
    shift: u32,
}

impl Bytes<'_> {
    #[inline(always)]
    fn put(&mut self, value: u32, bits: u32) {
        self.held |= value.wrapping_shl(self.shift);
        self.shift += bits;
        if self.shift == 32 {
            self.end_word();
        }
    }

    #[inline]
    fn end_word(&mut self) {
        self.out.put(u32::from_le(self.held));
        (self.held, self.shift) = (0, 0);
    }
}
