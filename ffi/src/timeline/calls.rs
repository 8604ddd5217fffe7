//! What is behind a timeline's handle, and the calls that go through it.

use crate::io::Output;
use crate::status::Status;
use tracekit_core::Cause;
use tracekit_core::timeline::{
    Color, ContainerId, Extras, LinkId, Paje, Timeline, TimelineWriter, TypeId, TypeKind, ValueId,
    VariableChange,
};
#[cfg(feature = "hosted")]
use {
    crate::io::Input,
    crate::status::{tk_error, tk_status},
    core::ptr::NonNull,
    tracekit_core::rastro::{Damage, Merge},
    tracekit_core::timeline::Warnings,
    tracekit_core::views::View,
};

/// Its layout must not depend on the feature `analysis`, since handles pass between objects with and without that.
#[allow(clippy::large_enum_variant, reason = "it lives in the heap")]
pub enum Writer {
    Paje(TimelineWriter<Paje<Output>>),
    /// Owned.
    #[cfg(feature = "hosted")]
    #[allow(dead_code, reason = "only libtracekit-analysis makes one")]
    AnyFormat(NonNull<dyn AnyFormat>),
}

/// A timeline whose code is in libtracekit-analysis. No method unwinds.
#[cfg(feature = "hosted")]
pub trait AnyFormat {
    fn call(&mut self, call: Call<'_>, extras: Extras<'_>) -> Result<u64, Status>;
    fn convert(
        &mut self,
        merge: &mut Merge<'static, Input>,
        view: Option<View>,
        on_damage: &mut dyn FnMut(Damage),
    ) -> Result<(), Status>;
    #[allow(dead_code, reason = "only libtracekit-analysis calls it")]
    unsafe fn convert_paje(&mut self, path: &[u8], error: *mut tk_error) -> tk_status;
    unsafe fn finish(&mut self, warnings: &mut Warnings, error: *mut tk_error) -> tk_status;
    /// Frees the timeline, with the allocator that made it.
    fn destructor(&self) -> unsafe fn(NonNull<()>);
}

/// A method of `TimelineWriter` with its arguments, but for the extra fields.
#[derive(Clone, Copy)]
pub enum Call<'a> {
    DefineType { parent: TypeId, kind: TypeKind, name: &'a [u8] },
    DefineValue { of: TypeId, name: &'a [u8], color: Option<Color> },
    DefineFields { names: &'a [&'a [u8]] },
    CreateContainer { time: u64, parent: ContainerId, of: TypeId, name: &'a [u8] },
    DestroyContainer { time: u64, container: ContainerId },
    PushState { time: u64, on: ContainerId, value: ValueId },
    PopState { time: u64, on: ContainerId, of: TypeId },
    SetState { time: u64, on: ContainerId, value: ValueId },
    ResetState { time: u64, on: ContainerId, of: TypeId },
    Event { time: u64, on: ContainerId, value: ValueId },
    Variable { time: u64, on: ContainerId, of: TypeId, change: VariableChange, amount: f64 },
    StartLink { time: u64, within: ContainerId, from: ContainerId, value: ValueId },
    EndLink { time: u64, link: LinkId, to: ContainerId },
    Flush,
}

impl Call<'_> {
    /// Returns the number of what it made, or else 0. Inlined where the variant is known, it costs nothing.
    #[inline(always)]
    pub fn apply<T: Timeline>(self, to: &mut TimelineWriter<T>, extras: Extras<'_>) -> Result<u64, Cause> {
        match self {
            Self::DefineType { parent, kind, name } => {
                return Ok(to.define_type(parent, kind, name)?.0.into());
            }
            Self::DefineValue { of, name, color } => {
                return Ok(to.define_value(of, name, color, extras)?.0.into());
            }
            Self::DefineFields { names } => return Ok(to.define_fields(names)?.0.into()),
            Self::CreateContainer { time, parent, of, name } => {
                return Ok(to.create_container(time, parent, of, name, extras)?.bits());
            }
            Self::StartLink { time, within, from, value } => {
                return Ok(to.start_link(time, (within, from), value, extras)?.bits());
            }
            Self::DestroyContainer { time, container } => to.destroy_container(time, container),
            Self::PushState { time, on, value } => to.push_state(time, on, value, extras),
            Self::PopState { time, on, of } => to.pop_state(time, on, of, extras),
            Self::SetState { time, on, value } => to.set_state(time, on, value, extras),
            Self::ResetState { time, on, of } => to.reset_state(time, on, of),
            Self::Event { time, on, value } => to.event(time, on, value, extras),
            Self::Variable { time, on, of, change, amount } => {
                to.variable(time, (on, of), change, amount, extras)
            }
            Self::EndLink { time, link, to: container } => to.end_link(time, link, container, extras),
            Self::Flush => to.flush(),
        }
        .map(|()| 0)
    }
}

impl Writer {
    /// The call is made separately for each variant, so that Paje's never has to be in memory.
    #[inline(always)]
    pub fn call<'a>(&mut self, call: impl FnOnce() -> Call<'a>, extras: Extras<'_>) -> Result<u64, Status> {
        match self {
            Self::Paje(writer) => Ok(call().apply(writer, extras)?),
            // SAFETY: the handle owns it.
            #[cfg(feature = "hosted")]
            Self::AnyFormat(timeline) => unsafe { timeline.as_mut() }.call(call(), extras),
        }
    }
}

#[cfg(feature = "hosted")]
impl Drop for Writer {
    fn drop(&mut self) {
        if let Self::AnyFormat(timeline) = *self {
            // SAFETY: the handle owns it, and this is its last use.
            unsafe { timeline.as_ref().destructor()(timeline.cast()) }
        }
    }
}
