//! Pairs the halves of messages, oldest first. With clocks out of sync, an end can come before its start.

use crate::Cause;
use crate::memory::{Handle, Heap, Map, Slab};
use crate::text::TextBuilder;
use crate::timeline::{ContainerId, LinkId};

/// Patterns of communication.
pub(super) const PATTERNS: [&[u8]; 5] = [b"PTP", b"1TN", b"NT1", b"1TA", b"AT1"];

pub(super) fn write_rank_name(rank: u64, out: &mut TextBuilder<'_>) {
    out.text("rank").decimal(rank);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Channel {
    pub pattern: u16,
    pub from: u64,
    pub to: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Half {
    Start(LinkId),
    End { time: u64, at: ContainerId },
}

impl Half {
    fn is_end(&self) -> bool {
        matches!(self, Self::End { .. })
    }
}

struct Waiting {
    half: Half,
    next: Option<Handle>,
}

pub(super) struct Messages {
    /// The oldest and newest half on each channel that has any. All in one queue are of one sort.
    queues: Map<Channel, (Handle, Handle)>,
    waiting: Slab<Waiting>,
}

impl Messages {
    pub fn new(heap: Heap) -> Result<Self, Cause> {
        Ok(Self { queues: Map::new(heap), waiting: Slab::new(heap, 0, 0)? })
    }

    /// The other half, if it is waiting. Otherwise this one waits.
    pub fn pair(&mut self, channel: Channel, half: Half) -> Result<Option<Half>, Cause> {
        let queue = self.queues.get(channel).copied();
        if let Some((oldest, newest)) = queue
            && self.waiting.get(oldest)?.half.is_end() != half.is_end()
        {
            let other = self.waiting.remove(oldest)?;
            match other.next {
                Some(next) => self.queues.set(channel, (next, newest))?,
                None => _ = self.queues.remove(channel),
            }
            return Ok(Some(other.half));
        }
        let added = self.waiting.insert(Waiting { half, next: None })?;
        if let Some((_, newest)) = queue {
            self.waiting.get_mut(newest)?.next = Some(added);
        }
        self.queues.set(channel, (queue.map_or(added, |(oldest, _)| oldest), added))?;
        Ok(None)
    }

    pub fn waiting_ends(&self) -> u64 {
        self.waiting.iter().filter(|waiting| waiting.half.is_end()).count() as u64
    }
}
