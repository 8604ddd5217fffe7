//! The names of types, values and fields. Each is made printable and interned once, when it is defined.

use super::fields::{FieldList, Fields, distinct_names};
use crate::text::escape::Printable;
use foldhash::HashMap;
use std::rc::Rc;
use tracekit_core::timeline::{Color, Extras, FieldsId, StackField, TypeId, TypeKind, ValueId, ValueKind};

/// What a state, event, link or variable is called. Those of one name, type name and kind share one.
pub struct Label {
    /// These count up from 0.
    pub id: usize,
    pub type_name: Rc<str>,
    /// A variable has its type's.
    pub name: Rc<str>,
    pub kind: ValueKind,
    pub color: Option<Color>,
}

/// The lists are in the order of definition, which is that of the numbers.
pub struct Names {
    field_lists: Vec<Rc<FieldList>>,
    types: Vec<(Rc<str>, TypeKind)>,
    values: Vec<Rc<Label>>,
    labels: HashMap<(Rc<str>, Rc<str>, ValueKind), Rc<Label>>,
}

pub(super) fn readable(name: &[u8]) -> String {
    if name.is_empty() { "(empty)".into() } else { Printable(name).text().into() }
}

impl Names {
    pub(super) fn new() -> Self {
        let (field_lists, values, labels) = Default::default();
        let mut names = Self { field_lists, types: vec![("0".into(), TypeKind::Container)], values, labels };
        names.define_fields(Extras::NONE.fields, &[]);
        names
    }

    pub fn define_fields(&mut self, id: FieldsId, names: &[&[u8]]) {
        let names = distinct_names(names.iter().map(|name| readable(name)).collect(), &[], str::to_owned);
        self.field_lists.push(Rc::new(FieldList {
            id,
            names,
            size_field: None.into(),
            stack_field: None.into(),
        }));
    }

    pub fn define_size_field(&mut self, list: FieldsId, position: usize) {
        self.field_lists[list.0 as usize].size_field.set(Some(position));
    }

    pub fn define_stack_field(&mut self, list: FieldsId, position: usize, kind: StackField) {
        self.field_lists[list.0 as usize].stack_field.set(Some((position, kind)));
    }

    pub fn define_type(&mut self, kind: TypeKind, name: &[u8]) {
        self.types.push((readable(name).into(), kind));
    }

    pub fn define_value(&mut self, of: TypeId, name: &[u8], color: Option<Color>, kind: ValueKind) {
        let label = self.intern(of, readable(name).into(), color, kind);
        self.values.push(label);
    }

    #[inline]
    pub(super) fn fields<'a>(&'a self, extras: Extras<'a>) -> Fields<'a> {
        Fields { list: &self.field_lists[extras.fields.0 as usize], values: extras.values }
    }

    #[inline]
    pub(super) fn value(&self, value: ValueId) -> &Rc<Label> {
        &self.values[value.0 as usize - 1]
    }

    pub(super) fn type_name(&self, of: TypeId) -> Rc<str> {
        self.types[of.0 as usize].0.clone()
    }

    pub(super) fn variable(&mut self, of: TypeId) -> Rc<Label> {
        let color = if let TypeKind::Variable(color) = self.types[of.0 as usize].1 { color } else { None };
        self.intern(of, self.type_name(of), color, ValueKind::Plain)
    }

    fn intern(&mut self, of: TypeId, name: Rc<str>, color: Option<Color>, kind: ValueKind) -> Rc<Label> {
        let (id, type_name) = (self.labels.len(), self.type_name(of));
        let entry = self.labels.entry((type_name.clone(), name.clone(), kind));
        entry.or_insert_with(|| Rc::new(Label { id, type_name, name, kind, color })).clone()
    }
}

/// The entry for a label in a table that is indexed by their ids.
#[inline]
pub fn entry_for<'a, T>(table: &'a mut Vec<Option<T>>, label: &Label) -> &'a mut Option<T> {
    if table.len() <= label.id {
        table.resize_with(label.id + 1, || None);
    }
    &mut table[label.id]
}
