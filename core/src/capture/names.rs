//! Puts a ring's names in their places in time.
//!
//! They come from its catalog, which is read ahead of the events and may be sent again. An id can pass from one task to
//! another, so a name counts only from the time that it carries.

use crate::memory::{Heap, List, Map};
use crate::recorder::{NameKind, TrackKind};
use crate::text::parse_hex;
use crate::{Cause, Value};

/// More than any name that a ring keeps, and than any number in hex.
type Text = heapless::Vec<u8, 104>;

pub(super) struct TimedName {
    id: u64,
    kind: u8,
    /// In the ring's own ticks.
    pub since: u64,
    texts: [Text; 2],
}

impl TimedName {
    /// `None` for a name that holds for the whole run.
    pub fn of<'a>(mut fields: impl Iterator<Item = Value<'a>>) -> Option<Self> {
        let (Value::U64(id), Value::U8(kind), Value::Text(name), Value::Text(hex)) =
            (fields.next()?, fields.next()?, fields.next()?, fields.next()?)
        else {
            return None;
        };
        let texts = [Text::from_slice(name).ok()?, Text::from_slice(hex).ok()?];
        let is_timed = kind == TrackKind::Task as u8 || kind == NameKind::Object as u8;
        Some(Self { id, kind, since: parse_hex(hex).filter(|_| is_timed)?, texts })
    }

    pub fn fields(&self) -> impl Iterator<Item = Value<'_>> + Clone {
        let [name, hex] = &self.texts;
        [Value::U64(self.id), Value::U8(self.kind), Value::Text(name), Value::Text(hex)].into_iter()
    }
}

pub(super) struct HeldNames {
    /// Each with its time in the output, in the order in which they were given.
    names: List<(u64, TimedName)>,
    /// How many of them have been given out.
    released: usize,
    /// By kind and id, when the newest name that has come was given.
    newest: Map<(u8, u64), u64>,
}

impl HeldNames {
    pub fn new(heap: Heap) -> Self {
        Self { names: List::new(heap), released: 0, newest: Map::new(heap) }
    }

    /// Ignores a name that is older than one that it has had for the id.
    pub fn hold(&mut self, time: u64, name: TimedName) -> Result<(), Cause> {
        let newest = self.newest.get((name.kind, name.id)).copied();
        let is_held = |(_, held): &(u64, TimedName)| held.fields().eq(name.fields());
        if newest.is_some_and(|newest| name.since < newest)
            || self.names.iter().skip(self.released).any(is_held)
        {
            return Ok(());
        }
        self.newest.set((name.kind, name.id), name.since)?;
        self.names.push((time, name))?;
        // Names nearly always come in order, so this moves the new one by few places.
        let mut rest = self.names.get_mut(self.released..).unwrap_or_default();
        while let [.., earlier, later] = rest
            && earlier.0 > later.0
        {
            core::mem::swap(earlier, later);
            rest.split_off_last_mut();
        }
        Ok(())
    }

    /// The next name that counts at this time.
    pub fn release(&mut self, time: u64) -> Option<&TimedName> {
        if self.released == self.names.len() {
            self.names.truncate(0);
            self.released = 0;
        }
        let due = self.names.get(self.released).filter(|held| held.0 <= time)?;
        self.released += 1;
        Some(&due.1)
    }
}

/// The names in a dump of release 1.0.0 carry no time. An id that has had several is shown by them all.
pub(super) struct UntimedNames(Map<u64, Text>);

impl UntimedNames {
    pub fn new(heap: Heap) -> Self {
        Self(Map::new(heap))
    }

    /// The fields to give in the place of these, if they name a task.
    pub fn joined<'a>(
        &mut self,
        mut fields: impl Iterator<Item = Value<'a>>,
    ) -> Result<Option<[Value<'_>; 3]>, Cause> {
        const TASK: u8 = TrackKind::Task as u8;
        let (Some(Value::U64(id)), Some(Value::U8(TASK)), Some(Value::Text(name))) =
            (fields.next(), fields.next(), fields.next())
        else {
            return Ok(None);
        };
        let mut all = self.0.remove(id).unwrap_or_default();
        if !all.split(|&byte| byte == b'|').any(|known| known == name) {
            let separator = (!all.is_empty()).then_some(&b'|');
            separator.into_iter().chain(name).for_each(|&byte| _ = all.push(byte));
        }
        self.0.set(id, all)?;
        Ok(self.0.get(id).map(|all| [Value::U64(id), Value::U8(TASK), Value::Text(all)]))
    }
}
