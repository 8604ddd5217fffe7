//! A row of the table, and what encodes it.

use super::json::FieldsJson;
use crate::timeline::model::Label;
use std::io;
use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Kind {
    State,
    Event,
    Variable,
    Link,
    /// The halves of a link between two parts.
    Send,
    Receive,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::State => "state",
            Self::Event => "event",
            Self::Variable => "variable",
            Self::Link => "link",
            Self::Send => "send",
            Self::Receive => "receive",
        }
    }
}

pub struct Row<'a, E: Encoder> {
    pub kind: Kind,
    pub container: &'a E::ContainerCells,
    pub label: &'a E::LabelCells,
    pub span: Range<u64>,
    pub depth: usize,
    pub value: f64,
    pub target: &'a E::ContainerCells,
    pub fields: FieldsJson<'a>,
}

/// The cells of a container or a label are made once, for all its rows.
pub trait Encoder: Sized {
    type ContainerCells;
    type LabelCells;

    /// Whether it wants each `"` in the fields' JSON twice.
    const DOUBLES_QUOTES: bool;

    fn container_cells(id: u64, parent: &str, name: &str) -> Self::ContainerCells;
    fn label_cells(label: &Label) -> Self::LabelCells;
    fn write(&mut self, row: Row<'_, Self>) -> io::Result<()>;
    fn flush(&mut self) -> io::Result<()>;
    fn finish(&mut self) -> io::Result<()>;
}
