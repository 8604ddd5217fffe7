//! The C types of an event's values, as tracekit/trace.h packs them: a bit for an end, four bits of count, and
//! then two bits for each value.

use tracekit_core::recorder::{Field, FieldKind};

pub(super) const END: u32 = 1;
const COUNT_SHIFT: u32 = 1;
const FIRST_VALUE_SHIFT: u32 = 5;

const INTEGER: u32 = 0;
const POINTER: u32 = 1;
const FLOAT: u32 = 2;
const DOUBLE: u32 = 3;

/// The shapes that one type of event takes.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    mask: u32,
    wanted: u32,
}

impl Shape {
    pub fn of(fields: &[Field<'_>]) -> Self {
        let (mut mask, mut wanted) = (u32::MAX, 0);
        for field in fields.iter().rev() {
            let (matters, class) = match field.kind {
                FieldKind::Text => (3, POINTER),
                FieldKind::Stack if cfg!(feature = "hosted") => (3, POINTER),
                FieldKind::F32 => (3, FLOAT),
                FieldKind::F64 => (3, DOUBLE),
                // Integers and addresses may stand for each other.
                _ => (2, INTEGER),
            };
            (mask, wanted) = (mask << 2 | matters, wanted << 2 | class);
        }
        Self {
            mask: mask << FIRST_VALUE_SHIFT | 15 << COUNT_SHIFT,
            wanted: wanted << FIRST_VALUE_SHIFT | (fields.len() as u32) << COUNT_SHIFT,
        }
    }

    #[inline(always)]
    pub fn takes(self, shape: u32) -> bool {
        shape & self.mask == self.wanted
    }
}
