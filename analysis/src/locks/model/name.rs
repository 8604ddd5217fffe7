//! What a lock is called.

use super::stack::Frame;
use std::fmt;
use std::rc::Rc;

#[derive(Clone, PartialEq)]
pub enum LockName {
    /// A name of its own, such as its variable's: `cache` or `cache+0x40`.
    Own(String),
    /// The call that created or first used it, which many locks may share. If that is in a wrapper it may
    /// have a caller, and where those would not tell two groups apart, a call's module and address.
    Creator { call: Option<Rc<Frame>>, caller: Option<Rc<Frame>>, place: Option<String> },
    /// Objects of one class, and a function in which they are taken.
    Class { class: String, taken_in: Option<String> },
}

impl LockName {
    /// For where files and lines do not fit.
    pub fn without_locations(&self) -> String {
        self.spelled(Frame::title)
    }

    fn spelled(&self, frame: fn(&Frame) -> String) -> String {
        match self {
            Self::Own(name) => name.clone(),
            Self::Class { class, taken_in: None } => class.clone(),
            Self::Class { class, taken_in: Some(function) } => format!("{class} in {function}"),
            Self::Creator { call, caller, place } => {
                let mut name = call.as_deref().map_or_else(|| "(unknown)".into(), frame);
                name.extend(caller.as_deref().map(|caller| format!(" <- {}", frame(caller))));
                name.extend(place.as_ref().map(|place| format!(" at {place}")));
                name
            }
        }
    }
}

impl fmt::Display for LockName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(Frame::to_string))
    }
}
