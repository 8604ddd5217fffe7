//! What a reader holds.

use super::batches::Columns;
use super::names::Names;
use super::queue::Queue;
use crate::arguments::BAD_ARGUMENT;
use crate::io::Input;
use crate::status::{Failure, TK_END_OF_INPUT, TK_OK, tk_status};
use tracekit_core::memory::{Heap, List};
use tracekit_core::rastro::{ClockSync, Damage, Generation, Merge, Runs};
use tracekit_core::{Cause, Error};
#[cfg(feature = "hosted")]
use tracekit_host::files::{Follower, InputFile, Path};

/// Merges any number of files in order of corrected time; among equal times, in the order they were added.
/// Each is rastro, or a ring's packets, or a dump of memory that has a ring; those two are read as rastro.
/// Threads: one at a time. Signals: safe if its allocator and sources are, and no path is used.
pub struct tk_reader {
    /// Its slices really live until it is closed, which the header asks of the caller.
    pub(super) merge: Merge<'static, Input>,
    names: InputNames,
    pub(super) queue: Queue,
    /// Empty until the first batch, and then one.
    pub(super) columns: List<Columns>,
    pub(super) named: Names,
    /// As last listed, until the inputs change.
    pub(super) runs: Option<Runs>,
    #[cfg(feature = "hosted")]
    pub(super) follower: Option<Follower>,
}

pub(crate) struct InputNames(List<List<u8>>);

impl InputNames {
    pub fn failure(&self, Damage { input, error }: Damage) -> Failure<'_> {
        Failure::Input { error, name: self.0.get(input).map_or(&[], |name| name), input, referrer: (b"", 0) }
    }

    fn add(&mut self, name: &[u8], add: impl FnOnce() -> Result<(), Cause>) -> Result<(), Cause> {
        let mut copy = List::new(self.0.heap());
        copy.extend(name)?;
        self.0.reserve(1)?;
        add()?;
        self.0.push(copy)
    }
}

impl tk_reader {
    pub(super) fn new(generation: Option<Generation>, heap: Heap) -> Result<Self, Cause> {
        Ok(Self {
            merge: Merge::new(generation, heap),
            names: InputNames(List::new(heap)),
            queue: Queue::new(heap)?,
            columns: List::new(heap),
            named: Names::new(heap),
            runs: None,
            #[cfg(feature = "hosted")]
            follower: None,
        })
    }

    pub(super) fn heap(&self) -> Heap {
        self.names.0.heap()
    }

    /// The merge, at the first event that the caller has not had.
    pub(super) fn rewound(&mut self) -> &mut Merge<'static, Input> {
        self.queue.put_back(&mut self.merge);
        &mut self.merge
    }

    /// For reading all that is left. It follows no longer.
    pub(crate) fn parts(&mut self) -> Result<(&mut Merge<'static, Input>, &InputNames), Cause> {
        self.rewound();
        #[cfg(feature = "hosted")]
        self.stop_following()?;
        Ok((&mut self.merge, &self.names))
    }

    pub(super) fn add(
        &mut self,
        name: &[u8],
        add: impl FnOnce(&mut Merge<'static, Input>) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        self.rewound();
        self.runs = None;
        self.names.add(name, || add(&mut self.merge))
    }

    pub(super) fn set_sync<'a>(
        &mut self,
        name: &'a [u8],
        read: impl FnOnce(Heap) -> Result<ClockSync, Error>,
    ) -> Result<tk_status, Failure<'a>> {
        if self.merge.origins().next().is_some() {
            return Err(BAD_ARGUMENT.into());
        }
        self.merge.set_sync(read(self.heap()).map_err(|error| Failure::named(error, name))?);
        Ok(TK_OK)
    }

    /// `give` hands out the next event, if there is one. If not, a reader that follows looks for more, once.
    #[inline(always)]
    pub(super) fn deliver(
        &mut self,
        mut give: impl FnMut(&mut Self) -> Result<bool, Damage>,
    ) -> Result<tk_status, Failure<'_>> {
        match give(self) {
            Ok(true) => Ok(TK_OK),
            Err(damage) => Err(self.names.failure(damage)),
            #[cfg(feature = "hosted")]
            Ok(false) if self.may_get_more() => self.poll_and_deliver(&mut give),
            Ok(false) => Ok(TK_END_OF_INPUT),
        }
    }
}

#[cfg(feature = "hosted")]
impl tk_reader {
    pub(super) fn add_file(&mut self, path: &Path, file: InputFile) -> Result<(), Cause> {
        self.add(path.bytes(), |merge| merge.add_source(Input::File(file)))
    }

    fn may_get_more(&self) -> bool {
        self.follower.as_ref().is_some_and(|follower| follower.may_get_more(&self.merge))
    }

    #[cold]
    #[inline(never)]
    fn poll_and_deliver(
        &mut self,
        give: &mut dyn FnMut(&mut Self) -> Result<bool, Damage>,
    ) -> Result<tk_status, Failure<'_>> {
        self.poll()?;
        match give(self) {
            Ok(true) => Ok(TK_OK),
            Ok(false) => Ok(if self.may_get_more() { crate::status::TK_NEED_INPUT } else { TK_END_OF_INPUT }),
            Err(damage) => Err(self.names.failure(damage)),
        }
    }

    pub(super) fn poll(&mut self) -> Result<(), Cause> {
        self.rewound();
        let Some(follower) = &mut self.follower else { return Ok(()) };
        self.runs = None;
        follower.poll(&mut self.merge, |merge, path| {
            self.names.add(path.bytes(), || {
                merge.add_source(Input::File(InputFile::regular(path)?.for_merge(true)))
            })
        })
    }

    /// It stops even if it fails to take in the last new files.
    pub(super) fn stop_following(&mut self) -> Result<(), Cause> {
        let polled = self.poll();
        if self.follower.take().is_some() {
            self.merge.stop_following();
        }
        polled
    }
}
