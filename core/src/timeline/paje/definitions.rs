//! The `%EventDef` blocks: one for each pair of a record and a list of extra fields that gets used.

use crate::Cause;
use crate::io::Sink;
use crate::memory::{Heap, List, Names};
use crate::text::TextBuilder;
use crate::timeline::{FieldsId, MAX_EXTRA_FIELDS};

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
}

const RECORD_COUNT: u32 = Record::ColoredValue as u32 + 1;
const FIELD_NAME_LIMIT: usize = 48;

/// Field names that viewers give a meaning, now or in older versions.
const RESERVED_FIELDS: &str = "Time Type Container Value Alias Name Color Key StartContainer EndContainer \
    StartContainerType EndContainerType ContainerType EntityType SourceContainer DestContainer \
    SourceContainerType DestContainerType Line File Event EventDef EndEventDef";

impl Record {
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
            Self::NewEvent => ("NewEvent", VALUED),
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
            Self::Value => ("DefineEntityValue", NAMED),
            Self::ColoredValue => ("DefineEntityValue", COLORED),
        }
    }
}

#[derive(Clone, Copy)]
struct FieldList {
    /// Its lines of a definition, in `texts`.
    text: u32,
    /// A bit for each record that has been defined with it.
    defined_records: u32,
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
        let mut buffer = [0; MAX_EXTRA_FIELDS * (FIELD_NAME_LIMIT + MAX_EXTRA_FIELDS + 16)];
        let mut text = TextBuilder::new(&mut buffer);
        for name in names {
            write_field(name, &mut text);
        }
        let text = self.texts.intern(text.bytes())?;
        self.lists.push(FieldList { text, defined_records: 0 })
    }

    /// The number to start a line with. Its definition is written first if it is new.
    #[inline(always)]
    pub fn number(&mut self, record: Record, fields: FieldsId, sink: &mut impl Sink) -> Result<u32, Cause> {
        let number = fields.0 * RECORD_COUNT + record as u32;
        let list = self.lists.get_mut(fields.0 as usize).ok_or(Cause::UnknownHandle)?;
        if list.defined_records & 1 << record as u32 == 0 {
            list.defined_records |= 1 << record as u32;
            write_definition(record, number, self.texts.get(list.text), sink)?;
        }
        Ok(number)
    }

    /// An empty file is not recognisable as Paje.
    pub fn ensure_any(&mut self, sink: &mut impl Sink) -> Result<(), Cause> {
        self.number(Record::ContainerType, FieldsId(0), sink).map(drop)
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
    let has_word = |text: &[u8], word: &[u8]| {
        text.split(|&byte| byte == b' ').any(|other| other.eq_ignore_ascii_case(word))
    };
    while has_word(RESERVED_FIELDS.as_bytes(), word.bytes()) || has_word(definition.bytes(), word.bytes()) {
        word.text("_");
    }
    definition.text("% ").text(word.bytes()).text(" string\n");
}

#[cold]
fn write_definition(
    record: Record,
    number: u32,
    extra_lines: &[u8],
    sink: &mut impl Sink,
) -> Result<(), Cause> {
    let (name, fields) = record.layout();
    let mut buffer = [0; 256];
    let mut text = TextBuilder::new(&mut buffer);
    text.text("%EventDef Paje").text(name).text(" ").decimal(number.into()).text("\n");
    for field in fields.as_bytes().split(|&byte| byte == b',') {
        text.text("% ").text(field).text("\n");
    }
    [text.bytes(), extra_lines, b"%EndEventDef\n"].into_iter().try_for_each(|part| sink.write(part))
}
