//! A traced function: what to show of it, and how to record it.

use super::plan::Plan;
use super::settings::Settings;
use super::site::Site;
use super::spans::Spans;
use crate::memory::leak;

pub struct Function {
    pub plan: Plan,
    /// `None` if there is no recorder.
    pub spans: Option<Spans>,
}

impl Function {
    /// # Safety
    /// The macros wrote the site.
    pub unsafe fn new(site: &Site, settings: &'static Settings) -> Option<&'static Self> {
        // SAFETY: the caller's promise.
        let plan = unsafe { Plan::new(site, settings) }?;
        Some(leak(Self { spans: Spans::declare(&plan), plan }).ok()?)
    }
}
