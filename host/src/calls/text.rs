//! Calls as lines of text. A thread holds its newest call's line until it knows how that ends, and writes it whole.

use super::output::write_all;
use super::settings::Settings;
use super::show::{Call, within};
use crate::clock::system_ns;
use crate::system::thread_id;
use tracekit_core::text::TextBuilder;

/// A pipe keeps a write of this much in one piece.
const LINE_BYTES: usize = 4096;
/// Of those, for the margin and the call, and for the result and the outputs.
const CALL_BYTES: usize = 2560;
const RESULT_BYTES: usize = 1400;
const DEEPEST_INDENT: usize = 100;

/// All zeros is an empty one.
pub struct Line {
    len: usize,
    bytes: [u8; LINE_BYTES],
}

fn write_seconds(out: &mut TextBuilder<'_>, ns: u64) {
    let mut buffer = [0; 7];
    let mut padded = TextBuilder::new(&mut buffer);
    padded.decimal(1_000_000 + ns / 1000 % 1_000_000);
    out.decimal(ns / 1_000_000_000).text(".").text(padded.bytes().get(1..).unwrap_or_default());
}

fn write_margin(out: &mut TextBuilder<'_>, settings: &Settings, depth: usize, ns: u64, is_return: bool) {
    if settings.has_threads {
        out.text("[").decimal(thread_id()).text("] ");
    }
    if settings.has_times {
        let mut buffer = [0; 32];
        let mut stamp = TextBuilder::new(&mut buffer);
        write_seconds(stamp.text("@"), ns);
        stamp.text(" ").bytes().iter().for_each(|&byte| _ = out.text([if is_return { b' ' } else { byte }]));
    }
    for piece in ["+", "  "] {
        (0..depth.min(DEEPEST_INDENT)).for_each(|_| _ = out.text(piece));
    }
}

fn elapsed_ns(settings: &Settings) -> u64 {
    if settings.has_times { system_ns(libc::CLOCK_MONOTONIC).saturating_sub(settings.started_ns) } else { 0 }
}

impl Line {
    fn add(&mut self, limit: usize, write: impl FnOnce(&mut TextBuilder<'_>)) {
        let end = (self.len + limit).min(LINE_BYTES);
        self.len += within(self.bytes.get_mut(self.len..end).unwrap_or_default(), write);
    }

    fn finish(&mut self, settings: &Settings, suffix: &str) {
        self.add(LINE_BYTES, |out| _ = out.text(suffix));
        let line = self.bytes.get(..core::mem::take(&mut self.len)).unwrap_or_default();
        settings.descriptor.inspect(|&descriptor| write_all(descriptor, line));
    }

    /// Writes the waiting call, if there is one, without its result.
    pub fn delay(&mut self, settings: &Settings) {
        if self.len > 0 {
            self.finish(settings, " = <delayed>\n");
        }
    }

    /// Returns the time.
    #[inline(never)]
    pub fn begin(&mut self, call: &mut Call<'_>, depth: usize) -> u64 {
        let (plan, ns) = (call.plan, elapsed_ns(call.plan.settings));
        self.delay(plan.settings);
        self.add(CALL_BYTES, |out| {
            write_margin(out, plan.settings, depth, ns, false);
            out.text(plan.name).text("(");
            for (item, index) in plan.parameters.iter().zip(1..) {
                out.text(if index > 1 { ", " } else { "" }).text(item.name).text("=");
                call.write_item(out, item, call.bits(index), "\"");
            }
        });
        self.add(LINE_BYTES, |out| _ = out.text(")"));
        if plan.settings.is_eager {
            self.delay(plan.settings);
        }
        ns
    }

    #[inline(never)]
    pub fn end(&mut self, call: &mut Call<'_>, depth: usize, started_ns: u64, result: Option<u64>) {
        let (plan, ns) = (call.plan, elapsed_ns(call.plan.settings));
        if self.len == 0 {
            self.add(CALL_BYTES, |out| {
                write_margin(out, plan.settings, depth, ns, true);
                out.text(plan.name);
            });
        }
        self.add(RESULT_BYTES, |out| {
            let Some(result) = result else {
                out.text(" = ?");
                return;
            };
            call.write_item(out.text(" = "), &plan.result, result, "\"");
            for (item, index) in plan.parameters.iter().zip(1..) {
                if item.is_output && call.can_read(item, call.bits(index)) {
                    call.write_target(
                        out.text(", *").text(item.name).text("="),
                        item,
                        call.bits(index),
                        "\"",
                        false,
                    );
                }
            }
        });
        if plan.settings.has_times {
            self.add(LINE_BYTES, |out| {
                write_seconds(out.text(" @"), ns);
                write_seconds(out.text(" [dt="), ns.saturating_sub(started_ns));
                out.text("]");
            });
        }
        self.finish(plan.settings, ";\n");
    }
}
