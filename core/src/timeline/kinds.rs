//! What values and fields stand for. Whoever defines them says so, and no output looks at their names.

use super::types::TypeKind;

/// The field that holds a value's kind in a Paje file. Every file that we write has it in some definition.
pub const PAJE_KIND_FIELD: &str = "TracekitKind";

/// What a state or an event stands for, whatever its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ValueKind {
    /// Nothing that an output treats specially.
    Plain,
    /// A state of a thread that waits for the lock in its first extra field.
    LockWait,
    /// A state on a lock's own container, one for each thread that waits for it.
    Contention,
    /// A state of a runtime that collects garbage.
    Collection,
    /// An event that marks a gap. Its first extra field is the number of lost events, or 0 if that is unknown.
    Loss,
    /// A state of a task that has a processor. It is not counted while a handler interrupts it.
    RunningTask,
    /// Likewise for an interrupt's handler.
    RunningInterrupt,
    /// A state of a task that could run, while another does.
    Ready,
    /// A state on a processor's own container, named after whoever runs. Its time is also that task's or handler's.
    Processor,
    /// A state of a thread that has nothing to do, such as one that waits for work.
    Idle,
}

impl ValueKind {
    /// How Paje files store it.
    #[doc(hidden)]
    pub const fn keyword(self) -> &'static [u8] {
        match self {
            Self::Plain => b"plain",
            Self::LockWait => b"lock_wait",
            Self::Contention => b"contention",
            Self::Collection => b"collection",
            Self::Loss => b"loss",
            Self::RunningTask => b"task",
            Self::RunningInterrupt => b"interrupt",
            Self::Ready => b"ready",
            Self::Processor => b"processor",
            Self::Idle => b"idle",
        }
    }

    /// A keyword of a later version is `Plain`.
    #[doc(hidden)]
    pub fn from_keyword(keyword: &[u8]) -> Self {
        let kinds = [
            Self::LockWait,
            Self::Contention,
            Self::Collection,
            Self::Loss,
            Self::RunningTask,
            Self::RunningInterrupt,
            Self::Ready,
            Self::Processor,
            Self::Idle,
        ];
        kinds.into_iter().find(|kind| kind.keyword() == keyword).unwrap_or(Self::Plain)
    }

    /// Whether a value of such a type can have this kind.
    #[doc(hidden)]
    pub fn suits(self, of: TypeKind) -> bool {
        match self {
            Self::Plain => !matches!(of, TypeKind::Container | TypeKind::Variable(_)),
            Self::Loss => of == TypeKind::Event,
            _ => of == TypeKind::State,
        }
    }
}

/// What a field held before it became the number of a named stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(hidden)]
pub enum StackField {
    Stack,
    Code,
    /// A code address that also names its event.
    NamingCode,
}

/// Recorded flows and Paje links declare a message's size by naming a field `size` or `bytes`. This finds it.
pub fn size_field(names: &[&[u8]]) -> Option<usize> {
    let find = |wanted: &[u8]| names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
    find(b"size").or_else(|| find(b"bytes"))
}
