//! Decimal numbers for outputs that write millions of them. Eight digits are made at once, with no branch.

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
const EIGHT_DIGITS: u64 = 100_000_000;

/// Each digit of a number below 10^8 as the value of a byte, the first in the lowest.
#[inline(always)]
fn digits_of(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let high = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = high | ((fours - high * 100) << 16);
    let high = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    high | ((twos - high * 10) << 8)
}

/// A number below 10^8, with zeros before it.
#[inline(always)]
pub fn eight_digits(number: u64) -> [u8; 8] {
    (digits_of(number) | ZEROS).to_le_bytes()
}

#[inline(always)]
fn push_short(out: &mut Vec<u8>, number: u64) {
    let digits = digits_of(number);
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    out.extend_from_slice(&((digits | ZEROS) >> (8 * zeros)).to_le_bytes());
    out.truncate(out.len() - zeros as usize);
}

#[inline(always)]
pub fn push_decimal(out: &mut Vec<u8>, number: u64) {
    if number < EIGHT_DIGITS { push_short(out, number) } else { push_long(out, number) }
}

fn push_long(out: &mut Vec<u8>, number: u64) {
    let high = number / EIGHT_DIGITS;
    if high < EIGHT_DIGITS {
        push_short(out, high);
    } else {
        push_short(out, high / EIGHT_DIGITS);
        out.extend_from_slice(&eight_digits(high % EIGHT_DIGITS));
    }
    out.extend_from_slice(&eight_digits(number % EIGHT_DIGITS));
}

#[cfg(test)]
mod tests {
    #[test]
    fn digits_are_those_of_the_standard_library() {
        let edges = (0..20).map(|power| 10u64.pow(power)).flat_map(|edge| [edge - 1, edge, edge + 1]);
        let spread =
            (0..10_000u64).flat_map(|n| [n, n * 10_001, n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (n % 64)]);
        for number in edges.chain(spread).chain([u64::MAX]) {
            let mut text = b"x".to_vec();
            super::push_decimal(&mut text, number);
            assert_eq!(text, format!("x{number}").as_bytes());
        }
    }
}
