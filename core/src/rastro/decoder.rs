//! Decodes one file from a slice, or from chunks as they arrive.

use super::framer::{Framer, Step};
use super::parser::Frame;
use super::{Generation, Origin};
use crate::io::Window;
use crate::memory::Heap;
use crate::{Cause, Error, Event, Place};

/// Holds any event of the original writers several times over.
const CARRY_BYTES: usize = 4096;

/// Events point into the caller's chunk. Only one that straddles two chunks is copied.
pub struct Decoder {
    framer: Framer,
    carry: Window,
}

impl Decoder {
    /// With no `generation`, it is detected.
    pub fn new(generation: Option<Generation>, heap: Heap) -> Result<Self, Cause> {
        Ok(Self { framer: Framer::new(generation), carry: Window::new(heap, CARRY_BYTES)? })
    }

    /// What INIT said, once it has been read.
    pub fn origin(&self) -> Option<&Origin> {
        self.framer.origin()
    }

    /// Whether the file is over: by STOP, by its last chunk or by an error.
    pub fn has_ended(&self) -> bool {
        self.framer.has_ended()
    }

    /// Takes the next event off the front of `chunk`. `None` means that the file has ended, or that
    /// the chunk is used up and the next is wanted. `is_last` says that none follows this one.
    #[inline(always)]
    pub fn next_event<'a, 'chunk: 'a>(
        &'a mut self,
        chunk: &mut &'chunk [u8],
        is_last: bool,
    ) -> Result<Option<Event<'a>>, Error> {
        let mut quick = [Frame::default()];
        let is_quick = self.carry.is_empty() && self.framer.quick_steps(chunk, 0, &mut quick, Some).0 > 0;
        let found = if is_quick { Some((quick[0], false)) } else { self.find_event(chunk, is_last)? };
        let Some((frame, is_carried)) = found else { return Ok(None) };
        if is_carried {
            return Ok(Some(self.framer.event(&frame, self.carry.take(frame.end as usize))));
        }
        let event = self.framer.event(&frame, chunk);
        *chunk = chunk.get(frame.end as usize..).unwrap_or_default();
        Ok(Some(event))
    }

    /// The next event, and whether it is at the front of the carry rather than of the chunk.
    #[inline(never)]
    fn find_event(&mut self, chunk: &mut &[u8], is_last: bool) -> Result<Option<(Frame, bool)>, Error> {
        while self.carry.is_empty() {
            match self.framer.step(chunk, is_last)? {
                Step::Event(frame) => return Ok(Some((frame, false))),
                Step::Init { len } => *chunk = chunk.get(len..).unwrap_or_default(),
                Step::End => return Ok(None),
                Step::NeedMore => break,
            }
        }
        self.find_carried_event(chunk, is_last)
    }

    fn find_carried_event(
        &mut self,
        chunk: &mut &[u8],
        is_last: bool,
    ) -> Result<Option<(Frame, bool)>, Error> {
        let whole_chunk = *chunk;
        loop {
            match self.framer.step(self.carry.bytes(), is_last && chunk.is_empty())? {
                Step::Event(frame) => {
                    // Giving back what the event did not need returns decoding to the chunk.
                    let borrowed = whole_chunk.len() - chunk.len();
                    let spare = borrowed.min(self.carry.bytes().len() - frame.end as usize);
                    self.carry.unread(spare);
                    *chunk = whole_chunk.get(borrowed - spare..).unwrap_or_default();
                    return Ok(Some((frame, true)));
                }
                Step::Init { len } => _ = self.carry.take(len),
                Step::End => return Ok(None),
                Step::NeedMore if chunk.is_empty() => return Ok(None),
                Step::NeedMore => {
                    if let Err(cause) = self.carry.refill(chunk, self.carry.bytes().len().max(64)) {
                        self.framer.end();
                        return Err(cause.at(Place::Byte(self.framer.offset())));
                    }
                }
            }
        }
    }
}
