//! A thread's open calls and waits, kept balanced whatever the trace lacks.

use super::events::{Call, ThreadStart, Wait};
use super::{Involved, Rows, Scene};
use crate::Cause;
use crate::memory::List;
use crate::rastro::Origin;
use crate::timeline::Timeline;

/// The place for a stream's thread, or for a virtual one.
pub(super) struct Seat<R: Rows>(pub Option<Thread<R>>);

pub(super) struct Thread<R: Rows> {
    pub row: R::Thread,
    /// Such a thread normally ends with the JVM, wherever it is.
    is_daemon: bool,
    pub calls: List<R::CallRow>,
    /// A thread that waits makes no calls, so these are always above all of `calls`.
    waits: heapless::Vec<(Wait, R::WaitRow), 2>,
}

impl<R: Rows> Seat<R> {
    #[inline(always)]
    pub fn thread<T: Timeline>(
        &mut self,
        rows: &mut R,
        scene: &mut Scene<'_, T>,
        origin: &Origin,
    ) -> Result<&mut Thread<R>, Cause> {
        if self.0.is_none() {
            self.start_unannounced_thread(rows, scene, origin)?;
        }
        self.0.as_mut().ok_or(Cause::UnknownHandle)
    }

    #[cold]
    fn start_unannounced_thread<T: Timeline>(
        &mut self,
        rows: &mut R,
        scene: &mut Scene<'_, T>,
        origin: &Origin,
    ) -> Result<(), Cause> {
        scene.timeline.warnings_mut().undefined_names += 1;
        let mut buffer = [0; 32];
        let mut name = crate::text::TextBuilder::new(&mut buffer);
        let name = name.text("thread ").decimal(origin.id2).bytes();
        self.start_thread(rows, scene, &ThreadStart { name, priority: 0, is_daemon: 0 })
    }

    pub fn start_thread<T: Timeline>(
        &mut self,
        rows: &mut R,
        scene: &mut Scene<'_, T>,
        start: &ThreadStart<'_>,
    ) -> Result<(), Cause> {
        self.end_thread(rows, scene)?;
        let number = scene.machines.next_thread_number();
        let row = rows.start_thread(scene, number, start)?;
        self.0 = Some(Thread {
            row,
            is_daemon: start.is_daemon != 0,
            calls: List::new(scene.timeline.heap()),
            waits: heapless::Vec::new(),
        });
        Ok(())
    }

    pub fn end_thread<T: Timeline>(&mut self, rows: &mut R, scene: &mut Scene<'_, T>) -> Result<(), Cause> {
        let Some(mut thread) = self.0.take() else { return Ok(()) };
        thread.abandon_waits(rows, scene, 0)?;
        scene.timeline.warnings_mut().unbalanced += thread.calls.len() as u64;
        thread.close_all(rows, scene)?;
        rows.end_thread(scene, thread.row)
    }
}

impl<R: Rows> Thread<R> {
    /// How many calls and waits should have ended before the trace did.
    pub fn unfinished(&self) -> u64 {
        if self.is_daemon { 0 } else { (self.calls.len() + self.waits.len()) as u64 }
    }

    #[inline(never)]
    pub fn close_all<T: Timeline>(&mut self, rows: &mut R, scene: &mut Scene<'_, T>) -> Result<(), Cause> {
        while let Some((wait, row)) = self.waits.pop() {
            rows.end_wait(scene, wait, row, false)?;
        }
        while let Some(call) = self.calls.pop() {
            rows.leave(scene, call)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn enter<T: Timeline>(
        &mut self,
        rows: &mut R,
        scene: &mut Scene<'_, T>,
        call: &Call<'_>,
    ) -> Result<(), Cause> {
        self.abandon_waits(rows, scene, 0)?;
        let method = scene.method(rows.method_type(), call.method)?;
        self.calls.push(rows.enter(scene, &mut self.row, call, method)?)?;
        call.new_receiver().map_or(Ok(()), |(object, bytes)| scene.add_memory(object, bytes))
    }

    #[inline(always)]
    pub fn exit<T: Timeline>(
        &mut self,
        rows: &mut R,
        scene: &mut Scene<'_, T>,
        by_exception: bool,
    ) -> Result<(), Cause> {
        self.abandon_waits(rows, scene, 0)?;
        let call = self.calls.pop();
        match call {
            Some(call) => rows.leave(scene, call)?,
            None => scene.timeline.warnings_mut().unbalanced += 1,
        }
        if by_exception { rows.exception(scene, &self.row, call, None) } else { Ok(()) }
    }

    /// A thread that is woken can block on its monitor before its wait has ended. Nothing else nests.
    pub fn begin_wait<T: Timeline>(
        &mut self,
        rows: &mut R,
        scene: &mut Scene<'_, T>,
        wait: Wait,
        object: Involved,
    ) -> Result<(), Cause> {
        let is_woken = wait == Wait::ToEnter && matches!(self.waits.first(), Some((Wait::ForNotify, _)));
        self.abandon_waits(rows, scene, usize::from(is_woken))?;
        let row = rows.begin_wait(scene, &mut self.row, wait, object)?;
        self.waits.push((wait, row)).map_err(|_| Cause::TooManyItems)
    }

    pub fn end_wait<T: Timeline>(
        &mut self,
        rows: &mut R,
        scene: &mut Scene<'_, T>,
        wait: Wait,
    ) -> Result<(), Cause> {
        let Some(position) = self.waits.iter().position(|open| open.0.is_ended_by(wait)) else {
            scene.timeline.warnings_mut().unbalanced += 1;
            return Ok(());
        };
        self.abandon_waits(rows, scene, position + 1)?;
        self.waits.pop().map_or(Ok(()), |(wait, row)| rows.end_wait(scene, wait, row, true))
    }

    /// Closes all but the oldest `kept` waits, whose ends were evidently lost.
    #[inline(always)]
    fn abandon_waits<T: Timeline>(
        &mut self,
        rows: &mut R,
        scene: &mut Scene<'_, T>,
        kept: usize,
    ) -> Result<(), Cause> {
        while self.waits.len() > kept {
            let Some((wait, row)) = self.waits.pop() else { break };
            scene.timeline.warnings_mut().unbalanced += 1;
            rows.end_wait(scene, wait, row, false)?;
        }
        Ok(())
    }
}
