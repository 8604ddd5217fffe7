//! One data line, written in place in the output buffer.
//!
//! Paje has no escapes, and ViTE breaks on lines of 4096 bytes. So text is always quoted, a double
//! quote becomes a single one, control characters and invalid UTF-8 are shown as `\xNN`, and text
//! that is too long ends in `...`.

use crate::Value;
use crate::digits::{EIGHT_DIGIT_LIMIT, short_digits, short_hex_digits, three_digits};
use crate::io::copy_front;
use crate::text::{TextBuilder, hex_pair};
use crate::timeline::kinds::ValueKind;
use crate::timeline::types::{At, Color};

const LINE_LIMIT: usize = 4096;
/// Pieces are stored whole and only partly counted, so the last may reach past the line.
pub(super) const ROOM: usize = LINE_LIMIT + 32;
/// A name ends by here, so that it reads the same on every line and leaves room for extra fields.
const NAME_LIMIT: usize = 3000;
/// Any number fits in this, and so does a text cut to almost nothing.
const LEAST_FIELD_BYTES: usize = 32;

pub(super) struct Line<'a> {
    buffer: &'a mut [u8; ROOM],
    len: usize,
    shortened_texts: u64,
}

impl<'a> Line<'a> {
    #[inline(always)]
    pub fn new(buffer: &'a mut [u8; ROOM], event_number: u32) -> Self {
        let mut line = Self { buffer, len: 0, shortened_texts: 0 };
        match event_number {
            0..10 => line.put([b'0' + event_number as u8], 1),
            10..100 => line.put([b'0' + event_number as u8 / 10, b'0' + event_number as u8 % 10], 2),
            100..1000 => line.put(three_digits(event_number), 3),
            _ => line.len = write_number(line.buffer, 0, Value::U32(event_number)),
        }
        line
    }

    /// The line's length, and how many of its texts were cut.
    #[inline(always)]
    pub fn finish(mut self) -> (usize, u64) {
        self.put(*b"\n", 1);
        (self.len, self.shortened_texts)
    }

    /// Appends the first `count` bytes of `piece`.
    #[inline(always)]
    pub fn put<const N: usize>(&mut self, piece: [u8; N], count: usize) {
        // The remainder changes nothing, but proves to the compiler that the store is in bounds.
        if let Some(place) =
            self.buffer.get_mut(self.len % LINE_LIMIT..).and_then(|rest| rest.first_chunk_mut())
        {
            *place = piece;
        }
        self.len += count;
    }

    #[inline(always)]
    pub fn alias(&mut self, number: u32) {
        match SHORT_ALIASES.get(number as usize) {
            Some(&alias) => self.put(alias, if number < 16 { 3 } else { 4 }),
            None => self.scattered_alias(number),
        }
    }

    /// The same with no branch, for numbers that are as often large as small.
    #[inline(always)]
    pub fn scattered_alias(&mut self, number: u32) {
        let (digits, count) = short_hex_digits(number);
        self.put(*b" $", 2);
        self.put(digits, count);
    }

    #[inline(always)]
    pub fn alias_or_root(&mut self, number: u32) {
        if number == 0 { self.put(*b" 0", 2) } else { self.alias(number) }
    }

    #[inline(always)]
    pub fn type_and_container(&mut self, at: At) {
        self.alias(at.of.0);
        self.alias_or_root(at.container);
    }

    /// The name of a type or container. Viewers take `0` for the root.
    pub fn name(&mut self, name: &[u8]) {
        self.value_name(if name == b"0" { b"0 " } else { name });
    }

    /// Viewers look up names and aliases together, so a name shaped like an alias gets a blank.
    pub fn value_name(&mut self, name: &[u8]) {
        let looks_like_alias = matches!(name, [b'$', digits @ ..] if digits.len() <= 8 && digits.iter().all(u8::is_ascii_hexdigit));
        self.text(name, NAME_LIMIT);
        if looks_like_alias {
            self.len -= 1;
            self.put(*b" \"", 2);
        }
    }

    pub fn color(&mut self, color: Color) {
        self.put(*b" \"", 2);
        for thousandths in color.map(|level| (u32::from(level) * 1000 + 127) / 255) {
            let [ones, tenths, hundredths, last] =
                [1000, 100, 10, 1].map(|unit| b'0' + (thousandths.checked_div(unit).unwrap_or(0) % 10) as u8);
            self.put([ones, b'.', tenths, hundredths, last, b' '], 6);
        }
        self.len -= 1;
        self.put(*b"\"", 1);
    }

    pub fn amount(&mut self, amount: f64) {
        let whole = amount as i64;
        self.number(if whole as f64 == amount && whole != i64::MAX {
            Value::I64(whole)
        } else {
            Value::F64(amount)
        });
    }

    #[inline(always)]
    pub fn extras(&mut self, values: &[Value<'_>]) {
        for (position, &value) in values.iter().enumerate() {
            let kept_for_the_rest = (values.len() - position) * LEAST_FIELD_BYTES;
            match value {
                Value::Text(text) => {
                    self.text(text, LINE_LIMIT.saturating_sub(self.len + kept_for_the_rest + 2))
                }
                number => self.number(number),
            }
        }
    }

    /// The extra fields always leave room for this after them.
    pub fn kind(&mut self, kind: ValueKind) {
        self.text(kind.keyword(), LEAST_FIELD_BYTES / 2);
    }

    #[inline(always)]
    fn number(&mut self, number: Value<'_>) {
        self.put(*b" ", 1);
        let short = match number {
            Value::U32(whole) if u64::from(whole) < EIGHT_DIGIT_LIMIT => whole,
            Value::U64(whole @ ..EIGHT_DIGIT_LIMIT) => whole as u32,
            Value::I64(whole) if whole.cast_unsigned() < EIGHT_DIGIT_LIMIT => whole as u32,
            _ => return self.len += write_number(self.buffer, self.len, number),
        };
        let (digits, count) = short_digits(short);
        self.put(digits, count);
    }

    /// Quoted, with at most `limit` bytes between the quotes, or the few that a cut needs.
    #[inline(always)]
    fn text(&mut self, text: &[u8], limit: usize) {
        self.put(*b" \"", 2);
        let room =
            self.buffer.get_mut(self.len..self.len + limit.max(LEAST_FIELD_BYTES / 2)).unwrap_or_default();
        let (len, is_cut) = write_text(room, if text.is_empty() { b"(empty)" } else { text });
        self.len += len;
        self.shortened_texts += u64::from(is_cut);
        self.put(*b"\"", 1);
    }
}

#[allow(clippy::indexing_slicing, reason = "evaluated at compile time")]
static SHORT_ALIASES: [[u8; 4]; 256] = {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let (mut table, mut number) = ([[0; 4]; 256], 0);
    while number < 256 {
        let (high, low) = (DIGITS[number / 16], DIGITS[number % 16]);
        table[number] = if number < 16 { [b' ', b'$', low, b' '] } else { [b' ', b'$', high, low] };
        number += 1;
    }
    table
};

#[inline(never)]
fn write_number(buffer: &mut [u8; ROOM], at: usize, number: Value<'_>) -> usize {
    TextBuilder::new(buffer.get_mut(at..).unwrap_or_default()).value(number).bytes().len()
}

/// Returns the bytes written, and whether the text was cut.
#[inline(always)]
fn write_text(room: &mut [u8], text: &[u8]) -> (usize, bool) {
    let is_plain = room.get_mut(..text.len()).is_some_and(|place| copy_if_plain(place, text));
    if is_plain { (text.len(), false) } else { write_unusual_text(room, text) }
}

/// Whether it is all printable ASCII, with no double quote. The two have one length.
#[inline(always)]
fn copy_if_plain(place: &mut [u8], text: &[u8]) -> bool {
    const EACH_BYTE: u64 = u64::from_le_bytes([1; 8]);
    // The lowest byte that is not plain sets its top bit in one of these.
    let is_plain = |bytes: [u8; 8]| {
        let word = u64::from_le_bytes(bytes);
        let quotes = (word ^ (EACH_BYTE * u64::from(b'"'))).wrapping_sub(EACH_BYTE);
        let controls = word.wrapping_sub(EACH_BYTE * u64::from(b' ')) | word.wrapping_add(EACH_BYTE);
        (word | quotes | controls) & (0x80 * EACH_BYTE) == 0
    };
    let (Some(last_place), Some(&last)) = (place.last_chunk_mut(), text.last_chunk()) else {
        return place.iter_mut().zip(text).all(|(place, &byte)| {
            *place = byte;
            (b' '..=b'~').contains(&byte) && byte != b'"'
        });
    };
    *last_place = last;
    is_plain(last)
        && place.as_chunks_mut().0.iter_mut().zip(text.as_chunks().0).all(|(place, &word)| {
            *place = word;
            is_plain(word)
        })
}

#[cold]
fn write_unusual_text(room: &mut [u8], text: &[u8]) -> (usize, bool) {
    const CUT_MARK: &[u8] = b"...";
    let (mut len, limit) = (0, room.len().saturating_sub(CUT_MARK.len()));
    let mut append = |piece: &[u8]| {
        let fits = len + piece.len() <= limit;
        len += copy_front(room.get_mut(len..).unwrap_or_default(), if fits { piece } else { CUT_MARK });
        fits
    };
    let escaped = |byte: u8| {
        let [high, low] = hex_pair(byte);
        [b'\\', b'x', high, low]
    };
    let is_whole = text.utf8_chunks().all(|chunk| {
        let is_whole = chunk.valid().chars().all(|character| match character {
            '"' => append(b"'"),
            '\0'..='\x1f' | '\x7f' if character != '\t' => append(&escaped(character as u8)),
            _ => append(character.encode_utf8(&mut [0; 4]).as_bytes()),
        });
        is_whole && chunk.invalid().iter().all(|&byte| append(&escaped(byte)))
    });
    (len, !is_whole)
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_byte_at_any_place_is_copied_or_found_unusual() {
        for (len, byte) in (1..=25).flat_map(|len| (0..=255).map(move |byte| (len, byte))) {
            for at in 0..len {
                let (mut text, mut copy) = ([b' ', b'~', b'!', b'#', b'a'].repeat(5), [0; 25]);
                text[at] = byte;
                let is_plain = super::copy_if_plain(&mut copy[..len], &text[..len]);
                assert_eq!(is_plain, byte == b' ' || byte.is_ascii_graphic() && byte != b'"', "{text:?}");
                assert!(!is_plain || copy[..len] == text[..len]);
            }
        }
    }
}
