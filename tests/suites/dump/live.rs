//! A command that is still running.

use nix::sys::signal::{SIGINT, kill};
use nix::unistd::Pid;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

/// A running command, and the lines of its two outputs as they come.
pub struct Live {
    child: Child,
    pub out: Receiver<String>,
    pub messages: Receiver<String>,
}

fn lines_of(stream: impl std::io::Read + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        BufReader::new(stream).lines().try_for_each(|line| sender.send(line.unwrap()))
    });
    receiver
}

#[track_caller]
pub fn wait_for(lines: &Receiver<String>, text: &str) {
    while !lines.recv_timeout(Duration::from_secs(60)).expect(text).contains(text) {}
}

impl Live {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self {
            out: lines_of(child.stdout.take().unwrap()),
            messages: lines_of(child.stderr.take().unwrap()),
            child,
        }
    }

    pub fn interrupt(&self) {
        kill(Pid::from_raw(self.child.id() as i32), SIGINT).unwrap();
    }

    /// The rest of both outputs.
    pub fn succeeds(&mut self) -> [String; 2] {
        let rest = [&self.out, &self.messages].map(|lines| lines.iter().collect::<Vec<_>>().join("\n"));
        assert!(self.child.wait().unwrap().success(), "{rest:?}");
        rest
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
