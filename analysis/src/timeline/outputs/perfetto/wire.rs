//! Protobuf's wire format, for the packets that there are millions of. It is written in one pass, in place.

const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const SIZED: u64 = 2;

#[inline(always)]
fn push_varint(out: &mut Vec<u8>, number: u64) {
    if number < 0x80 { out.push(number as u8) } else { push_long_varint(out, number) }
}

#[inline]
fn push_long_varint(out: &mut Vec<u8>, number: u64) {
    if number >> 56 != 0 {
        return prost::encoding::encode_varint(number, out);
    }
    // Spreads the bits seven to a byte.
    let halves = (number & 0x0fff_ffff) | (number >> 28) << 32;
    let quarters = (halves & 0x3fff_0000_3fff) | (halves & 0x0fff_c000_0fff_c000) << 2;
    let sevens = (quarters & 0x007f_007f_007f_007f) | (quarters & 0x3f80_3f80_3f80_3f80) << 1;
    let unused = sevens.leading_zeros() / 8;
    out.extend_from_slice(&(sevens | 0x0080_8080_8080_8080 >> (8 * unused)).to_le_bytes());
    out.truncate(out.len() - unused as usize);
}

#[inline(always)]
pub fn push_number(out: &mut Vec<u8>, field: u64, number: u64) {
    if field < 16 && number < 0x80 {
        return out.extend_from_slice(&[(field << 3 | VARINT) as u8, number as u8]);
    }
    push_varint(out, field << 3 | VARINT);
    push_varint(out, number);
}

#[inline(always)]
pub fn push_fixed(out: &mut Vec<u8>, field: u64, bits: u64) {
    push_varint(out, field << 3 | FIXED_64);
    out.extend_from_slice(&bits.to_le_bytes());
}

/// Begins a message or a text in a field below 16. Returns where its contents start, for `end_sized`.
#[inline(always)]
pub fn begin_sized(out: &mut Vec<u8>, field: u64) -> usize {
    out.extend_from_slice(&[(field << 3 | SIZED) as u8, 0]);
    out.len()
}

#[inline(always)]
pub fn end_sized(out: &mut Vec<u8>, start: usize) {
    match out.len() - start {
        len @ ..0x80 => out[start - 1] = len as u8,
        len => widen_size(out, start, len),
    }
}

#[cold]
fn widen_size(out: &mut Vec<u8>, start: usize, len: usize) {
    let mut size = Vec::new();
    push_varint(&mut size, len as u64);
    out.splice(start - 1..start, size);
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_and_sizes_are_as_prost_writes_them() {
        let edges = (0..64).flat_map(|bit| [(1u64 << bit) - 1, 1 << bit, 0x9e37_79b9_7f4a_7c15 >> bit]);
        for number in edges {
            let (mut own, mut expected, text) = (Vec::new(), Vec::new(), vec![7; number as usize % 20_000]);
            super::push_number(&mut own, 8, number);
            let start = super::begin_sized(&mut own, 6);
            own.extend(&text);
            super::end_sized(&mut own, start);
            prost::encoding::uint64::encode(8, &number, &mut expected);
            prost::encoding::bytes::encode(6, &text, &mut expected);
            assert_eq!(own, expected, "{number}");
        }
    }
}
