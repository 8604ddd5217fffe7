//! Texts that are too long for one event of the original readers. What was cut off goes ahead of the event, in pieces.

use super::kinds::FieldKind::{Text, U8};
use super::layout::{CUT_MARK, Draft, Layout, cut};
use super::vocabulary::{MORE_TEXT, reserved};

/// A directory keeps this much of each text.
pub const LONG_TEXT_LIMIT: usize = 4096;
const PIECE_BYTES: usize = 960;

/// Calls `each` with the events that complete the texts of `draft`, which was made from those that `whole_text` gives
/// by position.
/// The long texts get equal shares of `budget` bytes.
#[inline(never)]
pub fn for_each_text_piece<'a>(
    draft: &Draft<'_>,
    whole_text: &dyn Fn(usize) -> Option<&'a [u8]>,
    budget: usize,
    each: &mut dyn FnMut(&Draft<'_>),
) {
    const LAYOUT: Layout = reserved(MORE_TEXT, [U8, Text]);
    let limit = budget.checked_div(draft.cut_texts().count()).unwrap_or(0).min(LONG_TEXT_LIMIT);
    for (position, len) in draft.cut_texts() {
        let Some(whole) = whole_text(position) else { return };
        let (kept, mut put) =
            (cut(whole, limit), |piece| each(&LAYOUT.draft(&[position as u64], &mut [piece])));
        let mut rest = kept.get(len..).unwrap_or_default();
        while let Some(piece) =
            rest.split_off(..cut(rest, PIECE_BYTES).len()).filter(|piece| !piece.is_empty())
        {
            put(piece);
        }
        if kept.len() < whole.len() {
            put(CUT_MARK);
        }
    }
}
