//! Finds a trace's hosts in a sync file, which may spell them another way.

use crate::Cause;
use crate::memory::{Heap, List, Names};
use crate::rastro::{Origin, wire};

pub(super) struct HostNames {
    /// Those of the sync file, normalised.
    listed: Names,
    listed_count: u32,
    /// Those of the trace, normalised.
    seen: Names,
    /// By the number of the seen name.
    hosts: List<TraceHost>,
}

struct TraceHost {
    origin: Origin,
    /// Its number among the listed names. It is decided once, so that all of a host's files get one correction.
    listed: Option<Option<u32>>,
}

type Normalised = heapless::Vec<u8, 256>;

/// Case and a final dot make no difference to a host name.
fn normalised(name: &[u8]) -> Normalised {
    let mut normal = Normalised::new();
    name.strip_suffix(b".")
        .unwrap_or(name)
        .iter()
        .for_each(|byte| _ = normal.push(byte.to_ascii_lowercase()));
    normal
}

/// Whether one name is the other with a domain, or with what a rastro file has no room for.
fn are_alike(one: &[u8], other: &[u8]) -> bool {
    let extends = |long: &[u8], short: &[u8]| {
        let is_address = short.iter().all(|&byte| byte == b'.' || byte.is_ascii_digit());
        long.strip_prefix(short)
            .is_some_and(|rest| (rest.starts_with(b".") && !is_address) || short.len() == wire::HOST_LIMIT)
    };
    one == other || extends(one, other) || extends(other, one)
}

impl HostNames {
    pub fn new(heap: Heap) -> Self {
        Self { listed: Names::new(heap), listed_count: 0, seen: Names::new(heap), hosts: List::new(heap) }
    }

    /// Numbers the sync file's hosts from 0.
    pub fn list(&mut self, name: &[u8]) -> Result<u32, Cause> {
        let number = self.listed.intern(&normalised(name))?;
        self.listed_count = self.listed_count.max(number + 1);
        Ok(number)
    }

    /// The listed host of this name, or else the only one that is like it.
    pub fn find(&self, name: &[u8]) -> Option<u32> {
        let name = normalised(name);
        self.listed.find(&name).or_else(|| {
            let mut alike =
                (0..self.listed_count).filter(|&number| are_alike(self.listed.get(number), &name));
            let found = alike.next().filter(|_| alike.next().is_none())?;
            let mut seen = (0..self.hosts.len() as u32).map(|number| self.seen.get(number));
            (!seen.any(|rival| *rival != *name && are_alike(rival, self.listed.get(found)))).then_some(found)
        })
    }

    /// Notes a host of the trace, and returns its position.
    pub fn see(&mut self, origin: &Origin) -> Result<usize, Cause> {
        self.hosts.reserve(1)?;
        let position = self.seen.intern(&normalised(origin.host()))? as usize;
        if position == self.hosts.len() {
            self.hosts.push(TraceHost { origin: *origin, listed: None })?;
        }
        Ok(position)
    }

    /// Like `find`, for good. Its rivals must have been seen.
    pub fn decide(&mut self, origin: &Origin) -> Result<Option<u32>, Cause> {
        let position = self.see(origin)?;
        let decided = self.hosts.get(position).and_then(|host| host.listed);
        let listed = decided.unwrap_or_else(|| self.find(origin.host()));
        self.hosts.get_mut(position).into_iter().for_each(|host| host.listed = Some(listed));
        Ok(listed)
    }

    pub fn is_in_trace(&self, listed: u32) -> bool {
        self.hosts.iter().any(|host| host.listed == Some(Some(listed)))
    }

    pub fn unmatched(&self) -> impl Iterator<Item = &[u8]> {
        self.hosts.iter().filter(|host| host.listed == Some(None)).map(|host| host.origin.host())
    }
}
