//! The list of formats.

use super::options::Options;
use super::{folded, html, json, mutrace, text};
use crate::locks::model::LockProfile;
use std::io::{self, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Html,
    Json,
    Folded,
    Mutrace,
}

impl Format {
    pub const ALL: [Self; 5] = [Self::Text, Self::Html, Self::Json, Self::Folded, Self::Mutrace];

    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Html => "html",
            Self::Json => "json",
            Self::Folded => "folded",
            Self::Mutrace => "mutrace",
        }
    }

    pub fn write(self, out: &mut impl Write, profile: &LockProfile, options: &Options) -> io::Result<()> {
        match self {
            Self::Text => text::write(out, profile, options),
            Self::Html => html::write(out, profile, options),
            Self::Json => json::write(out, profile, options),
            Self::Folded => folded::write(out, profile, options),
            Self::Mutrace => mutrace::write(out, profile, options),
        }
    }
}
