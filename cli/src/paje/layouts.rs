//! `%EventDef` blocks, which say what the values of a line mean.

use super::Writer;
use super::flaws::{Fault, Flaw, Flaws};
use super::types::Nature;
use foldhash::HashMap;
use tracekit_core::timeline::{Extras, FieldsId, MAX_EXTRA_FIELDS, VariableChange};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    DefineType(Nature),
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

/// A field that Paje gives a meaning.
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
            b"DefineContainerType" => Self::DefineType(Nature::Container),
            b"DefineStateType" => Self::DefineType(Nature::State),
            b"DefineEventType" => Self::DefineType(Nature::Event),
            b"DefineVariableType" => Self::DefineType(Nature::Variable),
            b"DefineLinkType" => Self::DefineType(Nature::Link),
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
            Self::DefineType(Nature::Link) => (&[Type, Name], &[Alias, StartType, EndType]),
            Self::DefineType(_) | Self::DefineValue => (&[Type, Name], &[Alias, Color]),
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
    name: Box<[u8]>,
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

    fn define_extras(&mut self, timeline: &mut Writer<'_>) -> Result<(), Fault> {
        let mut names: Vec<&[u8]> = self.extras.iter().map(|extra| &*extra.name).collect();
        if names.len() > MAX_EXTRA_FIELDS {
            names.splice(MAX_EXTRA_FIELDS - 1.., [&b"Rest"[..]]);
        }
        self.fields = timeline.define_fields(&names)?;
        Ok(())
    }
}

#[derive(Default)]
pub struct Layouts {
    /// By the event's number, which may be any word. One of an unknown kind has none.
    defined: HashMap<Box<[u8]>, Option<Layout>>,
    unfinished: Option<(Box<[u8]>, Option<Layout>)>,
}

impl Layouts {
    /// Takes a line that began with `%`.
    pub fn define(&mut self, line: &[u8], flaws: &mut Flaws<'_>) -> Result<(), Fault> {
        let uncommented = line.split(|&byte| byte == b'#').next().unwrap_or(line);
        let words: Vec<_> =
            uncommented.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
        match (&words[..], &mut self.unfinished) {
            ([], _) => {}
            (&[b"EventDef", name, number, ..], _) => {
                self.end_unended(flaws);
                let kind = Kind::named(name);
                if kind.is_none() {
                    flaws.note(Flaw::UnknownKind, name);
                }
                let layout = kind.map(|kind| Layout {
                    kind,
                    positions: [None; ROLE_COUNT],
                    extras: Vec::new(),
                    fields: Extras::NONE.fields,
                    word_count: 1,
                    least_word_count: 1,
                });
                self.unfinished = Some((number.into(), layout));
            }
            ([b"EventDef", ..], _) | (_, None) => return Err(Flaw::BadDefinition.of(line.trim_ascii())),
            ([b"EndEventDef", ..], _) => self.end(flaws),
            (_, Some((number, kept @ Some(Layout { word_count: MOST_WORDS.., .. })))) => {
                *kept = None;
                return Err(Flaw::LongDefinition.of(number));
            }
            ([name, rest @ ..], Some((_, Some(layout)))) => {
                layout.add_field(name, matches!(rest, [b"double", ..]))
            }
            (_, Some((_, None))) => {}
        }
        Ok(())
    }

    pub fn end_unended(&mut self, flaws: &mut Flaws<'_>) {
        if self.unfinished.is_some() {
            flaws.note(Flaw::UnendedDefinition, b"");
            self.end(flaws);
        }
    }

    fn end(&mut self, flaws: &mut Flaws<'_>) {
        let Some((number, layout)) = self.unfinished.take() else { return };
        if let Some(Layout { kind, positions, .. }) = &layout
            && let Some(missing) = kind.roles().0.iter().find(|&&role| positions[role as usize].is_none())
        {
            self.defined.remove(&number);
            return flaws.note(Flaw::IncompleteDefinition, missing.names(*kind)[0].as_bytes());
        }
        if self.defined.insert(number.clone(), layout).is_some() {
            flaws.note(Flaw::SecondDefinition, &number);
        }
    }

    pub fn get(
        &mut self,
        number: &[u8],
        timeline: &mut Writer<'_>,
        flaws: &mut Flaws<'_>,
    ) -> Result<&Layout, Fault> {
        self.end_unended(flaws);
        let known = self.defined.get_mut(number).ok_or_else(|| Flaw::UndefinedEvent.of(number))?;
        let layout = known.as_mut().ok_or_else(|| Flaw::UnknownKind.of(number))?;
        if layout.fields == Extras::NONE.fields && !layout.extras.is_empty() {
            layout.define_extras(timeline)?;
        }
        Ok(layout)
    }
}
