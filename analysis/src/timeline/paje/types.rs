//! A file's types and values.
//!
//! Files put types on containers where they do not belong, which a timeline does not allow. So a type is defined on
//! the timeline when it is used, once for each place where it is used.

use super::aliases::{Aliases, ROOT};
use super::kinds::{Usage, recognise};
use super::layouts::{Entity, Role};
use super::problems::{LineError, Problem, Problems};
use super::record::{Record, parse};
use crate::timeline::extras::OwnedExtras;
use crate::timeline::window::Writer;
use foldhash::HashMap;
use tracekit_core::Cause;
use tracekit_core::timeline::{Color, Extras, TypeId, TypeKind, ValueId, ValueKind};

struct Type {
    name: Box<[u8]>,
    entity: Entity,
    parent: usize,
    color: Option<Color>,
    /// For a link, the types of its containers.
    ends: [Option<usize>; 2],
    /// By alias.
    values: HashMap<Box<[u8]>, DefinedValue>,
    uses: Vec<Use>,
    /// Positions in `uses`.
    positions: HashMap<Placement, usize>,
}

struct DefinedValue {
    name: Box<[u8]>,
    color: Option<Color>,
    kind: ValueKind,
    extras: OwnedExtras,
}

/// The container type that a type is used on and, for a link, those of its ends.
type Placement = (TypeId, Option<[TypeId; 2]>);

/// A type on the timeline.
struct Use {
    id: TypeId,
    kind: TypeKind,
    placement: Placement,
    /// By the word that the file has for them.
    values: HashMap<Box<[u8]>, ValueId>,
    /// Likewise, the events whose lines say that they are losses.
    losses: HashMap<Box<[u8]>, ValueId>,
}

#[derive(Clone, Copy)]
pub struct UsedType {
    pub id: TypeId,
    of: usize,
    position: usize,
}

pub struct Types {
    aliases: Aliases,
    types: Vec<Type>,
}

/// Three numbers up to 1; or up to 255, as some tools write them.
fn color_of(record: &Record<'_>, problems: &mut Problems<'_>) -> Option<Color> {
    let text = Some(record.get(Role::Color)).filter(|text| !text.is_empty())?;
    let words =
        text.split(|&byte| byte == b',' || byte.is_ascii_whitespace()).filter(|word| !word.is_empty());
    let levels = words.map(parse).collect::<Option<Vec<f64>>>();
    let Some(&levels) = levels.as_ref().and_then(|levels| levels.first_chunk::<3>()) else {
        problems.note(Problem::BadColor, text);
        return None;
    };
    let scale = if levels.iter().any(|&level| level > 1.0) { 1.0 } else { 255.0 };
    Some(levels.map(|level| (level * scale).round() as u8))
}

impl Type {
    fn new(name: &[u8], entity: Entity, parent: usize) -> Self {
        let (color, ends, values, uses, positions) = Default::default();
        Self { name: name.into(), entity, parent, color, ends, values, uses, positions }
    }
}

impl Types {
    pub fn new() -> Self {
        Self { aliases: Aliases::new(), types: vec![Type::new(b"0", Entity::Container, ROOT)] }
    }

    pub fn find(
        &self,
        word: &[u8],
        entities: &[Entity],
        problems: &mut Problems<'_>,
    ) -> Result<usize, LineError> {
        let number = self.aliases.find(word, problems).ok_or_else(|| Problem::UnknownType.of(word))?;
        if entities.contains(&self.types[number].entity) {
            Ok(number)
        } else {
            Err(Problem::WrongEntity.of(word))
        }
    }

    pub fn parent(&self, of: usize) -> usize {
        self.types[of].parent
    }

    /// The type of container that a link type's start or end was declared with.
    pub fn end(&self, of: usize, is_end: bool) -> Option<usize> {
        self.types[of].ends[usize::from(is_end)]
    }

    pub fn define(
        &mut self,
        entity: Entity,
        record: &Record<'_>,
        problems: &mut Problems<'_>,
    ) -> Result<(), LineError> {
        let parent = self.find(record.get(Role::Type), &[Entity::Container], problems)?;
        let ends = [Role::StartType, Role::EndType].map(|role| self.aliases.find(record.get(role), problems));
        let name = record.get(Role::Name);
        self.aliases.add(record.alias(), name, self.types.len(), problems);
        self.types.push(Type { color: color_of(record, problems), ends, ..Type::new(name, entity, parent) });
        Ok(())
    }

    pub fn define_value(
        &mut self,
        record: &Record<'_>,
        problems: &mut Problems<'_>,
    ) -> Result<(), LineError> {
        let of =
            self.find(record.get(Role::Type), &[Entity::State, Entity::Event, Entity::Link], problems)?;
        let (Type { values, uses, .. }, alias) = (&mut self.types[of], record.alias());
        let (name, extras) = (record.get(Role::Name).into(), record.with_extras(OwnedExtras::new));
        let kind = record.value_kind().unwrap_or(ValueKind::Plain);
        let value = DefinedValue { name, color: color_of(record, problems), kind, extras };
        if values.insert(alias.into(), value).is_some() {
            problems.note(Problem::SecondDefinition, alias);
        }
        uses.iter_mut().for_each(|known| _ = known.values.remove(alias));
        Ok(())
    }

    /// The type as it is used on containers of type `holder`. A link needs the types of its `ends`.
    pub fn use_type(
        &mut self,
        of: usize,
        holder: TypeId,
        ends: Option<[TypeId; 2]>,
        timeline: &mut Writer,
    ) -> Result<UsedType, Cause> {
        let Type { name, entity, color, uses, positions, .. } = &mut self.types[of];
        let placement = (holder, ends);
        // Nearly every type has only one use.
        let first = uses.first().filter(|first| first.placement == placement).map(|_| 0);
        if let Some(position) = first.or_else(|| positions.get(&placement).copied()) {
            return Ok(UsedType { id: uses[position].id, of, position });
        }
        let kind = match (entity, ends) {
            (_, Some([from, to])) => TypeKind::Link { from, to },
            (Entity::State, _) => TypeKind::State,
            (Entity::Event, _) => TypeKind::Event,
            (Entity::Variable, _) => TypeKind::Variable(*color),
            _ => TypeKind::Container,
        };
        let id = timeline.define_type(holder, kind, name)?;
        if !uses.is_empty() {
            positions.insert(placement, uses.len());
        }
        uses.reserve_exact(usize::from(uses.is_empty()));
        uses.push(Use { id, kind, placement, values: HashMap::default(), losses: HashMap::default() });
        Ok(UsedType { id, of, position: uses.len() - 1 })
    }

    /// The value that `record` has this word for. A word that was not defined is its own name.
    pub fn use_value(
        &mut self,
        of: UsedType,
        word: &[u8],
        record: &Record<'_>,
        timeline: &mut Writer,
    ) -> Result<ValueId, Cause> {
        let (used, stated) = (&self.types[of.of].uses[of.position], record.value_kind());
        let is_loss = stated == Some(ValueKind::Loss);
        if let Some(&id) = if is_loss { &used.losses } else { &used.values }.get(word) {
            return Ok(id);
        }
        let Type { name: type_name, parent, values, .. } = &self.types[of.of];
        let defined = values.get(word);
        let (name, color) = defined.map_or((word, None), |value| (&value.name, value.color));
        let kind = match stated {
            Some(ValueKind::Plain) => defined.map_or(ValueKind::Plain, |value| value.kind),
            Some(kind) => kind,
            None => recognise(&Usage {
                container_type: &self.types[*parent].name,
                type_name,
                name,
                first_field: record.first_extra_name(),
            }),
        };
        let kind = if kind.suits(used.kind) { kind } else { ValueKind::Plain };
        let id = match defined {
            Some(value) => {
                value.extras.with(|extras| timeline.define_value_of_kind(of.id, name, color, extras, kind))
            }
            None => timeline.define_value_of_kind(of.id, name, color, Extras::NONE, kind),
        }?;
        let used = &mut self.types[of.of].uses[of.position];
        if is_loss { &mut used.losses } else { &mut used.values }.insert(word.into(), id);
        Ok(id)
    }
}
