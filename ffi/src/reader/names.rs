//! Fills in the named event, and the module, that a reader hands out.

use super::named_event::{
    TK_EVENT_INTERRUPT, TK_EVENT_LOST, TK_EVENT_RESTART, TK_EVENT_SWITCH, TK_EVENT_THREAD_END,
    TK_EVENT_UNDECLARED, tk_named_event,
};
use crate::event::{tk_field, tk_field_value};
use crate::io::Input;
use crate::module_options::tk_module_options;
use crate::recorder::schema::tk_declared_field;
use core::ptr::null;
use tracekit_core::dictionary::{NamedEvent, NamedKind, NamedReader};
use tracekit_core::memory::{Heap, List};
use tracekit_core::rastro::{Damage, Merge};
use tracekit_core::recorder::FieldKind;
use tracekit_core::{Cause, Value};

pub struct Names {
    reader: NamedReader,
    event: Option<tk_named_event>,
    fields: Fields,
    module: Option<tk_module_options>,
}

struct Fields {
    values: List<tk_field>,
    declared: List<tk_declared_field>,
}

impl Names {
    pub fn new(heap: Heap) -> Self {
        let fields = Fields { values: List::new(heap), declared: List::new(heap) };
        Self { reader: NamedReader::new(heap), event: None, fields, module: None }
    }

    pub fn next(&mut self, merge: &mut Merge<'static, Input>) -> Result<Option<&tk_named_event>, Damage> {
        let Some(event) = self.reader.next_event(merge)? else { return Ok(None) };
        self.fields.set(&event).map_err(|cause| Damage { input: event.input, error: cause.into() })?;
        Ok(Some(self.event.insert(tk_named_event {
            time_ns: event.time_ns,
            id1: event.origin.id1,
            id2: event.thread_id,
            modules_version: event.modules.version,
            kind: match event.kind {
                NamedKind::Declared(kind) => kind as u32,
                NamedKind::Lost => TK_EVENT_LOST,
                NamedKind::Switch => TK_EVENT_SWITCH,
                NamedKind::Interrupt => TK_EVENT_INTERRUPT,
                NamedKind::Restart => TK_EVENT_RESTART,
                NamedKind::ThreadEnd => TK_EVENT_THREAD_END,
                _ => TK_EVENT_UNDECLARED,
            },
            is_end: event.is_end.into(),
            process: event.process,
            thread: event.thread,
            name: event.name.as_ptr().cast(),
            fields: self.fields.values.as_ptr(),
            declared: self.fields.declared.as_ptr(),
            field_count: self.fields.values.len(),
            host: event.origin.host().as_ptr().cast(),
            process_name: event.process_name.as_ptr().cast(),
            thread_name: event.thread_name.as_ptr().cast(),
            input: event.input,
            r#type: event.stored.kind.into(),
            has_given_time: event.has_given_time.into(),
        })))
    }

    pub fn stack(&self, id: u64) -> impl Iterator<Item = u64> {
        self.reader.stack(id)
    }

    pub fn module(&mut self, position: usize) -> Option<&tk_module_options> {
        let module = self.reader.modules(self.event.as_ref()?.process).get(position)?;
        Some(self.module.insert(tk_module_options {
            size: size_of::<tk_module_options>(),
            path: module.path.as_ptr().cast(),
            start: module.start,
            length: (module.last - module.start).wrapping_add(1),
            bias: module.bias,
            flags: 0,
            referrer_line: 0,
            referrer: null(),
            reserved: null(),
            build_id: if module.build_id.is_empty() { null() } else { module.build_id.as_ptr() },
            build_id_len: module.build_id.len(),
        }))
    }
}

impl Fields {
    fn set(&mut self, event: &NamedEvent<'_>) -> Result<(), Cause> {
        self.values.truncate(0);
        self.declared.truncate(0);
        if event.kind == NamedKind::Undeclared {
            return event.stored.fields.clone().try_for_each(|value| self.add(c"".to_bytes(), None, value));
        }
        event.fields.iter().try_for_each(|field| self.add(field.name, Some(field.kind), field.value))
    }

    fn add(&mut self, name: &[u8], kind: Option<FieldKind>, value: Value<'_>) -> Result<(), Cause> {
        let mut field = tk_field { kind: 0, reserved: 0, value: tk_field_value { u64: 0 } };
        field.set(value);
        let kind = kind.map_or(field.kind as usize, |kind| kind as usize);
        self.declared.push(tk_declared_field { kind, name: name.as_ptr().cast() })?;
        self.values.push(field)
    }
}
