//! The `%EventDef` blocks: one for each pair of a record and a list of extra fields that gets used.

use crate::Cause;
use crate::io::Sink;
use crate::memory::{Heap, List, Names};
use crate::text::TextBuilder;
use crate::timeline::kinds::PAJE_KIND_FIELD;
use crate::timeline::types::{FieldsId, MAX_EXTRA_FIELDS};

/// The commonest come first, for the shortest numbers.
#[derive(Clone, Copy)]
pub(super) enum Record {
    PushState,
    PopState,
    SetState,
    NewEvent,
    SetVariable,
    AddVariable,
    SubVariable,
    StartLink,
    EndLink,
    CreateContainer,
    DestroyContainer,
    ResetState,
    ContainerType,
    StateType,
    EventType,
    VariableType,
    ColoredVariableType,
    LinkType,
    Value,
    ColoredValue,
    /// These three end in a value's kind.
    ValueOfKind,
    ColoredValueOfKind,
    EventOfKind,
}

const RECORD_COUNT: u32 = Record::EventOfKind as u32 + 1;
const RECORDS: [Record; RECORD_COUNT as usize] = {
    use Record::*;
    [
        PushState,
        PopState,
        SetState,
        NewEvent,
        SetVariable,
        AddVariable,
        SubVariable,
        StartLink,
        EndLink,
        CreateContainer,
        DestroyContainer,
        ResetState,
        ContainerType,
        StateType,
        EventType,
        VariableType,
        ColoredVariableType,
        LinkType,
        Value,
        ColoredValue,
        ValueOfKind,
        ColoredValueOfKind,
        EventOfKind,
    ]
};
/// Only this many lists are defined ahead of their use, which bounds the size of the header.
const ANTICIPATED_LISTS: usize = 64;
const FIELD_NAME_LIMIT: usize = 48;
const EXTRA_LINES_BYTES: usize = MAX_EXTRA_FIELDS * (FIELD_NAME_LIMIT + MAX_EXTRA_FIELDS + 16);
/// Room for any one definition.
pub(super) const DEFINITION_BYTES: usize = EXTRA_LINES_BYTES + 256;

/// Words that viewers reserve, now or in older versions.
const RESERVED_FIELDS: &str = "Time Type Container Value Alias Name Color Key StartContainer EndContainer \
    StartContainerType EndContainerType ContainerType EntityType SourceContainer DestContainer \
    SourceContainerType DestContainerType Line File Event EventDef EndEventDef \
    string float double int hex date";

impl Record {
    fn bit(self) -> u32 {
        1 << self as u32
    }

    fn has_kind(self) -> bool {
        self as u32 >= Self::ValueOfKind as u32
    }

    fn takes_extras(self) -> bool {
        !(Self::DestroyContainer as u32..=Self::LinkType as u32).contains(&(self as u32))
    }

    /// What its lines start with.
    #[inline(always)]
    pub fn number(self, fields: FieldsId) -> u32 {
        fields.0 * RECORD_COUNT + self as u32
    }

    /// Paje's name for the event, and its fields in the order that they are written.
    fn layout(self) -> (&'static str, &'static str) {
        const VALUED: &str = "Time date,Type string,Container string,Value string";
        const BARE: &str = "Time date,Type string,Container string";
        const AMOUNT: &str = "Time date,Type string,Container string,Value double";
        const NAMED: &str = "Alias string,Type string,Name string";
        const COLORED: &str = "Alias string,Type string,Name string,Color color";
        match self {
            Self::PushState => ("PushState", VALUED),
            Self::PopState => ("PopState", BARE),
            Self::SetState => ("SetState", VALUED),
            Self::ResetState => ("ResetState", BARE),
            Self::NewEvent | Self::EventOfKind => ("NewEvent", VALUED),
            Self::SetVariable => ("SetVariable", AMOUNT),
            Self::AddVariable => ("AddVariable", AMOUNT),
            Self::SubVariable => ("SubVariable", AMOUNT),
            Self::StartLink => (
                "StartLink",
                "Time date,Type string,Container string,StartContainer string,Key string,Value string",
            ),
            Self::EndLink => (
                "EndLink",
                "Time date,Type string,Container string,EndContainer string,Key string,Value string",
            ),
            Self::CreateContainer => {
                ("CreateContainer", "Time date,Type string,Alias string,Container string,Name string")
            }
            Self::DestroyContainer => ("DestroyContainer", "Time date,Type string,Name string"),
            Self::ContainerType => ("DefineContainerType", NAMED),
            Self::StateType => ("DefineStateType", NAMED),
            Self::EventType => ("DefineEventType", NAMED),
            Self::VariableType => ("DefineVariableType", NAMED),
            Self::ColoredVariableType => ("DefineVariableType", COLORED),
            Self::LinkType => (
                "DefineLinkType",
                "Alias string,Type string,StartContainerType string,EndContainerType string,Name string",
            ),
            Self::Value | Self::ValueOfKind => ("DefineEntityValue", NAMED),
            Self::ColoredValue | Self::ColoredValueOfKind => ("DefineEntityValue", COLORED),
        }
    }
}

#[derive(Clone, Copy)]
struct FieldList {
    /// Its lines of a definition, in `texts`.
    text: u32,
    /// A bit for each record that has been used with it, and for each whose definition has been written.
    used: u32,
    written: u32,
}

pub(super) struct Definitions {
    lists: List<FieldList>,
    texts: Names,
}

impl Definitions {
    pub fn new(heap: Heap) -> Result<Self, Cause> {
        let mut definitions = Self { lists: List::new(heap), texts: Names::new(heap) };
        definitions.add_fields(&[])?;
        Ok(definitions)
    }

    pub fn add_fields(&mut self, names: &[&[u8]]) -> Result<(), Cause> {
        if self.lists.len() >= (i32::MAX as u32 / RECORD_COUNT) as usize {
            return Err(Cause::TooManyItems);
        }
        let mut buffer = [0; EXTRA_LINES_BYTES];
        let mut text = TextBuilder::new(&mut buffer);
        for name in names {
            write_field(name, &mut text);
        }
        let text = self.texts.intern(text.bytes())?;
        self.lists.push(FieldList { text, used: 0, written: 0 })
    }

    pub fn heap(&self) -> Heap {
        self.lists.heap()
    }

    /// Returns whether this is the pair's first use.
    #[inline(always)]
    pub fn mark_used(&mut self, record: Record, fields: FieldsId) -> Result<bool, Cause> {
        let list = self.lists.get_mut(fields.0 as usize).ok_or(Cause::UnknownHandle)?;
        if list.used & record.bit() != 0 {
            return Ok(false);
        }
        list.used |= record.bit();
        Ok(true)
    }

    /// Counts as used all that later lines could need.
    pub fn anticipate(&mut self) {
        for (position, list) in self.lists.iter_mut().enumerate().take(ANTICIPATED_LISTS) {
            let possible = RECORDS.iter().filter(|record| position == 0 || record.takes_extras());
            possible.for_each(|record| list.used |= record.bit());
        }
    }

    /// Writes each definition that is used and not yet written.
    #[inline(never)]
    pub fn write_pending(&mut self, sink: &mut dyn Sink) -> Result<(), Cause> {
        let mut buffer = [0; DEFINITION_BYTES];
        for fields in 0..self.lists.len() as u32 {
            for record in RECORDS {
                let mut text = TextBuilder::new(&mut buffer);
                if self.take_pending(record, FieldsId(fields), &mut text) {
                    sink.write(text.bytes())?;
                }
            }
        }
        Ok(())
    }

    /// Appends one definition if it is used and not yet written, and returns whether it did.
    #[inline(never)]
    pub fn take_pending(&mut self, record: Record, fields: FieldsId, text: &mut TextBuilder<'_>) -> bool {
        let is_pending = |list: &&mut FieldList| list.used & !list.written & record.bit() != 0;
        let Some(list) = self.lists.get_mut(fields.0 as usize).filter(is_pending) else { return false };
        list.written |= record.bit();
        let (name, own_fields) = record.layout();
        text.text("%EventDef Paje").text(name).text(" ").decimal(record.number(fields).into()).text("\n");
        for field in own_fields.as_bytes().split(|&byte| byte == b',') {
            text.text("% ").text(field).text("\n");
        }
        text.text(self.texts.get(list.text));
        if record.has_kind() {
            text.text("% ").text(PAJE_KIND_FIELD).text(" string\n");
        }
        text.text("%EndEventDef\n");
        true
    }
}

/// A field's name is a bare word, unlike the reserved ones and those before it.
fn write_field(name: &[u8], definition: &mut TextBuilder<'_>) {
    let mut buffer = [0; FIELD_NAME_LIMIT + MAX_EXTRA_FIELDS + 2];
    let mut word = TextBuilder::new(&mut buffer);
    if !name.first().is_some_and(u8::is_ascii_alphabetic) {
        word.text("F");
    }
    for &byte in name.iter().take(FIELD_NAME_LIMIT) {
        word.text([if byte.is_ascii_alphanumeric() { byte } else { b'_' }]);
    }
    // To `pj_dump --flex`, the names of Paje's events are keywords.
    if name.starts_with(b"Paje") && word.bytes().iter().all(u8::is_ascii_alphabetic) {
        word.text("_");
    }
    let has_word = |text: &[u8], word: &[u8]| {
        text.split(|&byte| byte == b' ').any(|other| other.eq_ignore_ascii_case(word))
    };
    let taken = [RESERVED_FIELDS.as_bytes(), PAJE_KIND_FIELD.as_bytes(), definition.bytes()];
    while taken.iter().any(|text| has_word(text, word.bytes())) {
        word.text("_");
    }
    definition.text("% ").text(word.bytes()).text(" string\n");
}
