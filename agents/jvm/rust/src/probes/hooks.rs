//! The hooks are native methods of one class. It is in `java.lang`, so that every class loader and every
//! module can see it, and it has no Java code, so that tracing the JDK itself cannot recurse.

use crate::class::{self, Outcome, Pool, Put, opcode};

pub const HOOKS: &str = "java/lang/TracekitHooks";

/// A name and a descriptor. classes.c binds each to its function.
pub type Hook = (&'static str, &'static str);
pub const ENTER_STATIC: Hook = ("enterStatic", "(I)V");
/// The receiver, its identity hash, and the method.
pub const ENTER: Hook = ("enter", "(Ljava/lang/Object;II)V");
pub const ENTER_UNTAGGED: Hook = ("enterUntagged", "(I)V");
/// A constructor, and the one that it is about to call.
pub const DELEGATE: Hook = ("delegate", "(II)V");
pub const RESUME: Hook = ("resume", "(I)V");
pub const EXIT: Hook = ("exit", "(I)V");
pub const UNWIND: Hook = ("unwind", "(I)V");
/// parks.h describes the rest.
pub const ACQUIRING: Hook = ("acquiring", "(Z)V");
pub const ACQUIRED: Hook = ("acquired", "(I)V");
pub const STAMPED: Hook = ("stamped", "(J)V");
pub const PARK: Hook = ("park", "(Ljava/lang/Object;Z)V");
pub const UNPARK: Hook = ("unpark", "()V");
pub const WAKING: Hook = ("waking", "(Ljava/lang/Thread;)V");
pub const WOKEN: Hook = ("woken", "()V");

pub const OF_CALLS: [Hook; 7] = [ENTER_STATIC, ENTER, ENTER_UNTAGGED, DELEGATE, RESUME, EXIT, UNWIND];
pub const OF_WAITS: [Hook; 7] = [ACQUIRING, ACQUIRED, STAMPED, PARK, UNPARK, WAKING, WOKEN];

/// The class file of the hooks.
pub fn hooks_class() -> Outcome<Vec<u8>> {
    const JAVA_8: u32 = 52;
    const PUBLIC_FINAL_SYNTHETIC: u16 = 0x1031;
    const PUBLIC_STATIC_NATIVE: u16 = 0x109;
    let hooks = [OF_CALLS, OF_WAITS].concat();
    let (mut pool, mut body, mut out) = (Pool::empty(), Vec::new(), Vec::new());
    body.u16(PUBLIC_FINAL_SYNTHETIC).u16(pool.add_class(HOOKS)?).u16(pool.add_class("java/lang/Object")?);
    // No interfaces and no fields; and below, no attributes.
    body.u32(0).u16(hooks.len() as u16);
    for (name, descriptor) in hooks {
        body.u16(PUBLIC_STATIC_NATIVE).u16(pool.add_text(name)?).u16(pool.add_text(descriptor)?).u16(0);
    }
    pool.write(out.u32(class::MAGIC).u32(JAVA_8));
    out.bytes(&body).u16(0);
    Ok(out)
}

/// Code that pushes the numbers, and calls the hook.
pub fn call_of((name, descriptor): Hook, numbers: &[u32], pool: &mut Pool<'_>) -> Outcome<Vec<u8>> {
    let mut code = Vec::new();
    for &number in numbers {
        match i16::try_from(number) {
            Ok(_) => code.u8(opcode::SIPUSH).u16(number as u16),
            Err(_) => code.u8(opcode::LDC_W).u16(pool.add_integer(number)?),
        };
    }
    code.u8(opcode::INVOKESTATIC).u16(pool.add_method(HOOKS, name, descriptor)?);
    Ok(code)
}
