//! The methods of `java.util.concurrent` that wait for a lock or wake its waiters.

use super::hooks::{ACQUIRED, ACQUIRING, PARK, STAMPED, UNPARK, WAKING, WOKEN, call_of};
use crate::class::{Method, Outcome, Pool, Wrapper, opcode};

const PACKAGE: &str = "java/util/concurrent/locks/";
const CLASSES: [&str; 4] =
    ["LockSupport", "AbstractQueuedSynchronizer", "AbstractQueuedLongSynchronizer", "StampedLock"];

#[derive(Clone, Copy)]
pub enum WaitProbe {
    Park {
        has_blocker: bool,
        is_timed: bool,
    },
    Unpark,
    /// The loop in which a synchronizer parks. This local variable says whether the lock is to be shared.
    Acquire {
        shared_local: u8,
    },
    AcquireStamp {
        is_shared: bool,
    },
}

impl WaitProbe {
    pub fn may_be_in(class: &str) -> bool {
        class.strip_prefix(PACKAGE).is_some_and(|name| CLASSES.contains(&name))
    }

    /// Before Java 14 the loops were other methods, so there each park is a wait.
    pub fn of(class: &str, method: &Method<'_>) -> Option<Self> {
        let descriptor = method.descriptor;
        Some(match (class.strip_prefix(PACKAGE)?, method.name) {
            ("LockSupport", b"park" | b"parkNanos" | b"parkUntil") => Self::Park {
                has_blocker: descriptor.starts_with(b"(Ljava/lang/Object;"),
                is_timed: method.name != b"park",
            },
            ("LockSupport", b"unpark") if descriptor == b"(Ljava/lang/Thread;)V" => Self::Unpark,
            (_, b"acquire") if descriptor.ends_with(b"$Node;IZZZJ)I") => Self::Acquire { shared_local: 3 },
            (_, b"acquire") if descriptor.ends_with(b"$Node;JZZZJ)I") => Self::Acquire { shared_local: 4 },
            ("StampedLock", b"acquireRead" | b"acquireWrite") if descriptor == b"(ZZJ)J" => {
                Self::AcquireStamp { is_shared: method.name == b"acquireRead" }
            }
            _ => return None,
        })
    }

    /// Inside whatever the wrapper has already.
    pub fn add_to(self, wrapper: &mut Wrapper, pool: &mut Pool<'_>) -> Outcome<()> {
        let mut piece =
            |before: &[u8], hook, numbers: &[u32]| Ok([before, &call_of(hook, numbers, pool)?].concat());
        let [entry, exit, unwind] = match self {
            Self::Park { has_blocker, is_timed } => {
                let blocker = if has_blocker { opcode::ALOAD_0 } else { opcode::ACONST_NULL };
                [
                    piece(&[blocker], PARK, &[is_timed.into()]),
                    piece(&[], UNPARK, &[]),
                    piece(&[], UNPARK, &[]),
                ]
            }
            Self::Unpark => {
                [piece(&[opcode::ALOAD_0], WAKING, &[]), piece(&[], WOKEN, &[]), piece(&[], WOKEN, &[])]
            }
            Self::Acquire { shared_local } => [
                piece(&[opcode::ILOAD, shared_local], ACQUIRING, &[]),
                piece(&[opcode::DUP], ACQUIRED, &[]),
                piece(&[], ACQUIRED, &[0]),
            ],
            Self::AcquireStamp { is_shared } => [
                piece(&[], ACQUIRING, &[is_shared.into()]),
                piece(&[opcode::DUP2], STAMPED, &[]),
                piece(&[], ACQUIRED, &[0]),
            ],
        };
        wrapper.entry.extend(entry?);
        wrapper.exit.splice(..0, exit?);
        wrapper.unwind.splice(..0, unwind?);
        Ok(())
    }
}
