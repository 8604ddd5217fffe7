//! An error or a warning about a line of a source.

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub line: usize,
    /// A character for each byte, as in the lexer's text.
    pub(crate) message: String,
    pub is_error: bool,
}

impl Problem {
    /// The names in it are in the source's own encoding.
    pub fn message(&self) -> impl Iterator<Item = u8> {
        self.message.chars().map(|character| character as u8)
    }
}
