//! Refuses nesting that no compiler takes, and that would cost time by its square.

use super::edits::Problem;
use super::lexer::{Source, nesting};
use super::outline::Conditional;

/// C promises 63 of each, and Clang stops at 256 brackets.
const MOST_BRACKETS: usize = 1024;
const MOST_CONDITIONALS: usize = 256;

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
        let (what, limit) = if depth > MOST_BRACKETS {
            ("brackets", MOST_BRACKETS)
        } else if depths_at_if.len() > MOST_CONDITIONALS {
            ("conditionals", MOST_CONDITIONALS)
        } else {
            continue;
        };
        let cause = format!("{what} are nested deeper than the limit of {limit}");
        return Err(Problem { line: source.line_number(token.start), cause, is_error: true });
    }
    Ok(())
}
