//! Tells a stream of packets from the few that a dump has in its drain's buffer.

use super::input::OVERLAP_BYTES;
use super::packet::{Packet, is_console_text};
use crate::Cause;
use crate::memory::{Heap, List};

/// A drain's buffer is smaller than this.
const STREAM_BYTES: usize = 1024;
/// A packet that was cut, or a line's noise as it is plugged in.
const NOISE_BYTES: usize = 256;
/// Two zeros part one packet from the next. More are the unused rest of a buffer.
const PADDING_BYTES: usize = 4;

/// A serial line gives no long run of zeros.
pub(super) fn looks_like_memory(bytes: &[u8]) -> bool {
    bytes.as_chunks().0.contains(&[0; 64])
}

/// What lies between the zeros, and where.
fn frames(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    bytes.split(|&byte| byte == 0).scan(0, |next, frame| {
        let at = core::mem::replace(next, *next + frame.len() + 1);
        Some((at, frame))
    })
}

/// Room for any packet, so that decoding one cannot run out of memory.
fn payload(heap: Heap) -> Result<List<u8>, Cause> {
    List::filled(heap, OVERLAP_BYTES, 0)
}

/// The offset and the sequence number of the first whole packet.
pub(super) fn first_packet(bytes: &[u8], heap: Heap) -> Result<Option<(usize, u64)>, Cause> {
    let mut payload = payload(heap)?;
    Ok(frames(bytes).find_map(|(at, frame)| Some((at, Packet::decode(frame, &mut payload).ok()?.sequence))))
}

/// Where a stream begins: packets that follow each other with no padding, either up to the end, or for long from the start.
/// A run's first packet at the very start is enough.
pub(super) fn stream_start(bytes: &[u8], heap: Heap) -> Result<Option<usize>, Cause> {
    let mut payload = payload(heap)?;
    Ok(start_at_front(bytes, &mut payload).or_else(|| start_of_last_run(bytes, &mut payload)))
}

fn start_at_front(bytes: &[u8], payload: &mut List<u8>) -> Option<usize> {
    let mut start = None;
    let (mut zeros, mut packet_bytes, mut noise) = (0, 0, 0);
    for (at, frame) in frames(bytes) {
        zeros = if frame.is_empty() { zeros + 1 } else { 0 };
        if let Ok(packet) = Packet::decode(frame, payload) {
            (start, packet_bytes) = (start.or(Some(at)), packet_bytes + frame.len());
            if packet_bytes > STREAM_BYTES || packet.sequence == 0 && noise < PADDING_BYTES {
                return start;
            }
        } else if frame.is_empty() || !is_console_text(frame) {
            noise += frame.len() + usize::from(start.is_none());
        }
        if noise > NOISE_BYTES + packet_bytes || start.is_some() && zeros >= PADDING_BYTES {
            break;
        }
    }
    None
}

fn start_of_last_run(bytes: &[u8], payload: &mut List<u8>) -> Option<usize> {
    let mut zeros = 0;
    let ends_padding = |&byte: &u8| {
        zeros = if byte == 0 { zeros + 1 } else { 0 };
        zeros == PADDING_BYTES
    };
    let from = bytes.iter().rposition(ends_padding).unwrap_or(0);
    let (mut start, mut packet_bytes) = (None, 0);
    for (at, frame) in frames(bytes.get(from..)?) {
        if Packet::decode(frame, payload).is_ok() {
            (start, packet_bytes) = (start.or(Some(from + at)), packet_bytes + frame.len());
        } else if frame.len() > packet_bytes + NOISE_BYTES && !is_console_text(frame) {
            (start, packet_bytes) = (None, 0);
        }
    }
    start
}
