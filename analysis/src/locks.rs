//! Lock profiles and their reports.
