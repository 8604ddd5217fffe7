//! The timeline behind every [`Drawing`]. It keeps names, and whatever has begun and not yet ended.

use super::{Container, Drawing, Event, Fields, Label, Level, OpenState, State, Totals};
use crate::window::changed;
use foldhash::HashMap;
use std::io::{self, Write};
use std::rc::Rc;
use tracekit_analysis::diagnostics::write_failure;
use tracekit_analysis::text::escape::Printable;
use tracekit_analysis::text::time::NANOSECONDS_PER_SECOND;
use tracekit_core::Cause;
use tracekit_core::timeline::{
    At, Color, Extras, FieldsId, LinkHalf, StateChange, Timeline, TypeId, TypeKind, ValueId, VariableChange,
    Warnings,
};

const DEPTH_LIMIT: usize = 1 << 19;

pub struct Resolver<'a> {
    drawing: &'a mut dyn Drawing,
    out: &'a mut dyn Write,
    names: Names,
    containers: HashMap<u32, Alive>,
    /// By key.
    links: HashMap<u32, (Rc<Container>, u64, Fields)>,
    totals: Totals,
}

/// The lists are in the order of definition, which is that of the numbers.
struct Names {
    field_lists: Vec<Rc<[String]>>,
    types: Vec<(Rc<str>, TypeKind)>,
    values: Vec<Rc<Label>>,
    labels: HashMap<(Rc<str>, String), Rc<Label>>,
}

struct Alive {
    container: Rc<Container>,
    stacks: Vec<(TypeId, Vec<OpenState>)>,
    variables: Vec<Variable>,
}

struct Variable {
    of: TypeId,
    label: Rc<Label>,
    since: u64,
    value: f64,
    fields: Fields,
}

fn readable(name: &[u8]) -> String {
    if name.is_empty() { "(empty)".into() } else { Printable(name).text().into() }
}

impl Names {
    fn fields(&self, extras: Extras<'_>) -> Fields {
        Fields::new(&self.field_lists[extras.fields.0 as usize], extras)
    }

    fn value(&self, value: ValueId) -> &Rc<Label> {
        &self.values[value.0 as usize - 1]
    }

    fn label(&mut self, of: TypeId, name: String, color: Option<Color>) -> Rc<Label> {
        let (id, type_name) = (self.labels.len(), self.types[of.0 as usize].0.clone());
        let entry = self.labels.entry((type_name.clone(), name.clone()));
        entry.or_insert_with(|| Rc::new(Label { id, type_name, name, color })).clone()
    }

    fn variable_label(&mut self, of: TypeId) -> Rc<Label> {
        let (name, kind) = &self.types[of.0 as usize];
        self.label(of, name.to_string(), if let TypeKind::Variable(color) = kind { *color } else { None })
    }
}

impl Alive {
    fn new(container: Container) -> Self {
        Self { container: Rc::new(container), stacks: Vec::new(), variables: Vec::new() }
    }
}

impl Variable {
    fn until<'a>(&'a self, end: u64, container: &'a Rc<Container>) -> Level<'a> {
        let Self { of, ref label, since, value, ref fields } = *self;
        Level { container, of, label, span: since..end, value, fields }
    }
}

impl Totals {
    fn include(&mut self, time: u64) {
        let span = self.span.get_or_insert(time..time);
        *span = span.start.min(time)..span.end.max(time);
    }
}

impl<'a> Resolver<'a> {
    pub fn new(drawing: &'a mut dyn Drawing, out: &'a mut dyn Write) -> Self {
        let root = Container {
            id: 0,
            name: "0".into(),
            type_name: "0".into(),
            parent: None,
            fields: Fields::default(),
            has_ended: false.into(),
        };
        let names = Names {
            field_lists: vec![Rc::default()],
            types: vec![(root.type_name.clone(), TypeKind::Container)],
            values: Vec::new(),
            labels: HashMap::default(),
        };
        let containers = [(0, Alive::new(root))].into_iter().collect();
        Self { drawing, out, names, containers, links: HashMap::default(), totals: Totals::default() }
    }

    pub fn finish(self) -> io::Result<()> {
        self.drawing.finish(self.out, &self.totals)
    }

    fn container(&self, id: u32) -> Result<Rc<Container>, Cause> {
        self.containers.get(&id).map(|alive| alive.container.clone()).ok_or(Cause::UnknownHandle)
    }
}

impl Timeline for Resolver<'_> {
    fn ticks_per_second(&self) -> u64 {
        NANOSECONDS_PER_SECOND
    }

    fn needs_ordered_link_ends(&self) -> bool {
        false
    }

    fn define_fields(&mut self, _: FieldsId, names: &[&[u8]]) -> Result<(), Cause> {
        self.names.field_lists.push(names.iter().map(|name| readable(name)).collect());
        Ok(())
    }

    fn define_type(&mut self, _: TypeId, _: TypeId, kind: TypeKind, name: &[u8]) -> Result<(), Cause> {
        self.names.types.push((readable(name).into(), kind));
        Ok(())
    }

    fn define_value(
        &mut self,
        _: ValueId,
        (of, _): (TypeId, TypeKind),
        name: &[u8],
        color: Option<Color>,
        _: Extras<'_>,
    ) -> Result<(), Cause> {
        let label = self.names.label(of, readable(name), color);
        self.names.values.push(label);
        Ok(())
    }

    fn create_container(
        &mut self,
        at: At,
        parent: u32,
        name: &[u8],
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        let container = Container {
            id: at.container,
            name: readable(name),
            type_name: self.names.types[at.of.0 as usize].0.clone(),
            parent: Some(self.container(parent)?).filter(|parent| parent.id != 0),
            fields: self.names.fields(extras),
            has_ended: false.into(),
        };
        self.drawing.begin_container(self.out, &container).map_err(write_failure)?;
        self.containers.insert(at.container, Alive::new(container));
        self.totals.containers += 1;
        Ok(())
    }

    fn destroy_container(&mut self, at: At) -> Result<(), Cause> {
        let Alive { container, variables, .. } =
            self.containers.remove(&at.container).ok_or(Cause::UnknownHandle)?;
        for variable in variables {
            self.totals.include(at.time);
            self.drawing.level(self.out, &variable.until(at.time, &container)).map_err(write_failure)?;
        }
        container.has_ended.set(true);
        self.drawing.end_container(&container);
        Ok(())
    }

    fn state(&mut self, at: At, change: StateChange, extras: Extras<'_>) -> Result<(), Cause> {
        let Alive { container, stacks, .. } =
            self.containers.get_mut(&at.container).ok_or(Cause::UnknownHandle)?;
        let position = stacks.iter().position(|stack| stack.0 == at.of).unwrap_or_else(|| {
            stacks.push((at.of, Vec::new()));
            stacks.len() - 1
        });
        let (stack, fields, of) = (&mut stacks[position].1, self.names.fields(extras), at.of);
        match change {
            StateChange::Push(_) if stack.len() >= DEPTH_LIMIT => return Err(Cause::DeepStack),
            StateChange::Push(value) | StateChange::Set(value) => {
                let own = OpenState {
                    label: self.names.value(value).clone(),
                    start: at.time,
                    fields,
                    nested_time: 0,
                };
                let state = State { container, of, around: stack, own: &own };
                self.drawing.begin_state(self.out, &state).map_err(write_failure)?;
                stack.push(own);
                self.totals.states += 1;
            }
            StateChange::Pop => {
                let own = stack.pop().ok_or(Cause::EmptyStack)?;
                let state = State { container, of, around: stack, own: &own };
                self.drawing.end_state(self.out, &state, at.time, &fields).map_err(write_failure)?;
                if let Some(outer) = stack.last_mut() {
                    outer.nested_time += at.time - own.start;
                }
            }
            StateChange::Reset => return Ok(()),
        }
        self.totals.include(at.time);
        Ok(())
    }

    fn event(&mut self, at: At, value: ValueId, extras: Extras<'_>) -> Result<(), Cause> {
        self.totals.include(at.time);
        self.totals.events += 1;
        let (container, label) = (&self.container(at.container)?, self.names.value(value));
        let event = Event { container, label, time: at.time, fields: self.names.fields(extras) };
        self.drawing.event(self.out, &event).map_err(write_failure)
    }

    fn variable(
        &mut self,
        at: At,
        change: VariableChange,
        amount: f64,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.totals.include(at.time);
        let Alive { container, variables, .. } =
            self.containers.get_mut(&at.container).ok_or(Cause::UnknownHandle)?;
        let fields = self.names.fields(extras);
        let Some(variable) = variables.iter_mut().find(|variable| variable.of == at.of) else {
            let label = self.names.variable_label(at.of);
            variables.push(Variable { of: at.of, label, since: at.time, value: amount, fields });
            return Ok(());
        };
        // Changes at one instant count as one.
        if at.time > variable.since {
            self.drawing.level(self.out, &variable.until(at.time, container)).map_err(write_failure)?;
        }
        (variable.since, variable.value, variable.fields) =
            (at.time, changed(variable.value, change, amount), fields);
        Ok(())
    }

    fn link(&mut self, at: At, half: LinkHalf, extras: Extras<'_>) -> Result<(), Cause> {
        self.totals.include(at.time);
        let (container, fields) = (self.container(half.endpoint)?, self.names.fields(extras));
        if !half.is_end {
            self.links.insert(half.key, (container, at.time, fields));
            return Ok(());
        }
        let label = self.names.value(half.value);
        let end = Event { container: &container, label, time: at.time, fields };
        let (container, time, fields) = self.links.remove(&half.key).ok_or(Cause::UnknownHandle)?;
        self.totals.links += 1;
        self.drawing
            .link(self.out, &Event { container: &container, label, time, fields }, &end)
            .map_err(write_failure)
    }

    fn flush(&mut self, _: &mut Warnings) -> Result<(), Cause> {
        Ok(())
    }
}
