//! The names that a program has given to its tracks, which a forked child records again.

use crate::lock::Lock;
use crate::memory::Mapping;
use tracekit_core::Cause;
use tracekit_core::recorder::TrackKind;
use tracekit_core::text::TextBuilder;

/// Beyond this many, the oldest is forgotten.
const CAPACITY: usize = 4096;

/// A name, with one byte more than a trace keeps, so that a cut is still marked.
#[derive(Clone, Copy)]
pub struct Name {
    len: u8,
    bytes: [u8; 100],
}

impl Name {
    pub fn new(text: &[u8]) -> Self {
        let mut bytes = [0; _];
        Self { len: TextBuilder::new(&mut bytes).text(text).bytes().len() as u8, bytes }
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.get(..self.len.into()).unwrap_or_default()
    }
}

/// All zeros is an empty one.
struct Table {
    added: usize,
    /// The kind's number, and the id.
    tracks: [(u32, u64); CAPACITY],
    names: [Name; CAPACITY],
}

/// Signals must be blocked while it is used.
pub struct TrackNames(Lock<Mapping>);

impl TrackNames {
    pub fn new() -> Result<Self, Cause> {
        Mapping::private(size_of::<Table>()).map(Lock::new).map(Self)
    }

    fn with<R>(&self, work: impl FnOnce(&mut Table) -> R) -> R {
        // SAFETY: the mapping has that size, any bits make a table, and the lock is held.
        self.0.with(|memory| work(unsafe { &mut *memory.start.cast() }))
    }

    pub fn set(&self, kind: TrackKind, id: u64, name: Name) {
        let track = (kind as u32, if kind == TrackKind::Process { 0 } else { id });
        self.with(|table| {
            let known = table.tracks.iter().take(table.added).position(|&known| known == track);
            let index = known.unwrap_or(table.added % CAPACITY);
            if let Some(places) = table.tracks.get_mut(index).zip(table.names.get_mut(index)) {
                (*places.0, *places.1) = (track, name);
            }
            table.added += usize::from(known.is_none());
        });
    }

    /// The lock is not held between the items.
    pub fn iter(&self) -> impl Iterator<Item = (TrackKind, u64, Name)> {
        (0..CAPACITY).map_while(|index| {
            self.with(|table| {
                let &(kind, id) = table.tracks.get(index)?;
                Some((TrackKind::from_number(kind)?, id, *table.names.get(index)?))
            })
        })
    }
}
