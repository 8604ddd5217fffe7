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
