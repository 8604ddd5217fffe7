//! Lists of fields, types and values.

use super::state::{Container, ContainerType, TimelineWriter, Track, Type};
use crate::Cause;
use crate::timeline::kinds::ValueKind;
use crate::timeline::output::Timeline;
use crate::timeline::types::{Color, Extras, FieldsId, MAX_EXTRA_FIELDS, TypeId, TypeKind, ValueId};

impl<T: Timeline> TimelineWriter<T> {
    /// Defines a list of 1 to [`MAX_EXTRA_FIELDS`] extra fields, for use on any record.
    pub fn define_fields(&mut self, names: &[&[u8]]) -> Result<FieldsId, Cause> {
        if !(1..=MAX_EXTRA_FIELDS).contains(&names.len()) {
            return Err(Cause::BadExtras);
        }
        let id = FieldsId(self.field_counts.next_index()?);
        self.field_counts.reserve(1)?;
        self.output.define_fields(id, names)?;
        self.field_counts.push(names.len() as u8)?;
        Ok(id)
    }

    /// Says that on a link, the field at `position` of `list` is the size of a message in bytes.
    pub fn define_size_field(&mut self, list: FieldsId, position: usize) -> Result<(), Cause> {
        if position >= usize::from(*self.field_counts.get(list.0 as usize).ok_or(Cause::UnknownHandle)?) {
            return Err(Cause::BadExtras);
        }
        self.output.define_size_field(list, position);
        Ok(())
    }

    /// Defines a type whose instances live in containers of type `parent`. The ends of a link type
    /// are container types at or below `parent`.
    pub fn define_type(&mut self, parent: TypeId, kind: TypeKind, name: &[u8]) -> Result<TypeId, Cause> {
        self.container_type(parent)?;
        if let TypeKind::Link { from, to } = kind {
            self.check_link_types(parent, [from, to])?;
        }
        // ViTE knows neither variables on the root, nor links that start or end there.
        let is_root_variable = parent == TypeId::ROOT && matches!(kind, TypeKind::Variable(_));
        if is_root_variable
            || matches!(
                kind,
                TypeKind::Link { from: TypeId::ROOT, .. } | TypeKind::Link { to: TypeId::ROOT, .. }
            )
        {
            return Err(Cause::WrongType);
        }
        let id = TypeId(self.types.next_index()?);
        // All the room comes first, so that running out of it changes nothing.
        self.types.reserve(1)?;
        let position = match kind {
            TypeKind::Container => self.container_types.reserve(1).and(self.container_types.next_index())?,
            _ => self.reserve_track(parent)?,
        };
        self.output.define_type(id, parent, kind, name)?;
        match kind {
            TypeKind::Container => self.container_types.push(ContainerType::new(self.heap()))?,
            _ => self.add_track(parent, id)?,
        }
        self.types.push(Type { kind, parent, position })?;
        Ok(id)
    }

    /// Defines a value of a state, event or link type.
    pub fn define_value(
        &mut self,
        of: TypeId,
        name: &[u8],
        color: Option<Color>,
        extras: Extras<'_>,
    ) -> Result<ValueId, Cause> {
        self.define_value_of_kind(of, name, color, extras, ValueKind::Plain)
    }

    /// Defines a value that outputs treat specially, such as a wait for a lock. The kind must suit the type.
    pub fn define_value_of_kind(
        &mut self,
        of: TypeId,
        name: &[u8],
        color: Option<Color>,
        extras: Extras<'_>,
        kind: ValueKind,
    ) -> Result<ValueId, Cause> {
        self.check_extras(extras)?;
        let type_kind = self.type_of(of)?.kind;
        if !kind.suits(type_kind) {
            return Err(Cause::WrongType);
        }
        let id = ValueId(self.value_types.next_index()?);
        self.value_types.reserve(1)?;
        self.output.define_value_of_kind(id, (of, type_kind), name, color, extras, kind)?;
        self.value_types.push(of)?;
        Ok(id)
    }

    /// Makes room for another track in each container of type `holder`, and returns its position.
    fn reserve_track(&mut self, holder: TypeId) -> Result<u32, Cause> {
        self.for_each_instance(holder, |container| container.tracks.reserve(1))?;
        let track_types = &mut self.members(holder)?.track_types;
        track_types.reserve(1).and(track_types.next_index())
    }

    fn add_track(&mut self, holder: TypeId, of: TypeId) -> Result<(), Cause> {
        self.for_each_instance(holder, |container| container.tracks.push(Track::new(container.created, of)))?;
        self.members(holder)?.track_types.push(of)
    }

    fn for_each_instance(
        &mut self,
        of: TypeId,
        mut each: impl FnMut(&mut Container) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let position = self.container_type(of)?.position;
        let members = self.container_types.get(position as usize).ok_or(Cause::UnknownHandle)?;
        members.instances.iter().try_for_each(|id| each(self.containers.get_mut(id.0)?))
    }

    fn check_link_types(&self, holder: TypeId, ends: [TypeId; 2]) -> Result<(), Cause> {
        for mut end in ends {
            while end != holder {
                let parent = self.container_type(end)?.parent;
                end = Some(parent).filter(|&parent| parent != end).ok_or(Cause::WrongType)?;
            }
        }
        Ok(())
    }
}
