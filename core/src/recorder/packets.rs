//! Writes packets, each of which can be read with no other. Numbers are LEB128.
//!
//! ```text
//! 0  COBS(version  id  ticks per second  sequence  event...  CRC-32)  0
//! event: type  kinds << 1 | has core  [core]  zigzag(ticks - the last event's)  value...
//! ```

use super::encoding::Encoding;
use super::record;
use super::ring::{Ring, at};
use super::word::{Word, get_wide};
use crate::rastro::wire;

pub(crate) const VERSION: u8 = 1;
pub(crate) const KIND_BITS: u32 = 3;
/// No event joins a packet of this size, which bounds what one bad byte costs.
const FULL_BYTES: usize = 192;
/// The checksum, a further COBS code, and the zero.
const CLOSING_BYTES: usize = 6;

/// CRC-32 by nibbles. crc32fast has tables that would not fit the flash, and panics when built for size.
#[allow(clippy::indexing_slicing, reason = "evaluated at compile time")]
const CRC_TABLE: [u32; 16] = {
    let (mut table, mut step) = ([0; 16], 0);
    while step < 64 {
        let crc = if step % 4 == 0 { step as u32 / 4 } else { table[step / 4] };
        table[step / 4] = (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
        step += 1;
    }
    table
};

/// It starts as all ones, and is inverted at the end.
#[inline(always)]
pub(crate) fn crc_with(crc: u32, byte: u8) -> u32 {
    let by_nibble = |crc: u32| crc >> 4 ^ CRC_TABLE.get(crc as usize & 15).unwrap_or(&0);
    by_nibble(by_nibble(crc ^ u32::from(byte)))
}

#[derive(Clone, Copy, Default)]
pub(super) struct PacketWriter {
    ticks: u64,
    /// May pass the end of the buffer, where nothing is written.
    len: usize,
    /// Where the open packet began.
    start: usize,
    /// The place of the COBS code that is still to be written; 0 if no packet is open.
    code_at: usize,
    crc: u32,
}

impl PacketWriter {
    /// Ends the open packet, and returns the length of all.
    #[inline(never)]
    pub fn close(&mut self, out: &mut [u8]) -> usize {
        if self.code_at != 0 {
            (!self.crc).to_le_bytes().into_iter().for_each(|byte| self.byte(out, byte));
            // This ends the last block, and leaves a zero where the next code would be.
            self.byte(out, 0);
            self.code_at = 0;
        }
        self.len
    }

    #[inline(never)]
    fn byte(&mut self, out: &mut [u8], mut byte: u8) {
        self.crc = crc_with(self.crc, byte);
        loop {
            let (at, code) = (self.len, self.len - self.code_at);
            // A block of 254 bytes ends without standing for a zero.
            let stored = if code == 255 { 0 } else { core::mem::take(&mut byte) };
            store(out, at, stored);
            self.len += 1;
            if stored == 0 {
                store(out, core::mem::replace(&mut self.code_at, at), code as u8);
            }
            if code != 255 {
                return;
            }
        }
    }

    #[inline(never)]
    fn number(&mut self, out: &mut [u8], mut number: u64) {
        while number >= 0x80 {
            self.byte(out, number as u8 | 0x80);
            number >>= 7;
        }
        self.byte(out, number as u8);
    }

    fn open(&mut self, out: &mut [u8], ring: &Ring<'_>, sequence: u64) {
        store(out, self.len, 0);
        *self = Self { ticks: 0, len: self.len + 2, start: self.len, code_at: self.len + 1, crc: !0 };
        self.byte(out, VERSION);
        self.number(out, ring.header[at::ID].get().into());
        self.number(out, get_wide(ring.header, at::RATE));
        self.number(out, sequence);
    }

    /// Returns where the next value starts.
    fn value(&mut self, out: &mut [u8], record: &[Word], kind: u32, mut at: usize) -> usize {
        let rest_of_word = |at: usize| record::word(record, at / 4).to_le() >> (at % 4 * 8);
        let (number, width) = match kind {
            wire::TEXT => loop {
                let byte = rest_of_word(at) as u8;
                self.byte(out, byte);
                at += 1;
                if byte == 0 {
                    return wire::padded(at);
                }
            },
            wire::U8 => ((rest_of_word(at) as u8).into(), 1),
            wire::U16 => (u16::from_le(rest_of_word(at) as u16).into(), 2),
            wire::U32 | wire::F32 => (record::word(record, at / 4).into(), 4),
            _ => (get_wide(record, at / 4), 8),
        };
        self.number(out, number);
        at + width
    }
}

fn store(out: &mut [u8], at: usize, byte: u8) {
    if let Some(place) = out.get_mut(at) {
        *place = byte;
    }
}

/// The kinds of a record's fields, the first lowest, and the word where its values start.
fn kinds_of(record: &[Word]) -> (u64, usize) {
    let (header, mut at) = (record::word(record, record::HEADER_AT), record::VALUES_AT);
    let (mut nibbles, mut is_last) = (header << 16, header & wire::LAST != 0);
    let (mut kinds, mut shift) = (0, 0);
    loop {
        while nibbles != 0 {
            kinds |= u64::from(nibbles >> 28 & 7).wrapping_shl(shift);
            (nibbles, shift) = (nibbles << 4, shift + KIND_BITS);
        }
        if is_last || at >= record.len() {
            return (kinds, at);
        }
        let word = record::word(record, at);
        (nibbles, is_last, at) = (word << 4, word & wire::CONTINUATION_LAST != 0, at + 1);
    }
}

impl Encoding for PacketWriter {
    fn put(&mut self, out: &mut [u8], ring: &Ring<'_>, record: &[Word], ticks: u64, sequence: u64) -> bool {
        if self.len - self.start >= FULL_BYTES {
            self.close(out);
        }
        if self.code_at == 0 {
            self.open(out, ring, sequence);
        }
        let (core, (mut kinds, values_at)) = (record::core_of(record::word(record, 0)), kinds_of(record));
        self.number(out, (record::word(record, record::HEADER_AT) >> wire::TYPE_SHIFT).into());
        self.number(out, kinds << 1 | u64::from(core != 0));
        if core != 0 {
            self.byte(out, core);
        }
        let step = ticks.wrapping_sub(core::mem::replace(&mut self.ticks, ticks)) as i64;
        self.number(out, (step << 1 ^ step >> 63) as u64);
        let mut at = values_at * 4;
        while kinds != 0 {
            at = self.value(out, record, kinds as u32 & 7, at);
            kinds >>= KIND_BITS;
        }
        self.len + CLOSING_BYTES <= out.len()
    }

    fn is_empty(&self) -> bool {
        self.len == 0
    }
}
