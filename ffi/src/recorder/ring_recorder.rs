//! A ring, with the caller's clock and critical sections.
//!
//! Where a function takes `values`, that is aligned and not null, it has one for each of the format's fields, and that
//! of a text is null, or ends in a zero.

use crate::arguments;
use crate::status::{TK_BAD_ARGUMENT, TK_DROPPED, TK_FULL, TK_OK, tk_status};
use core::cell::{Cell, UnsafeCell};
use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;
use tracekit_core::recorder::reserved::NAME_FORMAT;
use tracekit_core::recorder::{
    Description, Drain, Format, Numbers, Packed, Ring, TEXT_SCAN_LIMIT, Transcriber, Values, WithTexts,
};
use tracekit_core::text::TextBuilder;

/// All zeros are one that has not been made yet, and records nothing.
#[repr(C)]
pub(super) struct RingRecorder {
    pub ring: Ring,
    pub hooks: Hooks,
    pub output: Cell<Output>,
    pub drain: UnsafeCell<Drain>,
    /// Set when the output becomes rastro.
    pub transcriber: UnsafeCell<MaybeUninit<Transcriber>>,
    /// Stands for each type that found no room. It is set when the first does.
    pub undeclared: UnsafeCell<MaybeUninit<HandleRoom>>,
}

/// Holds a `tk_event_type`.
/// cbindgen:ignore
pub(super) type HandleRoom = [usize; if cfg!(feature = "hosted") { 16 } else { 8 }];

/// What the drain has been giving.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub(super) enum Output {
    Nothing = 0,
    Packets,
    Rastro,
}

/// Once `enter` is set, so are `leave` and `clock`.
#[repr(C)]
pub(super) struct Hooks {
    pub enter: Option<unsafe extern "C" fn(*mut c_void) -> u32>,
    pub user: *mut c_void,
    pub clock: Option<unsafe extern "C" fn(*mut c_void) -> u64>,
    pub leave: Option<unsafe extern "C" fn(*mut c_void, u32)>,
    pub core: Option<unsafe extern "C" fn(*mut c_void) -> u32>,
    /// Whether the clock is the only one that the caller gave.
    #[cfg(feature = "hosted")]
    pub is_bare: bool,
}

fn status(is_kept: bool) -> tk_status {
    if is_kept { TK_OK } else { TK_DROPPED }
}

impl RingRecorder {
    #[inline(always)]
    fn critical(&self, body: impl FnOnce() -> tk_status) -> tk_status {
        let Some(enter) = self.hooks.enter else { return TK_BAD_ARGUMENT };
        // SAFETY: the header's contract for callbacks.
        let state = unsafe { enter(self.hooks.user) };
        let outcome = body();
        // SAFETY: as above, and it is set.
        unsafe { self.hooks.leave.unwrap_unchecked()(self.hooks.user, state) };
        outcome
    }

    #[inline(always)]
    fn core(&self) -> u32 {
        // SAFETY: the header's contract for callbacks.
        self.hooks.core.map_or(0, |core| unsafe { core(self.hooks.user) })
    }

    /// # Safety
    /// The ring has been made.
    #[inline(always)]
    pub unsafe fn read_clock(&self) -> u64 {
        // SAFETY: the header's contract for callbacks, and it is set.
        unsafe { self.hooks.clock.unwrap_unchecked()(self.hooks.user) }
    }

    #[inline(always)]
    pub fn record(&self, event: &impl Values) -> tk_status {
        self.critical(
            #[inline(always)]
            || {
                // SAFETY: the ring has been made if this is reached.
                status(self.ring.record(event, self.core(), || unsafe { self.read_clock() }))
            },
        )
    }

    /// Likewise, with one check less.
    ///
    /// # Safety
    /// The ring has been made.
    #[inline(always)]
    pub unsafe fn record_when_made(&self, event: &impl Values) -> tk_status {
        // SAFETY: the caller's promise.
        unsafe { core::hint::assert_unchecked(self.hooks.enter.is_some()) };
        self.record(event)
    }

    #[inline(never)]
    pub fn record_packed(&self, event: &Packed) -> tk_status {
        self.record(event)
    }

    /// For a short format. It links no code for texts.
    #[inline(never)]
    pub unsafe fn record_numbers(&self, format: &Format, values: *const u64) -> tk_status {
        let mut packed = Packed::default();
        // SAFETY: a format asks only for its own values, and this one is short.
        unsafe { packed.set(&Numbers(format, |position| values.add(position).read())) };
        self.record_packed(&packed)
    }

    /// Likewise for a ring with no hooks.
    #[cfg(feature = "hosted")]
    #[inline(always)]
    pub unsafe fn record_bare(&self, format: &Format, values: *const u64) -> tk_status {
        // SAFETY: a format asks only for its own values.
        let event = Numbers(format, |position| unsafe { values.add(position).read() });
        // SAFETY: a ring with a type has been made.
        status(self.ring.record(&event, 0, || unsafe { self.read_clock() }))
    }

    /// For any other format.
    #[inline(never)]
    pub unsafe fn record_any(&self, format: &Format, values: *const u64) -> tk_status {
        // SAFETY: the caller's promises.
        unsafe {
            let text_of = |address: u64| {
                arguments::text_up_to(address as usize as *const c_char, TEXT_SCAN_LIMIT).unwrap_or(b"(null)")
            };
            let values = core::slice::from_raw_parts(values, format.field_count());
            self.record(&WithTexts::new(format, values, text_of))
        }
    }

    /// Runs `change` as the ring's one writer.
    #[inline(always)]
    pub fn edit(&self, change: impl FnOnce(&Ring) -> tk_status) -> tk_status {
        self.critical(
            #[inline(always)]
            || {
                if !self.ring.claim(self.core()) {
                    return TK_DROPPED;
                }
                let outcome = change(&self.ring);
                self.ring.release();
                outcome
            },
        )
    }

    /// Adds to the catalog.
    #[inline(never)]
    pub fn describe(&self, description: &Description) -> tk_status {
        self.edit(|ring| ring.describe(description).map_or(TK_FULL, |()| TK_OK))
    }

    /// The ring's time, unless this has interrupted the writer.
    pub fn tick(&self) -> Option<u64> {
        let mut now = None;
        // SAFETY: the ring has been made if this is reached.
        self.edit(|ring| (now = Some(ring.tick(unsafe { self.read_clock() })), TK_OK).1);
        now
    }

    /// Adds a name and its number. One that finds no room goes among the events, so that packets still have it.
    ///
    /// # Safety
    /// The name ends in a zero.
    pub unsafe fn name(&self, kind: u32, id: u64, name: *const c_char, number: u64) -> tk_status {
        // The number is a text, since another would be stored ahead of the fields that readers know.
        let (mut buffer, mut description) = ([0; 17], Description::default());
        let mut digits = TextBuilder::new(&mut buffer);
        // SAFETY: the caller's promise. The digits leave the buffer a zero.
        unsafe {
            description.name(kind as u8, id, arguments::name(name), digits.wide_hex(number).bytes());
            let status = self.describe(&description);
            if status == TK_FULL {
                self.ring.withdraw_names(&description);
                let texts = [name.expose_provenance(), buffer.as_ptr().expose_provenance()];
                self.record_any(&NAME_FORMAT, [id, kind.into(), texts[0] as u64, texts[1] as u64].as_ptr());
            }
            status
        }
    }

    /// # Safety
    /// The caller is the only drainer.
    #[allow(clippy::mut_from_ref, reason = "writers share the recorder, and never touch this")]
    pub unsafe fn drain(&self) -> &mut Drain {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.drain.get() }
    }
}
