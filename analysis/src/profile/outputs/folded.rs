//! Folded stacks: `outermost;innermost weight`.

use crate::profile::model::Profile;
use crate::profile::name_tree::merged_by_name;
use std::io::{self, Write};

pub fn write(profile: &Profile<'_>, out: &mut impl Write) -> io::Result<()> {
    let (mut line, mut lens) = (String::new(), Vec::new());
    for node in merged_by_name(profile) {
        lens.truncate(node.depth);
        line.truncate(lens.last().copied().unwrap_or(0));
        // The format has no way to quote its separator.
        line += &node.name.replace(';', ":");
        if node.own > 0 {
            writeln!(out, "{line} {}", node.own)?;
        }
        line.push(';');
        lens.push(line.len());
    }
    Ok(())
}
