//! Text files as people save them: LF or CRLF, with or without a byte-order mark or a final
//! newline, in UTF-16 or in any encoding that keeps ASCII.

use crate::io::{Sink, Source, Window};
use crate::memory::{Heap, List};
use crate::{Cause, Error, Place};

/// Lines are shorter than this many bytes.
const LINE_LIMIT: usize = 1 << 24;
const BUFFER_BYTES: usize = 1 << 12;
const LARGEST_BUFFER_BYTES: usize = 1 << 16;

/// Calls `each` with every line, less its trailing white space, and whether a newline ended it.
/// An error gets the line's number.
pub fn for_each_line(
    source: &mut impl Source,
    heap: Heap,
    mut each: impl FnMut(&[u8], bool) -> Result<(), Cause>,
) -> Result<(), Error> {
    let mut window = Window::new(heap, BUFFER_BYTES)?;
    while matches!(window.bytes(), [] | [0xef | 0xfe | 0xff] | [0xef, _])
        && window.refill(source, usize::MAX)? > 0
    {}
    let (mark_len, unit_from): (usize, fn([u8; 2]) -> u16) = match window.bytes() {
        [0xef, 0xbb, 0xbf, ..] => (3, u16::from_le_bytes),
        [0xff, 0xfe, ..] => (2, u16::from_le_bytes),
        [0xfe, 0xff, ..] => (2, u16::from_be_bytes),
        _ => (0, u16::from_le_bytes),
    };
    let is_utf16 = mark_len == 2;
    window.take(mark_len);

    let mut converted = List::new(heap);
    let (mut number, mut searched, mut at_end) = (1, 0, false);
    loop {
        let unsearched = window.bytes().get(searched..).unwrap_or_default();
        let newline_end = if is_utf16 {
            unsearched.as_chunks().0.iter().position(|&unit| unit_from(unit) == 10).map(|at| 2 * at + 2)
        } else {
            memchr::memchr(b'\n', unsearched).map(|at| at + 1)
        };
        let len = newline_end.map_or(window.bytes().len(), |end| searched + end);
        if len >= LINE_LIMIT {
            return Err(Cause::LineTooLong.at(Place::Line(number)));
        }
        if newline_end.is_none() && !at_end {
            searched = len & !1;
            // A long file earns a larger buffer, and so fewer reads.
            window.reserve((number as usize).saturating_mul(16).min(LARGEST_BUFFER_BYTES))?;
            at_end = window.refill(source, usize::MAX)? == 0;
            continue;
        }
        if len == 0 {
            return Ok(());
        }
        let mut line = window.take(len);
        if is_utf16 {
            line = to_utf8(line, unit_from, &mut converted)?;
        }
        each(line.trim_ascii_end(), newline_end.is_some()).map_err(|cause| cause.at(Place::Line(number)))?;
        (number, searched) = (number + 1, 0);
    }
}

#[cold]
fn to_utf8<'a>(line: &[u8], unit_from: fn([u8; 2]) -> u16, out: &'a mut List<u8>) -> Result<&'a [u8], Cause> {
    out.truncate(0);
    for decoded in char::decode_utf16(line.as_chunks().0.iter().map(|&unit| unit_from(unit))) {
        out.write(decoded.unwrap_or(char::REPLACEMENT_CHARACTER).encode_utf8(&mut [0; 4]).as_bytes())?;
    }
    Ok(out)
}
