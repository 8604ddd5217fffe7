//! Takes call stacks, with no lock, no allocation and no read that can fault.
//!
//! | File | Job |
//! | --- | --- |
//! | `unwinder` | the handle, and what all its walks share |
//! | `walk` | one walk: by cached rules where there are some, and otherwise by a full step |
//! | `cache`, `scratch` | the rules by return address, and the room that a full step works in |
//! | `places` | where a stack's return addresses lie |
//! | `dwarf`, `exidx`, `back_chain` | a full step: on x86-64 and AArch64, on 32-bit ARM, and on PowerPC |
//! | `images`, `image`, `other_process` | the module at an address, and where its tables are |
//! | `registers`, `frame` | where a walk starts, and where it is |
//! | `stack`, `own_stack`, `memory` | what may be read directly. All else is copied by the kernel. |
//!
//! Every entry of a stack is a return address, to be named by the byte before it. An interrupted instruction is
//! therefore given as its address plus one.

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "arm")))]
mod back_chain;
mod cache;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod dwarf;
#[cfg(target_arch = "arm")]
mod exidx;
mod frame;
mod image;
mod images;
mod memory;
mod other_process;
mod own_stack;
mod places;
mod registers;
mod scratch;
mod stack;
mod unwinder;
mod walk;

pub use registers::{CallerRegisters, Start};
pub use unwinder::Unwinder;
