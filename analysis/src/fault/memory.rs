//! A dump of a board's RAM, by address.

use super::record::FaultRecord;
use anyhow::bail;
use std::fmt;
use tracekit_core::Place;
use tracekit_core::capture::Image;
use tracekit_core::memory::Heap;

#[derive(Debug)]
pub struct NoFault;

impl fmt::Display for NoFault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("it records no fault: that takes TK_FAULT_HANDLER from tracekit/fault.h, and a dump with all static data")
    }
}

impl std::error::Error for NoFault {}

pub struct Memory {
    bytes: Vec<u8>,
    /// Each one's address, which wraps, its offset in `bytes`, and its length.
    segments: Vec<(u32, usize, usize)>,
}

impl Memory {
    /// A raw dump does not say where it was taken, but the record of the fault does.
    pub fn of(file: &[u8]) -> anyhow::Result<(Self, FaultRecord)> {
        let image =
            Image::is_text(file, Heap::GLOBAL)?.then(|| Image::parse(file, Heap::GLOBAL)).transpose()?;
        if let Some(Place::Line(line)) = image.as_ref().and_then(|image| Some(image.first_error?.place)) {
            bail!("line {line}: not a whole Intel HEX record or S-record");
        }
        let bytes = image.as_ref().map_or(file, |image| &image.bytes).to_vec();
        let (at, record) = FaultRecord::find(&bytes).ok_or(NoFault)?;
        let mut segments: Vec<_> = match &image {
            Some(image) => {
                image.segments.iter().map(|&(address, at, len)| (address as u32, at, len)).collect()
            }
            None => vec![(0, 0, bytes.len())],
        };
        // A text that was made from a raw dump may have any addresses too.
        for (address, start, _) in
            segments.iter_mut().filter(|(_, start, len)| (*start..start + len).contains(&at))
        {
            *address = record.address.wrapping_sub((at - *start) as u32);
        }
        Ok((Self { bytes, segments }, record))
    }

    pub fn word(&self, address: u32) -> Option<u32> {
        self.segments.iter().find_map(|&(start, at, len)| {
            let rest = self.bytes[at..at + len].get(address.wrapping_sub(start) as usize..)?;
            rest.first_chunk().copied().map(u32::from_le_bytes)
        })
    }
}
