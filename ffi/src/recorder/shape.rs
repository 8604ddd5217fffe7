//! The C types of an event's values, as tracekit/trace.h packs them: a bit for an end, four bits of count, and
//! then two bits for each value.

use tracekit_core::recorder::FieldKind;

pub(super) const END: u32 = 1;
const COUNT_SHIFT: u32 = 1;
const FIRST_VALUE_SHIFT: u32 = 5;

const POINTER: u32 = 1;
const FLOAT: u32 = 2;
const DOUBLE: u32 = 3;

/// The shapes that one type of event takes.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Shape {
    mask: u32,
    wanted: u32,
}

impl Shape {
    /// Takes no values.
    pub const EMPTY: Self = Self { mask: !END, wanted: 0 };
    pub const ANY: Self = Self { mask: 0, wanted: 0 };
    /// Takes nothing at all.
    pub const NONE: Self = Self { mask: 0, wanted: 1 };

    /// Adds the field at this position.
    #[inline(always)]
    pub fn push(&mut self, position: usize, kind: FieldKind) {
        let shift = FIRST_VALUE_SHIFT + 2 * position as u32;
        let class = match kind {
            FieldKind::Text => POINTER,
            FieldKind::Stack if cfg!(feature = "hosted") => POINTER,
            FieldKind::F32 => FLOAT,
            FieldKind::F64 => DOUBLE,
            // Integers and addresses may stand for each other.
            _ => {
                self.mask &= !POINTER.wrapping_shl(shift);
                0
            }
        };
        self.wanted += class.wrapping_shl(shift) + (1 << COUNT_SHIFT);
    }

    #[inline(always)]
    pub fn takes(self, shape: u32) -> bool {
        shape & self.mask == self.wanted
    }
}
