//! A process's flame graphs.

use crate::locks::model::Process;
use crate::locks::outputs::options::Options;
use crate::locks::outputs::profiles::with_profiles;
use crate::profile::{Profile, flame_graph};
use maud::{Markup, PreEscaped, html};

pub fn flame_graphs(process: &Process, options: &Options) -> Markup {
    with_profiles(&[process], options, |[waiters, holders]| {
        html! { (graph("Flame graph of holders", holders)) (graph("Flame graph of waiters", waiters)) }
    })
}

fn graph(title: &str, profile: &Profile<'_>) -> Markup {
    let mut element = Vec::new();
    let is_drawn = profile.total() > 0 && flame_graph::write_element(profile, &mut element).is_ok();
    html! { @if is_drawn { section.flames { h3 { (title) } (PreEscaped(String::from_utf8_lossy(&element))) } } }
}
