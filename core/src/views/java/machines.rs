//! The JVMs of a trace: their classes, methods and stacks, their memory and their garbage collections.
//!
//! Classes, methods and objects are numbered separately in each JVM, so every key is a pair.

use super::events::{MethodDefinition, UNTAGGED};
use super::text::{JvmLabel, NAME_BYTES, append_flags, append_frame, append_java_text};
use crate::memory::{List, Map, Names};
use crate::rastro::Origin;
use crate::recorder::Loss;
use crate::text::TextBuilder;
use crate::timeline::{
    ContainerId, Extras, FieldsId, Timeline, TimelineWriter, TypeId, TypeKind, ValueId, ValueKind,
    VariableChange,
};
use crate::{Cause, Value};

/// A JVM's position among those of the trace.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Jvm(u32);

impl Jvm {
    /// A table key for one of this JVM's numbers.
    #[inline(always)]
    pub fn key(self, number: u32) -> u64 {
        u64::from(self.0) << 32 | u64::from(number)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Method {
    pub value: ValueId,
    pub class: u32,
}

/// The class of a method that was never defined.
pub(super) const NO_CLASS: u32 = u32::MAX;

/// A stack's further frames are left out, so that it fits a Paje line beside a class name.
const STACK_BYTES: usize = 2048;

/// Between the numbers of methods that count as dense.
const LONGEST_GAP: usize = 16;

struct Machine {
    label: JvmLabel,
    /// Made by the JVM's first event that is not a definition.
    container: Option<ContainerId>,
    /// By number, as far as the numbers are dense. The others are in `Machines::methods`.
    methods: List<Option<Method>>,
    is_collecting: bool,
    has_ended: bool,
}

pub(super) struct Machines {
    program: ContainerId,
    jvm_type: TypeId,
    state_type: TypeId,
    memory_type: TypeId,
    executing: ValueId,
    collecting: ValueId,
    loss: ValueId,
    loss_fields: FieldsId,
    /// The extra fields of a method without flags, and with them.
    method_fields: [FieldsId; 2],
    machines: List<Machine>,
    /// By host name and `id1`, which is random and so may repeat on another host.
    jvms: Map<(u32, u64), Jvm>,
    /// Of hosts and classes.
    pub names: Names,
    class_names: Map<u64, u32>,
    methods: Map<u64, Method>,
    stacks: Map<u64, List<u8>>,
    object_sizes: Map<u64, u64>,
    thread_count: u64,
}

impl Machines {
    pub fn new<T: Timeline>(timeline: &mut TimelineWriter<T>) -> Result<Self, Cause> {
        let heap = timeline.heap();
        let program_type = timeline.define_type(TypeId::ROOT, TypeKind::Container, b"Java Program")?;
        let jvm_type = timeline.define_type(program_type, TypeKind::Container, b"Java Virtual Machine")?;
        let state_type = timeline.define_type(jvm_type, TypeKind::State, b"JVM State")?;
        let notice_type = timeline.define_type(jvm_type, TypeKind::Event, b"Notice")?;
        Ok(Self {
            loss: timeline.define_value_of_kind(
                notice_type,
                b"lost events",
                None,
                Extras::NONE,
                ValueKind::Loss,
            )?,
            loss_fields: timeline.define_fields(&[b"count", b"cause"])?,
            stacks: Map::new(heap),
            jvm_type,
            state_type,
            memory_type: timeline.define_type(
                jvm_type,
                TypeKind::Variable(Some([0x4c, 0x78, 0xa8])),
                b"Memory Allocation",
            )?,
            executing: timeline.define_value(
                state_type,
                b"Executing",
                Some([0x54, 0xa2, 0x4b]),
                Extras::NONE,
            )?,
            collecting: timeline.define_value_of_kind(
                state_type,
                b"Garbage Collection",
                Some([0xf5, 0x85, 0x18]),
                Extras::NONE,
                ValueKind::Collection,
            )?,
            method_fields: [
                timeline.define_fields(&[b"Class"])?,
                timeline.define_fields(&[b"Class", b"Flags"])?,
            ],
            program: timeline.create_container(
                timeline.origin(),
                ContainerId::ROOT,
                program_type,
                b"Java Program",
                Extras::NONE,
            )?,
            machines: List::new(heap),
            jvms: Map::new(heap),
            names: Names::new(heap),
            class_names: Map::new(heap),
            methods: Map::new(heap),
            object_sizes: Map::new(heap),
            thread_count: 0,
        })
    }

    pub fn jvm_type(&self) -> TypeId {
        self.jvm_type
    }

    /// `None` once it has ended.
    #[cold]
    pub fn running_jvm(&mut self, origin: &Origin) -> Result<Option<Jvm>, Cause> {
        let jvm = self.jvms.get_or_try((self.names.intern(origin.host())?, origin.id1), || {
            let jvm = Jvm(self.machines.next_index()?);
            self.machines.push(Machine {
                label: JvmLabel::new(origin.id1),
                container: None,
                methods: List::new(self.machines.heap()),
                is_collecting: false,
                has_ended: false,
            })?;
            Ok(jvm)
        })?;
        Ok(self.is_running(jvm).then_some(jvm))
    }

    pub fn is_running(&self, jvm: Jvm) -> bool {
        self.machines.get(jvm.0 as usize).is_some_and(|machine| !machine.has_ended)
    }

    pub fn next_thread_number(&mut self) -> u64 {
        self.thread_count += 1;
        self.thread_count - 1
    }

    /// The number in `names` of a class name as Java spells it.
    pub fn intern_class(&mut self, name: &[u8]) -> Result<u32, Cause> {
        if name.is_ascii() {
            return self.names.intern(name);
        }
        let mut buffer = [0; NAME_BYTES];
        let mut text = TextBuilder::new(&mut buffer);
        append_java_text(&mut text, name);
        self.names.intern(text.bytes())
    }

    pub fn define_class(&mut self, jvm: Jvm, class: u32, name: &[u8]) -> Result<(), Cause> {
        let name = self.intern_class(name)?;
        self.class_names.set(jvm.key(class), name)
    }

    /// The number in `names` of a defined class's name.
    pub fn class_name(&self, jvm: Jvm, class: u32) -> Option<u32> {
        self.class_names.get(jvm.key(class)).copied()
    }

    /// Its frames as text, the innermost first.
    pub fn stack(&self, jvm: Jvm, stack: u32) -> &[u8] {
        self.stacks.get(jvm.key(stack)).map_or(&[], |text| text)
    }

    pub fn finish<T: Timeline>(&mut self, timeline: &mut TimelineWriter<T>, time: u64) -> Result<(), Cause> {
        timeline.warnings_mut().unbalanced +=
            self.machines.iter().filter(|machine| machine.is_collecting).count() as u64;
        timeline.destroy_container(time, self.program)
    }
}

/// What a view may use while it handles one event.
pub(super) struct Context<'a, T> {
    pub timeline: &'a mut TimelineWriter<T>,
    pub machines: &'a mut Machines,
    pub time: u64,
    pub jvm: Jvm,
}

impl<T: Timeline> Context<'_, T> {
    #[inline(always)]
    fn machine(&mut self) -> Result<&mut Machine, Cause> {
        self.machines.machines.get_mut(self.jvm.0 as usize).ok_or(Cause::UnknownHandle)
    }

    #[inline(always)]
    pub(super) fn label(&mut self) -> Result<JvmLabel, Cause> {
        Ok(self.machine()?.label)
    }

    /// It goes by its pid, unless another JVM of the trace does.
    pub(super) fn start_jvm(&mut self, pid: u32, program: &[u8]) -> Result<(), Cause> {
        let label = JvmLabel::new(pid.into());
        let is_free = self.machines.machines.iter().all(|other| other.label.bytes() != label.bytes());
        if is_free && self.machine()?.container.is_none() {
            self.machine()?.label = label;
        }
        self.container_for(program).map(drop)
    }

    pub(super) fn end_jvm(&mut self) -> Result<(), Cause> {
        let (container, machine) = (self.jvm_container()?, self.machine()?);
        (machine.has_ended, machine.is_collecting) = (true, false);
        self.timeline.destroy_container(self.time, container)
    }

    pub(super) fn mark_loss(&mut self, count: u64, cause: Option<Loss>) -> Result<(), Cause> {
        let lost = &mut self.timeline.warnings_mut().lost_events;
        *lost = lost.saturating_add(count);
        let values = [Value::U64(count), Value::Text(cause.map_or("unknown", Loss::message).as_bytes())];
        let (container, extras) =
            (self.jvm_container()?, Extras { fields: self.machines.loss_fields, values: &values });
        self.timeline.event(self.time, container, self.machines.loss, extras)
    }

    pub(super) fn add_frame(&mut self, stack: u32, method: &[u8], line: u32) -> Result<(), Cause> {
        let key = self.jvm.key(stack);
        let mut frames = self.machines.stacks.remove(key).unwrap_or(List::new(self.timeline.heap()));
        let mut buffer = [0; STACK_BYTES];
        let mut frame = TextBuilder::new(&mut buffer);
        append_frame(frame.text(if frames.is_empty() { "" } else { " <- " }), method, line);
        if frames.len() < STACK_BYTES {
            frames.extend(frame.bytes())?;
        }
        self.machines.stacks.set(key, frames)
    }

    pub(super) fn jvm_container(&mut self) -> Result<ContainerId, Cause> {
        self.container_for(b"")
    }

    #[inline(never)]
    fn container_for(&mut self, program_name: &[u8]) -> Result<ContainerId, Cause> {
        if let Some(container) = self.machine()?.container {
            return Ok(container);
        }
        let Machines { program, jvm_type, memory_type, executing, .. } = *self.machines;
        let mut buffer = [0; NAME_BYTES];
        let mut name = TextBuilder::new(&mut buffer);
        name.text("JVM-").text(self.label()?.bytes());
        if !program_name.is_empty() {
            name.text(" (").text(program_name).text(")");
        }
        let container =
            self.timeline.create_container(self.time, program, jvm_type, name.bytes(), Extras::NONE)?;
        self.machine()?.container = Some(container);
        self.timeline.push_state(self.time, container, executing, Extras::NONE)?;
        self.timeline.variable(
            self.time,
            (container, memory_type),
            VariableChange::Set,
            0.0,
            Extras::NONE,
        )?;
        Ok(container)
    }

    pub(super) fn define_method(
        &mut self,
        method_type: TypeId,
        definition: &MethodDefinition<'_>,
    ) -> Result<(), Cause> {
        let &MethodDefinition { method, class, flags, name } = definition;
        let (mut name_buffer, mut class_buffer, mut flags_buffer) = ([0; NAME_BYTES], [0; 32], [0; 128]);
        let mut full_name = TextBuilder::new(&mut name_buffer);
        match self.machines.class_name(self.jvm, class) {
            Some(class_name) => _ = full_name.text(self.machines.names.get(class_name)),
            None => {
                self.timeline.warnings_mut().undefined_names += 1;
                full_name.text("(unknown class ").decimal(class.into()).text(")");
            }
        }
        append_java_text(full_name.text("."), name);

        let (mut class_text, mut flags_text) =
            (TextBuilder::new(&mut class_buffer), TextBuilder::new(&mut flags_buffer));
        class_text.text(self.label()?.bytes()).text(".").hex(class);
        append_flags(&mut flags_text, flags);
        let [without_flags, with_flags] = self.machines.method_fields;
        let values = [Value::Text(class_text.bytes()), Value::Text(flags_text.bytes())];
        let extras = match flags {
            0 => Extras { fields: without_flags, values: &values[..1] },
            _ => Extras { fields: with_flags, values: &values },
        };
        let value = self.timeline.define_value(method_type, full_name.bytes(), None, extras)?;
        let dense = &mut self.machine()?.methods;
        if (method as usize).saturating_sub(dense.len()) < LONGEST_GAP {
            *dense.get_or_grow(method as usize, || None)? = Some(Method { value, class });
            return Ok(());
        }
        self.machines.methods.set(self.jvm.key(method), Method { value, class })
    }

    #[inline(always)]
    pub(super) fn method(&mut self, method_type: TypeId, method: u32) -> Result<Method, Cause> {
        if let Some(&Some(known)) = self.machine()?.methods.get(method as usize) {
            return Ok(known);
        }
        self.machines
            .methods
            .get_or_try(self.jvm.key(method), || stand_in_method(self.timeline, method_type, method))
    }

    pub(super) fn add_memory(&mut self, object: u32, bytes: u64) -> Result<(), Cause> {
        if object != UNTAGGED {
            if self.machines.object_sizes.get(self.jvm.key(object)).is_some() {
                return Ok(());
            }
            self.machines.object_sizes.set(self.jvm.key(object), bytes)?;
        }
        self.change_memory(VariableChange::Add, bytes)
    }

    /// An object of unknown size was never added, so its end changes nothing.
    pub(super) fn release_memory(&mut self, object: u32) -> Result<(), Cause> {
        let bytes = self.machines.object_sizes.remove(self.jvm.key(object));
        bytes.map_or(Ok(()), |bytes| self.change_memory(VariableChange::Subtract, bytes))
    }

    fn change_memory(&mut self, change: VariableChange, bytes: u64) -> Result<(), Cause> {
        let variable = (self.jvm_container()?, self.machines.memory_type);
        self.timeline.variable(self.time, variable, change, bytes as f64, Extras::NONE)
    }

    pub(super) fn collection(&mut self, starts: bool) -> Result<(), Cause> {
        let container = self.jvm_container()?;
        let was_collecting = core::mem::replace(&mut self.machine()?.is_collecting, starts);
        self.timeline.warnings_mut().unbalanced += u64::from(starts == was_collecting);
        if was_collecting {
            self.timeline.pop_state(self.time, container, self.machines.state_type, Extras::NONE)?;
        }
        if starts {
            self.timeline.push_state(self.time, container, self.machines.collecting, Extras::NONE)?;
        }
        Ok(())
    }
}

#[cold]
fn stand_in_method<T: Timeline>(
    timeline: &mut TimelineWriter<T>,
    method_type: TypeId,
    method: u32,
) -> Result<Method, Cause> {
    timeline.warnings_mut().undefined_names += 1;
    let mut buffer = [0; 32];
    let mut name = TextBuilder::new(&mut buffer);
    name.text("(unknown method ").decimal(method.into()).text(")");
    Ok(Method {
        value: timeline.define_value(method_type, name.bytes(), None, Extras::NONE)?,
        class: NO_CLASS,
    })
}
