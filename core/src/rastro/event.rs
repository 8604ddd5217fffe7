//! One decoded event.

use super::fields::Fields;

/// An event, borrowing the bytes it was decoded from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Event<'a> {
    /// The application's type number.
    pub kind: u16,
    /// The time, in ticks of the writer's clock.
    pub ticks: u64,
    /// The rate of that clock; never 0.
    pub ticks_per_second: u64,
    /// The values, in stored order.
    pub fields: Fields<'a>,
}

/// Takes events straight from the parser. It may refuse any.
#[cfg(feature = "alloc")]
pub trait EventSink {
    /// Whether it may take another.
    fn has_room(&self) -> bool;
    /// The quick way, for events that [`Fields::small_integers`] can read.
    fn take_integers(&mut self, event: &Event<'_>) -> bool;
    /// For any event.
    fn take(&mut self, event: &Event<'_>) -> bool;
}
