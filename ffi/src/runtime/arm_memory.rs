//! On bare-metal ARM, LLVM copies and clears memory through `__aeabi_mem*`, which only some C libraries
//! have. These private stand-ins lead to the firmware's own `memcpy`, `memmove` and `memset`.
//! They are assembly because LLVM would compile their bodies into calls to themselves.

core::arch::global_asm!(
    r#"
    .irp alignment, , 4, 8
    .set __aeabi_memcpy\alignment, memcpy
    .set __aeabi_memmove\alignment, memmove
    .endr

    .pushsection .text.__aeabi_memset, "ax", %progbits
    .balign 2
    .irp alignment, , 4, 8
    .thumb_func
    __aeabi_memclr\alignment:   @ (to, len)
    .endr
    movs r2, #0
    .irp alignment, , 4, 8
    .thumb_func
    __aeabi_memset\alignment:   @ (to, len, byte)
    .endr
    movs r3, r1
    movs r1, r2
    movs r2, r3
    push {{r4, lr}}             @ A plain branch reaches only 2 KB on Cortex-M0.
    bl memset
    pop {{r4, pc}}
    .popsection
    "#
);
