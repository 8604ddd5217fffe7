//! Recognises a map by its marker line, which may be megabytes in, and hands on the lines after it.

use super::builder::Builder;
use super::{armlink, gnu};
use crate::io::Source;
use crate::io::for_each_line;
use crate::memory::Heap;
use crate::{Cause, Error};

enum Format {
    Gnu(gnu::Parser),
    Armlink(armlink::Parser),
}

pub(super) fn read(source: &mut impl Source, builder: &mut Builder, heap: Heap) -> Result<(), Error> {
    let mut format = None;
    let outcome = for_each_line(source, heap, |line| match &mut format {
        Some(Format::Gnu(parser)) => parser.line(line, builder),
        Some(Format::Armlink(parser)) => parser.line(line, builder),
        None => {
            format = match line.trim_ascii_start() {
                gnu::MARKER => Some(Format::Gnu(gnu::Parser::new(heap))),
                armlink::MARKER => Some(Format::Armlink(armlink::Parser::Symbols)),
                _ => None,
            };
            Ok(())
        }
    });
    match (format, outcome) {
        (None, Ok(()) | Err(Error { cause: Cause::LineTooLong, .. })) => Err(Cause::UnknownMapFormat.into()),
        (_, Err(error)) => Err(error),
        (Some(Format::Gnu(mut parser)), Ok(())) => Ok(parser.end_input_section(builder)?),
        (Some(Format::Armlink(_)), Ok(())) => Ok(()),
    }
}
