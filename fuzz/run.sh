#!/bin/bash
# run.sh SECONDS [TARGET...] fuzzes each target, starting from the tests' data. Needs cargo-fuzz.
set -euo pipefail
cd "$(dirname "$0")"
seconds=$1
shift
data=../tests/data
export RUSTC_BOOTSTRAP=1

seeds() {
    case $1 in
    maps) ls $data/maps/*.map $data/maps/*.txt $data/jit/*.map $data/jit/*.stdout.txt ../build/examples/*.so /bin/true ;;
    name_table) ls $data/stored/*/*.names ;;
    rastro) ls $data/rastro/*/*.rst $data/stored/*/*/*.rst $data/stored/*/*.dump ;;
    packets) ls $data/stored/*/*.packets ;;
    sync) ls $data/rastro/*/sync.txt ;;
    class_file) find ../build/java -name '*.class' ;;
    java_options) ls $data/jvm/*.conf ;;
    esac
}

for target in ${*:-$(cargo fuzz list --fuzz-dir .)}; do
    mkdir -p "corpus/$target"
    { seeds "$target" 2>/dev/null || true; } | while read -r seed; do
        head -c 16384 "$seed" > "corpus/$target/seed-$(cksum < "$seed" | cut -d' ' -f1)"
    done
    cargo fuzz run --fuzz-dir . --codegen-units 16 "$target" -- -max_total_time="$seconds" -max_len=16384 -timeout=20 -malloc_limit_mb=512
done
