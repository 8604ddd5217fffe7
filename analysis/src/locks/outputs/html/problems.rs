//! What is wrong, and not merely slow: deadlocks, stuck threads, inversions and inconsistent uses.

use super::figures::time;
use super::long_names::code;
use super::stacks::folded;
use crate::locks::model::{Blocked, PriorityInversion, Process, Step, Use};
use crate::locks::outputs::ranking::ORDER_IS_SOUND;
use crate::text::units::counted;
use maud::{Markup, html};

/// Of each kind; the rest are a click away.
const OPEN_COUNT: usize = 2;

/// How many there are of each kind that there is.
pub fn tags(process: &Process) -> Markup {
    let kinds = [
        (process.deadlocks.len(), "deadlock"),
        (process.stuck_threads().count(), "blocked thread"),
        (process.inversions.len(), "inversion"),
        (process.priority_inversions.len(), "priority inversion"),
        (process.misuses().count(), "inconsistent use"),
    ];
    html! { @for (count, noun) in kinds { @if count > 0 { " " span.tag.bad { (counted(count as u64, noun)) } } } }
}

pub fn all(process: &Process) -> Markup {
    let misuses = process.misuses().map(|(name, misuse)| {
        html! {
            h3 { "Inconsistent use of " (code(&name.to_string())) ", " (counted(misuse.count, "time")) }
            (folded(html! { "at" }, &misuse.stack))
        }
    });
    html! {
        (of_one_kind("deadlock", process.deadlocks.iter().map(|threads| deadlock(threads))))
        (of_one_kind("priority inversion", process.priority_inversions.iter().map(priority_inversion)))
        (of_one_kind("blocked thread", process.stuck_threads().map(stuck)))
        (of_one_kind("inversion", process.inversions.iter().map(|steps| inversion(steps))))
        (of_one_kind("inconsistent use", misuses))
        @if process.has_sound_order() { p.note { (ORDER_IS_SOUND) } }
    }
}

fn of_one_kind(noun: &str, problems: impl Iterator<Item = Markup>) -> Markup {
    let mut problems = problems.map(|problem| html! { article.problem { (problem) } "\n" });
    let open: Vec<_> = problems.by_ref().take(OPEN_COUNT).collect();
    let rest: Vec<_> = problems.collect();
    html! {
        @for problem in open { (problem) }
        @if !rest.is_empty() {
            details.more {
                summary { (counted(rest.len() as u64, &format!("more {noun}"))) }
                @for problem in rest { (problem) }
            }
        }
    }
}

fn deadlock(threads: &[Blocked]) -> Markup {
    html! {
        h3 { "Deadlock of " (counted(threads.len() as u64, "thread")) }
        (ring(threads.iter().map(|thread| &thread.wants)))
        ol.steps {
            @for thread in threads {
                li {
                    strong { (thread_title(thread)) }
                    @if let Some(held) = &thread.holds { (lock_use(["holds", thread.hold_preposition()], held)) }
                    (lock_use(["wants", " at"], &thread.wants))
                }
            }
        }
    }
}

fn stuck(thread: &Blocked) -> Markup {
    html! {
        h3 { "Still blocked: " (thread_title(thread)) }
        (lock_use(["wants", " at"], &thread.wants))
        @if thread.holder.is_none() && thread.holder_stack.is_empty() {
            p.note { "Its holder is unknown." }
        } @else if thread.holder_stack.is_empty() {
            p { (thread.holder_clause()) }
        } @else {
            (folded(html! { (thread.holder_clause()) }, &thread.holder_stack))
        }
    }
}

fn inversion(steps: &[Step]) -> Markup {
    html! {
        h3 { "Lock-order inversion, which can deadlock if these run at once" }
        (ring(steps.iter().map(|step| &step.wants)))
        ol.steps {
            @for (step, number) in steps.iter().zip(1..) {
                li { strong { "path " (number) } (lock_use(["holds", " at"], &step.holds)) (lock_use(["wants", " at"], &step.wants)) }
            }
        }
    }
}

fn priority_inversion(inversion: &PriorityInversion) -> Markup {
    html! {
        h3 { "Priority inversion on " (code(&inversion.lock)) ", " (counted(inversion.count, "time")) }
        ol.steps { @for clause in inversion.story() { li { bdi { (clause) } } } }
    }
}

/// The locks of a cycle, from the last around to the last.
fn ring<'a>(wanted: impl Iterator<Item = &'a Use> + Clone) -> Markup {
    html! {
        p.ring {
            @if let Some(last) = wanted.clone().last() { (code(&last.title())) }
            @for lock in wanted { " → " (code(&lock.title())) }
        }
    }
}

fn thread_title(thread: &Blocked) -> Markup {
    html! {
        "thread " (thread.thread) " (" bdi { (thread.thread_name) } ")"
        @if let Some(ns) = thread.wait_ns { ", for " (time(ns)) }
    }
}

fn lock_use([verb, preposition]: [&str; 2], lock: &Use) -> Markup {
    let start = html! { (verb) " " b { (code(&lock.title())) } @if lock.is_read { " to read" } };
    if lock.stack.is_empty() {
        html! { p { (start) } }
    } else {
        folded(html! { (start) (preposition) }, &lock.stack)
    }
}
