//! The parser's state, and the tokens of the grammar. `None` always means that the name is not understood.

use crate::symbolizer::demangle::ast::{Id, List, Node, Tree};
use crate::symbolizer::demangle::budget::Budget;

/// Compilers differ on a few forms, and a name does not say which compiler made it.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Gcc,
    /// Differs on dependent names such as `A<T>::value`, and on inherited constructors.
    Clang,
    /// Up to version 12, GCC differs on lambdas that initialize a variable.
    OldGcc,
}

pub struct Parser<'a> {
    text: &'a str,
    pub position: usize,
    pub tree: Tree<'a>,
    pub budget: Budget,
    /// What `S_`, `S0_` and so on stand for.
    pub substitutions: Vec<Id>,
    /// The items of the lists that are still open, innermost last.
    pending: Vec<Id>,
    /// Whether this is the type of a conversion operator, which the operator's own template arguments may follow.
    pub in_conversion: bool,
    pub dialect: Dialect,
    /// Whether the name has a form that Clang mangles differently.
    pub clang_differs: bool,
    /// The variables that are scopes of lambdas, which old GCC mangles differently.
    pub variables: Vec<Id>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Self {
        Self {
            text,
            position: 0,
            tree: Tree::with_capacity(text.len() / 2),
            budget: Budget::new(8 * text.len()),
            substitutions: Vec::with_capacity(32),
            pending: Vec::with_capacity(16),
            in_conversion: false,
            dialect,
            clang_differs: false,
            variables: Vec::new(),
        }
    }

    /// The byte so far ahead, or zero past the end.
    pub fn peek_at(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.position + ahead).copied().unwrap_or(0)
    }

    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    pub fn peek_pair(&self) -> [u8; 2] {
        [self.peek(), self.peek_at(1)]
    }

    pub fn at_end(&self) -> bool {
        self.position == self.text.len()
    }

    pub fn take(&mut self) -> u8 {
        self.position += 1;
        self.text.as_bytes().get(self.position - 1).copied().unwrap_or(0)
    }

    pub fn take_pair(&mut self) -> [u8; 2] {
        [self.take(), self.take()]
    }

    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        self.position += usize::from(found);
        found
    }

    pub fn eat_pair(&mut self, pair: &[u8; 2]) -> bool {
        let found = self.peek_pair() == *pair;
        self.position += 2 * usize::from(found);
        found
    }

    pub fn expect(&mut self, byte: u8) -> Option<()> {
        self.eat(byte).then_some(())
    }

    /// The text that was read from `start` on.
    pub fn since(&self, start: usize) -> Option<&'a str> {
        self.text.get(start..self.position)
    }

    pub fn take_while(&mut self, wanted: fn(u8) -> bool) -> Option<&'a str> {
        let start = self.position;
        while wanted(self.peek()) {
            self.position += 1;
        }
        self.since(start)
    }

    pub fn number(&mut self) -> Option<u32> {
        let start = self.position;
        let mut value = 0u32;
        while let digit @ b'0'..=b'9' = self.peek() {
            value = value.checked_mul(10)?.checked_add(u32::from(digit - b'0'))?;
            self.position += 1;
        }
        (self.position > start).then_some(value)
    }

    /// `_` is 0, `0_` is 1, and so on.
    pub fn index(&mut self) -> Option<u32> {
        if self.eat(b'_') {
            return Some(0);
        }
        let number = self.number()?;
        self.expect(b'_')?;
        number.checked_add(1)
    }

    /// An index that counts from 1.
    pub fn ordinal(&mut self) -> Option<u32> {
        self.index()?.checked_add(1)
    }

    /// An index in base 36.
    pub fn sequence_id(&mut self) -> Option<u32> {
        if self.eat(b'_') {
            return Some(0);
        }
        let mut value = 0u32;
        loop {
            let digit = match self.take() {
                digit @ b'0'..=b'9' => digit - b'0',
                letter @ b'A'..=b'Z' => letter - b'A' + 10,
                b'_' => return value.checked_add(1),
                _ => return None,
            };
            value = value.checked_mul(36)?.checked_add(u32::from(digit))?;
        }
    }

    /// A length, and so many bytes.
    pub fn identifier(&mut self) -> Option<&'a str> {
        let length = self.number().filter(|&length| length > 0)?;
        let identifier = self.text.get(self.position..)?.get(..length as usize)?;
        self.position += identifier.len();
        Some(identifier)
    }

    pub fn add(&mut self, node: Node<'a>) -> Id {
        self.tree.add(node)
    }

    /// Adds a node that later substitutions can refer to.
    pub fn add_candidate(&mut self, node: Node<'a>) -> Id {
        let id = self.add(node);
        self.substitutions.push(id);
        id
    }

    /// Reads items up to where `done` holds.
    pub fn list_until(
        &mut self,
        done: impl Fn(&mut Self) -> bool,
        item: fn(&mut Self) -> Option<Id>,
    ) -> Option<List> {
        let start = self.pending.len();
        while !done(self) {
            let id = item(self)?;
            self.pending.push(id);
        }
        let list = self.tree.add_list(&self.pending[start..]);
        self.pending.truncate(start);
        Some(list)
    }

    /// Reads items, and the `E` after them.
    pub fn list(&mut self, item: fn(&mut Self) -> Option<Id>) -> Option<List> {
        self.list_until(|parser| parser.eat(b'E'), item)
    }
}
