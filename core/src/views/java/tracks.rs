//! Where a view puts calls, waits and objects.

use super::events::{Call, ThreadStart, Wait};
use super::machines::{Context, Method};
use super::marks::ObjectInfo;
use crate::Cause;
use crate::timeline::{Timeline, TypeId};

/// The part that differs between views.
pub(super) trait Tracks {
    /// What the view keeps for a thread.
    type Thread;
    /// Where an open call is shown.
    type CallTrack: Copy;
    /// Where an open wait is shown.
    type WaitTrack: Copy;

    /// The state type whose values are methods.
    fn method_type(&self) -> TypeId;
    /// `number` counts the threads of all JVMs from 0.
    fn start_thread<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        number: u64,
        start: &ThreadStart<'_>,
    ) -> Result<Self::Thread, Cause>;
    fn end_thread<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        thread: Self::Thread,
    ) -> Result<(), Cause>;
    fn enter<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        thread: &mut Self::Thread,
        call: &Call<'_>,
        method: Method,
    ) -> Result<Self::CallTrack, Cause>;
    fn leave<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        track: Self::CallTrack,
    ) -> Result<(), Cause>;
    /// A throw of this object or, with `None`, a call left by an exception.
    fn exception<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        thread: &Self::Thread,
        call: Option<Self::CallTrack>,
        thrown: Option<ObjectInfo>,
    ) -> Result<(), Cause>;
    fn begin_wait<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        thread: &mut Self::Thread,
        wait: Wait,
        object: ObjectInfo,
    ) -> Result<Self::WaitTrack, Cause>;
    /// A wait whose end was not recorded is only closed.
    fn end_wait<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        wait: Wait,
        track: Self::WaitTrack,
        was_recorded: bool,
    ) -> Result<(), Cause>;
    /// The trace or the JVM ends during this wait for a lock.
    fn mark_unended<T: Timeline>(&self, _: &mut Context<'_, T>, _: Self::WaitTrack) -> Result<(), Cause> {
        Ok(())
    }
    fn add_frame<T: Timeline>(
        &mut self,
        _: &mut Context<'_, T>,
        _stack: u32,
        _method: &[u8],
        _line: u32,
    ) -> Result<(), Cause> {
        Ok(())
    }
    fn rename<T: Timeline>(
        &mut self,
        _: &mut Context<'_, T>,
        _: &Self::Thread,
        _name: &[u8],
    ) -> Result<(), Cause> {
        Ok(())
    }
    fn allocate<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        object: u32,
        class: &[u8],
    ) -> Result<(), Cause>;
    fn free<T: Timeline>(&mut self, context: &mut Context<'_, T>, object: u32) -> Result<(), Cause>;
}
