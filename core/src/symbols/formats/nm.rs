//! A listing by `nm`, in any order and radix, with or without `-S`, `-C`, `-D`, `-a` and `-l`.
//!
//! ```text
//! 08000048 00000024 T util_sum
//! 080002f8 T __aeabi_drsub
//!          U printf
//! ```
//!
//! A listing states neither its radix nor which variables are thread-local. Both are worked out from all its rows.

mod entry;
mod parser;
mod radix;
mod thread_locals;

pub(super) use parser::Parser;
