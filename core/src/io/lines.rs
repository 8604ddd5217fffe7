//! The lines of a text file, with LF or CRLF, and with or without a final newline.
//!
//! A byte order mark decides the encoding. Without one, the bytes are taken as they are.

use super::stream::Source;
use super::utf16::{UnitFrom, Utf16};
use super::window::Window;
use crate::memory::Heap;
use crate::{Cause, Error, Place};

/// Lines are shorter than this many bytes.
const LINE_LIMIT: usize = 1 << 24;
const BUFFER_BYTES: usize = 1 << 12;
const LARGEST_BUFFER_BYTES: usize = 1 << 16;

const BYTE_ORDER_MARKS: [(&[u8], Option<UnitFrom>); 3] = [
    (b"\xef\xbb\xbf", None),
    (b"\xff\xfe", Some(u16::from_le_bytes)),
    (b"\xfe\xff", Some(u16::from_be_bytes)),
];

/// Calls `each` with every line, less its trailing white space, and whether a newline ended it.
/// An error gets the line's number.
pub fn for_each_line(
    source: &mut impl Source,
    heap: Heap,
    each: impl FnMut(&[u8], bool) -> Result<(), Cause>,
) -> Result<(), Error> {
    for_each_line_from(Window::new(heap, BUFFER_BYTES)?, source, heap, each)
}

/// Likewise, where `window` holds the start of the text.
pub(crate) fn for_each_line_from(
    mut window: Window,
    source: &mut dyn Source,
    heap: Heap,
    mut each: impl FnMut(&[u8], bool) -> Result<(), Cause>,
) -> Result<(), Error> {
    let mut utf16;
    let (mut window, source): (_, &mut dyn Source) = match take_byte_order_mark(&mut window, source)? {
        Some(unit_from) => {
            utf16 = Utf16::new(window, source, unit_from, heap);
            (Window::new(heap, BUFFER_BYTES)?, &mut utf16)
        }
        None => (window, source),
    };
    let (mut number, mut searched, mut at_end) = (1, 0, false);
    loop {
        let newline = memchr::memchr(b'\n', window.bytes().get(searched..).unwrap_or_default());
        let len = newline.map_or(window.bytes().len(), |at| searched + at + 1);
        if len >= LINE_LIMIT {
            return Err(Cause::LineTooLong.at(Place::Line(number)));
        }
        if newline.is_none() && !at_end {
            searched = len;
            // A long file earns a larger buffer, and so fewer reads.
            window.reserve((number as usize).saturating_mul(16).min(LARGEST_BUFFER_BYTES))?;
            at_end = window.refill(source, usize::MAX)? == 0;
            continue;
        }
        if len == 0 {
            return Ok(());
        }
        each(window.take(len).trim_ascii_end(), newline.is_some())
            .map_err(|cause| cause.at(Place::Line(number)))?;
        (number, searched) = (number + 1, 0);
    }
}

/// Returns UTF-16's byte order. It waits for no more bytes than it needs, since a person may be typing them.
fn take_byte_order_mark(window: &mut Window, source: &mut dyn Source) -> Result<Option<UnitFrom>, Cause> {
    for (mark, unit_from) in BYTE_ORDER_MARKS {
        while window.bytes().len() < mark.len()
            && mark.starts_with(window.bytes())
            && window.refill(source, usize::MAX)? > 0
        {}
        if window.bytes().starts_with(mark) {
            window.take(mark.len());
            return Ok(unit_from);
        }
    }
    Ok(None)
}
