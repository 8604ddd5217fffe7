//! Decimal numbers at the end of a buffer.

use tracekit_core::digits::{EIGHT_DIGIT_LIMIT, eight_digits, short_digits};

#[inline(always)]
fn push_short(out: &mut Vec<u8>, number: u64) {
    let (digits, count) = short_digits(number as u32);
    out.extend_from_slice(&digits);
    out.truncate(out.len() - digits.len() + count);
}

#[inline(always)]
pub fn push_decimal(out: &mut Vec<u8>, number: u64) {
    if number < EIGHT_DIGIT_LIMIT { push_short(out, number) } else { push_long(out, number) }
}

fn push_long(out: &mut Vec<u8>, number: u64) {
    let high = number / EIGHT_DIGIT_LIMIT;
    if high < 10 {
        out.push(b'0' + high as u8);
    } else if high < EIGHT_DIGIT_LIMIT {
        push_short(out, high);
    } else {
        push_short(out, high / EIGHT_DIGIT_LIMIT);
        out.extend_from_slice(&eight_digits((high % EIGHT_DIGIT_LIMIT) as u32));
    }
    out.extend_from_slice(&eight_digits((number % EIGHT_DIGIT_LIMIT) as u32));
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
