//! Whole symbols: functions, variables, and what the compiler makes for them.
//!
//! ```text
//! symbol   = "_Z" encoding clone-suffix*
//! encoding = name [[result-type] parameter-type+ ["Q" constraint]] | special-name
//! ```

use super::parser::Parser;
use crate::symbolizer::demangle::ast::{Id, Node, Qualifiers, Signature};

impl<'a> Parser<'a> {
    pub fn symbol(&mut self) -> Option<Id> {
        let mut symbol = self.encoding()?;
        while !self.at_end() {
            let suffix = self.clone_suffix()?;
            symbol = self.add(Node::Clone(symbol, suffix));
        }
        Some(symbol)
    }

    /// A word and its numbers: `.isra.0`.
    fn clone_suffix(&mut self) -> Option<&'a str> {
        let start = self.position;
        self.expect(b'.')?;
        self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            .filter(|word| !word.is_empty())?;
        while matches!(self.peek_pair(), [b'.', b'0'..=b'9']) {
            self.position += 1;
            self.take_while(|byte| byte.is_ascii_alphanumeric())?;
        }
        self.since(start)
    }

    pub fn encoding(&mut self) -> Option<Id> {
        self.budget.enter()?;
        let id = if matches!(self.peek(), b'T' | b'G') { self.special_name() } else { self.entity() };
        self.budget.leave();
        id
    }

    fn entity(&mut self) -> Option<Id> {
        let (name, qualifiers) = self.function_name()?;
        if matches!(self.peek(), 0 | b'E' | b'.') {
            return (qualifiers == Qualifiers::NONE).then_some(name);
        }
        let result = if self.has_result_type(name) { Some(self.type_()?) } else { None };
        let parameters = self.parameters()?;
        self.requires_clause()?;
        Some(self.add(Node::Function { name, signature: Signature { result, parameters, qualifiers } }))
    }

    fn has_result_type(&self, name: Id) -> bool {
        self.tree.template_arguments(name).is_some()
            && !matches!(
                self.tree.node(self.tree.unqualified(name)),
                Node::Constructor(_) | Node::Destructor(_) | Node::Conversion(_)
            )
    }

    fn special_name(&mut self) -> Option<Id> {
        let (label, subject): (_, fn(&mut Self) -> Option<Id>) = match &self.take_pair() {
            b"TV" => ("vtable for ", Self::type_),
            b"TT" => ("VTT for ", Self::type_),
            b"TI" => ("typeinfo for ", Self::type_),
            b"TS" => ("typeinfo name for ", Self::type_),
            b"TF" => ("typeinfo fn for ", Self::type_),
            b"TH" => ("TLS init function for ", Self::name),
            b"TW" => ("TLS wrapper function for ", Self::name),
            b"TA" => ("template parameter object for ", Self::template_argument),
            b"Th" => {
                ("non-virtual thunk to ", |parser| parser.call_offset(b'h').and_then(|()| parser.encoding()))
            }
            b"Tv" => {
                ("virtual thunk to ", |parser| parser.call_offset(b'v').and_then(|()| parser.encoding()))
            }
            b"Tc" => ("covariant return thunk to ", Self::covariant_thunk),
            b"GV" => ("guard variable for ", Self::name),
            b"GA" => ("hidden alias for ", Self::encoding),
            b"GI" => ("initializer for module ", |parser| parser.module_name(None)?),
            b"GT" if self.eat(b't') => ("transaction clone for ", Self::encoding),
            b"GT" if self.eat(b'n') => ("non-transaction clone for ", Self::encoding),
            b"TC" => return self.construction_vtable(),
            b"GR" => return self.reference_temporary(),
            _ => return None,
        };
        let subject = subject(self)?;
        Some(self.add(Node::Special(label, subject)))
    }

    /// Skips the adjustment that a thunk makes: one offset after `h`, and two after `v`.
    fn call_offset(&mut self, kind: u8) -> Option<()> {
        match kind {
            b'h' => self.offset(),
            b'v' => self.offset().and_then(|()| self.offset()),
            _ => None,
        }
    }

    pub fn offset(&mut self) -> Option<()> {
        self.eat(b'n');
        self.number()?;
        self.expect(b'_')
    }

    fn covariant_thunk(&mut self) -> Option<Id> {
        for _ in 0..2 {
            let kind = self.take();
            self.call_offset(kind)?;
        }
        self.encoding()
    }

    fn construction_vtable(&mut self) -> Option<Id> {
        let derived = self.type_()?;
        self.offset()?;
        let base = self.type_()?;
        Some(self.add(Node::ConstructionVtable { base, derived }))
    }

    fn reference_temporary(&mut self) -> Option<Id> {
        let name = self.name()?;
        // Older compilers do not number them.
        let index = if self.at_end() { 0 } else { self.sequence_id()? };
        Some(self.add(Node::ReferenceTemporary { name, index }))
    }
}
