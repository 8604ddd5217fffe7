//! The errors of reading and rewriting a class.

/// Why a class or a method is left alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    Unreadable,
    FullPool,
    TooLarge,
    FarJump,
    OddConstructor,
    NoStackMaps,
    SwitchesThreads,
    ChecksAccess,
}

impl Refusal {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Unreadable => "its class file is corrupt or of an unknown kind",
            Self::FullPool => "its constant pool is full",
            Self::TooLarge => "it would pass the class file's limits on code",
            Self::FarJump => "a jump in it would pass 32 KB",
            Self::OddConstructor => "its way to the superclass's constructor cannot be followed",
            Self::NoStackMaps => "it needs stack maps, and the class has none",
            Self::ChecksAccess => "as a security manager, it would be asked about its own hooks without end",
            Self::SwitchesThreads => "its methods begin on one thread and end on another",
        }
    }
}

pub type Outcome<T> = Result<T, Refusal>;
