//! Call stacks.

use std::fmt;
use std::rc::Rc;

/// Innermost first.
pub type Stack = Vec<Rc<Frame>>;

/// A call. It displays as `function (file:line)`.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Frame {
    /// Demangled, and with its parameters if its language has them in names.
    pub function: Option<String>,
    pub location: Option<SourceLocation>,
    pub module: Option<Rc<str>>,
    /// The return address, as the module's file has it. Only native code has one.
    pub address: Option<u64>,
    /// Part of a standard library's way to a lock function, which says nothing about the program.
    pub is_standard_library: bool,
    /// Of a function that takes or makes a lock for its caller.
    pub is_wrapper: bool,
    /// For a frame with no name in a stripped module, a sentence that says what would name it.
    pub missing_debug_file: Option<Rc<str>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceLocation {
    pub file: String,
    pub line: u32,
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn leading_wrappers(stack: &[Rc<Frame>]) -> usize {
    stack.iter().take_while(|frame| frame.is_wrapper).count()
}

/// The innermost frames, up to the first that is no wrapper.
pub fn through_wrappers(stack: &[Rc<Frame>]) -> &[Rc<Frame>] {
    &stack[..stack.len().min(leading_wrappers(stack) + 1)]
}

/// From the first frame that is no wrapper, if there is one.
pub fn past_wrappers(stack: &[Rc<Frame>]) -> &[Rc<Frame>] {
    Some(&stack[leading_wrappers(stack)..]).filter(|rest| !rest.is_empty()).unwrap_or(stack)
}

impl Frame {
    /// Without parameters. For a frame with no symbol, the module and address.
    pub fn title(&self) -> String {
        self.function.as_deref().map_or_else(|| self.place(), |function| without_parameters(function).into())
    }

    /// The module and address, which are the same in every run.
    pub fn place(&self) -> String {
        match (&self.module, self.address) {
            (Some(module), Some(address)) => format!("{}+{address:#x}", file_name(module)),
            (None, Some(address)) => format!("{address:#x}"),
            (_, None) => "(unknown)".into(),
        }
    }

    pub fn is_in(&self, library: &str) -> bool {
        self.module.as_deref().is_some_and(|module| file_name(module).starts_with(library))
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title())?;
        match &self.location {
            Some(SourceLocation { file, line }) => write!(f, " ({}:{line})", file_name(file)),
            None => Ok(()),
        }
    }
}

fn without_parameters(function: &str) -> &str {
    let bare = function.split(" [clone ").next().unwrap_or(function).trim_end_matches(" const");
    let mut depth = 0;
    let opening = bare.bytes().rposition(|byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth == 0
    });
    // DWARF calls a lambda `operator()`, with no parameters.
    let is_list =
        |&at: &usize| at > 0 && bare.ends_with(')') && bare[..at].rsplit("::").next() != Some("operator");
    opening.filter(is_list).map_or(bare, |at| &bare[..at])
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_title_loses_its_parameters_but_not_the_call_operators_brackets() {
        let names = ["f(int (*)()) const", "operator()", "A::operator()(int)", "new_operator()", "main"];
        assert_eq!(
            names.map(super::without_parameters),
            ["f", "operator()", "A::operator()", "new_operator", "main"]
        );
    }
}
