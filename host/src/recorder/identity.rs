//! Draws the numbers that tell this process, its family and its job from others.

use crate::clock::system_ns;
use crate::fork;
use crate::hash::hash;
use crate::lock::Lock;
use crate::system::{process_id, variable};
use tracekit_core::recorder::{FileRole, Identity};

struct Drawn {
    /// Of the process that drew `process`; 0 before any has.
    epoch: u32,
    process: u64,
    family: u64,
}

static DRAWN: Lock<Drawn> = Lock::new(Drawn { epoch: 0, process: 0, family: 0 });

/// Signals must be blocked.
pub fn identity(job: Option<u64>, role: FileRole) -> Identity {
    let known = |drawn: &mut Drawn| {
        (drawn.epoch == fork::epoch()).then_some(Identity {
            process: drawn.process,
            family: drawn.family,
            job,
            role,
        })
    };
    DRAWN.with(known).unwrap_or_else(|| {
        let number = random();
        DRAWN.with(|drawn| {
            if drawn.epoch != fork::epoch() {
                let family = if drawn.epoch == 0 { number } else { drawn.family };
                *drawn = Drawn { epoch: fork::epoch(), process: number, family };
            }
            Identity { process: drawn.process, family: drawn.family, job, role }
        })
    })
}

/// The time and the pid serve where the kernel has no random bytes to give.
fn random() -> u64 {
    let mut number = 0u64;
    // SAFETY: it writes at most the 8 bytes.
    unsafe { libc::syscall(libc::SYS_getrandom, &raw mut number, size_of::<u64>(), libc::GRND_NONBLOCK) };
    number ^ system_ns(libc::CLOCK_REALTIME) ^ process_id() << 42
}

/// From the variables that launchers give to all processes of one job.
pub fn job() -> Option<u64> {
    let names = [c"TRACEKIT_RUN", c"PMIX_NAMESPACE", c"PMI_JOBID", c"PALS_APID"];
    // A step of one task may be a shell, in which the user makes one run after another.
    let slurm_step = || {
        variable(c"SLURM_STEP_NUM_TASKS").filter(|&count| count != b"1")?;
        Some(hash(hash(0, variable(c"SLURM_JOB_ID")?), variable(c"SLURM_STEP_ID")?))
    };
    names.into_iter().find_map(variable).map(|name| hash(0, name)).or_else(slurm_step)
}
