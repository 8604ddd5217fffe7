//! The struct `tk_fault`, and what its status registers say.

const MAGIC: &[u8] = b"tkfault\x01";
/// Before the magic number.
const WORDS: usize = 18;

const IS_MMFAR_VALID: u32 = 1 << 7;
const IS_BFAR_VALID: u32 = 1 << 15;
/// MSTKERR, STKERR and STKOF.
const STACKING_ERRORS: u32 = 1 << 4 | 1 << 12 | 1 << 20;
const VECTOR_TABLE_ERROR: u32 = 1 << 1;
const DEBUG_EVENT: u32 = 1 << 31;

/// By bit of CFSR.
const CAUSES: [(u32, &str); 18] = [
    (0, "execution of memory that forbids it"),
    (1, "an access that the MPU forbids"),
    (3, "a forbidden stack on return from an exception"),
    (4, "a forbidden stack on entry to an exception"),
    (5, "a forbidden stack for the FPU's state"),
    (8, "a bus error in fetching an instruction"),
    (9, "a bus error"),
    (10, "a bus error in an earlier write"),
    (11, "a bus error on return from an exception"),
    (12, "a bus error on entry to an exception"),
    (13, "a bus error in saving the FPU's state"),
    (16, "an undefined instruction"),
    (17, "a jump to an address without the Thumb bit"),
    (18, "a bad return from an exception"),
    (19, "an instruction for an FPU that is off or absent"),
    (20, "a stack overflow"),
    (24, "an unaligned access"),
    (25, "a division by zero"),
];

#[derive(Clone, Copy)]
pub struct FaultRecord {
    pub exc_return: u32,
    pub msp: u32,
    pub psp: u32,
    pub r4_to_r11: [u32; 8],
    cfsr: u32,
    hfsr: u32,
    mmfar: u32,
    bfar: u32,
    pub exception: u32,
    /// Of the function `tk_fault_saved`, and of the record itself.
    pub code: u32,
    pub address: u32,
}

impl FaultRecord {
    /// With its offset. The firmware may have copied it, and a dump most likely starts at a round address.
    pub fn find(dump: &[u8]) -> Option<(usize, Self)> {
        let places = dump.get(4 * WORDS..)?.windows(MAGIC.len()).enumerate().filter(|place| place.1 == MAGIC);
        let records = places.map(|(at, _)| (at, Self::at(dump, at)));
        records.max_by_key(|(at, record)| record.address.wrapping_sub(*at as u32).trailing_zeros())
    }

    fn at(dump: &[u8], at: usize) -> Self {
        let words: [u32; WORDS] =
            std::array::from_fn(|word| u32::from_le_bytes(dump[at..].as_chunks().0[word]));
        let [exc_return, msp, psp, r4_to_r11 @ .., cfsr, hfsr, mmfar, bfar, exception, code, address] = words;
        Self { exc_return, msp, psp, r4_to_r11, cfsr, hfsr, mmfar, bfar, exception, code, address }
    }

    /// Whether the processor failed to push the registers, so that the stack does not have them.
    pub fn has_no_frame(&self) -> bool {
        self.cfsr & STACKING_ERRORS != 0
    }

    /// Such as `HardFault: a bus error at 0x30000000`. A Cortex-M0 gives no cause.
    pub fn describe(&self) -> String {
        let causes = CAUSES.iter().filter(|cause| self.cfsr >> cause.0 & 1 != 0).map(|cause| match cause {
            (1, text) if self.cfsr & IS_MMFAR_VALID != 0 => format!("{text} at {:#x}", self.mmfar),
            (9, text) if self.cfsr & IS_BFAR_VALID != 0 => format!("{text} at {:#x}", self.bfar),
            (_, text) => text.to_string(),
        });
        let others =
            [(VECTOR_TABLE_ERROR, "a bus error in reading the vector table"), (DEBUG_EVENT, "a breakpoint")];
        let others = others.iter().filter(|cause| self.hfsr & cause.0 != 0).map(|cause| cause.1.to_string());
        let (name, causes) = (exception_name(self.exception), causes.chain(others).collect::<Vec<_>>());
        if causes.is_empty() { name } else { format!("{name}: {}", causes.join(", and ")) }
    }
}

pub fn exception_name(number: u32) -> String {
    match number {
        2 => "NMI",
        3 => "HardFault",
        4 => "MemManage",
        5 => "BusFault",
        6 => "UsageFault",
        7 => "SecureFault",
        11 => "SVCall",
        12 => "DebugMonitor",
        14 => "PendSV",
        15 => "SysTick",
        16.. => return format!("IRQ {}", number - 16),
        _ => return format!("exception {number}"),
    }
    .into()
}
