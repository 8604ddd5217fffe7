//! A file's types and values.
//!
//! Files put types on containers where they do not belong, which a timeline does not allow. So a type is defined on
//! the timeline when it is used, once for each place where it is used.

use super::Writer;
use super::directory::{Directory, ROOT};
use super::flaws::{Fault, Flaw, Flaws};
use super::layouts::Role;
use super::record::{Record, parse};
use crate::kept::KeptExtras;
use foldhash::HashMap;
use tracekit_core::Cause;
use tracekit_core::timeline::{Color, Extras, TypeId, TypeKind, ValueId};

#[derive(Clone, Copy, PartialEq)]
pub enum Nature {
    Container,
    State,
    Event,
    Variable,
    Link,
}

struct Type {
    name: Box<[u8]>,
    nature: Nature,
    parent: usize,
    color: Option<Color>,
    /// For a link, the types of its containers.
    ends: [Option<usize>; 2],
    /// By alias.
    values: HashMap<Box<[u8]>, DefinedValue>,
    uses: Vec<Use>,
}

struct DefinedValue {
    name: Box<[u8]>,
    color: Option<Color>,
    extras: KeptExtras,
}

/// A type on the timeline.
struct Use {
    id: TypeId,
    holder: TypeId,
    ends: Option<[TypeId; 2]>,
    /// By the word that the file has for them.
    values: HashMap<Box<[u8]>, ValueId>,
}

#[derive(Clone, Copy)]
pub struct DrawnType {
    pub id: TypeId,
    of: usize,
    position: usize,
}

pub struct Types {
    directory: Directory,
    types: Vec<Type>,
}

/// Three numbers up to 1; or up to 255, as some tools write them.
fn color_of(record: &Record<'_>, flaws: &mut Flaws<'_>) -> Option<Color> {
    let text = Some(record.get(Role::Color)).filter(|text| !text.is_empty())?;
    let words =
        text.split(|&byte| byte == b',' || byte.is_ascii_whitespace()).filter(|word| !word.is_empty());
    let levels = words.map(parse).collect::<Option<Vec<f64>>>();
    let Some(&levels) = levels.as_ref().and_then(|levels| levels.first_chunk::<3>()) else {
        flaws.note(Flaw::BadColor, text);
        return None;
    };
    let scale = if levels.iter().any(|&level| level > 1.0) { 1.0 } else { 255.0 };
    Some(levels.map(|level| (level * scale).round() as u8))
}

impl Type {
    fn new(name: &[u8], nature: Nature, parent: usize) -> Self {
        let (color, ends, values, uses) = Default::default();
        Self { name: name.into(), nature, parent, color, ends, values, uses }
    }
}

impl Types {
    pub fn new() -> Self {
        Self { directory: Directory::new(), types: vec![Type::new(b"0", Nature::Container, ROOT)] }
    }

    pub fn find(&self, word: &[u8], natures: &[Nature], flaws: &mut Flaws<'_>) -> Result<usize, Fault> {
        let number = self.directory.find(word, flaws).ok_or_else(|| Flaw::UnknownType.of(word))?;
        if natures.contains(&self.types[number].nature) {
            Ok(number)
        } else {
            Err(Flaw::WrongNature.of(word))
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
        nature: Nature,
        record: &Record<'_>,
        flaws: &mut Flaws<'_>,
    ) -> Result<(), Fault> {
        let parent = self.find(record.get(Role::Type), &[Nature::Container], flaws)?;
        let ends = [Role::StartType, Role::EndType].map(|role| self.directory.find(record.get(role), flaws));
        let name = record.get(Role::Name);
        self.directory.add(record.alias(), name, self.types.len(), flaws);
        self.types.push(Type { color: color_of(record, flaws), ends, ..Type::new(name, nature, parent) });
        Ok(())
    }

    pub fn define_value(&mut self, record: &Record<'_>, flaws: &mut Flaws<'_>) -> Result<(), Fault> {
        let of = self.find(record.get(Role::Type), &[Nature::State, Nature::Event, Nature::Link], flaws)?;
        let (Type { values, uses, .. }, alias) = (&mut self.types[of], record.alias());
        let (name, extras) = (record.get(Role::Name).into(), record.lend_extras(KeptExtras::new));
        let value = DefinedValue { name, color: color_of(record, flaws), extras };
        if values.insert(alias.into(), value).is_some() {
            flaws.note(Flaw::SecondDefinition, alias);
        }
        uses.iter_mut().for_each(|known| _ = known.values.remove(alias));
        Ok(())
    }

    /// The type as it is used on containers of type `holder`. A link needs the types of its `ends`.
    pub fn draw(
        &mut self,
        of: usize,
        holder: TypeId,
        ends: Option<[TypeId; 2]>,
        timeline: &mut Writer<'_>,
    ) -> Result<DrawnType, Cause> {
        let Type { name, nature, color, uses, .. } = &mut self.types[of];
        if let Some(position) = uses.iter().position(|known| (known.holder, known.ends) == (holder, ends)) {
            return Ok(DrawnType { id: uses[position].id, of, position });
        }
        let kind = match (nature, ends) {
            (_, Some([from, to])) => TypeKind::Link { from, to },
            (Nature::State, _) => TypeKind::State,
            (Nature::Event, _) => TypeKind::Event,
            (Nature::Variable, _) => TypeKind::Variable(*color),
            _ => TypeKind::Container,
        };
        let id = timeline.define_type(holder, kind, name)?;
        uses.push(Use { id, holder, ends, values: HashMap::default() });
        Ok(DrawnType { id, of, position: uses.len() - 1 })
    }

    /// A word that was not defined is its own name.
    pub fn draw_value(
        &mut self,
        of: DrawnType,
        word: &[u8],
        timeline: &mut Writer<'_>,
    ) -> Result<ValueId, Cause> {
        let Type { values, uses, .. } = &mut self.types[of.of];
        let drawn = &mut uses[of.position].values;
        if let Some(&id) = drawn.get(word) {
            return Ok(id);
        }
        let id = match values.get(word) {
            Some(value) => {
                value.extras.lend(|extras| timeline.define_value(of.id, &value.name, value.color, extras))
            }
            None => timeline.define_value(of.id, word, None, Extras::NONE),
        }?;
        drawn.insert(word.into(), id);
        Ok(id)
    }
}
