//! `%EventDef` blocks, which say what the values of a line mean.

use super::problems::{LineError, Problem, Problems};
use crate::timeline::window::Writer;
use foldhash::HashMap;
use tracekit_core::timeline::{
    Extras, FieldsId, MAX_EXTRA_FIELDS, PAJE_KIND_FIELD, VariableChange, size_field,
};

/// What a type's instances are.
#[derive(Clone, Copy, PartialEq)]
pub enum Entity {
    Container,
    State,
    Event,
    Variable,
    Link,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    DefineType(Entity),
    DefineValue,
    CreateContainer,
    DestroyContainer,
    SetState,
    PushState,
    PopState,
    ResetState,
    NewEvent,
    Variable(VariableChange),
    StartLink,
    EndLink,
}

/// A field that the reader knows.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Time,
    Type,
    Container,
    Name,
    Alias,
    Value,
    Color,
    Key,
    /// Our own, for what a value stands for.
    ValueKind,
    StartType,
    EndType,
    /// The container at this end of a link.
    Endpoint,
}

/// The event's number, and 256 fields.
const MOST_WORDS: usize = 257;
const ROLE_COUNT: usize = Role::Endpoint as usize + 1;

impl Role {
    /// The current name comes first.
    fn names(self, kind: Kind) -> &'static [&'static str] {
        match self {
            Self::Time => &["Time"],
            Self::Type => &["Type", "ContainerType", "EntityType"],
            Self::Container if kind == Kind::DestroyContainer => &["Name", "Container"],
            Self::Container => &["Container"],
            Self::Name => &["Name"],
            Self::Alias => &["Alias"],
            Self::Value => &["Value"],
            Self::Color => &["Color"],
            Self::ValueKind => &[PAJE_KIND_FIELD],
            Self::Key => &["Key"],
            Self::StartType => &["StartContainerType", "SourceContainerType"],
            Self::EndType => &["EndContainerType", "DestContainerType"],
            Self::Endpoint if kind == Kind::StartLink => &["StartContainer", "SourceContainer"],
            Self::Endpoint => &["EndContainer", "DestContainer"],
        }
    }
}

impl Kind {
    fn named(name: &[u8]) -> Option<Self> {
        Some(match name.strip_prefix(b"Paje")? {
            b"DefineContainerType" => Self::DefineType(Entity::Container),
            b"DefineStateType" => Self::DefineType(Entity::State),
            b"DefineEventType" => Self::DefineType(Entity::Event),
            b"DefineVariableType" => Self::DefineType(Entity::Variable),
            b"DefineLinkType" => Self::DefineType(Entity::Link),
            b"DefineEntityValue" => Self::DefineValue,
            b"CreateContainer" => Self::CreateContainer,
            b"DestroyContainer" => Self::DestroyContainer,
            b"SetState" => Self::SetState,
            b"PushState" => Self::PushState,
            b"PopState" => Self::PopState,
            b"ResetState" => Self::ResetState,
            b"NewEvent" => Self::NewEvent,
            b"SetVariable" => Self::Variable(VariableChange::Set),
            b"AddVariable" => Self::Variable(VariableChange::Add),
            b"SubVariable" => Self::Variable(VariableChange::Subtract),
            b"StartLink" => Self::StartLink,
            b"EndLink" => Self::EndLink,
            _ => return None,
        })
    }

    /// The fields that it needs, and those that it may have.
    fn roles(self) -> (&'static [Role], &'static [Role]) {
        use Role::*;
        match self {
            Self::DefineType(Entity::Link) => (&[Type, Name], &[Alias, StartType, EndType]),
            Self::DefineType(_) => (&[Type, Name], &[Alias, Color]),
            Self::DefineValue => (&[Type, Name], &[Alias, Color, ValueKind]),
            Self::NewEvent => (&[Time, Type, Container, Value], &[ValueKind]),
            Self::CreateContainer => (&[Time, Type, Container, Name], &[Alias]),
            Self::DestroyContainer => (&[Time, Container], &[Type]),
            Self::PopState | Self::ResetState => (&[Time, Type, Container], &[]),
            Self::StartLink | Self::EndLink => (&[Time, Type, Container, Value, Endpoint, Key], &[]),
            _ => (&[Time, Type, Container, Value], &[]),
        }
    }
}

pub struct ExtraField {
    pub position: usize,
    pub is_double: bool,
    pub name: Box<[u8]>,
}

pub struct Layout {
    pub kind: Kind,
    /// By role, where the event's number is at 0.
    pub positions: [Option<usize>; ROLE_COUNT],
    pub extras: Vec<ExtraField>,
    pub fields: FieldsId,
    /// How many words a line has, and how many it needs to be of use.
    pub word_count: usize,
    pub least_word_count: usize,
    /// Whether the file states the kinds of its values, as known at the last use.
    pub has_stated_kinds: bool,
}

impl Layout {
    fn add_field(&mut self, name: &[u8], is_double: bool) {
        let (kind, position) = (self.kind, self.word_count);
        let (needed, optional) = kind.roles();
        let role = needed.iter().chain(optional).find(|&&role| {
            self.positions[role as usize].is_none()
                && role.names(kind).iter().any(|known| known.as_bytes().eq_ignore_ascii_case(name))
        });
        self.word_count += 1;
        match role {
            Some(&role) => {
                self.positions[role as usize] = Some(position);
                if needed.contains(&role) || role == Role::Alias {
                    self.least_word_count = self.word_count;
                }
            }
            None => self.extras.push(ExtraField { position, is_double, name: name.into() }),
        }
    }

    fn define_extras(&mut self, timeline: &mut Writer) -> Result<(), LineError> {
        let mut names: Vec<&[u8]> = self.extras.iter().map(|extra| &*extra.name).collect();
        if names.len() > MAX_EXTRA_FIELDS {
            names.splice(MAX_EXTRA_FIELDS - 1.., [&b"Rest"[..]]);
        }
        self.fields = timeline.define_fields(&names)?;
        if let Some(position) = size_field(&names) {
            timeline.define_size_field(self.fields, position)?;
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Layouts {
    /// By the event's number, which may be any word. One of an unknown kind has none.
    defined: HashMap<Box<[u8]>, Option<Layout>>,
    unfinished: Option<(Box<[u8]>, Option<Layout>)>,
    /// Whether any definition has the field for a kind.
    has_stated_kinds: bool,
}

impl Layouts {
    /// Takes a line that began with `%`.
    pub fn define(&mut self, line: &[u8], problems: &mut Problems<'_>) -> Result<(), LineError> {
        let uncommented = line.split(|&byte| byte == b'#').next().unwrap_or(line);
        let words: Vec<_> =
            uncommented.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
        match (&words[..], &mut self.unfinished) {
            ([], _) => {}
            (&[b"EventDef", name, number, ..], _) => {
                self.end_unended(problems);
                let kind = Kind::named(name);
                if kind.is_none() {
                    problems.note(Problem::UnknownKind, name);
                }
                let layout = kind.map(|kind| Layout {
                    kind,
                    positions: [None; ROLE_COUNT],
                    extras: Vec::new(),
                    fields: Extras::NONE.fields,
                    word_count: 1,
                    least_word_count: 1,
                    has_stated_kinds: false,
                });
                self.unfinished = Some((number.into(), layout));
            }
            ([b"EventDef", ..], _) | (_, None) => return Err(Problem::BadDefinition.of(line.trim_ascii())),
            ([b"EndEventDef", ..], _) => self.end(problems),
            (_, Some((number, layout @ Some(Layout { word_count: MOST_WORDS.., .. })))) => {
                *layout = None;
                return Err(Problem::LongDefinition.of(number));
            }
            ([name, rest @ ..], Some((_, Some(layout)))) => {
                layout.add_field(name, matches!(rest, [b"double", ..]))
            }
            (_, Some((_, None))) => {}
        }
        Ok(())
    }

    pub fn end_unended(&mut self, problems: &mut Problems<'_>) {
        if self.unfinished.is_some() {
            problems.note(Problem::UnendedDefinition, b"");
            self.end(problems);
        }
    }

    fn end(&mut self, problems: &mut Problems<'_>) {
        let Some((number, layout)) = self.unfinished.take() else { return };
        if let Some(Layout { kind, positions, .. }) = &layout
            && let Some(missing) = kind.roles().0.iter().find(|&&role| positions[role as usize].is_none())
        {
            self.defined.remove(&number);
            return problems.note(Problem::IncompleteDefinition, missing.names(*kind)[0].as_bytes());
        }
        self.has_stated_kinds |=
            layout.as_ref().is_some_and(|layout| layout.positions[Role::ValueKind as usize].is_some());
        if self.defined.insert(number.clone(), layout).is_some() {
            problems.note(Problem::SecondDefinition, &number);
        }
    }

    pub fn get(
        &mut self,
        number: &[u8],
        timeline: &mut Writer,
        problems: &mut Problems<'_>,
    ) -> Result<&Layout, LineError> {
        self.end_unended(problems);
        let known = self.defined.get_mut(number).ok_or_else(|| Problem::UndefinedEvent.of(number))?;
        let layout = known.as_mut().ok_or_else(|| Problem::UnknownKind.of(number))?;
        if layout.fields == Extras::NONE.fields && !layout.extras.is_empty() {
            layout.define_extras(timeline)?;
        }
        layout.has_stated_kinds = self.has_stated_kinds;
        Ok(layout)
    }
}
