//! The open spans of all tracks. A track has a stack only while it needs one, since a trace may have millions of tasks.

use crate::Cause;
use crate::dictionary::Name;
use crate::memory::{Heap, List, Map};
use crate::timeline::ContainerId;

/// Spans above this depth are also counted by key, so that a stray end never searches a deep stack in vain.
const SHALLOW: usize = 64;

/// What a span and its end have in common: the declared name or, if that is empty, the type.
pub(super) type SpanKey = (Name, u16);

pub(super) struct Stack {
    pub container: ContainerId,
    /// The input that created its track.
    pub input: u32,
    /// With the name that each is shown by.
    spans: List<(SpanKey, Name)>,
}

pub(super) struct OpenSpans {
    stacks: List<Stack>,
    free: List<u32>,
    /// By stack and key.
    deep_counts: Map<(u32, SpanKey), u64>,
    /// How often each name's end was missing.
    unended: Map<Name, (Name, u64)>,
}

impl OpenSpans {
    pub fn new(heap: Heap) -> Self {
        Self {
            stacks: List::new(heap),
            free: List::new(heap),
            deep_counts: Map::new(heap),
            unended: Map::new(heap),
        }
    }

    /// An empty stack.
    pub fn acquire(&mut self, container: ContainerId, input: u32) -> Result<u32, Cause> {
        let Some(number) = self.free.pop() else {
            let number = self.stacks.next_index()?;
            self.stacks.push(Stack { container, input, spans: List::new(self.free.heap()) })?;
            return Ok(number);
        };
        let stack = self.stacks.get_mut(number as usize).ok_or(Cause::UnknownHandle)?;
        (stack.container, stack.input) = (container, input);
        Ok(number)
    }

    /// Takes back an empty stack.
    pub fn release(&mut self, stack: u32) -> Result<(), Cause> {
        self.free.push(stack)
    }

    /// Stacks are numbered from 0, free ones included.
    pub fn get(&self, stack: u32) -> Option<&Stack> {
        self.stacks.get(stack as usize)
    }

    pub fn depth(&self, stack: u32) -> usize {
        self.get(stack).map_or(0, |stack| stack.spans.len())
    }

    #[inline(always)]
    pub fn push(&mut self, stack: u32, key: SpanKey, name: Name) -> Result<(), Cause> {
        let spans = &mut self.stacks.get_mut(stack as usize).ok_or(Cause::UnknownHandle)?.spans;
        spans.push((key, name))?;
        if spans.len() > SHALLOW { self.count_deep(stack, key) } else { Ok(()) }
    }

    #[inline(never)]
    fn count_deep(&mut self, stack: u32, key: SpanKey) -> Result<(), Cause> {
        let count = self.deep_counts.get((stack, key)).copied().unwrap_or(0);
        self.deep_counts.set((stack, key), count + 1)
    }

    /// Pops the newest span if it has this key, and is not a deep one.
    #[inline(always)]
    pub fn pop_if(&mut self, stack: u32, key: SpanKey) -> bool {
        let Some(Stack { spans, .. }) = self.stacks.get_mut(stack as usize) else { return false };
        spans.len() <= SHALLOW && spans.last().is_some_and(|span| span.0 == key) && spans.pop().is_some()
    }

    #[inline]
    pub fn pop(&mut self, stack: u32) -> Option<Name> {
        let spans = &mut self.stacks.get_mut(stack as usize)?.spans;
        let (key, name) = spans.pop()?;
        if spans.len() >= SHALLOW {
            match self.deep_counts.get_mut((stack, key)) {
                Some(count @ 2..) => *count -= 1,
                _ => _ = self.deep_counts.remove((stack, key)),
            }
        }
        Some(name)
    }

    /// How many spans are above the newest with this key.
    #[inline]
    pub fn find(&self, stack: u32, key: SpanKey) -> Option<usize> {
        let spans = &*self.get(stack)?.spans;
        let is_deep = spans.len() > SHALLOW && self.deep_counts.get((stack, key)).is_some();
        let searched = if is_deep { spans } else { spans.get(..SHALLOW).unwrap_or(spans) };
        searched.iter().rposition(|span| span.0 == key).map(|position| spans.len() - position - 1)
    }

    /// Pops spans whose ends are missing.
    pub fn abandon(&mut self, stack: u32, count: usize) -> Result<(), Cause> {
        for _ in 0..count {
            let Some(name) = self.pop(stack) else { break };
            let earlier = self.unended.get(name).map_or(0, |entry| entry.1);
            self.unended.set(name, (name, earlier + 1))?;
        }
        Ok(())
    }

    pub fn unended(&self) -> impl Iterator<Item = (Name, u64)> {
        self.unended.values().copied()
    }
}
