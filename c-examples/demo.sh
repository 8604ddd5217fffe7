#!/bin/sh
# Runs each example on bundled input. `make demo` builds them first.
set -eu
mkdir -p build/demo

run() {
    printf '\n# %s\n' "$1"
    shift
    echo "\$ $*"
    "$@"
}

run "Name addresses from a firmware's linker map (c-examples/lookup.c)" \
    build/examples/lookup tests/data/maps/gnu-2.40-cortex-m.map 80013e8 8001210 80013a0
run "Sample the CPU time of an unmodified program (c-examples/preload/sampler.c)" \
    env PROFILE=build/demo/cpu.svg LD_PRELOAD=build/examples/libsampler.so build/examples/indexer
run "Count the bytes that it allocates (c-examples/preload/heap.c)" \
    env PROFILE=build/demo/heap.folded LD_PRELOAD=build/examples/libheap.so build/examples/indexer
run "Show who allocated them" cat build/demo/heap.folded
run "Decode a rastro trace (c-examples/decode.c)" build/examples/decode tests/data/rastro/g2-tiny
rm -rf build/demo/trace
run "Record three threads (c-examples/record.c)" build/examples/record build/demo/trace
run "Draw them" build/bin/tracekit convert build/demo/trace --symbols build/examples/record -o build/demo/record.pftrace
run "Say where their time went" build/bin/tracekit summary build/demo/trace
run "Print a library's calls (c-examples/calls.c)" env TRACEKIT_CALLS="1 trace" build/examples/calls
run "Count locks (c-examples/locks.c)" build/examples/locks
run "Find who made whom wait in an unmodified program (c-examples/shop.c)" \
    build/bin/tracekit locks -o - build/examples/shop
run "Write a Paje timeline (c-examples/timeline.c)" build/examples/timeline build/demo/timeline.paje
run "Convert a Java trace (c-examples/convert.c)" \
    build/examples/convert build/demo/bakery.paje tests/data/rastro/jrastro-bakery
run "Draw that Paje file" build/bin/tracekit convert build/demo/bakery.paje -o build/demo/bakery.svg

printf '\nIn build/demo, open record.pftrace at https://ui.perfetto.dev, cpu.svg and bakery.svg in a browser, and the .paje files with vite.\n'
