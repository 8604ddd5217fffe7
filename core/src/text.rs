//! Numbers to and from text, without `core::fmt` and its panic paths.

use crate::io::{Sink, copy_front};
use crate::{Cause, Value};

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// Builds text in a caller-provided buffer. What does not fit is left out.
pub struct TextBuilder<'a> {
    buffer: &'a mut [u8],
    len: usize,
}

impl<'a> TextBuilder<'a> {
    /// Starts with no text.
    #[inline]
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, len: 0 }
    }

    /// Appends bytes.
    pub fn text(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.append(text.as_ref());
        self
    }

    #[inline(never)]
    fn append(&mut self, text: &[u8]) {
        self.len += copy_front(self.buffer.get_mut(self.len..).unwrap_or_default(), text);
    }

    /// Appends a number in decimal.
    #[inline(never)]
    pub fn decimal(&mut self, number: u64) -> &mut Self {
        self.text(itoa::Buffer::new().format(number))
    }

    /// Appends a number in lower-case hex, with no prefix.
    #[inline(never)]
    pub fn hex(&mut self, number: u32) -> &mut Self {
        let (digits, count) = hex_digits(number);
        self.text(digits.get(..count).unwrap_or_default())
    }

    /// Likewise, up to 64 bits.
    pub fn wide_hex(&mut self, number: u64) -> &mut Self {
        if number >> 32 == 0 {
            return self.hex(number as u32);
        }
        let padding = (number as u32 | 1).leading_zeros() as usize / 4;
        self.hex((number >> 32) as u32).text(b"0000000".get(..padding).unwrap_or_default()).hex(number as u32)
    }

    /// Appends a value: numbers in decimal, floats in the shortest form that reads back the same.
    pub fn value(&mut self, value: Value<'_>) -> &mut Self {
        match value {
            Value::U8(number) => self.decimal(number.into()),
            Value::U16(number) => self.decimal(number.into()),
            Value::U32(number) => self.decimal(number.into()),
            Value::U64(number) => self.decimal(number),
            Value::I64(number) => self.text(if number < 0 { "-" } else { "" }).decimal(number.unsigned_abs()),
            Value::F32(number) => self.text(ryu::Buffer::new().format(number)),
            Value::F64(number) => self.text(ryu::Buffer::new().format(number)),
            Value::Text(text) => self.text(text),
        }
    }

    /// The text so far.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.buffer.get(..self.len).unwrap_or_default()
    }
}

impl Sink for TextBuilder<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        self.text(bytes);
        Ok(())
    }
}

/// The hex digits of `number` without leading zeros, left-aligned, and their count.
#[inline(always)]
fn hex_digits(number: u32) -> ([u8; 8], usize) {
    let leading_zeros = (number | 1).leading_zeros() / 4;
    let mut nibbles = u64::from(number << (leading_zeros * 4));
    nibbles = (nibbles | nibbles << 16) & 0x0000_ffff_0000_ffff;
    nibbles = (nibbles | nibbles << 8) & 0x00ff_00ff_00ff_00ff;
    nibbles = (nibbles | nibbles << 4) & (0x0f * EACH_BYTE);
    (spell_nibbles(nibbles).to_be_bytes(), 8 - leading_zeros as usize)
}

/// Turns each byte, from 0 to 15, into its lower-case digit.
#[inline(always)]
fn spell_nibbles(nibbles: u64) -> u64 {
    let letters = ((nibbles + 6 * EACH_BYTE) >> 4) & EACH_BYTE;
    nibbles + u64::from(b'0') * EACH_BYTE + letters * u64::from(b'a' - b'0' - 10)
}

#[cfg(feature = "alloc")]
pub(crate) fn hex_pair(byte: u8) -> [u8; 2] {
    let ([_, high, low, ..], _) = hex_digits(0x100 | u32::from(byte));
    [high, low]
}

/// A whole word of decimal digits.
#[cfg(feature = "alloc")]
pub(crate) fn parse_decimal(word: &[u8]) -> Option<u64> {
    if word.is_empty() {
        return None;
    }
    word.iter()
        .try_fold(0u64, |sum, &byte| sum.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into()))
}

/// A whole word of hex digits, with or without `0x`.
#[cfg(feature = "alloc")]
pub fn parse_hex(word: &[u8]) -> Option<u64> {
    let digits =
        Some(word.strip_prefix(b"0x").unwrap_or(word)).filter(|digits| (1..=16).contains(&digits.len()))?;
    digits.iter().try_fold(0, |sum, &byte| Some(sum << 4 | u64::from(char::from(byte).to_digit(16)?)))
}

/// What comes before and after the first `separator`.
#[cfg(feature = "alloc")]
pub(crate) fn split_once<'a>(text: &'a [u8], separator: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    memchr::memchr_iter(*separator.first()?, text)
        .find_map(|at| Some((text.get(..at)?, text.get(at..)?.strip_prefix(separator)?)))
}

/// The first word of `text`, and what follows it with leading blanks removed.
#[cfg(feature = "alloc")]
#[inline]
pub(crate) fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    let end = memchr::memchr2(b' ', b'\t', text).unwrap_or(text.len());
    let (word, rest) = text.split_at_checked(end).unwrap_or_default();
    (word, skip_blanks(rest))
}

/// Maps align their columns with long runs of spaces, so these go eight at a time.
#[cfg(feature = "alloc")]
#[inline]
pub(crate) fn skip_blanks(mut text: &[u8]) -> &[u8] {
    while let Some((chunk, rest)) = text.split_first_chunk::<8>() {
        let others = u64::from_le_bytes(*chunk) ^ u64::from_le_bytes([b' '; 8]);
        if others != 0 {
            text = text.get(others.trailing_zeros() as usize / 8..).unwrap_or_default();
            break;
        }
        text = rest;
    }
    text.trim_ascii_start()
}

/// A leading word of the form `0x1f`, and what follows it with leading blanks removed.
#[cfg(feature = "alloc")]
#[inline(always)]
pub(crate) fn split_hex(text: &[u8]) -> Option<(u64, &[u8])> {
    const DIGITS: [u8; 256] = {
        let (mut table, mut byte) = ([u8::MAX; 256], 0);
        #[allow(clippy::indexing_slicing, reason = "evaluated at compile time")]
        while byte < 256 {
            if let Some(digit) = (byte as u8 as char).to_digit(16) {
                table[byte] = digit as u8;
            }
            byte += 1;
        }
        table
    };
    let digits = text.strip_prefix(b"0x")?;
    // Addresses are padded to 8 or 16 digits.
    let (mut number, mut count) =
        digits.first_chunk().and_then(eight_hex_digits).map_or((0, 0), |high| (high, 8));
    if count == 8
        && let Some(low) = digits.get(8..).and_then(<[u8]>::first_chunk).and_then(eight_hex_digits)
    {
        (number, count) = (number << 32 | low, 16);
    }
    for &byte in digits.get(count..)? {
        let Some(&digit @ 0..16) = DIGITS.get(usize::from(byte)) else { break };
        number = number << 4 | u64::from(digit);
        count += 1;
    }
    let rest = digits.get(count..)?;
    let is_whole_word = rest.first().is_none_or(u8::is_ascii_whitespace);
    ((1..=16).contains(&count) && is_whole_word).then(|| (number, skip_blanks(rest)))
}

/// All at once, if they are digits or lower-case letters.
#[cfg(feature = "alloc")]
#[inline(always)]
fn eight_hex_digits(digits: &[u8; 8]) -> Option<u64> {
    let text = u64::from_be_bytes(*digits);
    if text == u64::from(b'0') * EACH_BYTE {
        return Some(0);
    }
    let mut nibbles = ((text & (0x0f * EACH_BYTE)) + ((text >> 6) & EACH_BYTE) * 9) & (0x0f * EACH_BYTE);
    if spell_nibbles(nibbles) != text {
        return None;
    }
    nibbles = (nibbles | nibbles >> 4) & 0x00ff_00ff_00ff_00ff;
    nibbles = (nibbles | nibbles >> 8) & 0x0000_ffff_0000_ffff;
    Some((nibbles | nibbles >> 16) & 0xffff_ffff)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hex_matches_the_formatter() {
        for number in [0, 9, 10, 15, 16, 0xabc, 0x1234_5678, 0x9abc_def0, u32::MAX] {
            assert_eq!(TextBuilder::new(&mut [0; 8]).hex(number).bytes(), format!("{number:x}").as_bytes());
        }
        for number in [0, 0xffff_ffff, 1 << 32, 0x7f00_0000_0abc, u64::MAX] {
            assert_eq!(
                TextBuilder::new(&mut [0; 16]).wide_hex(number).bytes(),
                format!("{number:x}").as_bytes()
            );
        }
    }

    #[test]
    fn padded_hex_agrees_with_the_standard_parser_for_any_byte_anywhere() {
        for (at, byte) in (0..16).flat_map(|at| (b'!'..=u8::MAX).map(move |byte| (at, byte))) {
            let mut word = *b"0x0123456789abcdef";
            word[2 + at] = byte;
            let digits = str::from_utf8(&word[2..]).ok().filter(|_| byte != b'+');
            let expected = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
            assert_eq!(split_hex(&word).map(|(number, _)| number), expected);
        }
    }

    #[test]
    fn hex_words_must_be_whole_and_fit() {
        assert_eq!(split_hex(b"0x1F   rest"), Some((31, &b"rest"[..])));
        assert_eq!(split_hex(b"0xffffffffffffffff"), Some((u64::MAX, &b""[..])));
        for word in ["0x", "0x12g", "12", "0x10000000000000000"] {
            assert_eq!(split_hex(word.as_bytes()), None, "{word}");
        }
    }
}
