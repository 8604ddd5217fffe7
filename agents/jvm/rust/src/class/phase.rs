//! Where an instruction stands to a constructor's call of `super(...)` or `this(...)`.

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    /// `this` is not yet initialised.
    Early,
    /// The call that initialises it.
    Delegating,
    Normal,
}
