//! A batch of events, as columns.

use crate::event::filling::{self, put_fields, put_integers};
use crate::event::tk_field;
use crate::io::Input;
use core::ffi::c_char;
use core::ptr::null;
use tracekit_core::memory::{Heap, List};
use tracekit_core::rastro::{Damage, EventSink, Merge, Origin};
use tracekit_core::ticks::rescale;
use tracekit_core::{Cause, Event};

const EVENTS: usize = 256;

/// Who wrote an event: a file's thread, or one of the rings in a dump.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_origin {
    /// By custom the process or rank, and the thread.
    pub id1: u64,
    pub id2: u64,
    pub host: *const c_char,
    /// Which of the reader's inputs, from 0.
    pub input: usize,
}

/// Events in time order. It belongs to its reader, and lasts until the next call on that.
/// Later versions may add members at the end.
#[repr(C)]
pub struct tk_event_batch {
    /// The inputs' own rate if they agree, and otherwise 10^9.
    pub ticks_per_second: u64,
    /// At least 1.
    pub count: usize,
    /// These three have an item for each event. Times are corrected by the sync file.
    pub ticks: *const u64,
    pub types: *const u32,
    pub writers: *const u32,
    /// Event `i` has the fields from `field_starts[i]` up to, but not including, `field_starts[i + 1]`.
    pub field_starts: *const u32,
    /// Those of all the events, one after the other.
    pub fields: *const tk_field,
    pub field_count: usize,
    /// `origins[writers[i]]` wrote event `i`.
    pub origins: *const tk_origin,
}

pub(super) struct Columns {
    batch: tk_event_batch,
    arrays: Arrays,
    fields: List<tk_field>,
    /// By stream. Each is filled in at that stream's next event.
    origins: List<tk_origin>,
}

struct Arrays {
    ticks: [u64; EVENTS],
    types: [u32; EVENTS],
    /// All 0 while there is one stream.
    writers: [u32; EVENTS],
    field_starts: [u32; EVENTS + 1],
}

/// Columns that are being filled.
struct Cursor<'a> {
    arrays: &'a mut Arrays,
    count: usize,
    /// The fields that are still free, and how many are not.
    room: &'a mut [tk_field],
    field_count: usize,
}

impl Cursor<'_> {
    #[inline(always)]
    fn add<const ONLY_INTEGERS: bool>(&mut self, event: &Event<'_>) -> Option<()> {
        let Arrays { ticks: times, types, field_starts: [_, field_ends @ ..], .. } = self.arrays;
        (*times.get_mut(self.count)?, *types.get_mut(self.count)?) = (event.ticks, event.kind.into());
        let used = if ONLY_INTEGERS {
            put_integers(&event.fields, self.room)
        } else {
            put_fields(&event.fields, self.room)
        }?;
        self.room = core::mem::take(&mut self.room).get_mut(used..).unwrap_or_default();
        self.field_count += used;
        *field_ends.get_mut(self.count)? = self.field_count as u32;
        self.count += 1;
        Some(())
    }
}

impl EventSink for Cursor<'_> {
    #[inline(always)]
    fn has_room(&self) -> bool {
        self.count < EVENTS
    }

    #[inline(always)]
    fn take_integers(&mut self, event: &Event<'_>) -> bool {
        self.add::<true>(event).is_some()
    }

    #[inline(always)]
    fn take(&mut self, event: &Event<'_>) -> bool {
        self.add::<false>(event).is_some()
    }
}

const UNKNOWN_ORIGIN: tk_origin = tk_origin { id1: 0, id2: 0, host: null(), input: 0 };

impl Columns {
    #[cold]
    pub(super) fn new(heap: Heap) -> Result<Self, Cause> {
        let batch = tk_event_batch {
            ticks_per_second: 0,
            count: 0,
            ticks: null(),
            types: null(),
            writers: null(),
            field_starts: null(),
            fields: null(),
            field_count: 0,
            origins: null(),
        };
        let (fields, origins) = (filling::fields(heap, 2 * EVENTS)?, List::new(heap));
        let arrays = Arrays { ticks: [0; _], types: [0; _], writers: [0; _], field_starts: [0; _] };
        Ok(Self { batch, arrays, fields, origins })
    }

    /// `None` once all inputs have ended.
    pub(super) fn fill(
        &mut self,
        merge: &mut Merge<'static, Input>,
    ) -> Result<Option<&tk_event_batch>, Damage> {
        let mut counts = self.take_unmerged_events(merge);
        while counts.0 == 0 {
            let wanted_fields;
            (counts, wanted_fields) = self.take_events(merge)?;
            if counts.0 == 0 && wanted_fields == 0 {
                return Ok(None);
            }
            if counts.0 == 0
                && let Err(cause) = filling::make_room(&mut self.fields, wanted_fields)
            {
                // That event is given up, so that the caller can go on.
                return Err(damage(merge.next_event()?.map_or(0, |merged| merged.input), cause));
            }
        }
        self.batch = tk_event_batch {
            ticks_per_second: merge.ticks_per_second(),
            count: counts.0,
            ticks: self.arrays.ticks.as_ptr(),
            types: self.arrays.types.as_ptr(),
            writers: self.arrays.writers.as_ptr(),
            field_starts: self.arrays.field_starts.as_ptr(),
            fields: self.fields.as_ptr(),
            field_count: counts.1,
            origins: self.origins.as_ptr(),
        };
        Ok(Some(&self.batch))
    }

    /// Returns the counts of events and fields.
    #[inline(never)]
    fn take_unmerged_events(&mut self, merge: &mut Merge<'static, Input>) -> (usize, usize) {
        let mut cursor =
            Cursor { arrays: &mut self.arrays, count: 0, room: &mut self.fields, field_count: 0 };
        if self.origins.first().is_some_and(|origin| !origin.host.is_null()) {
            merge.offer_unmerged_events(&mut cursor);
        }
        (cursor.count, cursor.field_count)
    }

    /// Likewise, and how many fields the next event has if it is the first and they do not fit.
    #[inline(never)]
    fn take_events(&mut self, merge: &mut Merge<'static, Input>) -> Result<((usize, usize), usize), Damage> {
        merge.start()?;
        // Adding a stream may have moved the hosts' names.
        if self.origins.len() != merge.stream_count() {
            self.origins.truncate(0);
            self.origins.grow_to(merge.stream_count(), UNKNOWN_ORIGIN).map_err(|cause| damage(0, cause))?;
        }
        let mut cursor =
            Cursor { arrays: &mut self.arrays, count: 0, room: &mut self.fields, field_count: 0 };
        let (rate, origins, mut wanted_fields) = (merge.ticks_per_second(), &mut *self.origins, 0);
        merge.offer_events(
            #[inline(always)]
            |(input, stream), origin, mut event| {
                cursor
                    .arrays
                    .writers
                    .get_mut(cursor.count)
                    .into_iter()
                    .for_each(|place| *place = stream as u32);
                if let Some(unknown) = origins.get_mut(stream).filter(|known| known.host.is_null()) {
                    let (&Origin { id1, id2, .. }, host) = (origin, origin.host().as_ptr().cast());
                    *unknown = tk_origin { id1, id2, host, input };
                }
                event.ticks = rescale(event.ticks, event.ticks_per_second, rate);
                let is_taken = cursor.take(&event);
                if !is_taken && cursor.count == 0 {
                    wanted_fields = event.fields.count();
                }
                is_taken
            },
        )?;
        Ok(((cursor.count, cursor.field_count), wanted_fields))
    }
}

fn damage(input: usize, cause: Cause) -> Damage {
    Damage { input, error: cause.into() }
}
