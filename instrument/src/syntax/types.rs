//! C's keywords, and a type as its words and stars.

use super::lexer::Token;

const QUALIFIERS: [&str; 7] =
    ["const", "volatile", "register", "restrict", "__restrict", "__restrict__", "__const"];
const TAGS: [&str; 3] = ["struct", "union", "enum"];
const BASIC_TYPES: [&str; 12] = [
    "void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "_Bool", "_Complex",
    "__int128",
];
const OTHER_KEYWORDS: [&str; 11] =
    ["static", "extern", "inline", "typedef", "if", "for", "while", "switch", "return", "sizeof", "else"];

pub fn is_qualifier(word: &str) -> bool {
    QUALIFIERS.contains(&word)
}

pub fn is_basic_type(word: &str) -> bool {
    BASIC_TYPES.contains(&word)
}

pub fn is_tag(word: &str) -> bool {
    TAGS.contains(&word)
}

pub fn is_keyword(word: &str) -> bool {
    is_qualifier(word) || is_basic_type(word) || is_tag(word) || OTHER_KEYWORDS.contains(&word)
}

pub fn is_in_capitals(word: &str) -> bool {
    word.len() > 1 && !word.contains(|character: char| character.is_ascii_lowercase())
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Type {
    /// Without `const` and attributes.
    pub words: Vec<String>,
    /// An array counts as one.
    pub stars: usize,
    /// Whether what the last star points to is const; with no star, whether it is.
    pub is_const: bool,
    /// A function or a pointer to one.
    pub is_function: bool,
}

impl Type {
    pub fn of(tokens: &[Token<'_>], is_array: bool) -> Self {
        let words = tokens.iter().filter(|token| token.is_word() && token.text != "const");
        let levels: Vec<_> = tokens.split(|token| token.text == "*").collect();
        let stars = levels.len() - 1 + usize::from(is_array);
        Self {
            words: words.map(|word| word.text.into()).collect(),
            stars,
            is_const: levels[stars.saturating_sub(1)].iter().any(|token| token.text == "const"),
            is_function: false,
        }
    }

    /// The words that may name a type: `size_t`, or `enum color`.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.words.iter().enumerate().filter(|(_, word)| !is_keyword(word)).map(|(at, word)| {
            match at.checked_sub(1).map(|before| &self.words[before]).filter(|tag| is_tag(tag)) {
                Some(tag) => format!("{tag} {word}"),
                None => word.clone(),
            }
        })
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }
}
