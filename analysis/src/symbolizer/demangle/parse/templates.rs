//! Template arguments, template parameters and constraints.
//!
//! ```text
//! template-arguments = "I" argument+ ["Q" constraint] "E"
//! argument           = [declaration] (type | literal | "X" expression "E" | "J" argument* "E")
//! ```

use super::parser::Parser;
use crate::symbolizer::demangle::ast::{Id, List, Node};

impl Parser<'_> {
    /// Applies the arguments that follow to `name`.
    pub fn template(&mut self, name: Id) -> Option<Id> {
        self.expect(b'I')?;
        let outer = std::mem::take(&mut self.in_conversion);
        let arguments = self.constrained_list(Self::template_argument)?;
        self.in_conversion = outer;
        Some(self.add(Node::Template { name, arguments }))
    }

    pub fn maybe_template(&mut self, name: Id) -> Option<Id> {
        if self.peek() == b'I' { self.template(name) } else { Some(name) }
    }

    fn constrained_list(&mut self, item: fn(&mut Self) -> Option<Id>) -> Option<List> {
        let items = self.list_until(|parser| matches!(parser.peek(), b'E' | b'Q'), item)?;
        self.requires_clause()?;
        self.expect(b'E')?;
        Some(items)
    }

    pub fn template_argument(&mut self) -> Option<Id> {
        // The parameter's declaration is there only to tell overloads apart.
        if self.at_declaration() {
            self.declaration()?;
        }
        match self.peek() {
            b'L' => self.expression(),
            b'X' => {
                self.position += 1;
                let expression = self.expression();
                self.expect(b'E').and(expression)
            }
            // GCC used to start a pack with `I`, and keeps such names as aliases.
            b'J' | b'I' => {
                self.position += 1;
                self.pack()
            }
            _ => self.type_(),
        }
    }

    pub fn pack(&mut self) -> Option<Id> {
        self.budget.enter()?;
        let elements = self.list(Self::template_argument)?;
        self.budget.leave();
        Some(self.add(Node::Pack(elements)))
    }

    pub fn template_parameter(&mut self) -> Option<Id> {
        self.expect(b'T')?;
        // `TL` and a level name a parameter of an inner template.
        let inner = self.eat(b'L');
        if inner {
            self.index()?;
        }
        let index = self.index()?;
        Some(self.add(if inner { Node::Unprintable } else { Node::TemplateParameter(index) }))
    }

    pub fn at_declaration(&self) -> bool {
        matches!(self.peek_pair(), [b'T', b'y' | b'k' | b'n' | b't' | b'p'])
    }

    /// The declaration of a template parameter.
    pub fn declaration(&mut self) -> Option<Id> {
        self.budget.enter()?;
        let node = match &self.take_pair() {
            b"Ty" => Node::TypeDeclaration,
            b"Tk" => self.name().map(|_| Node::TypeDeclaration)?,
            b"Tn" => Node::ValueDeclaration(self.type_()?),
            b"Tt" => Node::TemplateDeclaration(self.constrained_list(Self::declaration)?),
            b"Tp" => Node::PackDeclaration(self.declaration()?),
            _ => return None,
        };
        self.budget.leave();
        Some(self.add(node))
    }

    /// Skips a `requires` clause, if one follows.
    pub fn requires_clause(&mut self) -> Option<()> {
        if self.eat(b'Q') {
            self.expression()?;
        }
        Some(())
    }

    /// Skips the rest of a `requires` expression.
    pub fn requires_expression(&mut self, has_parameters: bool) -> Option<Node<'static>> {
        if has_parameters {
            self.list_until(|parser| parser.eat(b'_'), Self::type_)?;
        }
        self.list(Self::requirement)?;
        Some(Node::Unprintable)
    }

    fn requirement(&mut self) -> Option<Id> {
        match self.take() {
            b'T' => self.type_(),
            b'Q' => self.expression(),
            b'X' => {
                let expression = self.expression()?;
                self.eat(b'N');
                if self.eat(b'R') { self.name() } else { Some(expression) }
            }
            _ => None,
        }
    }
}
