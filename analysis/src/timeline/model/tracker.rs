//! Follows a timeline's records, and keeps whatever has begun and not yet ended.

use super::containers::Container;
use super::fields::OwnedFields;
use super::names::{Names, readable};
use super::records::{Event, Interval, Link, LinkStart, Totals};
use super::stacks::{OpenState, Stack, Stacks, Transition};
use crate::diagnostics::Warn;
use crate::text::time::NANOSECONDS_PER_SECOND;
use crate::timeline::sum::Sum;
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::rc::Rc;
use tracekit_core::Cause;
use tracekit_core::timeline::{At, Extras, LinkHalf, StateChange, TypeId, ValueId, VariableChange};

const DEPTH_LIMIT: usize = 1 << 19;

/// An output passes each record to the method of the same name, and writes what that returns. Time is in order only
/// within one container and type. `T` is the output's own data on each open state.
pub struct Model<T = ()> {
    pub ticks_per_second: u64,
    pub names: Names,
    pub totals: Totals,
    warn: Warn,
    /// Those that are alive.
    containers: HashMap<u32, Rc<Container>>,
    stacks: Stacks<T>,
    /// The state that ended last, for its `Transition` to refer to.
    ended: Option<OpenState<T>>,
    /// By container and type. Each has its current interval, whose end is not yet known.
    variables: BTreeMap<(u32, u32), (Sum, Interval)>,
    /// By key.
    links: HashMap<u32, LinkStart>,
}

/// The methods of `Timeline` that only concern the output's field `model`.
macro_rules! forward_definitions {
    () => {
        fn ticks_per_second(&self) -> u64 {
            self.model.ticks_per_second
        }

        fn needs_ordered_link_ends(&self) -> bool {
            false
        }

        fn define_fields(&mut self, id: FieldsId, names: &[&[u8]]) -> Result<(), Cause> {
            self.model.names.define_fields(id, names);
            Ok(())
        }

        fn define_size_field(&mut self, list: FieldsId, position: usize) {
            self.model.names.define_size_field(list, position);
        }

        fn define_stack_field(
            &mut self,
            list: FieldsId,
            position: usize,
            kind: tracekit_core::timeline::StackField,
        ) {
            self.model.names.define_stack_field(list, position, kind);
        }

        fn define_type(&mut self, _: TypeId, _: TypeId, kind: TypeKind, name: &[u8]) -> Result<(), Cause> {
            self.model.names.define_type(kind, name);
            Ok(())
        }

        fn define_value(
            &mut self,
            id: ValueId,
            of: (TypeId, TypeKind),
            name: &[u8],
            color: Option<Color>,
            extras: Extras<'_>,
        ) -> Result<(), Cause> {
            self.define_value_of_kind(id, of, name, color, extras, ValueKind::Plain)
        }

        fn define_value_of_kind(
            &mut self,
            _: ValueId,
            (of, _): (TypeId, TypeKind),
            name: &[u8],
            color: Option<Color>,
            _: Extras<'_>,
            kind: ValueKind,
        ) -> Result<(), Cause> {
            self.model.names.define_value(of, name, color, kind);
            Ok(())
        }
    };
}
pub(crate) use forward_definitions;

impl<T: Default> Model<T> {
    pub fn new(ticks_per_second: u64, warn: &Warn) -> Result<Self, Cause> {
        if ticks_per_second == 0 {
            return Err(Cause::BadRate);
        }
        let names = Names::new();
        let root = Container {
            id: 0,
            name: "0".into(),
            type_name: names.type_name(TypeId::ROOT),
            parent: None,
            fields: None,
        };
        Ok(Self {
            ticks_per_second,
            names,
            totals: Totals::default(),
            warn: warn.clone(),
            containers: [(0, Rc::new(root))].into_iter().collect(),
            stacks: Stacks::new(),
            ended: None,
            variables: BTreeMap::new(),
            links: HashMap::default(),
        })
    }

    /// A record's time in nanoseconds, which from now on is within the totals.
    #[inline]
    fn time_of(&mut self, at: At) -> u64 {
        let time = match self.ticks_per_second {
            NANOSECONDS_PER_SECOND => at.time,
            rate => (u128::from(at.time) * u128::from(NANOSECONDS_PER_SECOND) / u128::from(rate))
                .try_into()
                .unwrap_or(u64::MAX),
        };
        self.totals.include(time);
        time
    }

    #[inline]
    fn container(&self, id: u32) -> Result<&Rc<Container>, Cause> {
        self.containers.get(&id).ok_or(Cause::UnknownHandle)
    }

    pub fn is_alive(&self, container: &Container) -> bool {
        self.containers.contains_key(&container.id)
    }

    pub fn create_container(
        &mut self,
        at: At,
        parent: u32,
        name: &[u8],
        extras: Extras<'_>,
    ) -> Result<&Rc<Container>, Cause> {
        let fields = Some(self.names.fields(extras)).filter(|fields| !fields.is_empty());
        let container = Container {
            id: at.container,
            name: readable(name).into(),
            type_name: self.names.type_name(at.of),
            parent: Some(self.container(parent)?.clone()).filter(|parent| parent.id != 0),
            fields: fields.map(|fields| Box::new(OwnedFields::new(fields))),
        };
        self.totals.containers += 1;
        Ok(self.containers.entry(at.container).or_insert(Rc::new(container)))
    }

    /// Returns the last interval of each of its variables.
    pub fn destroy_container(&mut self, at: At) -> Result<Vec<Interval>, Cause> {
        self.containers.remove(&at.container).ok_or(Cause::UnknownHandle)?;
        let variables = self.variables.extract_if((at.container, 0)..=(at.container, u32::MAX), |_, _| true);
        let mut intervals: Vec<_> = variables.map(|(_, (_, interval))| interval).collect();
        intervals.iter_mut().for_each(|interval| interval.span.end = self.time_of(at));
        Ok(intervals)
    }

    /// Returns nothing for a reset, since the states have been popped by then.
    #[inline(always)]
    pub fn state<'a>(
        &'a mut self,
        at: At,
        change: StateChange,
        extras: Extras<'a>,
    ) -> Result<Option<Transition<'a, T>>, Cause> {
        let pushed = match change {
            StateChange::Push(value) | StateChange::Set(value) => Some(value),
            StateChange::Pop => None,
            StateChange::Reset => return Ok(None),
        };
        let time = self.time_of(at);
        let Stack { container, states } = self.stacks.get(at, &self.containers)?;
        let (own, around) = match pushed {
            Some(_) if states.len() >= DEPTH_LIMIT => return Err(too_deep(states, container, &self.warn)),
            Some(value) => {
                let label = self.names.value(value).clone();
                states.push(OpenState { label, start: time, nested_time: 0, data: T::default() });
                self.totals.states += 1;
                states.split_last_mut().ok_or(Cause::EmptyStack)?
            }
            None => {
                let own = self.ended.insert(states.pop().ok_or(Cause::EmptyStack)?);
                if let Some(outer) = states.last_mut() {
                    outer.nested_time += time - own.start;
                }
                (own, &mut states[..])
            }
        };
        let fields = self.names.fields(extras);
        Ok(Some(Transition { is_end: pushed.is_none(), container, of: at.of, time, fields, around, own }))
    }

    #[inline]
    pub fn event<'a>(&'a mut self, at: At, value: ValueId, extras: Extras<'a>) -> Result<Event<'a>, Cause> {
        let time = self.time_of(at);
        self.totals.events += 1;
        let (label, fields) = (self.names.value(value), self.names.fields(extras));
        Ok(Event { container: self.container(at.container)?, label, time, fields })
    }

    /// Returns the interval that this change ends. Changes at one instant count as one.
    pub fn variable(
        &mut self,
        at: At,
        change: VariableChange,
        amount: f64,
        extras: Extras<'_>,
    ) -> Result<Option<Interval>, Cause> {
        let (time, fields) = (self.time_of(at), OwnedFields::new(self.names.fields(extras)));
        let Some((sum, current)) = self.variables.get_mut(&(at.container, at.of.0)) else {
            let (container, mut sum) = (self.container(at.container)?.clone(), Sum::default());
            sum.change(change, amount);
            let label = self.names.variable(at.of);
            let first =
                Interval { container, of: at.of, label, span: time..time, value: sum.value(), fields };
            self.variables.insert((at.container, at.of.0), (sum, first));
            return Ok(None);
        };
        sum.change(change, amount);
        let (container, label) = (current.container.clone(), current.label.clone());
        let next = Interval { container, of: at.of, label, span: time..time, value: sum.value(), fields };
        current.span.end = time;
        Ok(Some(std::mem::replace(current, next)).filter(|ended| !ended.span.is_empty()))
    }

    /// Returns the link that this half ends.
    pub fn link<'a>(
        &'a mut self,
        at: At,
        half: LinkHalf,
        extras: Extras<'a>,
    ) -> Result<Option<Link<'a>>, Cause> {
        let (time, fields) = (self.time_of(at), self.names.fields(extras));
        let container = self.containers.get(&half.endpoint).ok_or(Cause::UnknownHandle)?;
        if !half.is_end {
            self.links.insert(
                half.key,
                LinkStart { container: container.clone(), time, fields: OwnedFields::new(fields) },
            );
            return Ok(None);
        }
        let start = self.links.remove(&half.key).ok_or(Cause::UnknownHandle)?;
        self.totals.links += 1;
        Ok(Some(Link { start, end: Event { container, label: self.names.value(half.value), time, fields } }))
    }
}

/// Names the state that fills most of the stack.
#[cold]
fn too_deep<T>(states: &[OpenState<T>], container: &Container, warn: &Warn) -> Cause {
    let mut counts = BTreeMap::<&str, usize>::new();
    states.iter().for_each(|state| *counts.entry(&state.label.name).or_default() += 1);
    if let Some((name, count)) = counts.into_iter().max_by_key(|entry| entry.1) {
        warn(format_args!(
            "\"{name}\" is open {count} times at once on {}; is its end missing?",
            container.name
        ));
    }
    Cause::DeepStack
}
