//! Joins the texts of an event with the pieces that came ahead of it.

use crate::memory::{Heap, List};
use crate::recorder::layout::CUT_MARK;
use crate::recorder::{FieldKind, LONG_TEXT_LIMIT, MAX_TEXTS};
use crate::{Cause, Value};

/// What one input has sent for its next event.
pub(super) struct Pieces {
    /// In the order of the texts.
    bytes: List<u8>,
    lens: [u16; MAX_TEXTS],
}

impl Pieces {
    pub fn new(heap: Heap) -> Self {
        Self { bytes: List::new(heap), lens: [0; MAX_TEXTS] }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.bytes.heap());
    }

    /// A piece that no writer makes, out of order or past the limit, is ignored.
    pub fn add(&mut self, position: u64, piece: &[u8]) -> Result<(), Cause> {
        if let Some([len, later @ ..]) = self.lens.get_mut(position.min(MAX_TEXTS as u64) as usize..)
            && later.iter().all(|&len| len == 0)
            && usize::from(*len) + piece.len() <= LONG_TEXT_LIMIT + CUT_MARK.len()
        {
            self.bytes.extend(piece)?;
            *len += piece.len() as u16;
        }
        Ok(())
    }

    /// Replaces each text that has pieces by the whole of it, which is kept in `room`.
    #[cold]
    pub fn complete<'a, T>(
        &self,
        fields: &mut [(T, FieldKind, Value<'a>)],
        room: &'a mut List<u8>,
    ) -> Result<(), Cause> {
        let (mut rest, mut ranges) = (&*self.bytes, [const { None }; MAX_TEXTS]);
        room.truncate(0);
        let texts = fields.iter().filter(|field| field.1 == FieldKind::Text);
        for ((field, &len), range) in texts.zip(&self.lens).zip(&mut ranges) {
            if let (Some(more @ [_, ..]), Value::Text(text)) = (rest.split_off(..usize::from(len)), field.2)
                && let Some(front) = text.strip_suffix(CUT_MARK)
            {
                let start = room.len();
                room.extend(front)?;
                room.extend(more)?;
                *range = Some(start..room.len());
                // As after a stored text.
                room.push(0)?;
            }
        }
        let room: &'a [u8] = room;
        for (field, range) in fields.iter_mut().filter(|field| field.1 == FieldKind::Text).zip(ranges) {
            field.2 = range.and_then(|range| room.get(range)).map_or(field.2, Value::Text);
        }
        Ok(())
    }
}
