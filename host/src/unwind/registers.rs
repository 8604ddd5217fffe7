//! Each processor's registers, by DWARF's numbers, and the ways in which a walk gets its first ones.

use core::ffi::c_void;

/// `SAVED` are those after the program counter in `CallerRegisters`.
macro_rules! numbers {
    (count $count:literal, sp $sp:literal, fp $fp:literal, link $link:expr, saved [$($saved:literal),*]) => {
        pub const COUNT: usize = $count;
        pub const SP: usize = $sp;
        pub const FP: usize = $fp;
        pub const LINK: Option<usize> = $link;
        const SAVED: &[usize] = &[SP, FP, $($saved),*];
    };
}
#[cfg(target_arch = "x86_64")]
numbers!(count 17, sp 7, fp 6, link None, saved [3, 12, 13, 14, 15]);
#[cfg(target_arch = "aarch64")]
numbers!(count 32, sp 31, fp 29, link Some(30), saved [19, 20, 21, 22, 23, 24, 25, 26, 27, 28]);
#[cfg(target_arch = "arm")]
numbers!(count 16, sp 13, fp 11, link Some(14), saved [4, 5, 6, 7, 8, 9, 10]);
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "arm")))]
numbers!(count 2, sp 1, fp 0, link None, saved []);

/// Zeros are a set of which none is known.
#[derive(Clone, Copy)]
pub struct Registers {
    values: [usize; COUNT],
    known: u32,
}

impl Registers {
    pub fn get(&self, number: usize) -> Option<usize> {
        self.values.get(number).copied().filter(|_| self.known >> (number % 32) & 1 != 0)
    }

    pub fn set(&mut self, number: usize, value: Option<usize>) {
        if let Some(place) = self.values.get_mut(number) {
            *place = value.unwrap_or(0);
            self.known = self.known & !(1 << (number % 32)) | u32::from(value.is_some()) << (number % 32);
        }
    }

    /// Forgets all others.
    pub fn set_only(&mut self, sp: usize, fp: usize) {
        self.known = 0;
        self.set(SP, Some(sp));
        self.set(FP, Some(fp));
    }
}

/// The return address of a call, and the registers that the caller will then have.
#[repr(C)]
pub struct CallerRegisters {
    pc: usize,
    saved: [usize; SAVED.len()],
}

impl CallerRegisters {
    /// For a processor that is not supported.
    pub const UNKNOWN: Self = Self { pc: 0, saved: [0; SAVED.len()] };
}

/// On any other processor, every stack is cut at once.
pub const IS_SUPPORTED: bool =
    cfg!(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "arm", target_arch = "powerpc"));

/// The body of a function with four arguments, which is naked on the supported processors. It calls `$function` with
/// them and its `CallerRegisters`.
#[macro_export]
#[cfg(target_arch = "x86_64")]
macro_rules! call_with_caller_registers {
    ($function:path $(, $argument:ident)*) => {
        core::arch::naked_asm!(
            ".cfi_startproc",
            "mov rax, [rsp]; lea r8, [rsp + 8]",
            "sub rsp, 72; .cfi_def_cfa_offset 80",
            "mov [rsp], rax; mov [rsp + 8], r8; mov [rsp + 16], rbp; mov [rsp + 24], rbx",
            "mov [rsp + 32], r12; mov [rsp + 40], r13; mov [rsp + 48], r14; mov [rsp + 56], r15",
            "mov r8, rsp; call {}",
            "add rsp, 72; .cfi_def_cfa_offset 8",
            "ret",
            ".cfi_endproc",
            sym $function,
        )
    };
}

#[macro_export]
#[cfg(target_arch = "aarch64")]
macro_rules! call_with_caller_registers {
    ($function:path $(, $argument:ident)*) => {
        core::arch::naked_asm!(
            ".cfi_startproc",
            "mov x4, sp",
            "stp x30, x4, [sp, #-112]!; .cfi_def_cfa_offset 112; .cfi_offset x30, -112",
            "stp x29, x19, [sp, #16]; stp x20, x21, [sp, #32]; stp x22, x23, [sp, #48]",
            "stp x24, x25, [sp, #64]; stp x26, x27, [sp, #80]; str x28, [sp, #96]",
            "mov x4, sp; bl {}",
            "ldr x30, [sp], #112; .cfi_def_cfa_offset 0; .cfi_restore x30",
            "ret",
            ".cfi_endproc",
            sym $function,
        )
    };
}

#[macro_export]
#[cfg(target_arch = "arm")]
macro_rules! call_with_caller_registers {
    ($function:path $(, $argument:ident)*) => {
        core::arch::naked_asm!(
            "mov r12, sp",
            "push {{r4-r10}}; push {{r11}}; push {{r12}}; push {{lr}}",
            "mov r12, sp; push {{r12, lr}}; bl {}",
            "ldr lr, [sp, #4]; add sp, sp, #48; bx lr",
            sym $function,
        )
    };
}

#[macro_export]
#[cfg(target_arch = "powerpc")]
macro_rules! call_with_caller_registers {
    ($function:path $(, $argument:ident)*) => {
        core::arch::naked_asm!(
            "mflr 0; stw 0, 4(1); mr 7, 1; stwu 1, -32(1)",
            "stw 0, 8(1); stw 7, 12(1); stw 7, 16(1)",
            "addi 7, 1, 8; bl {}",
            "lwz 0, 36(1); addi 1, 1, 32; mtlr 0; blr",
            sym $function,
        )
    };
}

#[macro_export]
#[cfg(not(any(
    target_arch = "x86_64",
    target_arch = "aarch64",
    target_arch = "arm",
    target_arch = "powerpc"
)))]
macro_rules! call_with_caller_registers {
    ($function:path $(, $argument:ident)*) => {
        // SAFETY: the function has the caller's contract.
        unsafe { $function($($argument,)* &$crate::unwind::CallerRegisters::UNKNOWN) }
    };
}

/// Where a walk starts.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    Call(&'a CallerRegisters),
    /// A signal's `ucontext_t`.
    Context(&'a c_void),
    /// Of an interrupted instruction: the program counter, the stack and frame pointers, and the link register.
    Interrupted(&'a [usize; 4]),
}

impl Start<'_> {
    /// The program counter, the stack pointer and the frame pointer.
    #[inline(always)]
    pub(super) fn frame(self) -> [usize; 3] {
        match self {
            Self::Call(&CallerRegisters { pc, saved: [sp, fp, ..] })
            | Self::Interrupted(&[pc, sp, fp, _]) => [pc, sp, fp],
            Self::Context(context) => [COUNT, SP, FP].map(|number| in_context(context, number)),
        }
    }

    pub(super) fn load(self, registers: &mut Registers) {
        let [_, sp, fp] = self.frame();
        registers.set_only(sp, fp);
        match self {
            Self::Call(caller) => SAVED
                .iter()
                .zip(&caller.saved)
                .for_each(|(&number, &value)| registers.set(number, Some(value))),
            Self::Context(context) => {
                (0..COUNT).for_each(|number| registers.set(number, Some(in_context(context, number))))
            }
            Self::Interrupted(&[.., link]) => LINK
                .into_iter()
                .for_each(|number| registers.set(number, Some(link).filter(|&link| link != 0))),
        }
    }
}

/// `COUNT` stands for the program counter.
fn in_context(context: &c_void, number: usize) -> usize {
    let context = core::ptr::from_ref(context);
    // SAFETY: it is a context, in which these registers are words in a row.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        let (first, index) = {
            const PLACES: [u8; COUNT] = [13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16];
            let first = &raw const (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs;
            (first, PLACES.get(number).map_or(16, |&place| place.into()))
        };
        #[cfg(target_arch = "aarch64")]
        let (first, index) = (&raw const (*context.cast::<libc::ucontext_t>()).uc_mcontext.regs, number);
        #[cfg(target_arch = "arm")]
        let (first, index) =
            (&raw const (*context.cast::<libc::ucontext_t>()).uc_mcontext.arm_r0, number.min(15));
        // The libc crate lacks PowerPC's context, whose thirteenth word points to the registers.
        #[cfg(target_arch = "powerpc")]
        let (first, index) =
            (context.cast::<*const usize>().add(12).read(), if number == COUNT { 32 } else { number });
        #[cfg(not(any(
            target_arch = "x86_64",
            target_arch = "aarch64",
            target_arch = "arm",
            target_arch = "powerpc"
        )))]
        let (first, index) = (context, number);
        first.cast::<usize>().add(index).read()
    }
}
