#!/bin/sh
# Prints the licences of the crates that are linked into the command, the libraries and the agents.
set -eu

crates=$(${CARGO:-cargo} tree --locked -p tracekit-cli -p tracekit-ffi --all-features -e normal,no-proc-macro \
    --prefix none --no-dedupe --format '{p} {l}')
echo "These binaries contain Rust's standard library (MIT OR Apache-2.0), and the following crates."
echo "$crates" | grep -v '^tracekit' | sort -u | while read -r name version licence; do
    printf '\n==== %s %s: %s\n' "$name" "${version#v}" "$licence"
    for file in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$name-${version#v}"/*; do
        # The Apache licence is the same for all, and stands beside this file.
        case ${file##*/} in
        *APACHE* | *[Aa]pache*) ;;
        LICEN* | [Ll]icen[cs]e* | COPY* | UNLICENSE) [ ! -f "$file" ] || { echo && cat "$file"; } ;;
        esac
    done
done
