//! Expressions, as they appear in template arguments and `decltype`: a two-letter code, and then the operands.

use super::operators::{self, Form};
use super::parser::Parser;
use crate::symbolizer::demangle::ast::{Id, Node};

impl<'a> Parser<'a> {
    pub fn expression(&mut self) -> Option<Id> {
        self.budget.enter()?;
        let id = match &self.peek_pair() {
            [b'L', _] => self.literal(),
            [b'T', _] => self.template_parameter().and_then(|parameter| self.maybe_template(parameter)),
            [b'0'..=b'9', _] | b"sr" | b"on" | b"dn" => self.unresolved_name(),
            [b'u', _] => self.vendor_expression(),
            b"fp" => self.function_parameter(),
            b"fL" if self.peek_at(2).is_ascii_digit() => self.function_parameter(),
            _ => self.operation().map(|node| self.add(node)),
        };
        self.budget.leave();
        id
    }

    fn operation(&mut self) -> Option<Node<'a>> {
        match &self.take_pair() {
            b"cl" => self.call(),
            b"cv" => self.cast(),
            b"sc" => self.named_cast("static_cast"),
            b"dc" => self.named_cast("dynamic_cast"),
            b"cc" => self.named_cast("const_cast"),
            b"rc" => self.named_cast("reinterpret_cast"),
            b"st" => self.keyword("sizeof ", Self::type_),
            b"at" => self.keyword("alignof ", Self::type_),
            b"ti" => self.keyword("typeid ", Self::type_),
            b"te" => self.keyword("typeid ", Self::expression),
            b"nx" => self.keyword("noexcept ", Self::expression),
            b"sz" => self.prefix("sizeof "),
            b"az" => self.prefix("alignof "),
            b"tw" => self.prefix("throw "),
            b"dl" => self.prefix("delete "),
            b"da" => self.prefix("delete[] "),
            b"aw" => self.prefix("co_await "),
            b"tr" => Some(Node::Builtin("throw")),
            b"pp" => self.increment("++"),
            b"mm" => self.increment("--"),
            b"dt" => self.binary("."),
            b"pt" => self.binary("->"),
            b"ix" => self.subscript(),
            b"qu" => self.conditional(),
            b"gs" => self.expression().map(Node::Global),
            b"sp" => self.expression().map(Node::Expansion),
            b"sZ" => self.expression().map(Node::SizeofPack),
            b"sP" => self.pack().map(Node::SizeofPack),
            b"nw" => self.new_expression(false),
            b"na" => self.new_expression(true),
            b"il" => self.braced(None),
            b"tl" => self.type_().and_then(|of| self.braced(Some(of))),
            b"di" => self.field_designator(),
            b"dx" => self.index_designator(false),
            b"dX" => self.index_designator(true),
            b"fl" => self.fold(false, true),
            b"fr" => self.fold(true, false),
            b"fL" | b"fR" => self.fold(true, true),
            b"rq" => self.requires_expression(false),
            b"rQ" => self.requires_expression(true),
            code => match operators::find(code)? {
                (operator, Form::Prefix) => self.prefix(operator),
                (operator, Form::Binary) => self.binary(operator),
                (_, Form::Other) => None,
            },
        }
    }

    /// A value of a type, or a function or variable by its symbol.
    fn literal(&mut self) -> Option<Id> {
        self.expect(b'L')?;
        let id = if self.eat_pair(b"_Z") || self.eat(b'Z') {
            self.encoding()?
        } else {
            let of = self.type_()?;
            let value = self.take_while(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'n' | b'_'))?;
            self.add(Node::Literal { of, value })
        };
        self.expect(b'E')?;
        Some(id)
    }

    fn function_parameter(&mut self) -> Option<Id> {
        if self.take_pair() == *b"fL" {
            self.number()?;
            self.expect(b'p')?;
        } else if self.eat(b'T') {
            return Some(self.add(Node::Identifier("this")));
        }
        self.cv_qualifiers();
        let number = self.ordinal()?;
        Some(self.add(Node::FunctionParameter(number)))
    }

    fn vendor_expression(&mut self) -> Option<Id> {
        self.expect(b'u')?;
        let name = self.source_name()?;
        let arguments = self.list(Self::template_argument)?;
        Some(self.add(Node::Call(name, arguments)))
    }

    fn keyword(&mut self, keyword: &'static str, operand: fn(&mut Self) -> Option<Id>) -> Option<Node<'a>> {
        Some(Node::Keyword(keyword, operand(self)?))
    }

    fn prefix(&mut self, operator: &'static str) -> Option<Node<'a>> {
        Some(Node::Prefix(operator, self.expression()?))
    }

    fn increment(&mut self, operator: &'static str) -> Option<Node<'a>> {
        if self.eat(b'_') { self.prefix(operator) } else { Some(Node::Postfix(operator, self.expression()?)) }
    }

    fn binary(&mut self, operator: &'static str) -> Option<Node<'a>> {
        Some(Node::Binary(operator, self.expression()?, self.expression()?))
    }

    fn subscript(&mut self) -> Option<Node<'a>> {
        Some(Node::Subscript(self.expression()?, self.expression()?))
    }

    fn conditional(&mut self) -> Option<Node<'a>> {
        Some(Node::Conditional(self.expression()?, self.expression()?, self.expression()?))
    }

    fn call(&mut self) -> Option<Node<'a>> {
        Some(Node::Call(self.expression()?, self.list(Self::expression)?))
    }

    fn cast(&mut self) -> Option<Node<'a>> {
        let to = self.type_()?;
        let operand = if self.eat(b'_') { self.parenthesized() } else { self.expression() }?;
        Some(Node::Cast { to, operand })
    }

    fn named_cast(&mut self, keyword: &'static str) -> Option<Node<'a>> {
        Some(Node::NamedCast { keyword, to: self.type_()?, operand: self.expression()? })
    }

    fn parenthesized(&mut self) -> Option<Id> {
        let items = self.list(Self::expression)?;
        Some(self.add(Node::Parenthesized(items)))
    }

    fn braced(&mut self, of: Option<Id>) -> Option<Node<'a>> {
        Some(Node::Braced(of, self.list(Self::expression)?))
    }

    fn new_expression(&mut self, array: bool) -> Option<Node<'a>> {
        let placement = self.list_until(|parser| parser.eat(b'_'), Self::expression)?;
        let of = self.type_()?;
        let initializer = if self.eat_pair(b"pi") {
            Some(self.parenthesized()?)
        } else if self.peek_pair() == *b"il" {
            Some(self.expression()?)
        } else {
            self.expect(b'E')?;
            None
        };
        Some(Node::New { array, placement, of, initializer })
    }

    fn fold(&mut self, has_left: bool, has_right: bool) -> Option<Node<'a>> {
        let (operator, Form::Binary) = operators::find(&self.take_pair())? else { return None };
        let left = if has_left { Some(self.expression()?) } else { None };
        let right = if has_right { Some(self.expression()?) } else { None };
        Some(Node::Fold { operator, left, right })
    }

    fn field_designator(&mut self) -> Option<Node<'a>> {
        Some(Node::FieldDesignator { field: self.source_name()?, value: self.expression()? })
    }

    fn index_designator(&mut self, range: bool) -> Option<Node<'a>> {
        let first = self.expression()?;
        let last = if range { Some(self.expression()?) } else { None };
        Some(Node::IndexDesignator { first, last, value: self.expression()? })
    }
}
