//! Puts calls of the agent's hooks into a class.

mod hooks;
#[cfg(test)]
mod tests;
mod waits;

pub use hooks::hooks_class;

use crate::class::{self, Class, Code, Construction, Method, Outcome, Pool, Put, Refusal, Wrapper, opcode};
use crate::names::decode;
use crate::numbers::{MethodName, Numbers};
use crate::options::Options;
use hooks::{DELEGATE, ENTER, ENTER_STATIC, ENTER_UNTAGGED, EXIT, HOOKS, Hook, RESUME, UNWIND};
use std::collections::HashSet;
use std::sync::Arc;
use waits::WaitProbe;

const THREAD_SWITCHERS: [&str; 2] = ["java/lang/VirtualThread", "jdk/internal/vm/Continuation"];

/// The JVM calls this when a class first uses the hooks.
const ACCESS_CHECK: (&[u8], &[u8]) = (b"checkPackageAccess", b"(Ljava/lang/String;)V");

pub struct Traced {
    pub number: u32,
    pub flags: u16,
    pub name: String,
}

#[derive(Default)]
pub struct Rewritten {
    pub class: String,
    /// `None` if nothing in it was changed.
    pub bytes: Option<Vec<u8>>,
    pub traced: Vec<Traced>,
    /// Each class or `class.method` that was selected, but could not be rewritten.
    pub left_alone: Vec<(String, Refusal)>,
}

pub struct Rewriter {
    pub options: Options,
    pub numbers: Arc<Numbers>,
}

impl Rewriter {
    /// Whether a class of this name may need rewriting.
    pub fn wants(&self, class: &str) -> bool {
        let may_have_calls = || class != HOOKS && self.options.selection.in_class(class).may_have_any();
        self.options.settings.waits && WaitProbe::may_be_in(class)
            || self.options.settings.calls && may_have_calls()
    }

    /// A loader need not give the class's `name`.
    pub fn rewrite(&self, name: Option<&str>, bytes: &[u8]) -> Rewritten {
        let refused =
            |name: &str, why| Rewritten { left_alone: vec![(name.into(), why)], ..Rewritten::default() };
        if name.is_some_and(|name| !self.wants(name)) {
            return Rewritten::default();
        }
        let mut class = match Class::parse(bytes) {
            Ok(class) => class,
            Err(why) => return name.map_or_else(Rewritten::default, |name| refused(name, why)),
        };
        let name = decode(class.name);
        if !self.wants(&name) {
            return Rewritten::default();
        }
        if THREAD_SWITCHERS.contains(&&*name) {
            return refused(&name, Refusal::SwitchesThreads);
        }

        let checks_access = |method: &Method<'_>| {
            (method.name, method.descriptor) == ACCESS_CHECK && method.flags & class::STATIC == 0
        };
        if !name.starts_with("java/") && class.methods.iter().any(checks_access) {
            return refused(&name, Refusal::ChecksAccess);
        }

        let (selected, mut result, mut has_changed) =
            (self.options.selection.in_class(&name), Rewritten::default(), false);
        let is_bridge = |method: &Method<'_>| method.flags & class::BRIDGE != 0;
        let unbridged: HashSet<_> = class
            .methods
            .iter()
            .filter(|method| !is_bridge(method) && method.code().is_some())
            .map(|method| method.name)
            .collect();
        let mut editor = Editor {
            rewriter: self,
            pool: &mut class.pool,
            class: class.name,
            has_stack_maps: class.has_stack_maps,
        };
        for method in class.methods.iter_mut().filter(|method| method.code().is_some()) {
            let method_name = decode(method.name);
            let probe = WaitProbe::of(&name, method).filter(|_| self.options.settings.waits);
            // It only calls its namesake, which would be counted twice.
            let is_double = is_bridge(method) && unbridged.contains(method.name);
            let is_traced = self.options.settings.calls && selected.has(&method_name) && !is_double;
            if probe.is_none() && !is_traced {
                continue;
            }
            let number = is_traced.then(|| self.numbers.method([class.name, method.name, method.descriptor]));
            match editor.rewrite(method, number, probe) {
                Ok(None) => {}
                Ok(Some(body)) => {
                    method.set_code(body);
                    has_changed = true;
                    result.traced.extend(number.map(|number| Traced {
                        number,
                        flags: method.flags,
                        name: method_name.into(),
                    }));
                }
                Err(why) => result.left_alone.push((format!("{name}.{method_name}"), why)),
            }
        }
        Rewritten { class: name.into(), bytes: has_changed.then(|| class.to_bytes()), ..result }
    }
}

/// Makes the code for one class.
struct Editor<'p, 'a> {
    rewriter: &'p Rewriter,
    pool: &'p mut Pool<'a>,
    class: &'a [u8],
    has_stack_maps: bool,
}

impl Editor<'_, '_> {
    /// The new code of a method that is traced under a `number`, or that takes part in waits, or both.
    fn rewrite(
        &mut self,
        method: &Method<'_>,
        number: Option<u32>,
        probe: Option<WaitProbe>,
    ) -> Outcome<Option<Vec<u8>>> {
        let code = Code::parse(method.code().unwrap_or_default(), self.pool, self.has_stack_maps)?;
        // The JVM treats these two specially. With code in `finalize`, every instance would be finalised.
        if is_root([self.class, method.name, method.descriptor])
            || method.name == b"finalize" && code.only_returns()
        {
            return Ok(None);
        }
        // Another agent may redefine a class from the bytes that this one has given it.
        let lacks = |hooks: [Hook; 7]| !code.calls_any(HOOKS, &hooks.map(|hook| hook.0), self.pool);
        let (number, probe) =
            (number.filter(|_| lacks(hooks::OF_CALLS)), probe.filter(|_| lacks(hooks::OF_WAITS)));
        if number.is_none() && probe.is_none() {
            return Ok(method.code().map(Vec::from));
        }
        let mut wrapper = number.map_or(Ok(Wrapper::default()), |number| self.call(number, method, &code))?;
        probe.map_or(Ok(()), |probe| probe.add_to(&mut wrapper, self.pool))?;
        code.wrapped(&wrapper, self.pool).map(Some)
    }

    fn hook(&mut self, hook: Hook, numbers: &[u32]) -> Outcome<Vec<u8>> {
        hooks::call_of(hook, numbers, self.pool)
    }

    fn call(&mut self, number: u32, method: &Method<'_>, code: &Code<'_>) -> Outcome<Wrapper> {
        let (rewriter, is_constructor) = (self.rewriter, method.name == b"<init>");
        let entry = if is_constructor || method.name == b"<clinit>" || method.flags & class::STATIC != 0 {
            self.hook(ENTER_STATIC, &[number])?
        } else if rewriter.options.settings.receivers {
            let hash =
                self.pool.add_method("java/lang/System", "identityHashCode", "(Ljava/lang/Object;)I")?;
            let mut entry = vec![opcode::ALOAD_0, opcode::DUP, opcode::INVOKESTATIC];
            entry.u16(hash).bytes(&self.hook(ENTER, &[number])?);
            entry
        } else {
            self.hook(ENTER_UNTAGGED, &[number])?
        };
        // The older verifier lets one handler cover a whole constructor.
        let Construction { phases, targets } = match is_constructor && self.has_stack_maps {
            true => Construction::follow(code, method.descriptor, self.pool)?,
            false => Construction::default(),
        };
        let mut around_delegations = Vec::new();
        for target in targets {
            around_delegations.push(match is_root(target) {
                true => Default::default(),
                false => [
                    self.hook(DELEGATE, &[number, rewriter.numbers.method(target)])?,
                    self.hook(RESUME, &[number])?,
                ],
            });
        }
        let (exit, unwind) = (self.hook(EXIT, &[number])?, self.hook(UNWIND, &[number])?);
        Ok(Wrapper { entry, exit, unwind, phases, around_delegations })
    }
}

/// `Object`'s constructor, which does nothing and cannot fail.
fn is_root([class, name, _]: MethodName<'_>) -> bool {
    class == b"java/lang/Object" && name == b"<init>"
}
