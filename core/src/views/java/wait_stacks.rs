//! Where threads waited for locks. Outputs that add up stacks get each frame as a state, nested as the calls were.

use super::machines::Context;
use super::text::NAME_BYTES;
use crate::Cause;
use crate::memory::{List, Map};
use crate::text::TextBuilder;
use crate::timeline::{ContainerId, Extras, Timeline, TimelineWriter, TypeId, TypeKind, ValueId};

/// Our agent records no more.
const MAX_FRAMES: usize = 64;

pub(super) struct WaitStacks {
    state_type: TypeId,
    /// By the number of a frame's name.
    values: Map<u32, ValueId>,
    /// Innermost first.
    stacks: Map<u64, List<ValueId>>,
}

impl WaitStacks {
    /// `None` for an output that is better off with a stack as one field.
    pub fn new<T: Timeline>(
        timeline: &mut TimelineWriter<T>,
        thread_type: TypeId,
    ) -> Result<Option<Self>, Cause> {
        if !timeline.output_mut().takes_stacks() {
            return Ok(None);
        }
        let state_type = timeline.define_type(thread_type, TypeKind::State, b"Waited in")?;
        Ok(Some(Self { state_type, values: Map::new(timeline.heap()), stacks: Map::new(timeline.heap()) }))
    }

    pub fn add_frame<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        stack: u32,
        method: &[u8],
        line: u32,
    ) -> Result<(), Cause> {
        let mut buffer = [0; NAME_BYTES];
        let mut name = TextBuilder::new(&mut buffer);
        super::text::append_frame(&mut name, method, line);
        let value = self.values.get_or_try(context.machines.names.intern(name.bytes())?, || {
            context.timeline.define_value(self.state_type, name.bytes(), None, Extras::NONE)
        })?;
        let key = context.jvm.key(stack);
        let mut frames = self.stacks.remove(key).unwrap_or(List::new(context.timeline.heap()));
        if frames.len() < MAX_FRAMES {
            frames.push(value)?;
        }
        self.stacks.set(key, frames)
    }

    /// Returns how many states it has begun.
    pub fn begin<T: Timeline>(
        &self,
        context: &mut Context<'_, T>,
        thread: ContainerId,
        stack: u32,
    ) -> Result<usize, Cause> {
        let frames = self.stacks.get(context.jvm.key(stack)).map_or(&[][..], |frames| frames);
        for &frame in frames.iter().rev() {
            context.timeline.push_state(context.time, thread, frame, Extras::NONE)?;
        }
        Ok(frames.len())
    }

    pub fn end<T: Timeline>(
        &self,
        context: &mut Context<'_, T>,
        thread: ContainerId,
        count: usize,
    ) -> Result<(), Cause> {
        (0..count)
            .try_for_each(|_| context.timeline.pop_state(context.time, thread, self.state_type, Extras::NONE))
    }
}
