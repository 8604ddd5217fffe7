//! Decimal numbers for outputs that write millions of them. Eight digits are made at once, with no branch.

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

#[cfg(test)]
mod tests {
    #[test]
    fn every_group_of_four_digits_is_right_in_both_halves() {
        for number in (0..10_000).map(|half| half * 10_000 + (9_999 - half)) {
            assert_eq!(super::eight_digits(number), format!("{number:08}").as_bytes());
        }
    }
}
