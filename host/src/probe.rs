//! Reads memory that may not be there, by having the kernel do it. All of these keep `errno`.

use crate::system::{errno, keeping_errno};

/// Whether the aligned word at `address` has this value; `None` if it cannot be read.
/// The kernel compares it, and wakes nobody. No sandbox forbids that.
#[inline(never)]
pub fn word_equals(address: usize, expected: u32) -> Option<bool> {
    const COMPARE: libc::c_int = libc::FUTEX_CMP_REQUEUE | libc::FUTEX_PRIVATE_FLAG;
    let (other, expected) = (0u32, expected as usize);
    keeping_errno(|| {
        // SAFETY: the call only reads, and reports a bad address.
        let outcome = unsafe {
            libc::syscall(libc::SYS_futex, address, COMPARE, 0usize, 0usize, &raw const other, expected)
        };
        (outcome >= 0 || errno() == libc::EAGAIN).then_some(outcome >= 0)
    })
}

/// Fills `buffer`, of at most 4096 bytes, from `address`.
pub fn copy(address: usize, buffer: &mut [u8]) -> Option<()> {
    let (to, len) = (buffer.as_mut_ptr(), buffer.len());
    // SAFETY: the calls write only the buffer and the two descriptors, and report a bad address.
    // They are raw, so that they are no cancellation points and no sanitizer checks the source.
    let count = keeping_errno(|| unsafe {
        let mut ends = [-1; 2];
        // A pipe comes first, since a sandbox may kill a program for calling `process_vm_readv`.
        if libc::pipe2(ends.as_mut_ptr(), libc::O_CLOEXEC | libc::O_NONBLOCK) != 0 {
            let [local, remote] =
                [to.cast(), address as *mut _].map(|iov_base| libc::iovec { iov_base, iov_len: len });
            let (local, remote) = (&raw const local, &raw const remote);
            return libc::syscall(
                libc::SYS_process_vm_readv,
                libc::getpid(),
                local,
                1usize,
                remote,
                1usize,
                0usize,
            );
        }
        libc::syscall(libc::SYS_write, ends[1], address, len);
        let count = libc::syscall(libc::SYS_read, ends[0], to, len);
        ends.into_iter().for_each(|end| _ = libc::syscall(libc::SYS_close, end));
        count
    });
    (count as usize == len).then_some(())
}
