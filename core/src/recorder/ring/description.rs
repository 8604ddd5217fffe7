//! A declaration's part, a name or the start event, as a packet has it but for the time. It is made outside the
//! critical section, which then only copies it. The macros of `tracekit/constant.h` make the same bytes.
//!
//! ```text
//! length  check (2 bytes)  type (2 bytes)  shape (3 bytes)  value...
//! ```

use super::format::packed_kinds;
use crate::rastro::wire::{TEXT, U8, U16, U32, U64};
use crate::recorder::layout::{CUT_MARK, TEXT_LIMIT, cut};
use crate::recorder::packets::{Cursor, checksum};
use crate::recorder::vocabulary::{DECLARE, FIELD, FIRST_RESERVED, HELLO, MAGIC, NAME, VERSION};

pub(crate) const TYPE_AT: usize = 3;
/// Where a packet has the time.
pub(crate) const VALUES_AT: usize = 8;
/// Enough for the largest: a name with its number.
pub(in crate::recorder) const BYTES: usize = 140;

/// One description.
pub struct Description([u8; BYTES]);

/// The bytes before the values. The numbers are padded to their width.
const fn head(number: u16, kinds: &[u32]) -> [u8; VALUES_AT] {
    let shape = packed_kinds(kinds) << 1;
    let [first, second, third] = [shape as u8 | 0x80, (shape >> 7) as u8 | 0x80, (shape >> 14) as u8];
    [0, 0, 0, number as u8 | 0x80, (number >> 7) as u8, first, second, third]
}

impl Default for Description {
    #[inline(always)]
    fn default() -> Self {
        Self([0; BYTES])
    }
}

impl Description {
    /// A trace's first event.
    #[inline(always)]
    pub fn hello(&mut self, kind: &[u8], kind_version: u32) {
        let numbers = [VERSION, FIRST_RESERVED.into(), HELLO.into(), kind_version];
        self.set(&const { head(HELLO, &[U32, U32, U32, U32, TEXT, TEXT]) }, None, &numbers, &[MAGIC, kind]);
    }

    /// The start of a declaration, with its counts of fields.
    #[inline(always)]
    pub fn declaration(&mut self, number: u32, kind: u32, counts: [usize; 2], name: &[u8]) {
        let numbers = [number, kind, counts[0] as u32, counts[1] as u32];
        self.set(&const { head(DECLARE, &[U16, U8, U8, U8, TEXT]) }, None, &numbers, &[name]);
    }

    /// One of its fields.
    #[inline(always)]
    pub fn field(&mut self, number: u32, position: usize, kind: u32, name: &[u8]) {
        self.set(
            &const { head(FIELD, &[U16, U8, U8, TEXT]) },
            None,
            &[number, position as u32, kind],
            &[name],
        );
    }

    /// `kind` is a [`TrackKind`](crate::recorder::TrackKind) or a [`NameKind`](crate::recorder::NameKind).
    #[inline(always)]
    pub fn name(&mut self, kind: u8, id: u64, name: &[u8], number: &[u8]) {
        let texts = [name, number.get(..16).unwrap_or(number)];
        self.set(&const { head(NAME, &[U64, U8, TEXT, TEXT]) }, Some(&id), &[kind.into()], &texts);
    }

    #[inline(never)]
    fn set(&mut self, head: &[u8; VALUES_AT], id: Option<&u64>, numbers: &[u32], texts: &[&[u8]]) {
        let (start, _) = Cursor::ends_of(&mut self.0);
        // SAFETY: there is room for the largest.
        let len = unsafe {
            let mut out = start.bytes(head);
            if let Some(&id) = id {
                out = out.number(id);
            }
            out = numbers.iter().fold(out, |out, &number| out.number(number.into()));
            for &text in texts {
                out = match text.len() > TEXT_LIMIT {
                    true => out.bytes(cut(text, TEXT_LIMIT - CUT_MARK.len())).bytes(CUT_MARK),
                    false => out.bytes(text),
                };
                out = out.byte(0);
            }
            start.to(out)
        };
        let [first, second] = check_of(self.0.get(TYPE_AT..len).unwrap_or_default());
        (self.0[0], self.0[1], self.0[2]) = (len as u8, first, second);
    }

    /// Of a name, the bytes that say what it names: its type, shape, id and kind.
    pub(super) fn subject(&self) -> &[u8] {
        let id = self.0.iter().skip(VALUES_AT).take_while(|&&byte| byte >= 0x80).count() + 1;
        self.0.get(TYPE_AT..VALUES_AT + id + 1).unwrap_or_default()
    }

    #[inline(always)]
    pub(super) fn as_bytes(&self) -> &[u8] {
        self.0.get(..self.0[0].into()).unwrap_or_default()
    }
}

/// What a description in RAM has as its check, given its bytes from the type on. A name that no longer holds has its bits inverted.
#[inline(always)]
pub(crate) fn check_of(event: &[u8]) -> [u8; 2] {
    (checksum(event) as u16).to_le_bytes()
}
