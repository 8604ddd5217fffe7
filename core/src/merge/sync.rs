//! The clock-sync file, which puts several hosts' times on one reference clock.
//!
//! ```text
//! <reference host> <reference time> <other host> <other host's time>
//! ```
//!
//! A host's first line gives its offset, and its last line its drift.

use super::host_names::HostNames;
use crate::io::Source;
use crate::io::for_each_line;
use crate::memory::{Heap, List};
use crate::rastro::Origin;
use crate::text::{parse_decimal, split_word};
use crate::{Cause, Error, Place};

/// The corrections that a sync file gives.
pub struct ClockSync {
    names: HostNames,
    /// By the number of the name.
    hosts: List<Host>,
}

#[derive(Clone, Copy, Default)]
struct Host {
    is_reference: bool,
    first: Option<Measurement>,
    last: Option<Measurement>,
    last_line: u64,
}

#[derive(Clone, Copy, PartialEq)]
struct Measurement {
    reference: u64,
    local: u64,
}

/// `corrected = first.reference + (ticks - first.local) * reference_span / local_span`
#[derive(Clone, Copy)]
pub(super) struct Correction {
    first: Measurement,
    reference_span: u64,
    local_span: u64,
}

impl ClockSync {
    /// Reads a whole sync file.
    pub fn read(source: &mut impl Source, heap: Heap) -> Result<Self, Error> {
        let mut sync = Self { names: HostNames::new(heap), hosts: List::new(heap) };
        let mut number = 0;
        for_each_line(source, heap, |line, _| {
            number += 1;
            sync.add_line(line.trim_ascii_start(), number)
        })?;
        for host in sync.hosts.iter() {
            host.correction().map_err(|cause| cause.at(Place::Line(host.last_line)))?;
        }
        Ok(sync)
    }

    /// Whether any line names `host`, in any case, or is the only one to do so with or without a domain.
    pub fn mentions(&self, host: &[u8]) -> bool {
        self.names.find(host).is_some()
    }

    /// The hosts that a merge has read from and could not find here, so that their times are not corrected.
    /// A NUL follows each name in memory.
    pub fn unmatched_hosts(&self) -> impl Iterator<Item = &[u8]> {
        self.names.unmatched()
    }

    /// Whether it corrects a host that the merge has no file of.
    #[doc(hidden)]
    pub fn has_absent_host(&self) -> bool {
        let is_absent = |number: u32| !self.names.is_in_trace(number);
        (0..).zip(self.hosts.iter()).any(|(number, host)| !host.is_reference && is_absent(number))
    }

    /// A short name fits a long one only if no other host of the trace fits too, so all are shown first.
    pub(super) fn see(&mut self, origin: &Origin) -> Result<(), Cause> {
        self.names.see(origin).map(drop)
    }

    pub(super) fn correction_for(&mut self, origin: &Origin) -> Result<Option<Correction>, Cause> {
        let host = self.names.decide(origin)?.and_then(|number| self.hosts.get(number as usize));
        host.map_or(Ok(None), Host::correction)
    }

    fn add_line(&mut self, line: &[u8], number: u64) -> Result<(), Cause> {
        if line.first().is_none_or(|&first| first == b'#') {
            return Ok(());
        }
        let (reference_host, rest) = split_word(line);
        let (reference_time, rest) = split_word(rest);
        let (other_host, rest) = split_word(rest);
        let (other_time, rest) = split_word(rest);
        if other_time.is_empty() || !rest.is_empty() {
            return Err(Cause::BadSyncLine);
        }
        let (Some(reference), Some(local)) = (parse_decimal(reference_time), parse_decimal(other_time))
        else {
            return Err(Cause::BadSyncTime);
        };
        self.host(reference_host)?.is_reference = true;
        let (host, measurement) = (self.host(other_host)?, Measurement { reference, local });
        if *host.first.get_or_insert(measurement) != measurement {
            (host.last, host.last_line) = (Some(measurement), number);
        }
        Ok(())
    }

    fn host(&mut self, name: &[u8]) -> Result<&mut Host, Cause> {
        let position = self.names.list(name)? as usize;
        if position == self.hosts.len() {
            self.hosts.push(Host::default())?;
        }
        self.hosts.get_mut(position).ok_or(Cause::NoMemory)
    }
}

impl Host {
    fn correction(&self) -> Result<Option<Correction>, Cause> {
        let Some(first) = self.first.filter(|_| !self.is_reference) else { return Ok(None) };
        let Some(last) = self.last else {
            return Ok(Some(Correction { first, reference_span: 1, local_span: 1 }));
        };
        let reference_direction = last.reference.cmp(&first.reference);
        if reference_direction != last.local.cmp(&first.local) {
            return Err(Cause::SyncWithoutProgress);
        }
        let (reference_span, local_span) =
            (last.reference.abs_diff(first.reference), last.local.abs_diff(first.local));
        Ok(Some(Correction { first, reference_span, local_span }))
    }
}

impl Correction {
    /// Exact, and rounded down. `None` if the result is not a `u64`.
    #[inline]
    pub fn apply(&self, ticks: u64) -> Option<u64> {
        let scaled = u128::from(ticks.abs_diff(self.first.local)) * u128::from(self.reference_span);
        let local_span = u128::from(self.local_span);
        if ticks >= self.first.local {
            self.first.reference.checked_add(scaled.checked_div(local_span)?.try_into().ok()?)
        } else {
            let rounded_up = (scaled + local_span.saturating_sub(1)).checked_div(local_span)?;
            self.first.reference.checked_sub(rounded_up.try_into().ok()?)
        }
    }
}
