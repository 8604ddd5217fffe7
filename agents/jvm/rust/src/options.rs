//! The agent's options: `name=value` items with commas between them, or JRastro's `EVENTS,METHODS`.

mod files;
#[cfg(test)]
mod tests;

use crate::selection::{Rule, Selection};
use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const USAGE: &str = "the options are dir=DIRECTORY, select=PATTERN, skip=PATTERN, methods=FILE, events=FILE, \
    exceptions, allocations=sampled|exact|BYTES, receivers=no, stack=FRAMES, limit=BYTES, share and stop";
const NAMES: [&str; 12] = [
    "dir",
    "select",
    "skip",
    "methods",
    "events",
    "exceptions",
    "allocations",
    "receivers",
    "stack",
    "limit",
    "share",
    "stop",
];
const DEFAULT_SAMPLE_BYTES: u32 = 512 << 10;
const MAX_STACK_FRAMES: u64 = 64;
/// The recorder's own minimum.
const MIN_LIMIT_BYTES: u64 = 64 << 10;

/// Where events of one kind are wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Scope {
    Nowhere,
    InSelectedMethods,
    Everywhere,
}

/// `struct settings` in plan.h.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Settings {
    pub limit_bytes: u64,
    /// 0 for every allocation.
    pub sample_bytes: u32,
    pub stack_frames: u32,
    pub exceptions: Scope,
    pub allocations: Scope,
    pub records: bool,
    pub stops: bool,
    pub waits: bool,
    pub collections: bool,
    pub calls: bool,
    pub receivers: bool,
    pub shares: bool,
}

/// All that the agent was asked to do.
pub struct Options {
    pub(crate) settings: Settings,
    pub(crate) directory: CString,
    pub(crate) selection: Selection,
    pub(crate) warnings: Vec<String>,
}

/// A value as it must be written in an option.
pub fn escape(value: &[u8]) -> Vec<u8> {
    value.iter().flat_map(|&byte| b",\\".contains(&byte).then_some(b'\\').into_iter().chain([byte])).collect()
}

fn items_of(text: &[u8]) -> Vec<Vec<u8>> {
    let (mut items, mut item, mut bytes) = (Vec::new(), Vec::new(), text.iter().copied().peekable());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => item.push(bytes.next_if(|next| b",\\".contains(next)).unwrap_or(byte)),
            b',' => items.push(std::mem::take(&mut item)),
            _ => item.push(byte),
        }
    }
    items.push(item);
    items
}

/// `:` may stand for `=`, because jcmd cuts an unquoted argument at `=`.
fn name_and_value(item: &[u8]) -> Option<(&'static str, Option<&[u8]>)> {
    let mut parts = item.splitn(2, |byte| b"=:".contains(byte));
    let written = parts.next()?.trim_ascii();
    let name = NAMES.into_iter().find(|name| name.as_bytes() == written)?;
    Some((name, parts.next()))
}

fn path_of(bytes: &[u8]) -> PathBuf {
    Path::new(OsStr::from_bytes(bytes)).into()
}

#[derive(Default)]
struct Files {
    events: Option<PathBuf>,
    methods: Vec<PathBuf>,
}

impl Options {
    /// Also reads the files that the options name. An error is a whole message.
    pub fn parse(text: &[u8]) -> Result<Self, String> {
        let settings = Settings {
            limit_bytes: 0,
            sample_bytes: 0,
            stack_frames: 16,
            exceptions: Scope::Nowhere,
            allocations: Scope::Nowhere,
            records: true,
            stops: false,
            waits: true,
            collections: true,
            calls: true,
            receivers: true,
            shares: false,
        };
        let mut options =
            Self { settings, directory: c".".into(), selection: Selection::default(), warnings: Vec::new() };
        let (mut files, mut unnamed) = (Files::default(), 0);
        for item in items_of(text) {
            let shown = String::from_utf8_lossy(&item);
            // JRastro's files may well be called `events` and `methods`.
            let is_file = matches!(&item[..], b"events" | b"methods") && path_of(&item).exists();
            if let Some((name, value)) = name_and_value(&item).filter(|_| !is_file) {
                options.set(name, value, &mut files).map_err(|cause| format!("option `{shown}`: {cause}"))?;
                continue;
            }
            unnamed += 1;
            match (unnamed, path_of(item.trim_ascii())) {
                _ if item.trim_ascii().is_empty() => {}
                (1, path) if path.exists() => files.events = Some(path),
                (2, path) if path.exists() => files.methods.push(path),
                _ => return Err(format!("`{shown}` is neither an option nor a file; {USAGE}")),
            }
        }
        options.read(&files)?;
        Ok(options)
    }

    fn set(&mut self, name: &str, value: Option<&[u8]>, files: &mut Files) -> Result<(), String> {
        let text = String::from_utf8_lossy(value.unwrap_or_default().trim_ascii());
        let switch = || match &*text {
            "" | "yes" | "true" | "on" => Ok(true),
            "no" | "false" | "off" => Ok(false),
            _ => Err("the value is yes or no"),
        };
        let (settings, given) = (&mut self.settings, value.unwrap_or_default());
        match name {
            "exceptions" => settings.exceptions = if switch()? { Scope::Everywhere } else { Scope::Nowhere },
            "share" => settings.shares = switch()?,
            "stop" => settings.stops = switch()?,
            _ if value.is_none() => {
                return Err(format!(
                    "it needs a value; jcmd cuts its argument at `=`, so there write {name}:VALUE"
                ));
            }
            _ if text.is_empty() => return Err("its value is empty".into()),
            "receivers" => settings.receivers = switch()?,
            "dir" => self.directory = CString::new(given).map_err(|_| "a path cannot hold a NUL")?,
            "select" => self.selection.traced.push(Rule::pattern(&text)?),
            "skip" => self.selection.skipped.push(Rule::pattern(&text)?),
            "events" => files.events = Some(path_of(given)),
            "methods" => files.methods.push(path_of(given)),
            "allocations" => {
                let bytes = match &*text {
                    "exact" => Some(0),
                    "sampled" => Some(DEFAULT_SAMPLE_BYTES),
                    _ => size(&text).filter(|&bytes| bytes <= 1 << 30).map(|bytes| bytes as u32),
                };
                settings.sample_bytes =
                    bytes.ok_or("the value is sampled, exact, or the bytes between samples, from 1 to 1G")?;
                settings.allocations = Scope::Everywhere;
            }
            "stack" => {
                let frames = text.parse::<u64>().ok().filter(|&frames| frames <= MAX_STACK_FRAMES);
                settings.stack_frames = frames.ok_or(format!("the value is 0 to {MAX_STACK_FRAMES}"))? as u32;
            }
            _ => {
                let bytes = size(&text).filter(|&bytes| bytes >= MIN_LIMIT_BYTES);
                settings.limit_bytes = bytes.ok_or("the value is a size from 64K up, such as 500M")?;
            }
        }
        Ok(())
    }

    fn read(&mut self, files: &Files) -> Result<(), String> {
        let has_patterns = !self.selection.traced.is_empty();
        for path in &files.methods {
            self.selection.traced.extend(files::methods(path, &mut self.warnings)?);
        }
        if let Some(path) = &files.events {
            let (events, settings) = (files::events(path, &mut self.warnings)?, &mut self.settings);
            (settings.records, settings.waits) = (!events.no_traces, events.monitors);
            (settings.calls, settings.collections) = (events.methods || has_patterns, events.memory);
            if !settings.calls && !events.no_traces && !files.methods.is_empty() {
                self.warnings
                    .push(format!("{}: without the word Method, no calls are recorded", path.display()));
            }
            if events.methods && settings.exceptions == Scope::Nowhere {
                settings.exceptions = Scope::InSelectedMethods;
            }
            if events.memory && settings.allocations == Scope::Nowhere {
                let is_all = self.selection.in_class("java/lang/Object").has("<init>");
                settings.allocations = if is_all { Scope::Everywhere } else { Scope::InSelectedMethods };
            }
        }
        if self.selection.traced.is_empty() {
            let settings = &mut self.settings;
            settings.calls = false;
            for scope in [&mut settings.exceptions, &mut settings.allocations] {
                if *scope == Scope::InSelectedMethods {
                    *scope = Scope::Nowhere;
                }
            }
        }
        Ok(())
    }
}

/// Such as `4096`, `64k` or `2GB`.
fn size(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let (digits, unit) =
        text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.trim_start() {
        "" | "b" => 0,
        "k" | "kb" | "kib" => 10,
        "m" | "mb" | "mib" => 20,
        "g" | "gb" | "gib" => 30,
        _ => return None,
    };
    digits.parse::<u64>().ok()?.checked_mul(1 << shift)
}
