#!/bin/sh
# Installs the outside tools that the tests and benchmarks use, from Debian's or Ubuntu's packages.
set -eu

missing=
for pair in cc:gcc c++:g++ objcopy:binutils ld.gold:binutils ld.lld:lld ld.mold:mold \
    arm-none-eabi-gcc:gcc-arm-none-eabi pj_dump:pajeng vite:vite valgrind:valgrind \
    mono:mono-runtime mcs:mono-mcs /usr/bin/time:time; do
    command -v "${pair%:*}" >/dev/null || missing="$missing ${pair#*:}"
done
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "Install these with your system's package manager:$missing" >&2
    exit 1
fi
[ "$(id -u)" = 0 ] && as_root= || as_root=sudo
$as_root apt-get update -q
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends $missing
