//! What the agent's C calls; plan.h, rewriter.h and names.h describe each function. No panic gets past these.
#![allow(unsafe_code, reason = "this is the border with C")]

use crate::archives;
use crate::class::{self, Refusal};
use crate::names::{decode, of_signature};
use crate::numbers::Numbers;
use crate::options::{Options, Settings};
use crate::probes::{Rewriter, Rewritten, hooks_class};
use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};

/// All recordings share them, since a call that began in one may end in the next.
static NUMBERS: LazyLock<Arc<Numbers>> = LazyLock::new(Arc::default);

type Say = extern "C" fn(*const c_char);
type TakeBytes = extern "C" fn(*mut c_void, *const u8, usize) -> bool;

#[repr(C)]
pub struct Plan {
    settings: Settings,
    directory: *const c_char,
    rewriter: Rewriter,
}

#[repr(C)]
pub struct Listener {
    take_class: TakeBytes,
    define_class: extern "C" fn(u32, *const c_char),
    define_method: extern "C" fn(u32, u32, u32, *const c_char),
    leave_alone: extern "C" fn(*const c_char, *const c_char),
}

fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

/// A C string or NULL. Only C makes these.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    fn get(&self) -> Option<&[u8]> {
        // SAFETY: the headers ask for a C string.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    fn bytes(&self) -> &[u8] {
        self.get().unwrap_or_default()
    }
}

#[unsafe(no_mangle)]
extern "C" fn plan_parse(text: Text, warn: Say, fail: Say) -> Option<Box<Plan>> {
    let options = guarded(|| Options::parse(text.bytes()))?;
    let options = options.inspect_err(|message| fail(c_string(message).as_ptr())).ok()?;
    options.warnings.iter().for_each(|message| warn(c_string(message).as_ptr()));
    let (settings, directory) = (options.settings, options.directory.as_ptr());
    Some(Box::new(Plan { settings, directory, rewriter: Rewriter { options, numbers: NUMBERS.clone() } }))
}

#[unsafe(no_mangle)]
extern "C" fn was_asked_for_archive() -> bool {
    guarded(archives::was_asked_of_this_process) == Some(true)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn is_in_synchronized_block(code: *const u8, len: usize, offset: usize) -> bool {
    // SAFETY: the caller has these bytes from the JVM.
    let code = unsafe { std::slice::from_raw_parts(code, len) };
    guarded(|| class::is_in_synchronized_block(code, offset)) == Some(true)
}

#[unsafe(no_mangle)]
extern "C" fn plan_free(_: Option<Box<Plan>>) {}

#[unsafe(no_mangle)]
extern "C" fn plan_list_unused(plan: &Plan, say: Say) {
    plan.rewriter.options.selection.unused().for_each(|rule| say(c_string(rule).as_ptr()));
}

#[unsafe(no_mangle)]
extern "C" fn plan_wants(plan: &Plan, signature: Text) -> bool {
    guarded(|| plan.rewriter.wants(&of_signature(&decode(signature.bytes())))) == Some(true)
}

#[unsafe(no_mangle)]
extern "C" fn plan_selects(plan: &Plan, signature: Text, method: Text) -> bool {
    let selection = &plan.rewriter.options.selection;
    let has = || selection.in_class(&of_signature(&decode(signature.bytes()))).has(&decode(method.bytes()));
    guarded(has) == Some(true)
}

#[unsafe(no_mangle)]
extern "C" fn plan_method_number(plan: &Plan, signature: Text, method: Text, descriptor: Text) -> u32 {
    let [b'L', class @ .., b';'] = signature.bytes() else { return 0 };
    plan.rewriter.numbers.known_method([class, method.bytes(), descriptor.bytes()]).unwrap_or(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn plan_rewrite(
    plan: &Plan,
    name: Text,
    bytes: *const u8,
    len: usize,
    listener: &Listener,
    user: *mut c_void,
) {
    // SAFETY: the JVM keeps these bytes valid during the call.
    let bytes = unsafe { std::slice::from_raw_parts(bytes, len) };
    let leave_alone = |name: &str, why: Refusal| {
        (listener.leave_alone)(c_string(name).as_ptr(), c_string(why.reason()).as_ptr());
    };
    let name = name.get().map(decode);
    let Some(Rewritten { class, bytes, traced, left_alone }) =
        guarded(|| plan.rewriter.rewrite(name.as_deref(), bytes))
    else {
        return leave_alone(name.as_deref().unwrap_or("a class"), Refusal::Unreadable);
    };
    left_alone.iter().for_each(|(name, why)| leave_alone(name, *why));
    if bytes.is_some_and(|bytes| (listener.take_class)(user, bytes.as_ptr(), bytes.len()))
        && !traced.is_empty()
    {
        let number = plan.rewriter.numbers.class(class.as_bytes());
        (listener.define_class)(number, c_string(&class).as_ptr());
        for method in traced {
            (listener.define_method)(
                method.number,
                number,
                method.flags.into(),
                c_string(&method.name).as_ptr(),
            );
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn with_hooks_class(take: TakeBytes, user: *mut c_void) -> bool {
    hooks_class().is_ok_and(|bytes| take(user, bytes.as_ptr(), bytes.len()))
}

/// `struct name` in names.h.
#[repr(C)]
pub struct Name(std::mem::MaybeUninit<[u8; NAME_BYTES]>);
const NAME_BYTES: usize = 960;

impl Name {
    fn set(&mut self, text: &str) -> *const c_char {
        let (len, start) = (text.floor_char_boundary(NAME_BYTES - 1), self.0.as_mut_ptr().cast::<u8>());
        // SAFETY: there is room for `len` bytes and a NUL.
        unsafe {
            start.copy_from_nonoverlapping(text.as_ptr(), len);
            start.add(len).write(0);
        }
        start.cast()
    }
}

#[unsafe(no_mangle)]
extern "C" fn name_from_text(name: &mut Name, text: Text) -> *const c_char {
    name.set(&decode(text.bytes()))
}

#[unsafe(no_mangle)]
extern "C" fn name_from_signature(name: &mut Name, signature: Text, member: Text) -> *const c_char {
    let signature = decode(signature.bytes());
    match (of_signature(&signature), member.get()) {
        (class, Some(member)) => name.set(&format!("{class}.{}", decode(member))),
        (class, None) => name.set(&class),
    }
}
