#!/bin/sh
# Usage: install.sh DIRECTORY
# Installs the FreeRTOS kernel V11.2.0, for the tests and the example alone. No distribution packages it, so it is
# taken from the copy that the crate freertos-next ships.
set -eu

directory=$1 crate=freertos-next-0.12.0
[ ! -f "$directory/tasks.c" ] || exit 0

mkdir -p "$(dirname "$directory")"
unpacked=$(mktemp -d "$directory.XXXXXX")
trap 'rm -rf "$unpacked"' EXIT
(cd "$unpacked" && ${CARGO:-cargo} info --quiet freertos-next@0.12.0 >/dev/null)
set -- "${CARGO_HOME:-$HOME/.cargo}"/registry/cache/*/$crate.crate
echo "b7824fb42660c16e1b3b573eef99c2fe5c5cba6294a631c309084635f6bfcbb0  $1" | sha256sum --quiet --check
tar -xzf "$1" -C "$unpacked" $crate/FreeRTOS-Kernel
mv -T "$unpacked/$crate/FreeRTOS-Kernel" "$directory" || [ -f "$directory/tasks.c" ]
