//! A thread's open calls and waits, kept balanced whatever the trace lacks.

use super::events::{Call, ThreadStart, Wait};
use super::machines::Context;
use super::marks::ObjectInfo;
use super::tracks::Tracks;
use crate::Cause;
use crate::memory::List;
use crate::rastro::Origin;
use crate::timeline::Timeline;

/// The slot for a stream's own thread, or for one that it has switched to.
pub(super) struct ThreadSlot<R: Tracks>(pub Option<Thread<R>>);

pub(super) struct Thread<R: Tracks> {
    pub track: R::Thread,
    /// Such a thread normally ends with the JVM, wherever it is.
    is_daemon: bool,
    pub calls: List<R::CallTrack>,
    /// A thread that waits makes no calls, so these are always above all of `calls`.
    waits: heapless::Vec<(Wait, R::WaitTrack), 2>,
}

impl<R: Tracks> ThreadSlot<R> {
    #[inline(always)]
    pub fn thread<T: Timeline>(
        &mut self,
        tracks: &mut R,
        context: &mut Context<'_, T>,
        origin: &Origin,
    ) -> Result<&mut Thread<R>, Cause> {
        if self.0.is_none() {
            self.start_unannounced_thread(tracks, context, origin)?;
        }
        self.0.as_mut().ok_or(Cause::UnknownHandle)
    }

    #[cold]
    fn start_unannounced_thread<T: Timeline>(
        &mut self,
        tracks: &mut R,
        context: &mut Context<'_, T>,
        origin: &Origin,
    ) -> Result<(), Cause> {
        context.timeline.warnings_mut().undefined_names += 1;
        let mut buffer = [0; 32];
        let mut name = crate::text::TextBuilder::new(&mut buffer);
        let name = name.text("thread ").decimal(origin.id2).bytes();
        self.start_thread(tracks, context, &ThreadStart { name, priority: 0, is_daemon: 0 })
    }

    pub fn start_thread<T: Timeline>(
        &mut self,
        tracks: &mut R,
        context: &mut Context<'_, T>,
        start: &ThreadStart<'_>,
    ) -> Result<(), Cause> {
        self.end_thread(tracks, context)?;
        let number = context.machines.next_thread_number();
        let track = tracks.start_thread(context, number, start)?;
        self.0 = Some(Thread {
            track,
            is_daemon: start.is_daemon != 0,
            calls: List::new(context.timeline.heap()),
            waits: heapless::Vec::new(),
        });
        Ok(())
    }

    pub fn end_thread<T: Timeline>(
        &mut self,
        tracks: &mut R,
        context: &mut Context<'_, T>,
    ) -> Result<(), Cause> {
        let Some(mut thread) = self.0.take() else { return Ok(()) };
        thread.abandon_waits(tracks, context, 0)?;
        context.timeline.warnings_mut().unbalanced += thread.calls.len() as u64;
        thread.close_all(tracks, context)?;
        tracks.end_thread(context, thread.track)
    }
}

impl<R: Tracks> Thread<R> {
    /// How many calls and waits should have ended before the trace did.
    pub fn unfinished(&self) -> u64 {
        if self.is_daemon { 0 } else { (self.calls.len() + self.waits.len()) as u64 }
    }

    pub fn mark_unended_waits<T: Timeline>(
        &self,
        tracks: &R,
        context: &mut Context<'_, T>,
    ) -> Result<(), Cause> {
        let mut for_locks = self.waits.iter().filter(|(wait, _)| wait.is_contention());
        for_locks.try_for_each(|&(_, track)| tracks.mark_unended(context, track))
    }

    #[inline(never)]
    pub fn close_all<T: Timeline>(
        &mut self,
        tracks: &mut R,
        context: &mut Context<'_, T>,
    ) -> Result<(), Cause> {
        while let Some((wait, track)) = self.waits.pop() {
            tracks.end_wait(context, wait, track, false)?;
        }
        while let Some(call) = self.calls.pop() {
            tracks.leave(context, call)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn enter<T: Timeline>(
        &mut self,
        tracks: &mut R,
        context: &mut Context<'_, T>,
        call: &Call<'_>,
    ) -> Result<(), Cause> {
        self.abandon_waits(tracks, context, 0)?;
        let method = context.method(tracks.method_type(), call.method)?;
        self.calls.push(tracks.enter(context, &mut self.track, call, method)?)?;
        call.new_receiver().map_or(Ok(()), |(object, bytes)| context.add_memory(object, bytes))
    }

    #[inline(always)]
    pub fn exit<T: Timeline>(
        &mut self,
        tracks: &mut R,
        context: &mut Context<'_, T>,
        by_exception: bool,
    ) -> Result<(), Cause> {
        self.abandon_waits(tracks, context, 0)?;
        let call = self.calls.pop();
        match call {
            Some(call) => tracks.leave(context, call)?,
            None => context.timeline.warnings_mut().unbalanced += 1,
        }
        if by_exception { tracks.exception(context, &self.track, call, None) } else { Ok(()) }
    }

    /// A thread that is woken can block on its monitor before its wait has ended. Nothing else nests.
    pub fn begin_wait<T: Timeline>(
        &mut self,
        tracks: &mut R,
        context: &mut Context<'_, T>,
        wait: Wait,
        object: ObjectInfo,
    ) -> Result<(), Cause> {
        let is_woken = wait == Wait::ToEnter && matches!(self.waits.first(), Some((Wait::ForNotify, _)));
        self.abandon_waits(tracks, context, usize::from(is_woken))?;
        let track = tracks.begin_wait(context, &mut self.track, wait, object)?;
        self.waits.push((wait, track)).map_err(|_| Cause::TooManyItems)
    }

    pub fn end_wait<T: Timeline>(
        &mut self,
        tracks: &mut R,
        context: &mut Context<'_, T>,
        wait: Wait,
    ) -> Result<(), Cause> {
        let Some(position) = self.waits.iter().position(|open| open.0.is_ended_by(wait)) else {
            context.timeline.warnings_mut().unbalanced += 1;
            return Ok(());
        };
        self.abandon_waits(tracks, context, position + 1)?;
        self.waits.pop().map_or(Ok(()), |(wait, track)| tracks.end_wait(context, wait, track, true))
    }

    /// Closes all but the oldest `count` waits, whose ends were evidently lost.
    #[inline(always)]
    fn abandon_waits<T: Timeline>(
        &mut self,
        tracks: &mut R,
        context: &mut Context<'_, T>,
        count: usize,
    ) -> Result<(), Cause> {
        if self.waits.len() > count { self.abandon_newer_waits(tracks, context, count) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    fn abandon_newer_waits<T: Timeline>(
        &mut self,
        tracks: &mut R,
        context: &mut Context<'_, T>,
        count: usize,
    ) -> Result<(), Cause> {
        while self.waits.len() > count {
            let Some((wait, track)) = self.waits.pop() else { break };
            context.timeline.warnings_mut().unbalanced += 1;
            tracks.end_wait(context, wait, track, false)?;
        }
        Ok(())
    }
}
