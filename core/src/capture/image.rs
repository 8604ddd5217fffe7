//! Memory that was saved as text: Intel HEX, or Motorola's S-records.

use crate::io::for_each_line;
use crate::memory::{Heap, List};
use crate::{Cause, Error, Place};

/// A gap up to this size is filled with zeros, since some tools leave out blank lines of memory.
const FILLED_GAP_BYTES: u64 = 1 << 16;
/// What stands for a longer one.
const SEPARATOR_BYTES: usize = 64;
const LARGEST_BYTES: usize = 1 << 30;
/// A count, an address, a type, 255 bytes and a sum.
const RECORD_BYTES: usize = 260;

/// The bytes of a dump, in order of address.
pub struct Image {
    /// Its segments, with some zeros between them.
    pub bytes: List<u8>,
    /// Each one's address, its offset in `bytes`, and its length.
    pub segments: List<(u64, usize, usize)>,
    /// The first line that is no record.
    pub first_error: Option<Error>,
}

enum Record<'a> {
    Data {
        address: u64,
        bytes: &'a [u8],
    },
    /// Of the addresses that follow.
    Base(u64),
    Other,
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Returns the bytes and their sum.
fn unhex<'a>(digits: &[u8], room: &'a mut [u8; RECORD_BYTES]) -> Option<(&'a [u8], u8)> {
    let (pairs, []) = digits.as_chunks::<2>() else { return None };
    let (bytes, mut sum) = (room.get_mut(..pairs.len())?, 0u8);
    for (byte, &[high, low]) in bytes.iter_mut().zip(pairs) {
        *byte = (char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8;
        sum = sum.wrapping_add(*byte);
    }
    Some((bytes, sum))
}

impl<'a> Record<'a> {
    fn parse(line: &[u8], room: &'a mut [u8; RECORD_BYTES]) -> Option<Self> {
        match line {
            [b':', digits @ ..] => {
                let (&[count, high, low, kind, ref bytes @ .., _], 0) = unhex(digits, room)? else {
                    return None;
                };
                (bytes.len() == count.into()).then(|| match kind {
                    0 => Self::Data { address: big_endian(&[high, low]), bytes },
                    2 => Self::Base((big_endian(bytes) & 0xffff) << 4),
                    4 => Self::Base((big_endian(bytes) & 0xffff) << 16),
                    _ => Self::Other,
                })
            }
            [b'S' | b's', kind @ b'0'..=b'9', digits @ ..] => {
                let (&[count, ref rest @ .., _], 0xff) = unhex(digits, room)? else { return None };
                match kind {
                    _ if rest.len() + 1 != count.into() => None,
                    b'1'..=b'3' => {
                        let (address, bytes) = rest.split_at_checked(usize::from(kind - b'0') + 1)?;
                        Some(Self::Data { address: big_endian(address), bytes })
                    }
                    _ => Some(Self::Other),
                }
            }
            _ => None,
        }
    }
}

/// Blank, a comment, or the Ctrl-Z that DOS tools end a file with.
fn is_filler(line: &[u8]) -> bool {
    matches!(line, [] | [b';' | b'#' | 0x1a, ..] | [b'/', b'/', ..])
}

impl Image {
    /// Whether a file that starts with these bytes is such a text: one of its first lines is a record.
    pub fn is_text(head: &[u8], heap: Heap) -> Result<bool, Cause> {
        let (mut head, mut is_text) = (head.get(..4096).unwrap_or(head), false);
        let mut tries = 3;
        let read = for_each_line(&mut head, heap, |line, _| {
            let line = line.trim_ascii_start();
            is_text |= tries > 0 && Record::parse(line, &mut [0; RECORD_BYTES]).is_some();
            // A board's console may print records too, between its packets.
            tries = if line.contains(&0) { 0 } else { tries - i32::from(!is_filler(line)) };
            is_text &= !line.contains(&0);
            Ok(())
        });
        read.map(|()| is_text).map_err(|error| error.cause)
    }

    /// Records may come in any order. A line that is none is left out.
    pub fn parse(mut text: &[u8], heap: Heap) -> Result<Self, Cause> {
        let (mut data, mut runs) = (List::new(heap), List::<(u64, usize, usize)>::new(heap));
        let (mut base, mut number, mut first_error) = (0, 0, None);
        let read = for_each_line(&mut text, heap, |line, _| {
            number += 1;
            match Record::parse(line.trim_ascii_start(), &mut [0; RECORD_BYTES]) {
                Some(Record::Data { address, bytes }) => {
                    match runs.last_mut().filter(|run| run.0 + run.2 as u64 == base + address) {
                        Some(run) => run.2 += bytes.len(),
                        None => runs.push((base + address, data.len(), bytes.len()))?,
                    }
                    data.extend(bytes)?;
                }
                Some(Record::Base(address)) => base = address,
                None if !is_filler(line.trim_ascii_start()) => {
                    first_error = first_error.or(Some(Cause::DamagedHex.at(Place::Line(number))));
                }
                _ => {}
            }
            Ok(())
        });
        read.map_err(|error| error.cause)?;
        runs.sort_by_key(|run| (run.0, run.1));
        let mut image = Self { bytes: List::new(heap), segments: List::new(heap), first_error };
        for &(address, at, len) in runs.iter() {
            image.append(address, data.get(at..at + len).unwrap_or_default())?;
        }
        Ok(image)
    }

    /// Bytes that it has already are kept.
    fn append(&mut self, address: u64, bytes: &[u8]) -> Result<(), Cause> {
        if self.segments.last().is_none_or(|last| address > last.0 + last.2 as u64 + FILLED_GAP_BYTES) {
            self.bytes.extend(&[0; SEPARATOR_BYTES])?;
            self.segments.push((address, self.bytes.len(), 0))?;
        }
        let Some((start, at, len)) = self.segments.last_mut() else { return Ok(()) };
        let offset = (address - *start) as usize;
        if *at + offset > LARGEST_BYTES {
            return Err(Cause::NoMemory);
        }
        self.bytes.reserve(offset.saturating_sub(*len))?;
        self.bytes.grow_to(*at + offset, 0)?;
        self.bytes.extend(bytes.get(len.saturating_sub(offset)..).unwrap_or_default())?;
        *len = self.bytes.len() - *at;
        Ok(())
    }
}
