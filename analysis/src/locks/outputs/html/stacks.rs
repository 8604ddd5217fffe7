//! Stacks, innermost frame first.

use super::long_names::code;
use crate::locks::model::{Frame, SourceLocation, Stack, file_name, past_wrappers};
use maud::{Markup, html};
use std::rc::Rc;

/// On the line that stands for a closed stack.
const BRIEF_FRAMES: usize = 3;

fn frame(frame: &Frame) -> Markup {
    html! {
        (code(&frame.title()))
        @if let Some(SourceLocation { file, line }) = &frame.location { " " small { (file_name(file)) ":" (line) } }
    }
}

pub fn brief(stack: &[Rc<Frame>]) -> Markup {
    let stack = past_wrappers(stack);
    html! {
        span.brief {
            @for (position, call) in stack.iter().take(BRIEF_FRAMES).enumerate() {
                @if position > 0 { small { " ← " } }
                (frame(call))
            }
            @if stack.is_empty() { small { "(no stack)" } }
            @if stack.len() > BRIEF_FRAMES { small { " ← …" } }
        }
    }
}

/// With the wrappers, parameters and directories that `brief` leaves out.
pub fn whole(stack: &Stack) -> Markup {
    html! {
        ol.stack {
            @for call in stack {
                li {
                    code { (call.function.clone().unwrap_or_else(|| call.title())) } " "
                    small {
                        @match &call.location {
                            Some(SourceLocation { file, line }) => { (file) ":" (line) },
                            None => (call.module.as_deref().unwrap_or_default()),
                        }
                    }
                }
            }
        }
    }
}

/// A line that opens to the whole stack.
pub fn folded(lead: Markup, stack: &Stack) -> Markup {
    html! { details.folded { summary { span { (lead) " " (brief(stack)) } } (whole(stack)) } }
}
