//! Writes packets, each of which can be read with no other. Numbers are LEB128.
//!
//! ```text
//! 0  COBS(version  id  ticks per second  sequence  event...  CRC-32)  0
//! event: type  kinds << 1 | has core  [core]  zigzag(ticks - the last event's)  value...
//! ```

#![allow(unsafe_code, reason = "room is checked once for an event, rather than for each byte")]

pub(crate) mod events;

use core::marker::PhantomData;

pub(crate) const VERSION: u8 = 1;
pub(crate) const KIND_BITS: u32 = 3;
/// No event joins a packet of this size, which bounds what one bad byte costs.
pub(super) const FULL_BYTES: usize = 192;
/// Ahead of a payload: the zero, and the first COBS code.
pub(super) const LEAD_BYTES: usize = 2;
/// After it: the checksum, the zero, and the further codes that the largest needs.
pub(super) const CLOSING_BYTES: usize = 11;
/// The most that a number takes.
pub(super) const NUMBER_BYTES: usize = 10;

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

/// The CRC-32 that zlib gives.
#[inline(never)]
pub fn checksum(bytes: &[u8]) -> u32 {
    !bytes.iter().copied().fold(!0, crc_with)
}

/// Where the next byte of a buffer goes. Whoever writes has made sure of the room.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Cursor<'a>(*mut u8, PhantomData<&'a mut [u8]>);

impl<'a> Cursor<'a> {
    /// The start and the end of a buffer.
    #[inline(always)]
    pub fn ends_of(buffer: &'a mut [u8]) -> (Self, Self) {
        let core::ops::Range { start, end } = buffer.as_mut_ptr_range();
        (Self(start, PhantomData), Self(end, PhantomData))
    }

    /// The bytes from here to a later place.
    #[inline(always)]
    pub fn to(self, later: Self) -> usize {
        later.0.addr() - self.0.addr()
    }

    #[inline(always)]
    pub fn is_before(self, other: Self) -> bool {
        self.0 < other.0
    }

    #[inline(always)]
    pub fn is_at(self, other: Self) -> bool {
        self.0 == other.0
    }

    #[inline(always)]
    pub fn skip(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes), PhantomData)
    }

    /// # Safety
    /// There is room for it.
    #[inline(always)]
    pub unsafe fn byte(self, byte: u8) -> Self {
        // SAFETY: the caller's promise.
        unsafe { self.0.write(byte) };
        self.skip(1)
    }

    /// # Safety
    /// There is room for them.
    #[inline(always)]
    pub unsafe fn bytes(self, bytes: &[u8]) -> Self {
        // SAFETY: the caller's promise.
        unsafe { self.0.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        self.skip(bytes.len())
    }

    /// # Safety
    /// There is room for it.
    #[inline(always)]
    pub unsafe fn number(self, number: u64) -> Self {
        // SAFETY: the caller's promise.
        unsafe { self.halves(number as u32, (number >> 32) as u32) }
    }

    #[inline(never)]
    unsafe fn halves(mut self, mut low: u32, mut high: u32) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            while high | low >> 7 != 0 {
                self = self.byte(low as u8 | 0x80);
                (low, high) = (low >> 7 | high << 25, high >> 7);
            }
            self.byte(low as u8)
        }
    }

    /// Makes a packet here, whose payload lies from [`LEAD_BYTES`] on to `end`. Returns where the packet ends.
    ///
    /// # Safety
    /// The payload has been written, and [`CLOSING_BYTES`] are free after it.
    #[inline(always)]
    pub unsafe fn seal(self, mut end: Self) -> Self {
        // SAFETY: the caller's promises. The closing zero stops each search, and the largest payload takes five
        // further codes.
        unsafe {
            let payload = self.skip(LEAD_BYTES);
            let mut crc = checksum(core::slice::from_raw_parts(payload.0, payload.to(end)));
            for _ in 0..5 {
                (end, crc) = (end.byte(crc as u8), crc >> 8);
            }
            let mut code = self.byte(0);
            loop {
                let mut zero = code.skip(1);
                while zero.0.read_volatile() != 0 {
                    zero = zero.skip(1);
                }
                // A block of 254 bytes ends without standing for a zero, so the next code needs a place.
                if code.to(zero) >= 255 {
                    zero = code.skip(255);
                    end = end.byte(0);
                    let (mut place, mut carried) = (zero, 0);
                    while place.0 != end.0 {
                        let displaced = place.0.read_volatile();
                        (place, carried) = (place.byte(carried), displaced);
                    }
                }
                code.byte(code.to(zero) as u8);
                if zero.skip(1).0 == end.0 {
                    return end;
                }
                code = zero;
            }
        }
    }
}
