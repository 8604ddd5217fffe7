//! A reader's next events, filled in together so that handing one out is a few instructions.

use crate::event::filling::{self, BLANK_EVENT};
use crate::event::{tk_event, tk_field};
use crate::io::Input;
use tracekit_core::Cause;
use tracekit_core::memory::{Heap, List};
use tracekit_core::rastro::{Damage, Merge};

const EVENTS: usize = 64;

pub struct Queue {
    /// Events `next..count` are still to be handed out.
    next: usize,
    count: usize,
    events: [tk_event; EVENTS],
    /// Each event's, in the merge.
    streams: [usize; EVENTS],
    fields: List<tk_field>,
}

impl Queue {
    pub fn new(heap: Heap) -> Result<Self, Cause> {
        Ok(Self {
            next: 0,
            count: 0,
            events: [BLANK_EVENT; EVENTS],
            streams: [0; EVENTS],
            fields: filling::fields(heap, EVENTS)?,
        })
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<&tk_event> {
        let event = self.events.get(self.next % EVENTS).filter(|_| self.next < self.count)?;
        self.next += 1;
        Some(event)
    }

    /// For an empty queue. It stays empty only once all inputs have ended.
    pub fn refill(&mut self, merge: &mut Merge<'static, Input>) -> Result<(), Damage> {
        loop {
            let is_merging = merge.stream_count() > 1;
            let (mut count, mut room, mut wanted_fields) = (0, &mut *self.fields, 0);
            merge.offer_events(
                #[inline(always)]
                |(input, stream), origin, event| {
                    let Some(place) = self.events.get_mut(count) else { return false };
                    let Some(used) = place.set(&event, room) else {
                        wanted_fields = event.fields.count();
                        return false;
                    };
                    if is_merging || place.generation == 0 {
                        place.set_origin(input, origin);
                        self.streams.get_mut(count).into_iter().for_each(|own| *own = stream);
                    }
                    room = core::mem::take(&mut room).get_mut(used..).unwrap_or_default();
                    count += 1;
                    true
                },
            )?;
            (self.next, self.count) = (0, count);
            if count > 0 || wanted_fields == 0 {
                return Ok(());
            }
            if let Err(cause) = filling::make_room(&mut self.fields, wanted_fields) {
                // That event is given up, so that the caller can go on.
                let input = merge.next_event()?.map_or(0, |merged| merged.input);
                return Err(Damage { input, error: cause.into() });
            }
        }
    }

    /// Returns to the merge all that was not handed out.
    pub fn put_back(&mut self, merge: &mut Merge<'static, Input>) {
        let waiting = self.streams.get(self.next..self.count).unwrap_or_default();
        merge.put_back(waiting.iter().copied());
        self.count = self.next;
    }
}
