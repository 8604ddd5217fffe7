//! Functions, lines and variables for addresses in modules. Each module is read once, for all processes.

use crate::report::{warn, warnings};
use serde::Serialize;
use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;
use tracekit_analysis::diagnostics::explain;
use tracekit_analysis::symbolizer::{self, ModuleId, Symbolizer, demangle};
use tracekit_analysis::text::escape::Printable;
use tracekit_analysis::text::units::hex;
use tracekit_core::Cause;

/// A call. Its texts are printable.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Frame {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub module: Option<Rc<str>>,
    /// The return address, as the module's file has it.
    #[serde(serialize_with = "hex")]
    pub address: u64,
    /// Part of the C++ library's way to a lock function, which says nothing about the program.
    #[serde(skip)]
    pub is_plumbing: bool,
}

/// Innermost first.
pub type Stack = Vec<Rc<Frame>>;

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The innermost frames, up to the first that is not named like a wrapper of locks.
pub fn through_wrappers(stack: &[Rc<Frame>]) -> &[Rc<Frame>] {
    let is_wrapper = |frame: &&Rc<Frame>| {
        let title = frame.title().to_lowercase();
        ["lock", "mutex", "mtx", "monitor"].iter().any(|word| title.contains(word))
    };
    &stack[..stack.len().min(stack.iter().take_while(is_wrapper).count() + 1)]
}

impl Frame {
    /// Without parameters. For a frame with no symbol, the module and address.
    pub fn title(&self) -> String {
        match (&self.function, &self.module) {
            (Some(function), _) => without_parameters(function).into(),
            (None, Some(module)) => format!("{}+{:#x}", file_name(module), self.address),
            (None, None) => format!("{:#x}", self.address),
        }
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title())?;
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, " ({}:{line})", file_name(file)),
            _ => Ok(()),
        }
    }
}

fn without_parameters(function: &str) -> &str {
    let bare = function.split(" [clone ").next().unwrap_or(function).trim_end_matches(" const");
    let mut depth = 0;
    let opening = bare.bytes().rposition(|byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth == 0
    });
    // DWARF calls a lambda `operator()`, with no parameters.
    let is_list =
        |&at: &usize| at > 0 && bare.ends_with(')') && bare[..at].rsplit("::").next() != Some("operator");
    opening.filter(is_list).map_or(bare, |at| &bare[..at])
}

fn readable(symbol: &[u8]) -> String {
    Printable(&demangle(symbol)).to_string()
}

fn is_plumbing(symbol: &[u8], file: Option<&str>, module: &str) -> bool {
    let name = readable(symbol);
    ["_ZNSt", "_ZNKSt", "_ZSt"].iter().any(|start| symbol.starts_with(start.as_bytes()))
        || ["__gthread_", "std::"].iter().any(|start| name.starts_with(start))
        || file.is_some_and(|file| file.contains("/c++/") && file.contains("/include/"))
        || ["libstdc++.", "libc++."].iter().any(|start| file_name(module).starts_with(start))
}

struct Module {
    path: Rc<str>,
    symbols: Option<Rc<symbolizer::Module>>,
    frames: HashMap<u64, Stack>,
}

/// A module's path and build id.
pub type ModuleKey = (Vec<u8>, Vec<u8>);

pub struct Names(HashMap<ModuleKey, Module>, Symbolizer);

impl Default for Names {
    fn default() -> Self {
        Self(HashMap::new(), Symbolizer::new(None, warnings()))
    }
}

impl Names {
    /// The calls that a return address stands for: more than one if some were inlined.
    pub fn frames(&mut self, module: Option<&ModuleKey>, address: u64) -> Stack {
        let Some(module) = module else { return vec![Rc::new(Frame { address, ..Frame::default() })] };
        let module = self.module(module);
        if !module.frames.contains_key(&address) {
            module.frames.insert(address, module.look_up(address));
        }
        module.frames[&address].clone()
    }

    /// `cache` or `cache+0x40`; with no symbol, the module and address.
    pub fn variable(&mut self, module: &ModuleKey, address: u64) -> String {
        let Module { path, symbols, .. } = self.module(module);
        let Some(symbol) = symbols.as_ref().and_then(|symbols| symbols.symbol(address)) else {
            return format!("{}+{address:#x}", file_name(path));
        };
        let name = readable(symbol.name);
        // GCC numbers a function's static variables.
        let name = name
            .split_once('.')
            .filter(|(_, number)| number.parse::<u32>().is_ok())
            .map_or(&*name, |split| split.0);
        match address - symbol.start {
            0 => name.into(),
            offset => format!("{name}+{offset:#x}"),
        }
    }

    fn module(&mut self, key: &ModuleKey) -> &mut Module {
        self.0.entry(key.clone()).or_insert_with(|| Module::load(key, &mut self.1))
    }
}

impl Module {
    fn load((path, build_id): &ModuleKey, symbolizer: &mut Symbolizer) -> Self {
        let (id, shown) = (ModuleId::new(path, build_id), Printable(path).to_string());
        let symbols = match id.path.is_file().then(|| symbolizer.module(&id)) {
            Some(Ok(symbols)) => Some(symbols),
            Some(Err(error)) if error.cause == Cause::NoElfSymbols => None,
            failure => {
                let cause = failure
                    .and_then(Result::err)
                    .map_or("the file is gone".into(), |error| format!("{:#}", explain(error)));
                warn(format_args!("{shown}: no names: {cause}"));
                None
            }
        };
        Self { path: shown.into(), symbols, frames: HashMap::new() }
    }

    fn look_up(&self, address: u64) -> Stack {
        // A return address may be just past its function. On Thumb it is odd as well.
        let call = (address & !u64::from(cfg!(target_arch = "arm"))).saturating_sub(1);
        let frame = |symbolizer::Frame { function, location }| {
            let file = location.map(|location| Printable(location.file).to_string());
            Rc::new(Frame {
                function: function.map(readable),
                line: location.map(|location| location.line),
                module: Some(self.path.clone()),
                address,
                is_plumbing: is_plumbing(function.unwrap_or_default(), file.as_deref(), &self.path),
                file,
            })
        };
        let unknown = || vec![symbolizer::Frame { function: None, location: None }];
        self.symbols
            .as_ref()
            .map_or_else(unknown, |module| module.frames(call))
            .into_iter()
            .map(frame)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_title_loses_its_parameters_but_not_the_call_operators_brackets() {
        let names = ["f(int (*)()) const", "operator()", "A::operator()(int)", "new_operator()", "main"];
        assert_eq!(
            names.map(super::without_parameters),
            ["f", "operator()", "A::operator()", "new_operator", "main"]
        );
    }
}
