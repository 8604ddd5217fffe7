//! Values that threads change while signal handlers read them.

use core::cell::UnsafeCell;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use tracekit_core::Cause;
use tracekit_core::memory::{Boxed, List};

/// A pthread mutex and what it protects. It must not move once it has been used.
pub struct Mutex<T>(UnsafeCell<libc::pthread_mutex_t>, UnsafeCell<T>);

impl<T> Mutex<T> {
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(libc::PTHREAD_MUTEX_INITIALIZER), UnsafeCell::new(value))
    }

    /// `work` reads files, and Rust frames must not be unwound, so cancellation waits until it is done.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        const CANCEL_DISABLE: i32 = 1;
        unsafe extern "C" {
            fn pthread_setcancelstate(state: i32, old: *mut i32) -> i32;
        }
        let mut old = 0;
        // SAFETY: the mutex is initialised, and the value is borrowed only while it is held.
        unsafe {
            pthread_setcancelstate(CANCEL_DISABLE, &raw mut old);
            libc::pthread_mutex_lock(self.0.get());
            let result = work(&mut *self.1.get());
            libc::pthread_mutex_unlock(self.0.get());
            pthread_setcancelstate(old, &raw mut old);
            result
        }
    }
}

/// A value that is set once. Unlike spin's, it has no path to a panic.
pub struct Once<T> {
    is_set: AtomicBool,
    value: UnsafeCell<Option<T>>,
}

impl<T> Once<T> {
    pub const fn new() -> Self {
        Self { is_set: AtomicBool::new(false), value: UnsafeCell::new(None) }
    }

    pub fn get(&self) -> Option<&T> {
        // SAFETY: once the flag is up, the value is only read.
        self.is_set.load(SeqCst).then(|| unsafe { (*self.value.get()).as_ref() })?
    }

    /// # Safety
    /// Calls must not overlap.
    pub unsafe fn get_or_set(&self, make: impl FnOnce() -> T) -> &T {
        self.get().unwrap_or_else(|| {
            // SAFETY: nobody reads while the flag is down, and the caller rules out other writers.
            let value = unsafe { &mut *self.value.get() }.insert(make());
            self.is_set.store(true, SeqCst);
            value
        })
    }
}

/// A value that is replaced whole. Readers never wait; old values are freed once nobody reads.
pub struct Published<T> {
    current: AtomicPtr<T>,
    readers: AtomicUsize,
}

impl<T> Published<T> {
    pub const fn new() -> Self {
        Self { current: AtomicPtr::new(null_mut()), readers: AtomicUsize::new(0) }
    }

    pub fn read<R>(&self, look: impl FnOnce(Option<&T>) -> R) -> R {
        self.readers.fetch_add(1, SeqCst);
        // SAFETY: a value is freed only when it is no longer current and the count has since been zero.
        let result = look(unsafe { self.current.load(SeqCst).as_ref() });
        self.readers.fetch_sub(1, SeqCst);
        result
    }

    /// `retired` is the writers' one list for this value, and must live as long as it does.
    pub fn replace(&self, value: T, retired: &mut List<Boxed<T>>) -> Result<(), Cause> {
        retired.reserve(1)?;
        let old = self.current.swap(Boxed::new(value, retired.heap())?.into_raw(), SeqCst);
        // SAFETY: it is null or a box, and is no longer current.
        if let Some(old) = unsafe { Boxed::from_raw(old) } {
            retired.push(old)?;
        }
        if self.readers.load(SeqCst) == 0 {
            retired.truncate(0);
        }
        Ok(())
    }
}

impl<T> Drop for Published<T> {
    fn drop(&mut self) {
        // SAFETY: it is null or a box, and nobody reads any more.
        drop(unsafe { Boxed::from_raw(*self.current.get_mut()) });
    }
}
