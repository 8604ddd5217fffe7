//! The macros that are written, and how to find them again.

use crate::syntax::lexer::{Source, Token};

pub const CALL: &str = "TK_TRACE_CALL";
pub const ENTER: &str = "TK_TRACE_ENTER";
pub const RESULT: &str = "TK_TRACE_RESULT";
/// Ends each directive that is ours.
pub const MARK: &str = "/* tracekit instrument */";

/// The `;` of a statement `H5TRACE<digits>(...);` that starts a line.
pub fn hdf5_macro_end<'s, 'a>(
    source: &'s Source<'a>,
    token: &Token<'_>,
    name: &str,
) -> Option<&'s Token<'a>> {
    let count = token.text.strip_prefix(name).filter(|count| !count.is_empty())?;
    source.indent(token).filter(|_| count.bytes().all(|digit| digit.is_ascii_digit()))?;
    source.statement_end(token)
}
