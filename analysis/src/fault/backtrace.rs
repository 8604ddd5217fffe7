//! A fault's frames with their names and lines, checked against the build that the board ran.

use super::memory::Memory;
use super::record::exception_name;
use super::unwinder::{Stop, Unwinder};
use crate::diagnostics::explain;
use crate::symbolizer::{Module, ModuleId, Symbolizer, demangle, mismatch, misplaced};
use anyhow::{Context, bail};
use std::path::Path;
use tracekit_core::dictionary::{BuildMark, CodeNames, Decoded, Dictionary, Emitter, Labels};
use tracekit_core::memory::Heap;
use tracekit_core::rastro::Merge;
use tracekit_core::recorder::{Loss, TrackKind, vocabulary};
use tracekit_core::text::TextBuilder;

/// A function on the stack. One that was inlined has the address of the frame after it.
pub struct CallFrame {
    pub address: u32,
    pub function: Option<Vec<u8>>,
    pub line: Option<(Vec<u8>, u32)>,
    pub is_inlined: bool,
    /// Whether it was found with no table, and could not be confirmed.
    pub is_guess: bool,
    /// The exception that stopped it. The first frame has the fault.
    pub stopped_by: Option<String>,
    /// The task whose stack it is on, if the dump's ring tells.
    pub task: Option<Vec<u8>>,
}

pub struct Backtrace {
    /// The exception, and its cause if the processor gave one.
    pub fault: String,
    /// The innermost first.
    pub frames: Vec<CallFrame>,
    /// Why the outer frames are missing, if they are.
    pub shortfall: Option<String>,
    /// Whether the dump also has events.
    pub has_events: bool,
}

impl Backtrace {
    pub fn read(dump: &Path, elf: &Path, symbolizer: &mut Symbolizer) -> anyhow::Result<Self> {
        let [dump_name, elf_name] = [dump, elf].map(|path| move || path.display().to_string());
        let file = std::fs::read(dump).with_context(dump_name)?;
        let (memory, fault) = Memory::of(&file).with_context(dump_name)?;
        let module = symbolizer.module(&ModuleId { path: elf.into(), build_id: None });
        let module = module.map_err(explain).with_context(elf_name)?;
        let Some(image) = module.image().filter(|image| image.is_arm) else {
            bail!("{}: a backtrace needs the ELF file of little-endian Cortex-M firmware", elf_name());
        };
        let rings = Rings::read(&file, &module)?;
        // With several rings, some may be another core's, which has its own ELF file.
        let foreign_ring = rings.mismatch.filter(|_| rings.count == 1);
        if let Some(why) = misplaced(&module, "tk_fault_saved", fault.code.into()).or(foreign_ring) {
            bail!("{}: is of another build: {why}", elf_name());
        }

        let (debug_frame, mut raw) = (module.debug_frame().with_context(elf_name)?, Vec::new());
        let stop =
            Unwinder::new(image, module.symbols(), &debug_frame, &memory).unwind(&fault, &mut raw).err();
        let mut frames = Vec::new();
        for (position, own) in raw.iter().enumerate() {
            let describe = |number| if position == 0 { fault.describe() } else { exception_name(number) };
            let (sources, mut stopped_by) =
                (module.frames(own.instruction().into()), own.stopped_by.map(describe));
            frames.extend(sources.iter().enumerate().map(|(depth, source)| CallFrame {
                address: own.address,
                function: source.function.map(|name| demangle(name).into_owned()),
                line: source.location.map(|location| (location.file.to_vec(), location.line)),
                is_inlined: depth + 1 < sources.len(),
                is_guess: own.is_guess,
                stopped_by: stopped_by.take(),
                task: rings.task.clone().filter(|_| own.is_in_thread),
            }));
        }
        let shortfall = stop.map(|stop| match stop {
            Stop::FrameNotPushed => format!(
                "the processor could not push its registers, as after a stack overflow; MSP is {:#x} and PSP {:#x}",
                fault.msp, fault.psp
            ),
            Stop::NotInDump(address) => format!("the stack at {address:#x} is not in the dump"),
            Stop::NoTable => "nothing says where the last function returns to; if it is your own, compile it with -g".into(),
            Stop::Corrupt => "the last function's return address has been overwritten".into(),
            Stop::ReturnsToZero => "the last function's return address is 0, so it starts a task or has overwritten its stack".into(),
            Stop::TooDeep => "the stack is too deep".into(),
        });
        Ok(Self { fault: fault.describe(), frames, shortfall, has_events: rings.count > 0 })
    }
}

/// What a dump's rings say about the fault.
struct Rings<'a> {
    module: &'a Module,
    count: usize,
    mismatch: Option<String>,
    /// The task that ran last, if only one core has tasks.
    task: Option<Vec<u8>>,
}

impl<'a> Rings<'a> {
    fn read(dump: &[u8], module: &'a Module) -> anyhow::Result<Self> {
        let (mut merge, mut rings) =
            (Merge::<&[u8]>::new(None, Heap::GLOBAL), Self { module, count: 0, mismatch: None, task: None });
        let (mut dictionary, mut labels) = (Dictionary::new(Heap::GLOBAL), Labels::new(Heap::GLOBAL)?);
        let (mut running, mut cores) = (None, foldhash::HashSet::default());
        merge.add_slice(dump)?;
        loop {
            // Whoever reads the events reports what is wrong with them.
            let Ok(merged) = merge.next_event() else { continue };
            let Some(merged) = merged else { break };
            match dictionary.read(&merged, &mut rings, &mut labels)? {
                (emitter, Decoded::Switch(task, _) | Decoded::Running(task)) => {
                    cores.insert((emitter.process, emitter.thread));
                    running = Some((emitter.process, task));
                }
                (
                    _,
                    Decoded::Lost(_, Some(Loss::Full | Loss::Overwritten | Loss::Damaged)) | Decoded::Restart,
                ) => running = None,
                _ => {}
            }
        }
        rings.count = merge.origins().count();
        rings.task = running.filter(|_| cores.len() == 1 && rings.count == 1).map(|(process, task)| {
            let mut buffer = [0; 128];
            let mut name = TextBuilder::new(&mut buffer);
            dictionary.write_track_name(process, (TrackKind::Task, task), &mut name);
            name.bytes().to_vec()
        });
        Ok(rings)
    }
}

impl CodeNames for Rings<'_> {
    fn build_mark(&mut self, _: Emitter, mark: Option<BuildMark>) {
        self.mismatch = mark.and_then(|mark| self.mismatch.take().or_else(|| mismatch(self.module, mark)));
    }

    fn module(&mut self, _: u32, _: &vocabulary::Module<'_>) {}

    fn name(&mut self, _: Emitter, _: u64, _: &mut TextBuilder<'_>) -> bool {
        false
    }
}
