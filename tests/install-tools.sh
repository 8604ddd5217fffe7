#!/bin/sh
# Installs the outside tools that the tests and benchmarks use, from Debian's or Ubuntu's packages.
set -eu

missing=
for pair in cc:gcc c++:g++ objcopy:binutils ld.gold:binutils ld.lld:lld ld.mold:mold \
    arm-none-eabi-gcc:gcc-arm-none-eabi pj_dump:pajeng vite:vite valgrind:valgrind \
    mono:mono-runtime mcs:mono-mcs /usr/bin/time:time \
    riscv64-unknown-elf-gcc:gcc-riscv64-unknown-elf qemu-system-riscv32:qemu-system-misc \
    qemu-system-arm:qemu-system-arm qemu-arm:qemu-user arm-linux-gnueabihf-gcc:gcc-arm-linux-gnueabihf \
    aarch64-linux-gnu-gcc:gcc-aarch64-linux-gnu powerpc-linux-gnu-gcc:gcc-powerpc-linux-gnu \
    redis-server:redis-server redis-benchmark:redis-tools memcached:memcached xz:xz-utils python3:python3 \
    node:nodejs pip3:python3-pip \
    chromium:chromium tsc:node-typescript eslint:eslint zsh:zsh fish:fish mandoc:mandoc script:bsdutils \
    musl-gcc:musl-tools dwz:dwz llvm-symbolizer:llvm patch:patch abidiff:abigail-tools uftrace:uftrace cmake:cmake pkg-config:pkgconf javac:default-jdk-headless; do
    command -v "${pair%:*}" >/dev/null || missing="$missing ${pair#*:}"
done

# A compiler that cannot find a library prints its bare name.
for pair in arm-none-eabi:libnewlib-arm-none-eabi arm-linux-gnueabihf:libc6-dev-armhf-cross \
    aarch64-linux-gnu:libc6-dev-arm64-cross powerpc-linux-gnu:libc6-dev-powerpc-cross; do
    "${pair%:*}-gcc" -print-file-name=libc.a 2>/dev/null | grep -q / || missing="$missing ${pair#*:}"
done

for pair in glib-2.0:libglib2.0-dev absl_synchronization:libabsl-dev tbb:libtbb-dev; do
    pkg-config --exists "${pair%:*}" 2>/dev/null || missing="$missing ${pair#*:}"
done

[ -e /usr/share/java/h2.jar ] || missing="$missing libh2-java"

# Other targets are built from Rust's sources, which ffi/sysroot.sh can also fetch with micromamba.
if ! command -v micromamba >/dev/null && command -v rustup >/dev/null; then
    rustup component add rust-src || echo "Without rust-src, only targets that rustup has added are tested." >&2
fi

# The JVM agent is tested on these JDKs, wherever the system has them or else from conda-forge.
jdks=${XDG_CACHE_HOME:-$HOME/.cache}/tracekit/jdks
for version in 17 25; do
    grep -qs "^JAVA_VERSION=\"$version[.\"]" /usr/lib/jvm/*/release "$jdks"/*/lib/jvm/release && continue
    micromamba create -y -q -p "$jdks/$version" -c conda-forge "openjdk=$version" ||
        echo "Install JDK $version under /usr/lib/jvm, or its tests are skipped." >&2
done

# This release of Go comes with pprof built. The newest spend a minute on that at its first use.
go=${XDG_CACHE_HOME:-$HOME/.cache}/tracekit/go
[ -x "$go/bin/go" ] || micromamba create -y -q -p "$go" -c conda-forge go-nocgo=1.23 || command -v go >/dev/null ||
    echo "Install Go, or the tests of pprof files are skipped." >&2
sh "$(dirname "$0")/freertos/install.sh" "${XDG_CACHE_HOME:-$HOME/.cache}/tracekit/freertos-11.2.0" ||
    echo "Without the FreeRTOS kernel, the tests of its port fail." >&2
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "Install these with your system's package manager:$missing" >&2
    exit 1
fi
[ "$(id -u)" = 0 ] && as_root= || as_root=sudo
$as_root apt-get update -q
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends $missing
