//! Any registers and stack contents, unwound from a copy and where they are.
#![no_main]

use tracekit_host::unwind::{Start, Unwinder};

/// Of the frames that a walk may write. Few, so that some stacks are too deep.
const CAPACITY: usize = 48;

thread_local!(static UNWINDER: std::ptr::NonNull<Unwinder> = Unwinder::open(None).unwrap());

unsafe extern "C" {
    fn qsort();
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let chunks = bytes.as_chunks().0;
    let mut words = vec![0; chunks.len()];
    let (stack, own_code, libc) = (words.as_ptr().addr(), Unwinder::open as *const (), qsort as *const ());
    // Few random words are addresses, so the lowest bits say what the others are an offset from.
    for (word, &chunk) in words.iter_mut().zip(chunks) {
        let number = usize::from_le_bytes(chunk);
        *word = match number % 4 {
            0 => number >> 2,
            1 => stack + (number >> 2) % (bytes.len() + 64),
            2 => own_code.addr().wrapping_add_signed(number as i32 as isize >> 11),
            _ => libc.addr().wrapping_add_signed(number as i32 as isize >> 11),
        };
    }
    let Some(registers) = words.first_chunk() else { return };
    let copy: Vec<u8> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
    // SAFETY: it is never closed.
    let unwinder = UNWINDER.with(|unwinder| unsafe { unwinder.as_ref() });
    for copy in [Some(&copy[..]), None] {
        let mut frames = [1; CAPACITY];
        let depth = unwinder.unwind_saved(Start::Interrupted(registers), copy, &mut frames);
        assert!(depth > 0 && frames[depth] == 0 && !frames[..depth].contains(&0));
    }
});
