//! Which functions only take, give up or make a lock for their callers. They are known by their names.

use super::stack::Frame;

/// All that starts so is on the way to a lock.
const PREFIXES: &str = "__futex __lll_ __pthread_ ___pthread_ __GI_ __new_sem_ pthread_ futex_wait g_cond_ g_mutex_ \
                        g_rec_mutex_ g_rw_lock_ AbslInternal absl:: tbb:: lock_api:: parking_lot:: parking_lot_core::";
/// Likewise for the functions of these that have no names.
const LIBRARIES: [&str; 3] = ["libglib-", "libabsl_", "libtbb."];
const JAVA_LIBRARIES: [&str; 5] = ["java.", "jdk.", "sun.", "kotlin.", "scala."];
/// A wrapper's name has one of these.
const LOCKS: &str = "lock mutex mtx rwlock spinlock trylock timedlock rdlock wrlock rlock wlock locker guard latch \
                     monitor cond condvar cv";
/// Beside those and these, it has at most one word, which is usually its project's.
const OTHERS: &str = "acquire alloc auto condition create enter exclusive for helper impl init initialize inline \
                      internal locked make new nocheck platform posix pthread raw read reader recursive release rw scoped shared \
                      slow spin take thread timed timedwait try unique unlock until variable wait write writer";
/// A function that is named so keeps the lock for itself.
const KEEPERS: &str = "hog hold holder holding holds keep keeper test under use user worker";

/// The usual ones, and any that the user has named.
#[derive(Default)]
pub struct Wrappers(pub Vec<String>);

impl Wrappers {
    pub fn includes(&self, frame: &Frame) -> bool {
        frame.is_in("libc.so")
            || match &frame.function {
                Some(name) if frame.address.is_none() && name.contains('.') && !name.contains(':') => {
                    self.has_java_method(name)
                }
                Some(_) => self.has(&frame.title()),
                None => LIBRARIES.iter().any(|library| frame.is_in(library)),
            }
    }

    /// No method can enter a monitor for its caller, so a name alone tells nothing.
    fn has_java_method(&self, name: &str) -> bool {
        let dotted = format!(".{name}.");
        JAVA_LIBRARIES.iter().any(|package| name.starts_with(package))
            || self.0.iter().any(|wanted| dotted.contains(&format!(".{wanted}.")))
    }

    /// `title` has no parameters.
    fn has(&self, title: &str) -> bool {
        let bare = without_template_arguments(title);
        let parts: Vec<_> = bare.split("::").collect();
        let is_named = |name: &String| {
            let wanted: Vec<_> = name.split("::").collect();
            title == name || parts.windows(wanted.len()).any(|run| run == wanted)
        };
        // A C++ template's name starts with what it returns.
        let mut starts = bare.split(' ').chain([title.trim_start_matches('<')]);
        let is_of_library =
            starts.any(|name| PREFIXES.split_whitespace().any(|prefix| name.starts_with(prefix)));
        is_of_library || title == "syscall" || self.0.iter().any(is_named) || is_usual(&parts)
    }
}

fn is_usual(parts: &[&str]) -> bool {
    let is_among = |list: &str, word: &String| list.split_whitespace().any(|listed| listed == word);
    let mut innermost = parts.iter().rev().map(|part| words_of(part));
    let (name, class) = (innermost.next().unwrap_or_default(), innermost.next().unwrap_or_default());
    let has_lock = |words: &[String]| words.iter().any(|word| is_among(LOCKS, word));
    let foreign = name.iter().filter(|word| !is_among(LOCKS, word) && !is_among(OTHERS, word)).count();
    let is_of_lock =
        class.last().is_some_and(|last| is_among("lock mutex rwlock spinlock locker condvar", last));
    let is_acquiring_method = !class.is_empty() && (name == ["acquire"] || name == ["release"]);
    !name.iter().any(|word| is_among(KEEPERS, word))
        && (is_of_lock
            || is_acquiring_method
            || ((has_lock(&name) || name.last().is_some_and(|last| last == "unlock")) && foreign <= 1)
            || (has_lock(&class) && foreign == 0))
}

pub(super) fn without_template_arguments(title: &str) -> String {
    let mut depth = 0_usize;
    let is_outside = |&character: &char| {
        depth += usize::from(character == '<');
        let was_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(character == '>'));
        was_outside
    };
    title.chars().filter(is_outside).collect()
}

/// In lower case. `RWLock_init` has three.
pub(super) fn words_of(name: &str) -> Vec<String> {
    let (mut words, characters) = (vec![String::new()], name.as_bytes());
    for (position, &character) in characters.iter().enumerate() {
        let is_lower = |position: Option<usize>| {
            position.and_then(|it| characters.get(it)).is_some_and(u8::is_ascii_lowercase)
        };
        let starts_word = character.is_ascii_uppercase()
            && (is_lower(position.checked_sub(1)) || is_lower(Some(position + 1)));
        if starts_word || !character.is_ascii_alphabetic() {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| character.is_ascii_alphabetic()) {
            word.push(character.to_ascii_lowercase().into());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    use super::Wrappers;

    #[test]
    fn wrappers_are_told_from_the_functions_that_use_them() {
        let wrappers = "Mutex::Lock rocksdb::InstrumentedMutex::LockInternal rocksdb::port::CondVar::TimedWait \
            base::internal::Impl::Acquire Guard::Guard MutexLock uv_mutex_lock inline_mysql_mutex_lock item_lock \
            PyThread_acquire_lock_timed boost::unique_lock<boost::mutex>::lock os::PlatformMonitor::wait new_lock \
            virMutexLock db_unlock Gate::release RWLock::ReadLock Mutex::lock_without_safepoint_check";
        let others = "main process_block unlock_door clock_tick Cache::Lookup HealthMonitor::poll hold_lock acquire \
            update_cache_with_lock LockManager::grant Queue<Mutex>::push operator() Condition::evaluate wait";
        let usual = Wrappers::default();
        assert_eq!(wrappers.split_whitespace().find(|name| !usual.has(name)), None);
        assert_eq!(others.split_whitespace().find(|name| usual.has(name)), None);
    }

    #[test]
    fn a_user_names_a_function_a_class_or_a_namespace() {
        let named = Wrappers(vec!["grab".into(), "Gate".into(), "sync::detail".into()]);
        let titles = [
            "grab",
            "db::grab",
            "Gate<int>::pass",
            "app::sync::detail::go",
            "grab_bag",
            "Gateway::pass",
            "sync::go",
        ];
        assert_eq!(titles.map(|title| named.has(title)), [true, true, true, true, false, false, false]);
    }
}
