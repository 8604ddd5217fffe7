//! On 32-bit PowerPC, LLVM divides 128-bit numbers through a routine that libgcc has only on 64-bit targets.

/// Long division, a bit at a time. The Makefile keeps the name private.
#[unsafe(no_mangle)]
extern "C" fn __udivti3(dividend: u128, divisor: u128) -> u128 {
    // The quotient's bits come in at the bottom as the dividend's leave at the top.
    let (mut bits, mut remainder) = (dividend, 0);
    for _ in 0..u128::BITS {
        (bits, remainder) = (bits << 1, remainder << 1 | bits >> 127);
        if remainder >= divisor {
            (bits, remainder) = (bits | 1, remainder - divisor);
        }
    }
    bits
}
