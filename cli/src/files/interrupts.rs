//! Ctrl-C as the usual end of a reading that has no other.

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

static HAS_COME: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on the first Ctrl-C is only noted. A second one ends the process.
pub fn catch() -> io::Result<()> {
    static IS_CAUGHT: AtomicBool = AtomicBool::new(false);
    if IS_CAUGHT.swap(true, Relaxed) {
        return Ok(());
    }
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, HAS_COME.clone())?;
        flag::register(signal, HAS_COME.clone())?;
    }
    Ok(())
}

pub fn has_come() -> bool {
    HAS_COME.load(Relaxed)
}
