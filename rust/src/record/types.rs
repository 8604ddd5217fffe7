//! Declared types of event, and recording their events.

use super::fields::{Fields, Raw};
use super::handle::Handle;
use std::fmt;
use std::marker::PhantomData;
use tracekit_core::recorder::{Declared, Layout, MAX_FIELDS, MAX_TEXTS};
use tracekit_host::recorder::Event;

/// One type number of a recorder.
#[derive(Clone)]
pub(super) struct Writer {
    pub directory: Handle,
    pub declared: Declared,
    pub layout: Layout,
}

impl Writer {
    #[inline]
    fn write(&self, values: &[Raw<'_>]) {
        let (mut numbers, mut texts, mut text_count) = ([0; MAX_FIELDS], [&b""[..]; MAX_TEXTS], 0);
        for (number, &value) in numbers.iter_mut().zip(values) {
            match value {
                Raw::Number(bits) => *number = bits,
                Raw::Text(text) => (texts[text_count], text_count) = (text, text_count + 1),
            }
        }
        if !(self.layout.is_plain() && self.try_plain(&numbers)) {
            self.write_any(&numbers[..values.len()], &texts[..text_count]);
        }
    }

    fn try_plain(&self, numbers: &[u64; MAX_FIELDS]) -> bool {
        let half = |at: usize| {
            let bytes = numbers.get(at / 2).unwrap_or(&0).to_ne_bytes();
            u32::from_ne_bytes(bytes.as_chunks().0[at % 2])
        };
        self.directory.try_record(&self.layout.plain(self.layout.plain_words(), half), &self.declared, None)
    }

    fn write_any(&self, numbers: &[u64], texts: &[&[u8]]) {
        let mut room = [&b""[..]; MAX_TEXTS];
        let fitted = &mut room[..texts.len()];
        fitted.copy_from_slice(texts);
        let (draft, whole_text) = (&self.layout.draft(numbers, fitted), &|at| texts.get(at).copied());
        self.directory.record(&Event { whole_text, ..Event::new(draft, &self.declared) });
    }
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "type {}", self.layout.number())
    }
}

/// A type of instant or counter, from [`Recorder::instant`](crate::Recorder::instant) or
/// [`Recorder::counter`](crate::Recorder::counter). Any thread may use it.
#[derive(Clone, Debug)]
pub struct EventType<F>(pub(super) Writer, pub(super) PhantomData<F>);

impl<F: Fields> EventType<F> {
    /// Records an event on the calling thread.
    #[inline]
    pub fn record(&self, values: F::Values<'_>) {
        self.0.write(F::raw(values).as_ref());
    }
}

/// A type of span, from [`Recorder::span`](crate::Recorder::span). Any thread may use it.
#[derive(Clone, Debug)]
pub struct SpanType<F>(pub(super) [Writer; 2], pub(super) PhantomData<F>);

impl<F: Fields> SpanType<F> {
    /// Begins a span on the calling thread. It ends when the result is dropped, also by a panic.
    #[inline]
    pub fn enter(&self, values: F::Values<'_>) -> Span<'_> {
        let [begin, end] = &self.0;
        begin.write(F::raw(values).as_ref());
        Span(end, PhantomData)
    }
}

/// Ends a span when it is dropped. A thread's spans nest, so drop the newest first, and hold none across an `await`.
///
/// It cannot go to another thread:
///
/// ```compile_fail,E0277
/// fn hand_over(span: tracekit::Span<'static>) {
///     std::thread::spawn(move || drop(span));
/// }
/// ```
#[derive(Debug)]
#[must_use = "the span ends when this is dropped; bind it to a name such as `_span`"]
pub struct Span<'a>(&'a Writer, PhantomData<*const ()>);

impl Drop for Span<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.write(&[]);
    }
}

/// A type of arrow between threads, from [`Recorder::flow`](crate::Recorder::flow). Any thread may use it.
#[derive(Clone, Debug)]
pub struct FlowType(pub(super) [Writer; 2]);

impl FlowType {
    /// Starts an arrow on the calling thread.
    pub fn send(&self, id: u64) {
        self.0[0].write(&[Raw::Number(id)]);
    }

    /// Ends the arrow of this type and id on the calling thread.
    pub fn receive(&self, id: u64) {
        self.0[1].write(&[Raw::Number(id)]);
    }
}
