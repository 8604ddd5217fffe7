//! Turns the frames at an address into a location of a call tree, and a stack into text.

use super::call_tree::{CallTree, Function, Location, LocationId, NodeId};
use super::demangle::demangle;
use super::frame::{Frame, GUESS_MARK};
use super::module::Module;
use crate::text::escape::Printable;
use std::rc::Rc;
use tracekit_core::text::TextBuilder;

/// Stands for the frames that an unwinder could not reach.
pub const CUT_LABEL: &str = "(stack cut)";

impl CallTree {
    /// `source` is what names the address, with its own address for that.
    pub(super) fn location_in(
        &mut self,
        mapping: Option<u32>,
        address: u64,
        source: Option<(Rc<Module>, u64)>,
    ) -> LocationId {
        let (frames, is_guess) = match &source {
            Some((module, own)) => {
                (module.frames(*own), module.symbol(*own).is_some_and(|symbol| symbol.is_guess(*own)))
            }
            None => (vec![Frame { function: None, location: None }], false),
        };
        self.location_of(mapping, address, &frames, is_guess)
    }

    pub(super) fn location_of(
        &mut self,
        mapping: Option<u32>,
        address: u64,
        frames: &[Frame<'_>],
        is_guess: bool,
    ) -> LocationId {
        let line_of = |frame: &Frame<'_>| {
            let name = match (
                frame.function,
                mapping.and_then(|mapping| self.mappings[mapping].id.path.file_name()),
            ) {
                (Some(name), _) => {
                    format!("{}{}", Printable(&demangle(name)), if is_guess { GUESS_MARK } else { "" })
                }
                (None, Some(file)) => format!("(unknown in {})", Printable(file.as_encoded_bytes())),
                (None, None) => "(unknown)".into(),
            };
            let text = |bytes: Option<&[u8]>| Printable(bytes.unwrap_or_default()).text().into();
            let (mangled_name, file) =
                (text(frame.function), text(frame.location.map(|location| location.file)));
            let function = self.functions.intern(Function { name: name.into(), mangled_name, file });
            (function, frame.location.map_or(0, |location| location.line))
        };
        let lines = frames.iter().map(line_of).collect();
        self.locations.intern(Location { mapping, address, lines })
    }

    /// Such as `push (list.h:7) <- main (a.c:12)`.
    pub(super) fn write_stack(&self, node: NodeId, out: &mut TextBuilder<'_>) {
        for (position, (function, line)) in self.lines(self.path(node)).enumerate() {
            out.text(if position == 0 { "" } else { " <- " }).text(&*function.name);
            if let (Some(file), 1..) = (function.file.rsplit(['/', '\\']).next(), line) {
                out.text(" (").text(file).text(":").decimal(line.into()).text(")");
            }
        }
    }
}
