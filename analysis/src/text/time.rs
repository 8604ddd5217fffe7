//! Times as decimal text. They never pass through a float, which would lose nanoseconds after 104 days.

pub const NANOSECONDS_PER_SECOND: u64 = 1_000_000_000;

/// Each unit, and its nanoseconds as a power of ten.
pub const UNITS: [(&str, u32); 5] = [("ns", 0), ("µs", 3), ("us", 3), ("ms", 6), ("s", 9)];

/// A number such as `-1.5e-3`, times ten to the `power`, to the nearest integer. It saturates.
#[inline]
pub fn parse_scaled(text: &[u8], power: u32) -> Option<i128> {
    parse_plain(text, power).or_else(|| parse_any(text, power))
}

/// The usual spelling, in 64 bits: up to 19 digits around a point, and no rounding.
#[inline]
fn parse_plain(text: &[u8], power: u32) -> Option<i128> {
    const SCALES: [u32; 10] =
        [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, 1_000_000_000];
    let point = text.iter().position(|&byte| byte == b'.').filter(|_| (2..=20).contains(&text.len()))?;
    let (whole, fraction) = (&text[..point], &text[point + 1..]);
    let scale = *SCALES.get((power as usize).checked_sub(fraction.len())?)?;
    let append = |number: u64, byte: &u8| byte.is_ascii_digit().then(|| number * 10 + u64::from(byte - b'0'));
    let digits = fraction.iter().try_fold(whole.iter().try_fold(0, append)?, append)?;
    Some(i128::from(digits) * i128::from(scale))
}

fn parse_any(text: &[u8], power: u32) -> Option<i128> {
    const FULL: i128 = 10i128.pow(36);
    let (sign, text) = match text {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] => (1, rest),
        _ => (1, text),
    };
    let (mut digits, mut power, mut has_point, mut has_digit) = (0, i64::from(power), false, false);
    for (position, &byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' if digits < FULL => {
                (digits, has_digit) = (digits * 10 + i128::from(byte - b'0'), true);
                power -= i64::from(has_point);
            }
            b'0'..=b'9' => power += i64::from(!has_point),
            b'.' if !has_point => has_point = true,
            b'e' | b'E' => {
                power += i64::from(str::from_utf8(&text[position + 1..]).ok()?.parse::<i32>().ok()?);
                break;
            }
            _ => return None,
        }
    }
    let scale = 10i128.pow(power.unsigned_abs().min(38) as u32);
    has_digit
        .then(|| sign * if power < 0 { (digits + scale / 2) / scale } else { digits.saturating_mul(scale) })
}

/// An option's time in nanoseconds: a number, in seconds unless a unit follows.
pub fn parse_argument(text: &str) -> Result<u64, &'static str> {
    let text = text.trim();
    let with_unit = UNITS.iter().find_map(|&(unit, power)| Some((text.strip_suffix(unit)?, power)));
    let (number, power) = with_unit.unwrap_or((text, 9));
    parse_scaled(number.trim_end().as_bytes(), power)
        .and_then(|time| u64::try_from(time).ok())
        .ok_or("expected a time, such as 1.5, 1.5s, 20ms, 300us or 40ns")
}

/// `number` divided by ten to the `power`, exactly, without needless zeros.
pub fn decimal(number: u64, power: u32) -> String {
    let scale = 10u64.pow(power);
    let text = format!("{}.{:02$}", number / scale, number % scale, power as usize);
    text.trim_end_matches('0').trim_end_matches('.').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_exact_however_they_are_spelled() {
        for (text, nanoseconds) in [
            ("1700000000.123456789", 1_700_000_000_123_456_789),
            ("0.1234567895000000000000000000000000000000000000001", 123_456_790),
            ("0.00000000000000000000000000000000000000000000001e47", 1_000_000_000),
            ("9999999999999999999.", 9_999_999_999_999_999_999_000_000_000),
            (".25", 250_000_000),
            ("1e-3", 1_000_000),
            ("+.5E+1", 5_000_000_000),
            ("-2.", -2_000_000_000),
            ("4e-10", 0),
            ("7e-999", 0),
            ("7e999", i128::MAX),
        ] {
            assert_eq!(parse_scaled(text.as_bytes(), 9), Some(nanoseconds), "{text}");
        }
        for text in ["", ".", "-", "e5", "1e", "1.2.3", "1,5", "nan", "0x10"] {
            assert_eq!(parse_scaled(text.as_bytes(), 9), None, "{text}");
        }
    }

    #[test]
    fn options_take_units() {
        let times =
            ["1.5", "2s", "20 ms", "3us", "3µs", "40ns", "-1", "5min"].map(|text| parse_argument(text).ok());
        let expected = [1_500_000_000, 2_000_000_000, 20_000_000, 3000, 3000, 40].map(Some);
        assert_eq!((&times[..6], &times[6..]), (&expected[..], &[None, None][..]));
        assert_eq!([decimal(1500, 3), decimal(100, 0), decimal(0, 9)], ["1.5", "100", "0"]);
    }
}
