//! Refuses nesting that no compiler takes, and that would cost time by its square.

use super::lexer::{Source, nesting};
use super::outline::Conditional;
use crate::problem::Problem;

/// C promises 63 of each, and Clang stops at 256 brackets.
const MAX_BRACKETS: usize = 1024;
const MAX_CONDITIONALS: usize = 256;

pub fn check(source: &Source<'_>) -> Result<(), Problem> {
    // Every branch starts from the depth at its `#if`.
    let (mut depth, mut depths_at_if) = (0usize, Vec::new());
    for token in &source.tokens {
        match Conditional::of(token) {
            Some(Conditional::If { .. }) => depths_at_if.push(depth),
            Some(Conditional::Else { .. }) => depth = depths_at_if.last().copied().unwrap_or(depth),
            Some(Conditional::End) => _ = depths_at_if.pop(),
            None => depth = depth.saturating_add_signed(nesting(token)),
        }
        let (what, limit) = if depth > MAX_BRACKETS {
            ("brackets", MAX_BRACKETS)
        } else if depths_at_if.len() > MAX_CONDITIONALS {
            ("conditionals", MAX_CONDITIONALS)
        } else {
            continue;
        };
        let message = format!("{what} are nested deeper than the limit of {limit}");
        return Err(Problem { line: source.line_number(token.start), message, is_error: true });
    }
    Ok(())
}
