//! A JVM's stacks, by their numbers.

use crate::locks::model::{Frame, SourceLocation, Stack, Wrappers, past_wrappers};
use crate::text::escape::Printable;
use std::collections::HashMap;
use std::rc::Rc;

/// As Java's source spells it: `java.util.List`.
pub fn dotted(name: &[u8]) -> String {
    Printable(name).text().replace('/', ".")
}

#[derive(Default)]
pub struct Stacks(HashMap<u32, Stack>);

impl Stacks {
    /// `method` is its class, a dot and its name.
    pub fn add_frame(
        &mut self,
        stack: u32,
        method: &[u8],
        (file, line): (Option<String>, u32),
        wrappers: &Wrappers,
    ) {
        let function = dotted(method);
        // Where the file is not known, the class is what the line is of.
        let file = file.unwrap_or_else(|| function.rsplit('.').nth(1).unwrap_or_default().into());
        let location = (line > 0).then_some(SourceLocation { file, line });
        let frame = Frame { function: Some(function), location, ..Frame::default() };
        self.0
            .entry(stack)
            .or_default()
            .push(Rc::new(Frame { is_wrapper: wrappers.includes(&frame), ..frame }));
    }

    /// Empty if it is not known.
    pub fn get(&self, stack: u32) -> Stack {
        self.0.get(&stack).cloned().unwrap_or_default()
    }

    /// The innermost that is the program's own, if any is.
    pub fn leading_method(&self, stack: u32) -> Option<&str> {
        past_wrappers(self.0.get(&stack)?).first()?.function.as_deref()
    }
}
