#!/bin/sh
# Usage: sysroot.sh CACHE TARGET
# Prints the sysroot that has Rust's core library for TARGET: the toolchain's own if rustup has added the
# target, else one that is built from source under CACHE. Either way, its bin/rustc compiles for TARGET.
set -eu

cache=$1 target=$2
rustc=${RUSTC:-rustc} cargo=${CARGO:-cargo}
toolchain=$($rustc --print sysroot)
version=$($rustc -V | cut -d' ' -f2)

has_target() {
    ls "$1/lib/rustlib/$target/lib"/libcore-*.rlib >/dev/null 2>&1
}

get_sources() {
    mkdir -p "$sysroot/bin" "$sysroot/lib/rustlib"
    if [ -d "$toolchain/lib/rustlib/src/rust/library" ]; then
        ln -sfn "$toolchain/lib/rustlib/src" "$sysroot/lib/rustlib/src"
    elif command -v micromamba >/dev/null && rm -rf "$sysroot/conda" &&
        micromamba create -y -q -p "$sysroot/conda" --no-deps --override-channels -c conda-forge "rust-src=$version"; then
        ln -sfn ../../conda/lib/rustlib/src "$sysroot/lib/rustlib/src"
    else
        echo "Rust $version has no core library for $target, and no source to build it from."
        echo "Run \`rustup target add $target\`, or install the rust-src component, or micromamba."
        exit 1
    fi
}

# Cargo looks for the sources, and for the host's libraries, in the sysroot that its compiler reports.
prepare() {
    get_sources
    host=$($rustc --print host-tuple)
    ln -sfn "$toolchain/lib/rustlib/$host" "$sysroot/lib/rustlib/$host"
    printf '#!/bin/sh\nexec "%s/bin/rustc" --sysroot "${0%%/bin/rustc}" "$@"\n' "$toolchain" >"$sysroot/bin/rustc"
    chmod +x "$sysroot/bin/rustc"
}

# Bitcode is enough, since LTO generates the code.
build_libraries() {
    stub=$sysroot/stub-$target
    rm -rf "$stub" "$sysroot/lib/rustlib/$target"
    mkdir -p "$stub/src" "$stub/ready/lib"
    echo '#![no_std]' >"$stub/src/lib.rs"
    cat >"$stub/Cargo.toml" <<-END
	package = { name = "stub", edition = "2024" }
	workspace = {}
	profile.release.panic = "abort"
	END
    env -u CARGO_ENCODED_RUSTFLAGS RUSTC="$sysroot/bin/rustc" RUSTC_BOOTSTRAP=1 \
        RUSTFLAGS='-Cembed-bitcode=yes -Clinker-plugin-lto' \
        $cargo build --release -Zbuild-std=core,alloc --target "$target" \
        --manifest-path "$stub/Cargo.toml" --target-dir "$stub/target"
    for crate in core alloc compiler_builtins; do
        cp "$stub/target/$target/release/deps/lib$crate"-* "$stub/ready/lib"
    done
    mv "$stub/ready" "$sysroot/lib/rustlib/$target"
    rm -rf "$stub"
}

if has_target "$toolchain"; then
    echo "$toolchain"
    exit
fi

# Libraries fit only the very compiler that built them.
sysroot=$cache/$version-$($rustc -vV | cksum | cut -d' ' -f1)
mkdir -p "$sysroot"
sysroot=$(cd "$sysroot" && pwd)
# The locks let several builds share one cache.
(flock 9 && if [ ! -x "$sysroot/bin/rustc" ]; then prepare; fi) 9>"$sysroot/lock" >&2
(flock 9 && if ! has_target "$sysroot"; then build_libraries; fi) 9>"$sysroot/lock-$target" >&2
echo "$sysroot"
