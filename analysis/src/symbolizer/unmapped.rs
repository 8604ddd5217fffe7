//! Names for the addresses that are in no recorded module: a JIT's code, and all of firmware's.

use super::builds::mismatch;
use super::jit::{JitLog, Method, Methods, pid_in_name};
use super::module::Module;
use crate::diagnostics::Warn;
use foldhash::HashMap;
use std::cell::Cell;
use std::rc::Rc;
use tracekit_core::dictionary::{BuildMark, Emitter};

pub enum Answer {
    Method(Method),
    /// A given file, and whether the address has had other code too.
    File(Rc<Module>, bool),
}

struct Given {
    module: Rc<Module>,
    /// The only ring that it is for.
    ring: Option<u64>,
    /// The process that a JIT's file is named after.
    pid: Option<u64>,
    log: Option<JitLog>,
    /// By process, why it is of another build than that board's.
    mismatches: HashMap<u32, String>,
    has_warned: Cell<bool>,
}

pub struct Unmapped {
    files: Vec<Given>,
    /// By process.
    recorded: HashMap<u32, Methods>,
    /// By process: its id, and what turns the trace's time into that of its jitdump file.
    clocks: HashMap<u32, (u64, u64)>,
    warn: Warn,
    has_warned_of_overlap: bool,
    has_seen_board: bool,
    has_asked_for_firmware: bool,
}

impl Unmapped {
    pub fn new(files: &[(Rc<Module>, Option<u64>)], warn: &Warn) -> Self {
        let given = |(module, ring): &(Rc<Module>, _)| {
            let jit_path = Some(&*module.id().path).filter(|_| module.symbols().is_jit());
            Given {
                module: module.clone(),
                ring: *ring,
                pid: jit_path.and_then(pid_in_name),
                log: jit_path.and_then(JitLog::read),
                mismatches: HashMap::default(),
                has_warned: Cell::new(false),
            }
        };
        let (files, (recorded, clocks)) = (files.iter().map(given).collect(), Default::default());
        Self {
            files,
            recorded,
            clocks,
            warn: warn.clone(),
            has_warned_of_overlap: false,
            has_seen_board: false,
            has_asked_for_firmware: false,
        }
    }

    pub fn load(&mut self, process: u32, start: u64, size: u64, name: &[u8]) {
        self.recorded.entry(process).or_default().load(start, size, name.into());
    }

    pub fn set_clock(&mut self, emitter: Emitter, offset_ns: u64) {
        self.clocks.insert(emitter.process, (emitter.id, offset_ns));
    }

    /// Stops naming a board's addresses from the files that are of another build. With no mark, the board has restarted.
    /// True if that has changed any name.
    pub fn check_build(&mut self, emitter: Emitter, mark: Option<BuildMark>) -> bool {
        let mut has_changed = false;
        self.has_seen_board = true;
        for file in &mut self.files {
            has_changed |= match mark.map(|mark| mismatch(&file.module, mark)) {
                Some(Some(why)) => file.mismatches.insert(emitter.process, why).is_none(),
                Some(None) => false,
                None => file.mismatches.remove(&emitter.process).is_some(),
            };
        }
        has_changed
    }

    /// A board's bytes at an address, from a file of its build.
    pub fn flash(&self, emitter: Emitter, address: u64, len: usize) -> Option<&[u8]> {
        let fits =
            |file: &&Given| self.is_for(file, emitter) && !file.mismatches.contains_key(&emitter.process);
        let found = self
            .files
            .iter()
            .filter(fits)
            .find_map(|file| file.module.image()?.bytes_at(address)?.get(..len));
        if found.is_none() {
            self.warn_of_builds(emitter);
            (self.warn)(format_args!(
                "this dump's declarations are in flash; give its ELF file with --symbols to name its events"
            ));
        }
        found
    }

    /// For a profile, in which an address with no name says nothing.
    pub fn ask_for_firmware(&mut self) {
        if self.files.is_empty()
            && self.has_seen_board
            && !std::mem::replace(&mut self.has_asked_for_firmware, true)
        {
            (self.warn)(format_args!("to name the firmware's functions, give its ELF file with --symbols"));
        }
    }

    /// Only once an address has gone unnamed, since a file may be given for another board.
    fn warn_of_builds(&self, emitter: Emitter) {
        for file in self.files.iter().filter(|file| self.is_for(file, emitter)) {
            if let Some(why) =
                file.mismatches.get(&emitter.process).filter(|_| !file.has_warned.replace(true))
            {
                (self.warn)(format_args!(
                    "{}: not used, since it is of another build: {why}",
                    file.module.id().path.display()
                ));
            }
        }
    }

    /// Brings the process's jitdump files to the trace's time. True if that has changed any name.
    pub fn seek(&mut self, emitter: Emitter, time_ns: u64) -> bool {
        let Some(&(_, offset_ns)) = self.clocks.get(&emitter.process) else { return false };
        let mut has_changed = false;
        for position in 0..self.files.len() {
            if self.is_for(&self.files[position], emitter) {
                has_changed |= self.files[position]
                    .log
                    .as_mut()
                    .is_some_and(|log| log.seek(time_ns.wrapping_add(offset_ns)));
            }
        }
        has_changed
    }

    /// A file that is named after a process that the trace lacks may be from a container, and serves any that has none.
    fn is_for(&self, file: &Given, emitter: Emitter) -> bool {
        let is_unclaimed = |pid| {
            self.clocks.values().all(|clock| clock.0 != pid)
                && self.files.iter().all(|other| other.pid != Some(emitter.id))
        };
        file.ring.map_or_else(
            || file.pid.is_none_or(|pid| pid == emitter.id || is_unclaimed(pid)),
            |ring| ring == emitter.id,
        )
    }

    /// What names the address as of the last `seek`, unless two files disagree.
    pub fn find(&mut self, emitter: Emitter, address: u64) -> Option<Answer> {
        if let Some(method) = self.recorded.get(&emitter.process).and_then(|methods| methods.at(address)) {
            return Some(Answer::Method(method.clone()));
        }
        let has_clock = self.clocks.contains_key(&emitter.process);
        let fits =
            |file: &&Given| self.is_for(file, emitter) && !file.mismatches.contains_key(&emitter.process);
        let mut answers = self.files.iter().filter(fits).filter_map(|file| match &file.log {
            Some(log) if has_clock && log.has_times() => {
                log.methods().at(address).map(|method| (file, method.start, Answer::Method(method.clone())))
            }
            log => file.module.symbols().lookup(address).map(|symbol| {
                let is_reused = log.as_ref().is_some_and(|log| log.is_reused(symbol.start));
                (file, symbol.start, Answer::File(file.module.clone(), is_reused))
            }),
        });
        let Some((file, start, answer)) = answers.next() else {
            self.warn_of_builds(emitter);
            return None;
        };
        let Some((other, ..)) = answers.find(|other| other.1 != start) else { return Some(answer) };
        let [first, second] = [file, other].map(|file| file.module.id().path.display().to_string());
        if !std::mem::replace(&mut self.has_warned_of_overlap, true) {
            (self.warn)(format_args!(
                "{first} and {second} disagree on some addresses, which stay in hex; give each as ID=SOURCE"
            ));
        }
        None
    }
}
