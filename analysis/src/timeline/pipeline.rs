//! An output on a thread of its own, so that reading a trace and writing its timeline take a core each.
//!
//! Records cross in batches, of which only a few exist. An output's error is reported at a later call.

mod batch;

use super::destination::Destination;
use super::format::Format;
use super::options::Options;
use crate::symbolizer::{CallTree, SharedCallTree};
use batch::{Batch, Record};
use std::ops::{Deref, DerefMut};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};
use tracekit_core::Cause;
use tracekit_core::timeline::{
    At, Color, Extras, FieldsId, LinkHalf, PartDefinition, StackField, StateChange, Timeline, TypeId,
    TypeKind, ValueId, ValueKind, VariableChange, Warnings,
};

const WAITING_BATCHES: usize = 2;

/// Is called on the thread that will write.
pub type OpenDestination = Box<dyn FnOnce() -> Destination + Send>;

type OutputThread = JoinHandle<Result<(), Cause>>;

enum Request {
    Open(OpenDestination),
    Write(Batch),
    Flush(Warnings),
    /// With the stacks that the records have referred to.
    Finish(Warnings, Box<CallTree>),
}

enum Reply {
    Opened(Traits),
    /// It is empty, and can be used again.
    Written(Batch),
    Done(Warnings),
}

/// What a writer asks of its output.
#[derive(Clone, Copy, Default)]
struct Traits {
    ticks_per_second: u64,
    needs_ordered_link_ends: bool,
    takes_plain_fields: bool,
    takes_stacks: bool,
    is_part: bool,
}

pub struct Pipeline {
    batch: Batch,
    traits: Traits,
    call_tree: SharedCallTree,
    replies: Receiver<Reply>,
    /// Until the thread has ended.
    thread: Option<(SyncSender<Request>, OutputThread)>,
    failure: Cause,
}

/// An output, by the thread that it is on. A pipeline's calls are so short that they are worth inlining.
#[allow(clippy::large_enum_variant, reason = "a box would be one more pointer to follow for each record")]
pub enum Output {
    Here(Box<dyn Timeline>),
    Elsewhere(Pipeline),
}

impl Deref for Output {
    type Target = dyn Timeline;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Here(output) => &**output,
            Self::Elsewhere(pipeline) => pipeline,
        }
    }
}

impl DerefMut for Output {
    fn deref_mut(&mut self) -> &mut Self::Target {
        match self {
            Self::Here(output) => &mut **output,
            Self::Elsewhere(pipeline) => pipeline,
        }
    }
}

/// The output is on this thread if the system refuses another.
pub fn open(format: Format, destination: OpenDestination, options: &Options) -> Result<Output, Cause> {
    let ((requests, requested), (replier, replies)) = (mpsc::sync_channel(WAITING_BATCHES), mpsc::channel());
    let options_there = options.for_another_thread();
    let work = move || serve(format, &options_there(), &requested, |reply| _ = replier.send(reply));
    let Ok(thread) = thread::Builder::new().name("output".into()).spawn(work) else {
        return format.open(destination(), options).map(Output::Here);
    };
    let mut pipeline = Pipeline {
        batch: Batch::default(),
        traits: Traits::default(),
        call_tree: options.call_tree.clone(),
        replies,
        thread: Some((requests, thread)),
        failure: Cause::Write(0),
    };
    pipeline.send(Request::Open(destination))?;
    let Ok(Reply::Opened(traits)) = pipeline.replies.recv() else { return Err(pipeline.stop()) };
    pipeline.traits = traits;
    Ok(Output::Elsewhere(pipeline))
}

fn serve(
    format: Format,
    options: &Options,
    requests: &Receiver<Request>,
    reply: impl Fn(Reply),
) -> Result<(), Cause> {
    let Ok(Request::Open(destination)) = requests.recv() else { return Ok(()) };
    let mut output = format.open(destination(), options)?;
    reply(Reply::Opened(Traits {
        ticks_per_second: output.ticks_per_second(),
        needs_ordered_link_ends: output.needs_ordered_link_ends(),
        takes_plain_fields: output.takes_plain_fields(),
        takes_stacks: output.takes_stacks(),
        is_part: output.is_part(),
    }));
    for request in requests {
        reply(match request {
            Request::Open(_) => continue,
            Request::Write(mut batch) => batch.drain_to(&mut *output).map(|()| Reply::Written(batch))?,
            Request::Flush(mut warnings) => output.flush(&mut warnings).map(|()| Reply::Done(warnings))?,
            Request::Finish(mut warnings, tree) => {
                options.call_tree.replace(*tree);
                output.finish(&mut warnings).map(|()| Reply::Done(warnings))?
            }
        });
    }
    Ok(())
}

impl Pipeline {
    /// Ends the thread, and returns why it had failed.
    #[cold]
    fn stop(&mut self) -> Cause {
        if let Some((requests, thread)) = self.thread.take() {
            drop(requests);
            match thread.join() {
                Ok(outcome) => self.failure = outcome.err().unwrap_or(self.failure),
                Err(_) if thread::panicking() => {}
                Err(panic) => std::panic::resume_unwind(panic),
            }
        }
        self.failure
    }

    fn send(&mut self, request: Request) -> Result<(), Cause> {
        match &self.thread {
            Some((requests, _)) if requests.send(request).is_ok() => Ok(()),
            _ => Err(self.stop()),
        }
    }

    #[cold]
    #[inline(never)]
    fn send_batch(&mut self) -> Result<(), Cause> {
        let empty =
            if let Ok(Reply::Written(batch)) = self.replies.try_recv() { batch } else { Batch::default() };
        let full = std::mem::replace(&mut self.batch, empty);
        self.send(Request::Write(full))
    }

    /// Waits until the output has done all so far, and this.
    fn ask(&mut self, request: Request) -> Result<Warnings, Cause> {
        self.send_batch()?;
        self.send(request)?;
        let done = self
            .replies
            .iter()
            .find_map(|reply| if let Reply::Done(done) = reply { Some(done) } else { None });
        done.ok_or_else(|| self.stop())
    }

    #[inline(always)]
    fn add(&mut self, at: At, record: Record, extras: Extras<'_>) -> Result<(), Cause> {
        self.batch.add(at, record, extras);
        if self.batch.is_full() { self.send_batch() } else { Ok(()) }
    }

    /// For the rare records.
    fn call(
        &mut self,
        extras: Extras<'_>,
        call: impl FnOnce(&mut dyn Timeline, Extras<'_>) -> Result<(), Cause> + Send + 'static,
    ) -> Result<(), Cause> {
        self.batch.add_call(Box::new(call), extras);
        if self.batch.is_full() { self.send_batch() } else { Ok(()) }
    }

    /// For those that cannot fail.
    fn tell(&mut self, call: impl FnOnce(&mut dyn Timeline) + Send + 'static) {
        let call = move |output: &mut dyn Timeline, _: Extras<'_>| {
            call(output);
            Ok(())
        };
        self.batch.add_call(Box::new(call), Extras::NONE);
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Timeline for Pipeline {
    fn ticks_per_second(&self) -> u64 {
        self.traits.ticks_per_second
    }

    fn needs_ordered_link_ends(&self) -> bool {
        self.traits.needs_ordered_link_ends
    }

    fn takes_plain_fields(&self) -> bool {
        self.traits.takes_plain_fields
    }

    fn takes_stacks(&self) -> bool {
        self.traits.takes_stacks
    }

    fn is_part(&self) -> bool {
        self.traits.is_part
    }

    fn define_fields(&mut self, id: FieldsId, names: &[&[u8]]) -> Result<(), Cause> {
        let names: Vec<_> = names.iter().map(|name| name.to_vec()).collect();
        self.call(Extras::NONE, move |output, _| {
            output.define_fields(id, &names.iter().map(Vec::as_slice).collect::<Vec<_>>())
        })
    }

    fn define_type(&mut self, id: TypeId, parent: TypeId, kind: TypeKind, name: &[u8]) -> Result<(), Cause> {
        let name = name.to_vec();
        self.call(Extras::NONE, move |output, _| output.define_type(id, parent, kind, &name))
    }

    fn define_value(
        &mut self,
        id: ValueId,
        of: (TypeId, TypeKind),
        name: &[u8],
        color: Option<Color>,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.define_value_of_kind(id, of, name, color, extras, ValueKind::Plain)
    }

    fn define_value_of_kind(
        &mut self,
        id: ValueId,
        of: (TypeId, TypeKind),
        name: &[u8],
        color: Option<Color>,
        extras: Extras<'_>,
        kind: ValueKind,
    ) -> Result<(), Cause> {
        let name = name.to_vec();
        self.call(extras, move |output, extras| {
            output.define_value_of_kind(id, of, &name, color, extras, kind)
        })
    }

    fn define_size_field(&mut self, list: FieldsId, position: usize) {
        self.tell(move |output| output.define_size_field(list, position));
    }

    fn define_stack_field(&mut self, list: FieldsId, position: usize, kind: StackField) {
        self.tell(move |output| output.define_stack_field(list, position, kind));
    }

    fn define_part(&mut self, definition: PartDefinition) {
        self.tell(move |output| output.define_part(definition));
    }

    fn create_container(
        &mut self,
        at: At,
        parent: u32,
        name: &[u8],
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        let name = name.to_vec();
        self.call(extras, move |output, extras| output.create_container(at, parent, &name, extras))
    }

    fn destroy_container(&mut self, at: At) -> Result<(), Cause> {
        self.add(at, Record::DestroyContainer, Extras::NONE)
    }

    #[inline(always)]
    fn state(&mut self, at: At, change: StateChange, extras: Extras<'_>) -> Result<(), Cause> {
        self.add(at, Record::State(change), extras)
    }

    #[inline(always)]
    fn event(&mut self, at: At, value: ValueId, extras: Extras<'_>) -> Result<(), Cause> {
        self.add(at, Record::Event(value), extras)
    }

    fn variable(
        &mut self,
        at: At,
        change: VariableChange,
        amount: f64,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.batch.amounts.push(amount);
        self.add(at, Record::Variable(change), extras)
    }

    fn link(&mut self, at: At, half: LinkHalf, extras: Extras<'_>) -> Result<(), Cause> {
        self.batch.halves.push(half);
        self.add(at, Record::Link, extras)
    }

    fn flush(&mut self, warnings: &mut Warnings) -> Result<(), Cause> {
        self.ask(Request::Flush(*warnings)).map(|done| *warnings = done)
    }

    fn finish(&mut self, warnings: &mut Warnings) -> Result<(), Cause> {
        let tree = Box::new(self.call_tree.take());
        self.ask(Request::Finish(*warnings, tree)).map(|done| *warnings = done)
    }
}
