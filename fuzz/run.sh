#!/bin/bash
# run.sh SECONDS [TARGET...] fuzzes each target, starting from the tests' data. Needs cargo-fuzz and `make test-build`.
set -euo pipefail
cd "$(dirname "$0")"
seconds=$1
shift
data=../tests/data
made=$(mktemp -d)
trap 'rm -r "$made"' EXIT
export RUSTC_BOOTSTRAP=1

# Small enough to be seeds whole: their tables are at the end.
make_elf_files() {
    for cc in cc arm-none-eabi-gcc powerpc-linux-gnu-gcc; do
        $cc -O1 -g -nostdlib -fPIC -shared -Wl,--build-id,-z,max-page-size=16,-z,common-page-size=16,-z,norelro \
            $data/programs/shapes.c -o "$made/$cc.so" || true
    done
    objcopy --strip-all --add-gnu-debuglink="$made/cc.so" "$made/cc.so" "$made/stripped.so"
    objcopy -R .note.gnu.build-id "$made/stripped.so" "$made/anonymous.so"
}

# As lists of the words that are not zero, with no slash in the modules' paths.
make_lock_files() {
    gzip -dc $data/stored/1/shop.locks.gz > "$made/shop.locks"
    cc -O2 -pthread $data/locks/blame.c -o "$made/blame"
    c++ -std=c++20 -O2 -pthread $data/locks/plot.cpp -o "$made/plot"
    for scenario in blame\ {culprit,hold_until_wait,deadlock,read_twice,inversion} plot\ {posix,atomic,idle}; do
        timeout 1 env TRACEKIT_LOCKS_DIR="$made" TRACEKIT_LOCKS_CAPACITY=8 TRACEKIT_LOCKS_ORDER=1 \
            LD_PRELOAD="$PWD/../build/lib/libtracekit-locks.so" "$made"/$scenario > /dev/null || true
    done
    perl -0777 -i -ne 's{/[\w./-]{8,}}{$& =~ tr{/}{_}r}ge; @words = unpack "Q*", $_;
        $words[$_] || $_ == $#words and print pack "VQ", $_, $words[$_] for 0..$#words' "$made"/*.locks
}

# Node's, and the same from a later record on, since its first 16 KB hold little but code.
make_jitdump_files() {
    (cd "$made" && node --perf-prof -e 'for (let i = 0; i < 1e6; i++) Math.hypot(i)')
    perl -0777 -ne '$at = 40; $at += unpack "V", substr $_, $at + 4 while $at < length() - 16000;
        print substr($_, 0, 40), substr $_, $at' "$made"/jit-*.dump > "$made/late.dump"
}

# The start of a board's RAM after a fault, and its ELF file.
make_fault_files() {
    arm-none-eabi-gcc -mthumb -mcpu=cortex-m4 -Os -funwind-tables -I../include -nostartfiles --specs=nano.specs \
        -Wl,--gc-sections,--strip-debug,-z,max-page-size=16,--defsym=flash_start=0,--defsym=ram_start=0x20000000 \
        -T../tests/c/cortex-m/link.ld ../tests/c/cortex-m/backtrace.c -o "$made/app.elf"
    for scene in task task-handler task-assembly; do
        (cd "$made" && qemu-system-arm -M mps2-an386 -display none -monitor none -serial none -kernel app.elf \
            -semihosting-config enable=on,target=native,arg=$scene && head -c 2048 ram.bin | cat - app.elf > $scene.fault)
    done
}

seeds() {
    case $1 in
    jitdump) make_jitdump_files && ls "$made"/*.dump ;;
    maps) ls $data/maps/*.map $data/maps/*/*.map $data/maps/*.txt $data/jit/*.map $data/jit/*.stdout.txt ;;
    elf) make_elf_files && ls "$made"/*.so ;;
    dwarf) make_elf_files && ls "$made"/*.so ;;
    demangle) ls $data/demangle/* ;;
    name_table) ls $data/stored/*/*.names ;;
    rastro) ls $data/rastro/*/*.rst $data/stored/*/*/*.rst $data/stored/*/*.dump ;;
    packets) cat $data/stored/1/board.{packets,dump,packets} > "$made/mixed" && ls $data/stored/*/*.packets "$made/mixed" ;;
    fault) make_fault_files && ls "$made"/*.fault ;;
    ram_dump) ls $data/stored/*/*.dump ;;
    sync) ls $data/rastro/*/sync.txt ;;
    class_file) find ../build/java -name '*.class' ;;
    java_options) ls $data/jvm/*.conf ;;
    paje) ls $data/paje/*.paje ;;
    lock_file) make_lock_files && ls "$made"/*.locks ;;
    saved_report) ls $data/stored/*/*.json ;;
    c_source) find $data/instrument -name '*.[ch]' ;;
    instrument_config) sed -n '/^```toml/,/^```$/{/```/!p}' ../docs/calls.md > "$made/calls.toml" && ls "$made"/*.toml $data/instrument/*.toml ;;
    esac
}

for target in ${*:-$(basename -s .rs src/bin/*.rs)}; do
    mkdir -p "corpus/$target"
    { seeds "$target" 2>/dev/null || true; } | while read -r seed; do
        head -c 16384 "$seed" > "corpus/$target/seed-$(cksum < "$seed" | cut -d' ' -f1)"
    done
    build=() flags=()
    # The command's parsers are safe Rust, and run several times as fast with no sanitizer. Their messages would
    # bury the fuzzer's; to see why one failed, run the target on the file in artifacts/.
    if grep -qE "tracekit_(analysis|cli|instrument)" "src/bin/$target.rs"; then
        build=(--features command --sanitizer none --target-dir target/command) flags=(-close_fd_mask=2)
    fi
    cargo fuzz run --fuzz-dir . --codegen-units 16 "${build[@]}" "$target" -- "${flags[@]}" \
        -max_total_time="$seconds" -max_len=16384 -timeout=20 -malloc_limit_mb=512 -print_final_stats=1
done
