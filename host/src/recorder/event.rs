//! An event on its way to a file.

use tracekit_core::recorder::{Declared, Draft, Tail, Writable, for_each_text_piece, stack_pieces};
use tracekit_core::stacks::CUT;

/// Gives a text by its position among the event's texts, or `None` if it is to stay cut.
pub type WholeText<'a> = &'a dyn Fn(usize) -> Option<&'a [u8]>;

/// The value of a stack field.
pub struct Stack<'a> {
    /// What the event stores. 0 for an empty one.
    pub id: u64,
    pub(super) frames: &'a [u64],
}

impl<'a> Stack<'a> {
    pub fn new(frames: &'a [u64]) -> Self {
        Self { id: stack_pieces(frames).last().map_or(0, |piece| piece.id), frames }
    }
}

/// The addresses that name these frames.
pub fn addresses_of(frames: &[u64]) -> impl Iterator<Item = u64> {
    frames.iter().filter(|&&frame| frame != CUT).map(|frame| frame.wrapping_sub(1))
}

pub struct Event<'a> {
    pub draft: &'a Draft<'a>,
    pub declared: &'a Declared,
    /// One for each field, if any is a code address.
    pub values: &'a [u64],
    pub whole_text: WholeText<'a>,
    pub stacks: &'a [Stack<'a>],
    /// `None` for now.
    pub time_ns: Option<u64>,
}

/// The values of the fields that are code addresses.
#[inline(always)]
pub fn code_addresses(declared: &Declared, values: &[u64]) -> impl Iterator<Item = u64> {
    let mut fields = declared.code_fields;
    core::iter::from_fn(move || {
        let position = fields.trailing_zeros();
        fields &= fields.checked_sub(1)?;
        values.get(position as usize).copied()
    })
}

impl<'a> Event<'a> {
    /// One for now, with no code address, whose texts stay as the draft has them.
    #[inline(always)]
    pub fn new(draft: &'a Draft<'a>, declared: &'a Declared) -> Self {
        Self { draft, declared, values: &[], whole_text: &|_| None, stacks: &[], time_ns: None }
    }

    /// In a buffer of this size, with the pieces of its long texts.
    #[inline(always)]
    pub fn words(&self, buffer_bytes: usize) -> usize {
        let mut words = self.draft.words();
        self.for_each_piece(buffer_bytes, &mut |piece| words += piece.words());
        words
    }

    #[inline(always)]
    pub fn put(&self, tail: &Tail<'_>, buffer_bytes: usize, time_ns: u64) {
        self.for_each_piece(buffer_bytes, &mut |piece| tail.put(piece, time_ns));
        tail.put(self.draft, time_ns);
    }

    #[inline(always)]
    fn for_each_piece(&self, buffer_bytes: usize, each: &mut dyn FnMut(&Draft<'_>)) {
        if self.draft.has_cuts() {
            // The rest of even the smallest buffer holds the event and its declaration.
            for_each_text_piece(self.draft, self.whole_text, buffer_bytes / 4, each);
        }
    }
}
