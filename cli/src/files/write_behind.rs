//! A file that is written on a thread of its own, since the kernel's share of a large output is a core's work.

use std::fs::File;
use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

const BUFFERS: usize = 4;

/// Whether another thread would have a core to run on.
pub fn has_several_cores() -> bool {
    thread::available_parallelism().is_ok_and(|cores| cores.get() > 1)
}

/// For large writes. An error is reported by a later write, or by `flush`, which waits for all.
pub fn write_behind(file: File) -> io::Result<Box<dyn Write + Send>> {
    let ((full, to_write), (done, written)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
    let mut copy = file.try_clone()?;
    let work = move || {
        for buffer in to_write {
            let outcome = copy.write_all(&buffer).map(|()| buffer);
            let has_failed = outcome.is_err();
            if done.send(outcome).is_err() || has_failed {
                break;
            }
        }
    };
    Ok(match has_several_cores() && thread::Builder::new().name("write".into()).spawn(work).is_ok() {
        true => Box::new(WriteBehind { full, written, under_way: 0 }),
        false => Box::new(file),
    })
}

struct WriteBehind {
    full: Sender<Vec<u8>>,
    written: Receiver<io::Result<Vec<u8>>>,
    under_way: usize,
}

impl WriteBehind {
    fn oldest_buffer(&mut self) -> io::Result<Vec<u8>> {
        let buffer = self.written.recv().map_err(io::Error::other)??;
        self.under_way -= 1;
        Ok(buffer)
    }
}

impl Write for WriteBehind {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut buffer = if self.under_way < BUFFERS { Vec::new() } else { self.oldest_buffer()? };
        buffer.clear();
        buffer.extend_from_slice(bytes);
        // If the thread has ended, its error is among the replies.
        _ = self.full.send(buffer);
        self.under_way += 1;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        (0..self.under_way).try_for_each(|_| self.oldest_buffer().map(drop))
    }
}

impl Drop for WriteBehind {
    fn drop(&mut self) {
        _ = self.flush();
    }
}
