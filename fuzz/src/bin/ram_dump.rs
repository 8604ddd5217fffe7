//! Little-endian dumps of a ring, as they are and with their checks repaired, so that changes get past those.
//! The same bytes also make a dump in hex.
#![no_main]

const MAGIC: u32 = u32::from_be_bytes(*b"tkri");
const CHECK_AT: usize = 8;
const HEADER_WORDS: usize = 24;
const FLAGS: u32 = 0xfff;

fn sum<'a>(words: impl IntoIterator<Item = &'a u32>) -> u32 {
    words.into_iter().fold(0, |sum, word| (sum ^ word).wrapping_mul(0x9e37_79b1))
}

fn repair(ring: &mut [u32]) {
    if ring.len() > CHECK_AT {
        ring[CHECK_AT] = sum(&ring[..CHECK_AT]);
    }
    let mut at = HEADER_WORDS;
    while let Some(&first) = ring.get(at) {
        // Small numbers are counts, not the first words of records.
        let rest =
            ring.get(at + 1..at + (first & 0xff) as usize).filter(|rest| rest.len() >= 3 && first > FLAGS);
        let Some(rest) = rest else {
            at += 1;
            continue;
        };
        let (sealed, len) = (sum(rest.iter().chain(&[first & FLAGS])) & !FLAGS | first & FLAGS, rest.len());
        ring[at] = sealed;
        at += 1 + len;
    }
}

/// The bytes as the fields of Intel HEX records or S-records, with right counts and sums.
fn as_records(bytes: &[u8]) -> Vec<u8> {
    let record = |fields: &[u8]| {
        let (start, count, total) = match fields[0] % 2 {
            0 => (":".into(), fields.len().saturating_sub(4), 0u8),
            _ => (format!("S{}", fields[0] / 2 % 10), fields.len(), 0xff),
        };
        let mut record = [&[count as u8], &fields[1..]].concat();
        record.push(record.iter().fold(total, |rest, &byte| rest.wrapping_sub(byte)));
        start + &record.iter().map(|byte| format!("{byte:02X}")).collect::<String>() + "\n"
    };
    bytes.chunks(24).take(32).map(record).collect::<String>().into()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut words: Vec<_> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let start = words.iter().position(|&word| word == MAGIC).unwrap_or(words.len());
    repair(&mut words[start..]);
    let repaired: Vec<_> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    tracekit_fuzz::convert(&[&repaired, bytes, &as_records(bytes)], None);
});
