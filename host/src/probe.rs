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

/// Fills `buffer` from `address` in a process, which may be this one. The error is `errno`.
#[inline(never)]
pub fn copy_from_process(pid: libc::pid_t, address: usize, buffer: &mut [u8]) -> Result<(), i32> {
    let [local, remote] = [buffer.as_mut_ptr().cast(), address as *mut _]
        .map(|iov_base| libc::iovec { iov_base, iov_len: buffer.len() });
    keeping_errno(|| {
        // SAFETY: it writes only the buffer, and reports a bad address.
        let count = unsafe {
            libc::syscall(
                libc::SYS_process_vm_readv,
                pid,
                &raw const local,
                1usize,
                &raw const remote,
                1usize,
                0usize,
            )
        };
        match usize::try_from(count) {
            Ok(count) if count == local.iov_len => Ok(()),
            Ok(_) => Err(libc::EFAULT),
            Err(_) => Err(errno()),
        }
    })
}

/// Fills `buffer`, of at most 4096 bytes, from `address`.
#[inline(never)]
pub fn copy(address: usize, buffer: &mut [u8]) -> Option<()> {
    let (to, len) = (buffer.as_mut_ptr(), buffer.len());
    // SAFETY: the calls write only the buffer and the two descriptors, and report a bad address.
    // They are raw, so that they are no cancellation points and no sanitizer checks the source.
    let count = keeping_errno(|| unsafe {
        let mut ends = [-1; 2];
        // A pipe comes first, since a sandbox may kill a program for calling `process_vm_readv`.
        if libc::pipe2(ends.as_mut_ptr(), libc::O_CLOEXEC | libc::O_NONBLOCK) != 0 {
            return copy_from_process(libc::getpid(), address, buffer).map_or(-1, |()| len as _);
        }
        libc::syscall(libc::SYS_write, ends[1], address, len);
        let count = libc::syscall(libc::SYS_read, ends[0], to, len);
        ends.into_iter().for_each(|end| _ = libc::syscall(libc::SYS_close, end));
        count
    });
    (count as usize == len).then_some(())
}
