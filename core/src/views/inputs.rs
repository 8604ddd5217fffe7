//! What a conversion needs from whoever opened its inputs.

use crate::Cause;
use crate::rastro::{Damage, Merge};

/// A function that takes a [`Damage`] is one, for inputs that do not grow.
pub trait Inputs<S> {
    /// An input is corrupt. The others go on.
    fn report(&mut self, damage: Damage);

    /// Whether times stay as they were recorded, rather than count from the first event.
    #[doc(hidden)]
    fn keeps_clock(&self) -> bool {
        false
    }

    /// The merge has no event now, after giving this many. Returns whether to read it again.
    fn wait_for_more(&mut self, _merge: &mut Merge<'_, S>, _events: u64) -> Result<bool, Cause> {
        Ok(false)
    }
}

impl<S, F: FnMut(Damage)> Inputs<S> for F {
    fn report(&mut self, damage: Damage) {
        self(damage)
    }
}
