//! Frames and variables for the addresses of native code. Each is looked up once, for all processes.

use crate::diagnostics::explain;
use crate::locks::model::{Frame, SourceLocation, Stack, Wrappers, file_name};
use crate::symbolizer::{self, ModuleId, Symbolizer, demangle};
use crate::text::escape::Printable;
use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::rc::Rc;
use tracekit_core::Cause;

pub struct NativeNames {
    symbolizer: Symbolizer,
    wrappers: Rc<Wrappers>,
    modules: HashMap<ModuleId, Module>,
}

struct Module {
    path: Rc<str>,
    symbols: Option<Rc<symbolizer::Module>>,
    wrappers: Rc<Wrappers>,
    frames: HashMap<u64, Stack>,
}

impl NativeNames {
    pub fn new(symbolizer: Symbolizer, wrappers: Wrappers) -> Self {
        Self { symbolizer, wrappers: wrappers.into(), modules: HashMap::new() }
    }

    /// The calls that a return address stands for: more than one if some were inlined.
    pub(super) fn frames(&mut self, module: Option<&ModuleId>, address: u64) -> Stack {
        let Some(module) = module else {
            return vec![Rc::new(Frame { address: Some(address), ..Frame::default() })];
        };
        let module = self.module(module);
        if !module.frames.contains_key(&address) {
            module.frames.insert(address, module.look_up(address));
        }
        module.frames[&address].clone()
    }

    /// A function that ends with a jump to another has left the stack. This gives its frame, if the function that was
    /// called at `callee` is neither a lock function nor the one that has the return address `inner`.
    pub(super) fn departed_frame(
        &mut self,
        callee: (&ModuleId, u64),
        inner: Option<(&ModuleId, u64)>,
    ) -> Option<Rc<Frame>> {
        let symbols = self.module(callee.0).symbols.clone()?;
        let called = symbols.symbols().lookup(callee.1).filter(|symbol| symbol.start == callee.1)?;
        let name = called.name.strip_suffix(b"@plt").unwrap_or(called.name);
        // A return address is named by the byte before it.
        let mut frame = self.module(callee.0).frame(Some(name), None, callee.1 + 1);
        frame.is_standard_library |= symbols
            .frames(callee.1)
            .last()
            .is_some_and(|own| own.location.is_some_and(|at| is_cpp_header(&Printable(at.file).to_string())));
        let is_present = match inner {
            None => [
                "pthread_",
                "__pthread_",
                "mtx_",
                "cnd_",
                "__mtx_",
                "__cnd_",
                "sem_",
                "__sem_",
                "thrd_",
                "syscall",
            ]
            .iter()
            .any(|start| name.starts_with(start.as_bytes())),
            Some((module, address)) => {
                let symbols = self.module(module).symbols.clone()?;
                let own = symbols.symbols().lookup(address.saturating_sub(1));
                let is_alias = own
                    .zip(symbols.symbols().find(name))
                    .is_some_and(|(own, found)| own.start == found.start);
                let stem = |name: &[u8]| {
                    readable(name.split(|&byte| byte == b'.' || byte == b'@').next().unwrap_or(name))
                };
                // Code with no symbol may be a part of the function that was moved away.
                own.map_or(module == callee.0, |own| is_alias || stem(own.name) == stem(name))
            }
        };
        (!is_present).then(|| frame.into())
    }

    /// `cache` or `cache+0x40`. With no symbol, the error is the module and address.
    pub(super) fn variable(&mut self, module: &ModuleId, address: u64) -> Result<String, String> {
        let Module { path, symbols, .. } = self.module(module);
        let Some(symbol) = symbols.as_ref().and_then(|symbols| symbols.symbols().lookup(address)) else {
            return Err(format!("{}+{address:#x}", file_name(path)));
        };
        let name = readable(symbol.name);
        // GCC numbers a function's static variables.
        let name = name
            .split_once('.')
            .filter(|(_, number)| number.parse::<u32>().is_ok())
            .map_or(&*name, |split| split.0);
        Ok(match address - symbol.start {
            0 => name.into(),
            offset => format!("{name}+{offset:#x}"),
        })
    }

    pub(super) fn wrappers(&self) -> &Wrappers {
        &self.wrappers
    }

    fn module(&mut self, id: &ModuleId) -> &mut Module {
        self.modules
            .entry(id.clone())
            .or_insert_with(|| Module::load(id, &mut self.symbolizer, self.wrappers.clone()))
    }
}

impl Module {
    fn load(id: &ModuleId, symbolizer: &mut Symbolizer, wrappers: Rc<Wrappers>) -> Self {
        let path = Printable(id.path.as_os_str().as_bytes()).to_string();
        let symbols = match symbolizer.recorded_module(id) {
            Ok(symbols) => Some(symbols),
            Err(error) if error.cause == Cause::NoElfSymbols => None,
            Err(error) => {
                let reason = if id.path.is_file() {
                    format!("{:#}", explain(error))
                } else {
                    "the file is gone".into()
                };
                symbolizer.warn()(format_args!("{path}: no names: {reason}"));
                None
            }
        };
        Self { path: path.into(), symbols, wrappers, frames: HashMap::new() }
    }

    fn look_up(&self, address: u64) -> Stack {
        // A return address may be just past its function. On Thumb it is odd as well.
        let call = (address & !u64::from(cfg!(target_arch = "arm"))).saturating_sub(1);
        let Some(symbols) = &self.symbols else { return vec![self.frame(None, None, address).into()] };
        symbols
            .frames(call)
            .into_iter()
            .map(|frame| self.frame(frame.function, frame.location, address).into())
            .collect()
    }

    fn frame(
        &self,
        symbol: Option<&[u8]>,
        location: Option<symbolizer::SourceLocation<'_>>,
        address: u64,
    ) -> Frame {
        let location =
            location.map(|at| SourceLocation { file: Printable(at.file).to_string(), line: at.line });
        let file = location.as_ref().map(|location| &*location.file);
        let missing =
            self.symbols.as_ref().filter(|_| symbol.is_none()).and_then(|own| own.missing_debug_file());
        let frame = Frame {
            function: symbol.map(without_clone_suffix).map(readable),
            module: Some(self.path.clone()),
            address: Some(address),
            is_standard_library: is_cpp_library(symbol.unwrap_or_default(), file, &self.path)
                || is_rust_library(symbol.unwrap_or_default(), file),
            location,
            missing_debug_file: missing.map(|sentence| Printable(sentence.as_bytes()).to_string().into()),
            is_wrapper: false,
        };
        Frame { is_wrapper: self.wrappers.includes(&frame), ..frame }
    }
}

/// The compiler's copies of a C function, such as `f.part.0` and `f.cold`, are all `f` to its author.
fn without_clone_suffix(symbol: &[u8]) -> &[u8] {
    const CLONES: [&[u8]; 6] = [b"cold", b"constprop", b"isra", b"llvm", b"lto_priv", b"part"];
    let mut parts = symbol.split(|&byte| byte == b'.');
    let (stem, suffix) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    if CLONES.contains(&suffix) && !stem.starts_with(b"_Z") { stem } else { symbol }
}

fn readable(symbol: &[u8]) -> String {
    Printable(&demangle(symbol)).to_string()
}

fn is_rust_library(symbol: &[u8], file: Option<&str>) -> bool {
    // The older mangling ends with a hash.
    let has_hash = symbol.len() > 20 && symbol[symbol.len() - 20..].starts_with(b"17h");
    let is_in = |name: &str| readable(symbol).trim_start_matches('<').starts_with(name);
    file.is_some_and(|file| file.starts_with("/rustc/"))
        || ((has_hash || symbol.starts_with(b"_R")) && ["std::", "core::", "alloc::"].into_iter().any(is_in))
}

fn is_cpp_header(file: &str) -> bool {
    file.contains("/c++/") && file.contains("/include/")
}

fn is_cpp_library(symbol: &[u8], file: Option<&str>, module: &str) -> bool {
    let name = readable(symbol);
    ["_ZNSt", "_ZNKSt", "_ZSt"].iter().any(|start| symbol.starts_with(start.as_bytes()))
        || ["__gthread_", "std::"].iter().any(|start| name.starts_with(start))
        || file.is_some_and(is_cpp_header)
        || ["libstdc++.", "libc++."].iter().any(|start| file_name(module).starts_with(start))
}
