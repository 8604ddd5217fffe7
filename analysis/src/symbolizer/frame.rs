//! What the symbolizer says of a code address.

use crate::text::escape::Printable;
use std::fmt;

/// Follows a name that may be wrong for the address.
pub const GUESS_MARK: &str = " (guess)";

/// A function at an address. An address in inlined code has several. In memory, a NUL follows each of its strings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame<'a> {
    /// As the compiler spelled it.
    pub function: Option<&'a [u8]>,
    pub location: Option<SourceLocation<'a>>,
}

/// It displays as `file:line`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SourceLocation<'a> {
    pub file: &'a [u8],
    /// 0 for code that the compiler gave to no line.
    pub line: u32,
}

impl fmt::Display for SourceLocation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", Printable(self.file), self.line)
    }
}
