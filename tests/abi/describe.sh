#!/bin/sh
# describe.sh INCLUDE LIBRARY FOLDER writes the interface for abidiff: FOLDER/symbols.abi has the library's SONAME and
# versioned symbols, and FOLDER/types.abi all that the headers declare. FOLDER/constants.txt has their numbers.
set -eu
include=$1 library=$2 folder=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
describe() { abidw --no-corpus-path --no-comp-dir-path --no-show-locs --no-elf-needed --out-file "$folder/$1" "$2"; }

# The library's own debug information describes Rust's types, which are private.
objcopy --strip-debug "$library" "$work/library.so"
describe symbols.abi "$work/library.so"

headers='#include <tracekit/calls.h>
#include <tracekit/trace.h>'
if [ -e "$include/tracekit/analysis.h" ]; then
    headers="$headers
#include <tracekit/analysis.h>" library=${library%.so}-analysis.so
fi
{
    echo "$headers"
    nm -D --defined-only --without-symbol-versions "$library" | awk '$3 ~ /^tk_/ { print "__typeof__(" $3 ") *" $3 "_type;" }'
} | cc -g -shared -I"$include" -x c - -o "$work/probe.so"
describe types.abi "$work/probe.so"

echo "$headers" | cc -dM -E -I"$include" -x c - | grep -E '^#define TK_[A-Z0-9_]*[^_] (U?INT|[0-9])' |
    grep -v '^#define TK_VERSION ' | LC_ALL=C sort > "$folder/constants.txt"
