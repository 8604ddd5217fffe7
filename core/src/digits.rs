//! Numbers for outputs that write millions of them. All digits are made at once, with no branch.

/// The numbers below this have at most eight digits.
pub const EIGHT_DIGIT_LIMIT: u64 = 100_000_000;

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// Each digit as the value of a byte, the first in the lowest: split in halves three times, all lanes at once.
#[inline(always)]
fn digits_of(number: u32) -> u64 {
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | (twos - tens * 10) << 8
}

/// A number below the limit, with zeros before it.
#[inline(always)]
pub fn eight_digits(number: u32) -> [u8; 8] {
    (digits_of(number) | ZEROS).to_le_bytes()
}

/// The same without the zeros, left-aligned, and their count.
#[inline(always)]
pub fn short_digits(number: u32) -> ([u8; 8], usize) {
    let digits = digits_of(number);
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    (((digits | ZEROS) >> (8 * zeros)).to_le_bytes(), 8 - zeros as usize)
}

#[allow(clippy::indexing_slicing, reason = "evaluated at compile time")]
static THREE_DIGITS: [u32; 1024] = {
    let (mut table, mut number) = ([0; 1024], 0);
    while number < 1000 {
        table[number as usize] =
            (number / 100) | (number / 10 % 10) << 8 | (number % 10) << 16 | ZEROS as u32 >> 8;
        number += 1;
    }
    table
};

/// A number below 1000, with zeros before it and a NUL after it.
#[inline(always)]
pub fn three_digits(number: u32) -> [u8; 4] {
    THREE_DIGITS.get(number as usize % 1024).map_or([0; 4], |digits| digits.to_le_bytes())
}

/// The nanoseconds of a second, with zeros before them. Every line waits for these, and a table has them soonest.
#[inline(always)]
pub fn nine_digits(number: u32) -> [u8; 16] {
    let digits = |group: u32| u128::from(u32::from_le_bytes(three_digits(group)));
    let (millions, thousands) = (number / 1_000_000, number / 1000);
    (digits(millions) | digits(thousands - 1000 * millions) << 24 | digits(number - 1000 * thousands) << 48)
        .to_le_bytes()
}

#[allow(clippy::indexing_slicing, reason = "evaluated at compile time")]
static HEX_PAIRS: [u16; 256] = {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 {
        table[byte] = u16::from_le_bytes([DIGITS[byte / 16], DIGITS[byte % 16]]);
        byte += 1;
    }
    table
};

/// Hex digits without leading zeros, left-aligned, and their count. `TextBuilder::hex` spares firmware the table.
#[inline(always)]
pub fn short_hex_digits(number: u32) -> ([u8; 8], usize) {
    let pair =
        |shift: u32| HEX_PAIRS.get((number >> shift) as usize % 256).map_or(0, |&pair| u64::from(pair));
    let (digits, zeros) =
        (pair(24) | pair(16) << 16 | pair(8) << 32 | pair(0) << 48, (number | 1).leading_zeros() / 4);
    ((digits >> (8 * zeros)).to_le_bytes(), 8 - zeros as usize)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_group_of_four_digits_is_right_in_both_halves() {
        for number in (0..10_000).map(|half| half * 10_000 + (9_999 - half)) {
            assert_eq!(super::eight_digits(number), format!("{number:08}").as_bytes());
        }
    }

    #[test]
    fn every_byte_is_right_in_hex_in_each_place() {
        for number in (0..256).flat_map(|byte| (0..25).map(move |shift| byte << shift)) {
            let (digits, count) = super::short_hex_digits(number);
            assert_eq!(digits[..count], *format!("{number:x}").as_bytes());
        }
    }

    #[test]
    fn every_group_of_three_digits_is_right_in_each_place() {
        for number in (0..1000).map(|group| group * 1_000_000 + (999 - group) * 1000 + group * 7 % 1000) {
            assert_eq!(super::nine_digits(number)[..9], *format!("{number:09}").as_bytes());
        }
    }
}
