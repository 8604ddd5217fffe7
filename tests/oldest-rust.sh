#!/bin/sh
# Builds a copy of the checkout with the Rust that Cargo.toml names as the oldest, and runs its demo.
set -eu
cd "$(dirname "$0")/.."
version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT

if command -v micromamba >/dev/null; then
    micromamba create -y -q -p "$copy/rust" -c conda-forge "rust=$version"
    PATH=$copy/rust/bin:$PATH
else
    rustup toolchain install --profile minimal "$version"
    export RUSTUP_TOOLCHAIN="$version"
fi
rustc -V | grep "^rustc $version\."

git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t "$copy"
env -u CARGO -u CARGO_TARGET_DIR -u MAKEFLAGS make -C "$copy" -j2 CLI_PROFILE=quick demo
"$copy/build/bin/tracekit" locks "$copy/build/examples/shop" 2>&1 | grep stock_lock
