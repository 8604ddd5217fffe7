//! Copies a Valgrind report byte for byte, but for the names of its bare `???` frames.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

const UNKNOWN: &[u8] = b"???";
/// How much of an unfinished line is remembered: more than any frame needs.
const REMEMBERED_BYTES: usize = 256;

/// `name_of` is given the pid in the line's `==pid==`, if any, and the frame's address.
/// The output is flushed before each wait for input.
pub fn annotate(
    input: impl Read,
    output: impl Write,
    mut name_of: impl FnMut(Option<u32>, u64) -> Option<String>,
) -> io::Result<()> {
    let (mut input, mut output) = (BufReader::new(input), BufWriter::new(output));
    // The end of the current line, and how much of that has been written.
    let (mut line, mut written) = (Vec::new(), 0);
    loop {
        output.flush()?;
        let bytes = match input.fill_buf() {
            Ok([]) => break,
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(error),
        };
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                finish_line(&line, written, &mut output, &mut name_of)?;
                line.clear();
                written = 0;
            }
        }
        let count = bytes.len();
        input.consume(count);
        let settled = settled_length(&line).max(written);
        output.write_all(&line[written..settled])?;
        written = settled - line.drain(..settled.saturating_sub(REMEMBERED_BYTES)).len();
    }
    finish_line(&line, written, &mut output, &mut name_of)?;
    output.flush()
}

fn finish_line(
    line: &[u8],
    written: usize,
    output: &mut impl Write,
    name_of: &mut impl FnMut(Option<u32>, u64) -> Option<String>,
) -> io::Result<()> {
    let text = line.strip_suffix(b"\n").unwrap_or(line);
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    if let Some(start) = text.strip_suffix(UNKNOWN)
        && let Some(unwritten) = start.get(written..)
        && let Some((pid, address)) = frame(start)
        && let Some(name) = name_of(pid, address)
    {
        return [unwritten, name.as_bytes(), &line[text.len()..]]
            .iter()
            .try_for_each(|part| output.write_all(part));
    }
    output.write_all(&line[written..])
}

/// How much of an unfinished line stays as it is, whatever follows. A prompt is thus not held back.
fn settled_length(line: &[u8]) -> usize {
    let undecided = [&b"???\r"[..], b"???", b"??", b"?"].iter().find_map(|end| line.strip_suffix(*end));
    undecided.filter(|start| frame(start).is_some()).unwrap_or(line).len()
}

/// The pid and address of a text that ends like `==5845==    by 0x50256C3: `. It is read from the
/// end, as a frame can follow a time stamp, or program output that had no newline.
fn frame(text: &[u8]) -> Option<(Option<u32>, u64)> {
    let (text, digits) = split_end(text.strip_suffix(b": ")?, u8::is_ascii_hexdigit);
    let address = u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
    let margin = text.strip_suffix(b" at 0x").or(text.strip_suffix(b" by 0x"))?.trim_ascii_end();
    if margin.is_empty() {
        return Some((None, address));
    }
    // Valgrind marks its debugging messages with `--`, and those that a program asks for with `**`.
    let margin = [b"==", b"--", b"**"].iter().find_map(|mark| margin.strip_suffix(*mark))?;
    Some((str::from_utf8(split_end(margin, u8::is_ascii_digit).1).ok()?.parse().ok(), address))
}

fn split_end(text: &[u8], belongs_to_end: fn(&u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().rposition(|byte| !belongs_to_end(byte)).map_or(0, |last| last + 1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::RefCell;

    fn pid_and_address(pid: Option<u32>, address: u64) -> Option<String> {
        (address != 0).then(|| format!("{}/{address:x}", pid.unwrap_or(0)))
    }

    #[test]
    fn real_reports_get_the_expected_names() {
        for run in ["mono-plain", "mono-tuned"] {
            let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/data/jit");
            let read = |extension| std::fs::read_to_string(format!("{directory}/{run}.{extension}")).unwrap();
            let (names, mut output) = (read("expected.tsv"), Vec::new());
            annotate(read("stderr.txt").as_bytes(), &mut output, |_, address| {
                let row = names.lines().find_map(|row| row.strip_prefix(&format!("{address:#x}\t")));
                row.unwrap().split('\t').next().filter(|&name| name != "-").map(String::from)
            })
            .unwrap();
            assert_eq!(String::from_utf8(output).unwrap(), read("stderr.expected.txt"));
        }
    }

    #[test]
    fn only_bare_frames_change_wherever_the_input_is_split() {
        let kept: &[u8] = b"\xff\0\r\n==7==    by 0x1F: ??? (in /bin/a)\n==7==    by 0x0: ???\nwhat ???\n\
            stopped at 0x1F: ???\n==7==    at 0x10000000000000000: ???\n==7==    at 0x1F: ????\n";
        let long = [b'\xe9'; 3 * REMEMBERED_BYTES];
        let report = |names: [&str; 4]| {
            let [a, b, c, d] = names;
            let frames = format!(
                "==7==    at 0x1F: {a}\r\n==00:00:00:01.250 8==    by 0xa0: {b}\n   by 0x2: {c}\n\
                **9**    at 0xFFFFFFFFFFFFFFFF: {d}"
            );
            [kept, &long, frames.as_bytes()].concat()
        };
        let (input, expected) = (report(["???"; 4]), report(["7/1f", "8/a0", "0/2", "9/ffffffffffffffff"]));
        for split in 0..input.len() {
            let (first, rest) = input.split_at(split);
            let (second, third) = rest.split_at(1);
            let mut output = Vec::new();
            annotate(first.chain(second).chain(third), &mut output, pid_and_address).unwrap();
            assert_eq!(output, expected, "split at {split}");
        }
    }

    #[test]
    fn output_is_flushed_before_the_next_read() {
        struct Shared<'a>(&'a RefCell<Vec<u8>>);
        impl Write for Shared<'_> {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.0.borrow_mut().write(bytes)
            }
            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }
        impl Read for Shared<'_> {
            fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
                assert_eq!(*self.0.borrow(), b"==7==    at 0x1F: 7/1f\nGo on?");
                Ok(0)
            }
        }
        let output = RefCell::default();
        let input = b"==7==    at 0x1F: ???\nGo on?".chain(Shared(&output));
        annotate(input, Shared(&output), pid_and_address).unwrap();
    }
}
