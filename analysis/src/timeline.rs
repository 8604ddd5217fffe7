//! Timelines and their outputs.
