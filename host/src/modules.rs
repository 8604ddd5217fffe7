//! Programs and libraries at their load addresses.

mod fingerprint;
mod library;
mod listing;
mod loaded;
mod mapped;
mod module;
mod space;

pub use fingerprint::Fingerprint;
pub(crate) use library::{Check, Library};
pub use listing::{Ambiguous, Located};
pub use loaded::{Loaded, loaded_modules};
pub use mapped::{
    Mapped, find_object, for_each_permanent, is_in_a_module, lookups_are_lock_free, mapped_at, own_vdso,
    start_of_module,
};
pub use module::Module;
pub use space::Space;
