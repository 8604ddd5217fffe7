//! Outputs that want whole things with their names, where a `Timeline` gets halves and numbers. The [`Resolver`]
//! makes the one from the other. All times are in nanoseconds.

mod csv;
mod fields;
mod perfetto;
mod resolver;
mod svg;

pub use csv::Csv;
pub use fields::{Field, Fields};
pub use perfetto::Perfetto;
pub use resolver::Resolver;
pub use svg::Svg;

use std::cell::Cell;
use std::io::{self, Write};
use std::ops::Range;
use std::rc::Rc;
use tracekit_core::timeline::{Color, TypeId};

/// The instant with which a recorder marks a gap. Its field `count` says how many are missing.
pub const LOST_EVENTS: &str = "lost events";

pub struct Container {
    /// No other has it. The root's is 0.
    pub id: u32,
    pub name: String,
    pub type_name: Rc<str>,
    /// None for the root and its children.
    pub parent: Option<Rc<Container>>,
    pub fields: Fields,
    pub has_ended: Cell<bool>,
}

impl Container {
    /// From the outermost down to this one.
    pub fn lineage(&self) -> Vec<&Self> {
        let mut lineage: Vec<_> =
            std::iter::successors(Some(self), |child| child.parent.as_deref()).collect();
        lineage.reverse();
        lineage
    }
}

/// `/outer/inner`, or `/` for the top.
pub fn path_of(container: Option<&Container>) -> String {
    let names: Vec<_> = container.into_iter().flat_map(Container::lineage).map(|each| &*each.name).collect();
    format!("/{}", names.join("/"))
}

/// What a state, event, link or variable is called. Those that are called the same share one.
pub struct Label {
    /// These count up from 0.
    pub id: usize,
    pub type_name: Rc<str>,
    /// A variable has its type's.
    pub name: String,
    pub color: Option<Color>,
}

pub struct OpenState {
    pub label: Rc<Label>,
    pub start: u64,
    pub fields: Fields,
    /// The time in states directly inside it, so far.
    pub nested_time: u64,
}

/// A state, at its beginning or its end.
pub struct State<'a> {
    pub container: &'a Rc<Container>,
    /// Each type has its own stack.
    pub of: TypeId,
    /// Outermost first.
    pub around: &'a [OpenState],
    pub own: &'a OpenState,
}

pub struct Event<'a> {
    pub container: &'a Rc<Container>,
    pub label: &'a Rc<Label>,
    pub time: u64,
    pub fields: Fields,
}

/// A span in which a variable keeps one value.
pub struct Level<'a> {
    pub container: &'a Rc<Container>,
    pub of: TypeId,
    pub label: &'a Rc<Label>,
    pub span: Range<u64>,
    pub value: f64,
    pub fields: &'a Fields,
}

/// What a timeline had in all.
#[derive(Default)]
pub struct Totals {
    /// From the first state, event, value or link to the last.
    pub span: Option<Range<u64>>,
    pub containers: u64,
    pub states: u64,
    pub events: u64,
    pub links: u64,
}

/// Time is in order only within one container and type. A link may come after its first container has gone.
#[allow(unused_variables, reason = "most outputs need only some of these")]
pub trait Drawing {
    /// False if all is written by `finish`.
    fn writes_as_it_goes(&self) -> bool {
        false
    }

    fn begin_container(&mut self, out: &mut dyn Write, container: &Container) -> io::Result<()> {
        Ok(())
    }

    fn end_container(&mut self, container: &Container) {}

    fn begin_state(&mut self, out: &mut dyn Write, state: &State<'_>) -> io::Result<()> {
        Ok(())
    }

    /// `fields` are those that came with the end.
    fn end_state(
        &mut self,
        out: &mut dyn Write,
        state: &State<'_>,
        end: u64,
        fields: &Fields,
    ) -> io::Result<()>;

    fn event(&mut self, out: &mut dyn Write, event: &Event<'_>) -> io::Result<()> {
        Ok(())
    }

    fn level(&mut self, out: &mut dyn Write, level: &Level<'_>) -> io::Result<()> {
        Ok(())
    }

    fn link(&mut self, out: &mut dyn Write, start: &Event<'_>, end: &Event<'_>) -> io::Result<()> {
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn Write, totals: &Totals) -> io::Result<()> {
        Ok(())
    }
}

/// The entry for a label in a table that is indexed by them.
pub fn entry_for<'a, T>(table: &'a mut Vec<Option<T>>, label: &Label) -> &'a mut Option<T> {
    if table.len() <= label.id {
        table.resize_with(label.id + 1, || None);
    }
    &mut table[label.id]
}
