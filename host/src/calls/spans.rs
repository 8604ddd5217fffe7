//! Calls as a recorder's spans: the arguments are its fields, and the result and the outputs those of its end.

use super::item::{Class, Hdf5Style, Item, Style, Target};
use super::plan::{MAX_ITEMS, Plan};
use super::show::{Call, within};
use crate::isolation::isolated;
use crate::memory::leak;
use crate::recorder::{Directory, Event};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};
use tracekit_core::recorder::{
    self, Declaration, Declared, EventKind, FieldKind, LONG_TEXT_LIMIT, Layout, MAX_FIELDS, MAX_TEXTS,
};
use tracekit_core::text::TextBuilder;

/// One byte more than the recorder keeps of a name, so that it marks the cut.
const NAME_BYTES: usize = 100;

/// Where an event's values are put together. All zeros is valid.
pub struct Scratch {
    numbers: [u64; MAX_FIELDS],
    text_lens: [u16; MAX_TEXTS],
    /// One after the other.
    texts: [u8; MAX_TEXTS * (LONG_TEXT_LIMIT + 1)],
}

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
    all: heapless::Vec<Field, MAX_ITEMS>,
    own: usize,
    /// Whether they are numbers that stand in the values just as the recorder takes them.
    are_numbers: bool,
    /// Whether a text has floats in it.
    spells_floats: bool,
}

/// A declared type of event.
struct EventType {
    layout: Layout,
    declared: Declared,
    /// For one with no text.
    record_numbers: fn(&Self, &Directory, &[u64]),
}

pub struct Spans {
    recorder: &'static Directory,
    start: (Fields, EventType),
    end: (Fields, EventType),
    /// The end of a span of the same name, which says that the result is not known.
    unfinished: AtomicPtr<EventType>,
}

fn kind_of(item: &Item) -> FieldKind {
    use Hdf5Style::{Address, Id, Size};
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
    fn new(plan: &Plan, fields: impl Iterator<Item = Field>) -> Self {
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
        let are_numbers = own == all.len() && all.iter().all(|field| field.kind != FieldKind::Text);
        let is_spelled_float = |(position, field): (usize, &Field)| match plan.item(field.index.into()) {
            Some(Item { target: Target::Elements(element), .. }) => element.class() == Class::Float,
            item => position >= own && item.is_some_and(|item| item.r#type.class() == Class::Float),
        };
        Self { spells_floats: all.iter().enumerate().any(is_spelled_float), all, own, are_numbers }
    }

    fn declared<'a>(
        &self,
        plan: &Plan,
        names: &'a mut [[u8; NAME_BYTES]; MAX_FIELDS],
    ) -> heapless::Vec<recorder::Field<'a>, MAX_FIELDS> {
        let mut declared = heapless::Vec::new();
        for (field, room) in self.all.iter().take(self.own).zip(names) {
            let mut name = TextBuilder::new(room);
            field.write_name(&mut name, plan);
            let len = name.bytes().len();
            _ = declared
                .push(recorder::Field { kind: field.kind, name: room.get(..len).unwrap_or_default() });
        }
        if self.own < self.all.len() {
            _ = declared.push(recorder::Field { kind: FieldKind::Text, name: b"..." });
        }
        declared
    }

    /// Puts the numbers in their places, and spells the texts.
    #[inline(never)]
    fn spell(&self, call: &mut Call<'_>, scratch: &mut Scratch) {
        let (mut places, mut room) = (scratch.text_lens.iter_mut(), &mut scratch.texts[..]);
        let mut put_text = |write: &mut dyn FnMut(&mut TextBuilder<'_>)| {
            let len = within(room.get_mut(..=LONG_TEXT_LIMIT).unwrap_or_default(), write);
            _ = room.split_off_mut(..len);
            places.next().map(|place| *place = len as u16)
        };
        let (own, rest) = self.all.split_at_checked(self.own).unwrap_or_default();
        for (field, number) in own.iter().zip(&mut scratch.numbers) {
            match field.kind {
                FieldKind::Text => _ = put_text(&mut |out| field.write_value(out, call, "")),
                _ => *number = call.bits(field.index.into()),
            }
        }
        if !rest.is_empty() {
            put_text(&mut |out| {
                for (position, field) in rest.iter().enumerate() {
                    field.write_name(out.text(if position > 0 { ", " } else { "" }), call.plan);
                    field.write_value(out.text("="), call, "\"");
                }
            });
        }
    }

    /// `snprintf` takes kilobytes of stack.
    #[inline(never)]
    fn spell_with_floats(&self, call: &mut Call<'_>, scratch: &mut Scratch) {
        isolated(|| self.spell(call, scratch))
    }
}

impl EventType {
    fn new(layout: Layout, declared: Declared) -> Self {
        // A copy for each small size has its loop unrolled.
        let record_numbers = match layout.plain_words() {
            _ if !layout.is_plain() => Self::record_any_numbers,
            0 => Self::record_plain::<0>,
            1 => Self::record_plain::<1>,
            2 => Self::record_plain::<2>,
            3 => Self::record_plain::<3>,
            4 => Self::record_plain::<4>,
            _ => Self::record_plain::<{ usize::MAX }>,
        };
        Self { layout, declared, record_numbers }
    }

    /// `usize::MAX` stands for as many words as the layout says.
    fn record_plain<const WORDS: usize>(&self, recorder: &Directory, values: &[u64]) {
        // SAFETY: a layout asks only for halves of its own values, and their count is checked.
        let half = |at: usize| unsafe { values.as_ptr().cast::<u32>().add(at).read() };
        let words = if WORDS == usize::MAX { self.layout.plain_words() } else { WORDS };
        let has_all = values.len() >= self.layout.field_count();
        if !(has_all && recorder.try_record(&self.layout.plain(words, half), &self.declared, None)) {
            self.record_any_numbers(recorder, values);
        }
    }

    #[inline(never)]
    fn record_any_numbers(&self, recorder: &Directory, values: &[u64]) {
        recorder.record(&Event::new(&self.layout.draft(values, &mut []), &self.declared));
    }

    #[inline(never)]
    fn record_spelled(&self, recorder: &Directory, scratch: &Scratch) {
        let whole_text = &|position| scratch.texts().nth(position);
        let mut texts = heapless::Vec::<_, MAX_TEXTS>::new();
        scratch.texts().zip(self.layout.text_positions()).for_each(|(text, _)| _ = texts.push(text));
        let draft = &self.layout.draft(&scratch.numbers, &mut texts);
        recorder.record(&Event { whole_text, ..Event::new(draft, &self.declared) });
    }
}

impl Scratch {
    fn texts(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = &self.texts[..];
        self.text_lens.iter().map(move |&len| rest.split_off(..usize::from(len)).unwrap_or_default())
    }
}

/// The types of a span's start and end.
fn declare_span(
    recorder: &Directory,
    plan: &Plan,
    fields: [&[recorder::Field<'_>]; 2],
) -> Option<[EventType; 2]> {
    let declared =
        recorder.declare(&Declaration { kind: EventKind::Span, name: plan.name, number: 0, fields })?.ok()?;
    let type_of =
        |offset, fields| EventType::new(Layout::of(declared.number + offset, fields), declared.clone());
    Some([type_of(0, fields[0]), type_of(1, fields[1])])
}

impl Spans {
    /// `None` if there is no recorder.
    pub fn declare(plan: &Plan) -> Option<Self> {
        let (recorder, numbered) = (plan.settings.recorder?, || plan.parameters.iter().zip(1..=u8::MAX));
        let arguments =
            numbered().map(|(item, index)| Field { index, part: Part::Value, kind: kind_of(item) });
        let result = Field { index: 0, part: Part::Value, kind: kind_of(&plan.result) };
        let result = (plan.result.r#type.class() != Class::Void).then_some(result);
        let outputs = numbered().filter(|(item, _)| item.is_output);
        let outputs = outputs.map(|(_, index)| Field { index, part: Part::Output, kind: FieldKind::Text });
        let (start, end) =
            (Fields::new(plan, arguments), Fields::new(plan, result.into_iter().chain(outputs)));
        let [mut names, mut end_names] = [[[0; _]; _]; 2];
        let [start_type, end_type] = declare_span(
            recorder,
            plan,
            [&start.declared(plan, &mut names), &end.declared(plan, &mut end_names)],
        )?;
        Some(Self {
            recorder,
            start: (start, start_type),
            end: (end, end_type),
            unfinished: AtomicPtr::default(),
        })
    }

    #[inline(always)]
    fn record<'a>(
        &self,
        (fields, r#type): &(Fields, EventType),
        numbers: &[u64],
        call: impl FnOnce() -> Call<'a>,
        scratch: &mut Scratch,
    ) {
        if fields.are_numbers {
            return (r#type.record_numbers)(r#type, self.recorder, numbers);
        }
        let spell = if fields.spells_floats { Fields::spell_with_floats } else { Fields::spell };
        spell(fields, &mut call(), scratch);
        r#type.record_spelled(self.recorder, scratch);
    }

    /// `values` are those that `call` would have.
    #[inline(always)]
    pub fn begin<'a>(&self, values: &[u64], call: impl FnOnce() -> Call<'a>, scratch: &mut Scratch) {
        self.record(&self.start, values.get(1..).unwrap_or_default(), call, scratch);
    }

    #[inline(always)]
    pub fn end<'a>(&self, values: &[u64], call: impl FnOnce() -> Call<'a>, scratch: &mut Scratch) {
        self.record(&self.end, values, call, scratch);
    }

    #[cold]
    #[inline(never)]
    pub fn end_without_result(&self, plan: &Plan) {
        if self.unfinished.load(Acquire).is_null() {
            self.declare_unfinished(plan);
        }
        // SAFETY: it is null, or is never freed.
        if let Some(EventType { layout, declared, .. }) = unsafe { self.unfinished.load(Acquire).as_ref() } {
            self.recorder.record(&Event::new(&layout.draft(&[], &mut [b"?"]), declared));
        }
    }

    #[inline(never)]
    fn declare_unfinished(&self, plan: &Plan) {
        isolated(|| {
            let [_, end] = declare_span(
                self.recorder,
                plan,
                [&[], &[recorder::Field { kind: FieldKind::Text, name: b"return" }]],
            )?;
            leak(end).ok().map(|end| self.unfinished.store(end, Release))
        });
    }
}
