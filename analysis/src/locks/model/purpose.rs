//! What a wait on a futex is for, as the names in its stack tell.

use super::stack::Frame;
use super::wrappers::{without_template_arguments, words_of};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Lock,
    /// For work, a message or another thread's end.
    Idle,
}

const LOCK_WORDS: [&str; 6] = ["guard", "lock", "mutex", "once", "rwlock", "spinlock"];
const IDLE_WORDS: [&str; 10] =
    ["barrier", "channel", "cond", "condition", "condvar", "future", "join", "mpmc", "mpsc", "recv"];
/// Abseil waits for conditions inside its mutex, and C++ for a future inside `call_once`.
const OVERRIDING_IDLE_WORDS: [(&str, &[&str]); 2] =
    [("absl::", &["await", "notification", "when"]), ("std::__future", &["future"])];

/// By the frames of libraries that the stack starts with, and by the first that is none.
pub fn purpose_of(stack: &[Rc<Frame>]) -> Option<Purpose> {
    let in_libraries = stack.iter().take_while(|frame| frame.is_wrapper || frame.is_standard_library).count();
    let titles = stack
        .iter()
        .take(in_libraries + 1)
        .filter(|frame| frame.function.is_some())
        .map(|frame| frame.title());
    let titles: Vec<_> = titles.collect();
    if titles.iter().any(|title| {
        OVERRIDING_IDLE_WORDS.iter().any(|(library, words)| title.contains(library) && has_any(title, words))
    }) {
        return Some(Purpose::Idle);
    }
    titles.iter().find_map(|title| {
        let is_idle =
            ["thread_parking", "std::thread::", "std::latch"].iter().any(|part| title.contains(part));
        if is_idle || has_any(title, &IDLE_WORDS) {
            return Some(Purpose::Idle);
        }
        // TBB waits so for its mutexes alone.
        (has_any(title, &LOCK_WORDS) || title.ends_with("::wait_on_address")).then_some(Purpose::Lock)
    })
}

fn has_any(title: &str, wanted: &[&str]) -> bool {
    // Rust has a method's type in brackets.
    let name = without_template_arguments(
        &title.strip_prefix('<').map_or(title.into(), |rest| rest.replacen('>', "", 1)),
    );
    !name.contains("FnOnce") && words_of(&name).iter().any(|word| wanted.contains(&&**word))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::locks::model::Wrappers;

    #[test]
    fn the_innermost_name_that_tells_decides() {
        let of = |names: &str| {
            let frame = |name: &str| {
                let frame = Frame { function: Some(name.into()), ..Frame::default() };
                let (is_wrapper, is_standard_library) =
                    (Wrappers::default().includes(&frame), name.contains("std::"));
                Rc::new(Frame { is_wrapper, is_standard_library, ..frame })
            };
            purpose_of(&names.split(' ').map(frame).collect::<Vec<_>>())
        };
        let (lock, idle) = (Some(Purpose::Lock), Some(Purpose::Idle));
        assert_eq!(of("<std::sys::Mutex>::lock_contended std::sync::Condvar::wait join_tables"), lock);
        assert_eq!(of("parking_lot_core::park parking_lot::Condvar::wait lock_all"), idle);
        assert_eq!(of("absl::Mutex::Block absl::Mutex::LockSlow main"), lock);
        assert_eq!(of("absl::Mutex::Block absl::Notification::WaitForNotification main"), idle);
        assert_eq!(of("std::__atomic_wait serve lock_all"), None);
    }
}
