//! Calls as a recorder's spans: the arguments are its fields, and the result and the outputs those of its end.

use super::plan::{Class, Item, Plan, Style, Target};
use super::show::{Call, within};
use crate::recorder::declarations::{
    TK_EVENT_SPAN, tk_declaration, tk_declared_field, tk_event_type, tk_recorder_declare,
};
use crate::recorder::{tk_record, tk_record_end};
use crate::status::TK_OK;
use core::ptr::null;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};
use tracekit_core::recorder::{FieldKind, MAX_FIELDS, MAX_TEXTS};
use tracekit_core::text::TextBuilder;

/// What the recorder keeps of a name or a text, with its NUL; and what it always keeps of an event's last text.
const TEXT_BYTES: usize = 100;
const REST_BYTES: usize = 200;

/// Where an event's names or texts are put together. All zeros is valid.
pub struct Texts([u8; (MAX_FIELDS - 1) * TEXT_BYTES + REST_BYTES]);

#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// An argument or the result.
    Value,
    Output,
}

#[derive(Clone, Copy)]
struct Field {
    index: u8,
    part: Part,
    kind: FieldKind,
}

/// One end's fields. If they are too many for an event, its last is a text with all from `own` on.
struct Fields {
    all: heapless::Vec<Field, { super::plan::MAX_ITEMS }>,
    own: usize,
    /// Whether they are numbers that stand in the values just as the recorder takes them.
    are_plain: bool,
}

pub struct Recording {
    span: *const tk_event_type,
    start: Fields,
    end: Fields,
    /// A span of the same name, whose end says that the result is not known.
    unfinished: AtomicPtr<tk_event_type>,
}

fn kind_of(item: &Item) -> FieldKind {
    use super::hdf5::Style::{Address, Id, Size};
    let is_spelled =
        !matches!(item.style, Style::Plain | Style::Handle(_) | Style::Hdf5(Address | Id | Size));
    match (item.r#type.class(), item.r#type.is_signed(), item.r#type.size()) {
        _ if item.is_input && item.target != Target::Nothing => FieldKind::Text,
        (Class::Address, ..) => FieldKind::Pointer,
        (Class::Float, _, 4) => FieldKind::F32,
        (Class::Float, ..) => FieldKind::F64,
        (Class::Opaque, ..) => FieldKind::Text,
        _ if matches!(item.style, Style::Hex) => FieldKind::Pointer,
        _ if is_spelled => FieldKind::Text,
        (_, true, 1) => FieldKind::I8,
        (_, true, 2) => FieldKind::I16,
        (_, true, 4) => FieldKind::I32,
        (_, true, _) => FieldKind::I64,
        (_, false, ..=4) => FieldKind::U32,
        (_, false, _) => FieldKind::U64,
    }
}

/// Writes a C string into the front of `room`, and leaves the rest.
fn put(room: &mut &mut [u8], limit: usize, write: impl FnOnce(&mut TextBuilder<'_>)) -> *const u8 {
    let Some((own, rest)) = core::mem::take(room).split_at_mut_checked(limit) else { return null() };
    let len = own.split_last_mut().map_or(0, |(_, text)| within(text, write));
    own.get_mut(len).into_iter().for_each(|end| *end = 0);
    *room = rest;
    own.as_ptr()
}

impl Field {
    fn write_name(&self, out: &mut TextBuilder<'_>, plan: &Plan) {
        out.text(if self.part == Part::Output { "*" } else { "" });
        out.text(plan.item(self.index.into()).map_or(&[][..], |item| item.name));
    }

    fn write_value(&self, out: &mut TextBuilder<'_>, call: &mut Call<'_>, quote: &str) {
        let (Some(item), bits) = (call.plan.item(self.index.into()), call.bits(self.index.into())) else {
            return;
        };
        match self.part {
            Part::Value => call.write_item(out, item, bits, quote),
            Part::Output if call.can_read(item, bits) => call.write_target(out, item, bits, quote, false),
            Part::Output => _ = out.text("?"),
        }
    }
}

impl Fields {
    fn new(fields: impl Iterator<Item = Field>) -> Self {
        let mut all = heapless::Vec::new();
        fields.for_each(|field| _ = all.push(field));
        let fitting = |spare: usize| {
            let mut texts = 0;
            let fits = |field: &&Field| {
                texts += usize::from(field.kind == FieldKind::Text);
                texts + spare <= MAX_TEXTS
            };
            all.iter().take(MAX_FIELDS - spare).take_while(fits).count()
        };
        let own = if fitting(0) == all.len() { all.len() } else { fitting(1) };
        let are_plain = own == all.len() && all.iter().all(|field| field.kind != FieldKind::Text);
        Self { all, own, are_plain }
    }

    fn declared(&self, plan: &Plan, names: &mut Texts) -> heapless::Vec<tk_declared_field, MAX_FIELDS> {
        let (mut declared, mut room) = (heapless::Vec::new(), &mut names.0[..]);
        for field in self.all.iter().take(self.own) {
            let name = put(&mut room, TEXT_BYTES, |out| field.write_name(out, plan)).cast();
            _ = declared.push(tk_declared_field { kind: field.kind as usize, name });
        }
        if self.own < self.all.len() {
            _ = declared.push(tk_declared_field { kind: FieldKind::Text as usize, name: c"...".as_ptr() });
        }
        declared
    }

    #[inline(never)]
    fn values(&self, call: &mut Call<'_>, texts: &mut Texts) -> heapless::Vec<u64, MAX_FIELDS> {
        let (mut values, mut room) = (heapless::Vec::new(), &mut texts.0[..]);
        let (own, rest) = self.all.split_at_checked(self.own).unwrap_or_default();
        for field in own {
            _ = values.push(match field.kind {
                FieldKind::Text => put(&mut room, TEXT_BYTES, |out| field.write_value(out, call, "")) as u64,
                _ => call.bits(field.index.into()),
            });
        }
        if !rest.is_empty() {
            let write_rest = |out: &mut TextBuilder<'_>| {
                for (position, field) in rest.iter().enumerate() {
                    field.write_name(out.text(if position > 0 { ", " } else { "" }), call.plan);
                    field.write_value(out.text("="), call, "\"");
                }
            };
            _ = values.push(put(&mut room, REST_BYTES, write_rest) as u64);
        }
        values
    }
}

fn declare_span(
    plan: &Plan,
    start: &[tk_declared_field],
    end: &[tk_declared_field],
) -> Option<*const tk_event_type> {
    let declaration = tk_declaration {
        size: size_of::<tk_declaration>(),
        name: plan.function,
        fields: start.as_ptr(),
        field_count: start.len(),
        end_fields: end.as_ptr(),
        end_field_count: end.len(),
        meaning: TK_EVENT_SPAN,
        number: 0,
    };
    let mut span = null();
    // SAFETY: the recorder is open or null, and the names are C strings.
    (unsafe { tk_recorder_declare(plan.settings.recorder, &declaration, &mut span) } == TK_OK).then_some(span)
}

impl Recording {
    /// `None` if there is no recorder.
    #[inline(never)]
    pub fn declare(plan: &Plan) -> Option<Self> {
        let numbered = || plan.parameters.iter().zip(1..=u8::MAX);
        let start = Fields::new(numbered().map(|(item, index)| Field {
            index,
            part: Part::Value,
            kind: kind_of(item),
        }));
        let result = Field { index: 0, part: Part::Value, kind: kind_of(&plan.result) };
        let outputs = numbered().filter(|(item, _)| item.is_output);
        let outputs = outputs.map(|(_, index)| Field { index, part: Part::Output, kind: FieldKind::Text });
        let end = Fields::new(
            (plan.result.r#type.class() != Class::Void).then_some(result).into_iter().chain(outputs),
        );
        let [mut names, mut end_names] = [(); 2].map(|()| Texts([0; _]));
        let span =
            declare_span(plan, &start.declared(plan, &mut names), &end.declared(plan, &mut end_names))?;
        Some(Self { span, start, end, unfinished: AtomicPtr::default() })
    }

    #[inline(always)]
    pub fn begin(&self, plan: &Plan, values: &[u64], texts: &mut Texts) {
        // SAFETY: there is a value for each field, and those of texts are C strings.
        unsafe {
            if self.start.are_plain {
                tk_record(self.span, values.get(1..).unwrap_or_default().as_ptr(), self.start.own);
            } else {
                let values = self.start.values(&mut Call::new(plan, values), texts);
                tk_record(self.span, values.as_ptr(), values.len());
            }
        }
    }

    #[inline(always)]
    pub fn end(&self, plan: &Plan, values: &[u64], texts: &mut Texts) {
        // SAFETY: as for `begin`.
        unsafe {
            if self.end.are_plain {
                tk_record_end(self.span, values.as_ptr(), self.end.own);
            } else {
                let values = self.end.values(&mut Call::new(plan, values), texts);
                tk_record_end(self.span, values.as_ptr(), values.len());
            }
        }
    }

    #[cold]
    pub fn end_without_result(&self, plan: &Plan) {
        let field = tk_declared_field { kind: FieldKind::Text as usize, name: c"return".as_ptr() };
        if self.unfinished.load(Acquire).is_null()
            && let Some(span) = declare_span(plan, &[], &[field])
        {
            self.unfinished.store(span.cast_mut(), Release);
        }
        // SAFETY: its one field is a text.
        unsafe { tk_record_end(self.unfinished.load(Acquire), &(c"?".as_ptr() as u64), 1) };
    }
}
