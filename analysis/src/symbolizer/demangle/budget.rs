//! Limits on the stack and time that one name may take.

/// Keeps the stack under 200 KB, even in a debug build. The deepest names in LLVM and Node need less than 80.
pub const MAX_DEPTH: u32 = 144;

pub struct Budget {
    depth: u32,
    steps: usize,
}

impl Budget {
    pub fn new(steps: usize) -> Self {
        Self { depth: 0, steps }
    }

    pub fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps = self.steps.checked_sub(steps)?;
        Some(())
    }

    /// Every cycle of calls passes through here. A failure abandons the name, so only success needs to `leave`.
    pub fn enter(&mut self) -> Option<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { None } else { self.spend(1) }
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }
}
