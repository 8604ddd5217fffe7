//! Names, and the substitutions that abbreviate what came before.
//!
//! ```text
//! name = "N" qualifiers component+ "E"
//!      | "Z" encoding "E" name [discriminator]
//!      | ["St"] unqualified-name [template-arguments]
//!      | substitution template-arguments
//! ```

use super::operators;
use super::parser::{Dialect, Parser};
use crate::symbolizer::demangle::ast::{Abbreviation, Id, Node, Qualifiers};

impl<'a> Parser<'a> {
    pub fn name(&mut self) -> Option<Id> {
        let (name, qualifiers) = self.function_name()?;
        (qualifiers == Qualifiers::NONE).then_some(name)
    }

    /// A name, and the qualifiers that it carries if it is a member function's.
    pub fn function_name(&mut self) -> Option<(Id, Qualifiers)> {
        self.budget.enter()?;
        let name = match self.peek() {
            b'N' => self.nested_name(),
            b'Z' => self.local_name(),
            _ => self.unscoped_name().map(|name| (name, Qualifiers::NONE)),
        };
        self.budget.leave();
        name
    }

    fn unscoped_name(&mut self) -> Option<Id> {
        let mut scope = None;
        if self.peek() == b'S' {
            let substitution = self.substitution()?;
            if self.peek() == b'I' {
                return self.template(substitution);
            }
            scope = Some(substitution);
        }
        let name = self.component(scope)?;
        if self.peek() != b'I' {
            return Some(name);
        }
        self.substitutions.push(name);
        self.template(name)
    }

    fn nested_name(&mut self) -> Option<(Id, Qualifiers)> {
        self.expect(b'N')?;
        let qualifiers = self.member_qualifiers();
        let mut prefix = None;
        loop {
            let name = match (self.peek_pair(), prefix) {
                ([b'S', _], None) => {
                    prefix = Some(self.substitution()?);
                    continue;
                }
                ([b'D', b't' | b'T'], None) => self.decltype(),
                ([b'T', _], None) => self.template_parameter(),
                ([b'I', _], Some(name)) => self.template(name),
                _ => self.component(prefix),
            }?;
            if self.eat(b'E') {
                return Some((name, qualifiers));
            }
            // `M` marks a variable whose initializer is the scope of a lambda.
            let is_variable = self.eat(b'M');
            if is_variable {
                self.variables.push(name);
            }
            if !(is_variable && self.dialect == Dialect::OldGcc) {
                self.substitutions.push(name);
            }
            prefix = Some(name);
        }
    }

    fn member_qualifiers(&mut self) -> Qualifiers {
        if self.eat(b'H') {
            return Qualifiers::EXPLICIT_OBJECT;
        }
        self.cv_qualifiers().with(self.ref_qualifier())
    }

    fn local_name(&mut self) -> Option<(Id, Qualifiers)> {
        self.expect(b'Z')?;
        let mut function = self.encoding()?;
        self.expect(b'E')?;
        if matches!(self.peek_pair(), [b'd', b'_' | b'0'..=b'9']) {
            function = self.default_argument(function)?;
        }
        let (name, qualifiers) = match self.eat(b's') {
            true => (self.add(Node::Identifier("string literal")), Qualifiers::NONE),
            false => self.function_name()?,
        };
        self.discriminator()?;
        Some((self.add(Node::Local { function, name }), qualifiers))
    }

    fn default_argument(&mut self, function: Id) -> Option<Id> {
        self.expect(b'd')?;
        let number = self.ordinal()?;
        let name = self.add(Node::Numbered("default arg", number));
        Some(self.add(Node::Local { function, name }))
    }

    /// Skips the number that tells apart entities of the same name in one function.
    fn discriminator(&mut self) -> Option<()> {
        match [self.peek(), self.peek_at(1), self.peek_at(2)] {
            [b'_', b'_', b'0'..=b'9'] => {
                self.position += 2;
                self.offset()?;
            }
            [b'_', b'0'..=b'9', _] => {
                // A further digit starts the next name, unless nothing else follows: older GCC wrote `_10`.
                let start = self.position;
                self.position += 1;
                self.number();
                if !self.at_end() {
                    self.position = start + 2;
                }
            }
            _ => {}
        }
        Some(())
    }

    /// An unqualified name, joined to what precedes it: its scope, or the module that it is attached to.
    pub fn component(&mut self, prefix: Option<Id>) -> Option<Id> {
        let (scope, module) = match prefix {
            Some(id) if matches!(self.tree.node(id), Node::Module { .. }) => (None, prefix),
            _ => (prefix, None),
        };
        let module = self.module_name(module)?;
        let friend = scope.is_some() && self.eat(b'F');
        let mut name = self.unqualified_name(scope)?;
        if let Some(module) = module {
            name = self.add(Node::Attached { name, module });
        }
        name = self.abi_tags(name)?;
        if friend {
            name = self.add(Node::Friend(name));
        }
        Some(scope.map_or(name, |scope| self.add(Node::Nested { scope, name })))
    }

    fn unqualified_name(&mut self, scope: Option<Id>) -> Option<Id> {
        match self.peek_pair() {
            [b'0'..=b'9', _] => self.source_name(),
            [b'a'..=b'z', _] => self.operator_name(),
            [b'L', _] => self.internal_name(),
            [b'D', b'C'] => self.structured_binding(),
            [b'C' | b'D', _] => self.constructor_or_destructor(scope?),
            [b'U', b'l'] => self.lambda(),
            [b'U', b't'] => self.unnamed_type(),
            _ => None,
        }
    }

    pub fn source_name(&mut self) -> Option<Id> {
        let identifier = self.identifier()?;
        let anonymous = identifier.starts_with("_GLOBAL_")
            && matches!(identifier.as_bytes().get(8..10), Some([b'_' | b'.' | b'$', b'N']));
        Some(self.add(Node::Identifier(if anonymous { "(anonymous namespace)" } else { identifier })))
    }

    fn internal_name(&mut self) -> Option<Id> {
        self.expect(b'L')?;
        let name = self.source_name()?;
        self.discriminator()?;
        Some(name)
    }

    fn abi_tags(&mut self, mut name: Id) -> Option<Id> {
        while self.eat(b'B') {
            let tag = self.identifier()?;
            name = self.add(Node::AbiTag(name, tag));
        }
        Some(name)
    }

    /// Extends `module` by the parts that follow, if any do.
    pub fn module_name(&mut self, mut module: Option<Id>) -> Option<Option<Id>> {
        while self.eat(b'W') {
            let partition = self.eat(b'P');
            let name = self.source_name()?;
            module = Some(self.add_candidate(Node::Module { parent: module, name, partition }));
        }
        Some(module)
    }

    pub fn operator_name(&mut self) -> Option<Id> {
        let node = match &self.take_pair() {
            b"cv" => {
                let outer = std::mem::replace(&mut self.in_conversion, true);
                let to = self.type_()?;
                self.in_conversion = outer;
                Node::Conversion(to)
            }
            b"li" => Node::LiteralOperator(self.source_name()?),
            code => Node::Operator(operators::find(code)?.0),
        };
        Some(self.add(node))
    }

    fn constructor_or_destructor(&mut self, class: Id) -> Option<Id> {
        let node = match self.take_pair() {
            [b'C', b'1'..=b'5'] => Node::Constructor(self.class_name(class)),
            [b'D', b'0'..=b'2' | b'4' | b'5'] => Node::Destructor(self.class_name(class)),
            // An inherited constructor goes by the name of the base class, as in its `using` declaration.
            [b'C', b'I'] if matches!(self.take(), b'1'..=b'5') => {
                let base = self.inherited_from()?;
                Node::Constructor(self.class_name(base))
            }
            _ => return None,
        };
        Some(self.add(node))
    }

    /// Only GCC makes the base class a candidate for substitution.
    fn inherited_from(&mut self) -> Option<Id> {
        self.clang_differs = true;
        if self.dialect == Dialect::Clang { self.name() } else { self.type_() }
    }

    fn class_name(&mut self, class: Id) -> Id {
        let name = self.tree.unqualified(class);
        match *self.tree.node(name) {
            Node::Abbreviation(class) => self.add(Node::Identifier(class.constructor)),
            _ => name,
        }
    }

    fn structured_binding(&mut self) -> Option<Id> {
        self.position += 2;
        let names = self.list(Self::source_name)?;
        Some(self.add(Node::StructuredBinding(names)))
    }

    fn unnamed_type(&mut self) -> Option<Id> {
        self.position += 2;
        let number = self.ordinal()?;
        Some(self.add(Node::Numbered("unnamed type", number)))
    }

    fn lambda(&mut self) -> Option<Id> {
        self.position += 2;
        let declarations = self.list_until(|parser| !parser.at_declaration(), Self::declaration)?;
        self.requires_clause()?;
        let parameters = self.parameters()?;
        self.requires_clause()?;
        self.expect(b'E')?;
        let number = self.ordinal()?;
        Some(self.add(Node::Lambda { declarations, parameters, number }))
    }

    pub fn substitution(&mut self) -> Option<Id> {
        self.expect(b'S')?;
        if !self.peek().is_ascii_lowercase() {
            let index = self.sequence_id()?;
            return self.substitutions.get(index as usize).copied();
        }
        if self.eat(b't') {
            return Some(self.add(Node::Identifier("std")));
        }
        let class = abbreviation(self.take())?;
        let mut name = self.add(Node::Abbreviation(class));
        if self.peek() == b'B' {
            name = self.abi_tags(name)?;
            self.substitutions.push(name);
        }
        Some(name)
    }
}

fn abbreviation(code: u8) -> Option<&'static Abbreviation> {
    Some(match code {
        b'a' => &Abbreviation { spelling: "std::allocator", constructor: "allocator" },
        b'b' => &Abbreviation { spelling: "std::basic_string", constructor: "basic_string" },
        b's' => &Abbreviation {
            spelling: "std::basic_string<char, std::char_traits<char>, std::allocator<char> >",
            constructor: "basic_string",
        },
        b'i' => &Abbreviation {
            spelling: "std::basic_istream<char, std::char_traits<char> >",
            constructor: "basic_istream",
        },
        b'o' => &Abbreviation {
            spelling: "std::basic_ostream<char, std::char_traits<char> >",
            constructor: "basic_ostream",
        },
        b'd' => &Abbreviation {
            spelling: "std::basic_iostream<char, std::char_traits<char> >",
            constructor: "basic_iostream",
        },
        _ => return None,
    })
}
