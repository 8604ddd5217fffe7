//! Writes an event's values into its record.

use super::Ring;
use super::format::{self, Format, HEAD_WORDS};
use crate::rastro::wire;
use crate::recorder::drain::expect_long_events;
use crate::recorder::layout::{CUT_MARK, MAX_TEXTS, fit_texts};
use crate::recorder::packets::KIND_BITS;
use crate::recorder::reserved::{PRIORITY_SWITCH_EVENT, SWITCH_EVENT};
use crate::recorder::word::{Word, split};
use core::mem::MaybeUninit;

/// An event with its values.
pub trait Values {
    /// Its type and kinds.
    fn descriptor(&self) -> u32;

    /// The size of its record.
    fn words(&self) -> usize;

    /// Called before it is written.
    #[inline(always)]
    fn prepare(&self, _: &Ring) {}

    /// The task that runs from now on, if it is a switch.
    #[inline(always)]
    fn task(&self) -> Option<usize> {
        None
    }

    /// Stores the record's words after the descriptor, and returns their sum.
    ///
    /// # Safety
    /// There is room for them, and for two more.
    unsafe fn write(&self, places: *const Word) -> u32;
}

/// An event with one number, or with no field and then a value of 0. It takes no loop to store.
pub struct Pair<'a>(pub &'a Format, pub u64);

impl Values for Pair<'_> {
    #[inline(always)]
    fn descriptor(&self) -> u32 {
        self.0.descriptor
    }

    #[inline(always)]
    fn words(&self) -> usize {
        self.0.words.into()
    }

    #[inline(always)]
    unsafe fn write(&self, places: *const Word) -> u32 {
        let wide = u32::from(self.0.wide);
        let [first, second] =
            if cfg!(target_endian = "big") && wide == 0 { [self.1 as u32, 0] } else { split(self.1) };
        // SAFETY: the caller's promise.
        unsafe { ((*places).set(first), (*places.add(1)).set(second)) };
        // The second word is the record's only if the number is wide.
        first.wrapping_add(second.wrapping_mul(wide))
    }
}

/// A switch of tasks.
pub struct Switch {
    task: usize,
    descriptor: u32,
    values: [u32; 2],
}

impl Switch {
    /// With no priority.
    #[inline(always)]
    pub fn to(task: usize) -> Self {
        Self { task, descriptor: SWITCH_EVENT.format.descriptor, values: split(task as u64) }
    }

    /// With the priority that the task has now.
    #[inline(always)]
    pub fn with_priority(task: u32, priority: u32) -> Self {
        Self {
            task: task as usize,
            descriptor: PRIORITY_SWITCH_EVENT.format.descriptor,
            values: [task, priority],
        }
    }
}

impl Values for Switch {
    #[inline(always)]
    fn descriptor(&self) -> u32 {
        self.descriptor
    }

    #[inline(always)]
    fn words(&self) -> usize {
        HEAD_WORDS + 2
    }

    #[inline(always)]
    fn task(&self) -> Option<usize> {
        Some(self.task)
    }

    #[inline(always)]
    unsafe fn write(&self, places: *const Word) -> u32 {
        let [first, second] = self.values;
        // SAFETY: the caller's promise.
        unsafe { ((*places).set(first), (*places.add(1)).set(second)) };
        first.wrapping_add(second)
    }
}

/// An event of a [short](Format::is_short) format. The function gives the value of the field at a position.
pub struct Numbers<'a, F>(pub &'a Format, pub F);

impl<F: Fn(usize) -> u64> Values for Numbers<'_, F> {
    #[inline(always)]
    fn descriptor(&self) -> u32 {
        self.0.descriptor
    }

    #[inline(always)]
    fn words(&self) -> usize {
        self.0.words.into()
    }

    #[inline(always)]
    unsafe fn write(&self, mut places: *const Word) -> u32 {
        let (mut sum, mut wide) = (0u32, self.0.wide);
        for position in 0..self.0.field_count() {
            let value = self.1(position);
            let [first, second] = if wide & 1 != 0 { split(value) } else { [value as u32, 0] };
            // SAFETY: the caller's promise.
            unsafe {
                (*places).set(first);
                (*places.add(1)).set(second);
                places = places.add(1 + usize::from(wide & 1));
            }
            (sum, wide) = (sum.wrapping_add(first).wrapping_add(second), wide >> 1);
        }
        sum
    }
}

/// A short event whose words are ready, so that a critical section only has to copy them.
#[repr(C)]
pub struct Packed {
    descriptor: u32,
    words: usize,
    sum: u32,
    /// Those of the record, and then zeros up to an even count, of at least two.
    values: [MaybeUninit<u32>; PACKED_WORDS],
}

/// Five wide numbers, and what [`Values::write`] may store beyond them.
const PACKED_WORDS: usize = 12;

impl Packed {
    /// For a format that [is narrow](Format::is_narrow), with up to four values and then zeros.
    #[inline(always)]
    pub fn narrow(&mut self, format: &Format, [a, b, c, d]: [u32; 4]) {
        (self.descriptor, self.words) = (format.descriptor, HEAD_WORDS + format.field_count().min(4));
        self.sum = a.wrapping_add(b).wrapping_add(c).wrapping_add(d);
        let [first, second, third, fourth, ..] = &mut self.values;
        _ = (first.write(a), second.write(b), third.write(c), fourth.write(d));
    }

    /// # Safety
    /// The event is short.
    #[inline(always)]
    pub unsafe fn set(&mut self, event: &impl Values) {
        (self.descriptor, self.words) = (event.descriptor(), event.words());
        // SAFETY: there is room for any short one, and for the zeros after it. Words are only stored.
        unsafe {
            self.sum = event.write(self.values.as_mut_ptr().cast());
            self.values.as_mut_ptr().add(self.words - HEAD_WORDS).cast::<[u32; 2]>().write([0; 2]);
        }
    }
}

impl Default for Packed {
    #[inline(always)]
    fn default() -> Self {
        let mut values = [const { MaybeUninit::uninit() }; PACKED_WORDS];
        (values[0], values[1]) = (MaybeUninit::new(0), MaybeUninit::new(0));
        Self { descriptor: 0, words: HEAD_WORDS, sum: 0, values }
    }
}

impl Values for Packed {
    #[inline(always)]
    fn descriptor(&self) -> u32 {
        self.descriptor
    }

    #[inline(always)]
    fn words(&self) -> usize {
        self.words
    }

    #[inline(always)]
    unsafe fn write(&self, places: *const Word) -> u32 {
        // SAFETY: the caller's promise, and the values have been set in pairs.
        let copy_pair = |at: usize| unsafe {
            let [first, second] = self.values.as_ptr().add(at).cast::<[u32; 2]>().read();
            (*places.add(at)).set(first);
            (*places.add(at + 1)).set(second);
        };
        // The events of an RTOS take no loop.
        copy_pair(0);
        if self.words > HEAD_WORDS + 2 {
            copy_pair(2);
            let mut at = 4;
            while HEAD_WORDS + at < self.words {
                copy_pair(at);
                at += 2;
            }
        }
        self.sum
    }
}

/// An event of a format that is not short.
pub struct WithTexts<'a> {
    format: &'a Format,
    numbers: &'a [u64],
    texts: heapless::Vec<&'a [u8], MAX_TEXTS>,
    words: u16,
    /// A bit for each text that was cut.
    cuts: u16,
}

impl<'a> WithTexts<'a> {
    /// `numbers` has a place for each field. `text_of` is given the number of each that is a text.
    #[inline(always)]
    pub fn new(format: &'a Format, numbers: &'a [u64], text_of: impl Fn(u64) -> &'a [u8]) -> Self {
        let mut texts = heapless::Vec::new();
        for (_, number) in fields(format, numbers).filter(|field| field.0 == wire::TEXT) {
            _ = texts.push(text_of(number));
        }
        // The event must also fit once it is rastro, whose header has room for four kinds, and for seven in each further word.
        let kinds_words =
            format.field_count().saturating_sub(wire::KINDS_IN_HEADER).div_ceil(wire::KINDS_IN_CONTINUATION);
        let (words, cuts) = fit_texts(4 * (usize::from(format.words) + kinds_words), &mut texts);
        Self { format, numbers, texts, words: words - kinds_words as u16 + 1, cuts }
    }
}

#[inline(always)]
fn fields<'a>(format: &Format, numbers: &'a [u64]) -> impl Iterator<Item = (u32, u64)> + use<'a> {
    let mut kinds = format::kinds_of(format.descriptor, || format.more_kinds);
    numbers.iter().map(move |&number| {
        let kind = kinds as u32 & 7;
        kinds >>= KIND_BITS;
        (kind, number)
    })
}

impl Values for WithTexts<'_> {
    #[inline(always)]
    fn prepare(&self, ring: &Ring) {
        expect_long_events(ring);
    }

    #[inline(always)]
    fn descriptor(&self) -> u32 {
        self.format.descriptor
    }

    #[inline(always)]
    fn words(&self) -> usize {
        usize::from(self.words).max(HEAD_WORDS)
    }

    #[inline(always)]
    unsafe fn write(&self, places: *const Word) -> u32 {
        // SAFETY: the caller's promise.
        let mut places = unsafe { core::slice::from_raw_parts(places, self.words() - HEAD_WORDS) }.iter();
        let mut sum = 0u32;
        let mut put = |word| {
            places.next().inspect(|place| place.set(word));
            sum = sum.wrapping_add(word);
        };
        put(self.format.more_kinds);
        let (mut texts, mut cuts) = (self.texts.iter(), self.cuts);
        for (kind, number) in fields(self.format, self.numbers) {
            if kind == wire::TEXT {
                for_each_word(texts.next().unwrap_or(&&[][..]), cuts & 1 != 0, &mut put);
                cuts >>= 1;
            } else if format::is_wide(kind) {
                split(number).into_iter().for_each(&mut put);
            } else {
                put(number as u32);
            }
        }
        sum
    }
}

/// Gives the words of a text that has no NUL: its bytes, the mark if it was cut, and one to four zeros.
#[inline(always)]
fn for_each_word(text: &[u8], is_cut: bool, mut each: impl FnMut(u32)) {
    let marked_len = text.len() + if is_cut { CUT_MARK.len() } else { 0 };
    let mut word = 0;
    for at in 0..wire::padded(marked_len + 1) {
        let byte = text.get(at).copied().unwrap_or(if at < marked_len { b'.' } else { 0 });
        word = word >> 8 | u32::from(byte) << 24;
        if at % 4 == 3 {
            each(u32::from_le(word));
        }
    }
}
