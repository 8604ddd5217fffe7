# `make` builds everything into build/. See README.md for the other targets.

CARGO ?= cargo
OBJCOPY ?= objcopy
CFLAGS ?= -O2 -g
# `quick` builds a slower command in a fraction of the time. The libraries are the same.
CLI_PROFILE ?= release
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror
TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)

CORE_SOURCES := Cargo.toml Cargo.lock $(shell find core -name '*.rs' -not -path '*/tests/*' -o -name Cargo.toml)
FFI_SOURCES := Makefile $(CORE_SOURCES) $(shell find host ffi -name '*.rs' -o -name '*.txt' -o -name Cargo.toml)
CLI_SOURCES := $(CORE_SOURCES) $(shell find host analysis instrument cli -type f)
LIBRARIES := build/lib/libtracekit.a build/lib/libtracekit.so build/lib/libtracekit-core.a
EXAMPLES := $(patsubst c-examples/%.c,build/examples/%,$(wildcard c-examples/*.c))

.PHONY: all lib examples demo header test test-build test-targets test-full test-loom lint bench deps clean
.DELETE_ON_ERROR:
.SECONDARY:

all: build/bin/tracekit build/bin/monogrind $(LIBRARIES)

build/bin/tracekit: $(CLI_SOURCES)
	$(CARGO) build --locked --profile $(CLI_PROFILE) -p tracekit-cli
	install -D $(TARGET_DIR)/$(CLI_PROFILE)/tracekit $@

build/bin/monogrind: | build/bin/tracekit
	ln -sf tracekit $@

FEATURES_hosted := runtime,hosted
FEATURES_core := runtime
FEATURES_hosted-no-panic := no-panic,hosted
FEATURES_core-no-panic := no-panic

# Cargo's archive also holds Rust's own memcpy, fmod and so on, which would displace the C library's.
# Only the one object that LTO made is kept, with every name but tk_* made local.
# LLVM calls bcmp on Linux, which a freestanding program need not have.
# The arguments are Cargo's archive, ar and objcopy.
define extract-object
@mkdir -p $(@D)
$2 p $1 "$$($2 t $1 | grep '^tracekit_ffi[-.]')" > $@
$3 --redefine-sym bcmp=memcmp --wildcard --keep-global-symbol='tk_*' -R .llvmbc -R .llvmcmd $@
endef

build/obj/%.o: $(FFI_SOURCES)
	$(CARGO) rustc --locked -p tracekit-ffi --profile clib --features $(FEATURES_$*) --crate-type staticlib \
		--target-dir $(TARGET_DIR)/$*
	$(call extract-object,$(TARGET_DIR)/$*/clib/libtracekit_ffi.a,$(AR),$(OBJCOPY))

build/lib/libtracekit.a: build/obj/hosted.o
build/lib/libtracekit-core.a: build/obj/core.o
build/lib/libtracekit.a build/lib/libtracekit-core.a:
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcsD $@ $< && $(OBJCOPY) -D --strip-debug $@

# Moves a shared library's debug information to .debug beside it, where debuggers look.
define split-debug
@mkdir -p $(@D)/.debug
$(OBJCOPY) --only-keep-debug $1 $(@D)/.debug/$(notdir $1).debug
$(OBJCOPY) --strip-debug --add-gnu-debuglink=$(@D)/.debug/$(notdir $1).debug $1
endef

build/lib/libtracekit.so: build/obj/hosted.o ffi/exports.map
	@mkdir -p $(@D)
	$(CC) -shared $< -o $@.1 -Wl,-soname,libtracekit.so.1,--version-script=ffi/exports.map,-z,defs,-z,now $(LDFLAGS)
	$(call split-debug,$@.1)
	ln -sf libtracekit.so.1 $@

# Other machines; see docs/targets.md.
CORTEX_M_TARGETS := thumbv6m-none-eabi thumbv7m-none-eabi thumbv7em-none-eabi thumbv7em-none-eabihf \
	thumbv8m.main-none-eabi thumbv8m.main-none-eabihf
BARE_TARGETS := $(CORTEX_M_TARGETS) riscv32imc-unknown-none-elf
LINUX_TARGETS := armv7-unknown-linux-gnueabihf aarch64-unknown-linux-gnu powerpc-unknown-linux-gnu
TARGETS := $(BARE_TARGETS) $(LINUX_TARGETS)
SYSROOTS ?= $(TARGET_DIR)/sysroots

# In these, $* is the target's triple.
if-bare = $(if $(filter $(BARE_TARGETS),$*),$1,$2)
BARE_PREFIX = $(if $(filter riscv%,$*),riscv64-unknown-elf,arm-none-eabi)
CROSS_PREFIX = $(call if-bare,$(BARE_PREFIX),$(subst armv7,arm,$(subst -unknown,,$*)))-
# The linker warns unless all objects have this note or none does, and bare-metal C has none.
# The debug information of functions that it drops would claim address 0, where the firmware's own code may be.
CROSS_OBJCOPY = $(CROSS_PREFIX)objcopy $(call if-bare,-R .note.GNU-stack --strip-debug)
CROSS_PROFILE = $(call if-bare,clib-small,clib)
CROSS_FEATURES = $(FEATURES_$(call if-bare,core,hosted))
# A loop in crc32fast loses its panics only when unrolled, which LLVM does less readily for PowerPC.
RUSTFLAGS_powerpc-unknown-linux-gnu := -Cllvm-args=-unroll-threshold=600
# Firmware may have unaligned accesses trap. rustc warns that the feature is unstable; the tests check its effect.
$(foreach target,$(CORTEX_M_TARGETS),$(eval RUSTFLAGS_$(target) := -Ctarget-feature=+strict-align -Awarnings))

lib: $(addsuffix /libtracekit.a,$(addprefix build/,$(filter $(TARGETS),$(TARGET))))
	$(if $(filter-out $(TARGETS),$(or $(TARGET),none)),$(error TARGET must be one of: $(TARGETS)))

$(TARGETS:%=build/%/tracekit.o): build/%/tracekit.o: $(FFI_SOURCES)
	@command -v $(CROSS_PREFIX)objcopy >/dev/null || \
		{ echo "$* needs $(CROSS_PREFIX)objcopy: install those binutils, or set CROSS_PREFIX" >&2; exit 1; }
	sysroot=$$(CARGO='$(CARGO)' sh ffi/sysroot.sh '$(SYSROOTS)' $*) && \
		RUSTC="$$sysroot/bin/rustc" RUSTFLAGS="$(RUSTFLAGS_$*) $$RUSTFLAGS" \
		$(CARGO) rustc --locked -p tracekit-ffi --profile $(CROSS_PROFILE) --features $(CROSS_FEATURES) \
		--crate-type staticlib --target $* --target-dir $(TARGET_DIR)/cross-$*
	$(call extract-object,$(TARGET_DIR)/cross-$*/$*/$(CROSS_PROFILE)/libtracekit_ffi.a,$(CROSS_PREFIX)ar,$(CROSS_OBJCOPY))

$(TARGETS:%=build/%/libtracekit.a): build/%/libtracekit.a: build/%/tracekit.o
	rm -f $@ && $(CROSS_PREFIX)ar rcsD $@ $<

examples: $(EXAMPLES)

build/examples/%: c-examples/%.c include/tracekit.h build/lib/libtracekit.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -Wall -Wextra -pthread -Iinclude $< build/lib/libtracekit.a -o $@ $(LDFLAGS)

demo: all examples
	@sh c-examples/demo.sh

header:
	$(CARGO) run --locked -q -p tracekit-tests --bin write-header

test-build: all examples

# The tests build these as they need them; this does it ahead, side by side under make -j.
test-targets: $(patsubst %,build/%/libtracekit.a,thumbv6m-none-eabi thumbv7em-none-eabihf riscv32imc-unknown-none-elf $(LINUX_TARGETS))

test: test-build
	$(CARGO) test --locked --workspace

test-full: test build/obj/core-no-panic.o build/obj/hosted-no-panic.o
	PROPTEST_CASES=20000 $(CARGO) test --locked --profile long-test -p tracekit-core --test api
	$(CARGO) test --locked --workspace -- --ignored
	sh tests/oldest-rust.sh
	$(MAKE) fuzz FUZZ_SECONDS=60

# `make test` runs these too.
test-loom:
	$(CARGO) test --locked -p tracekit-core --lib interleavings::

lint:
	$(CARGO) fmt --all --check
	$(CARGO) fmt --manifest-path bench/Cargo.toml --check
	$(CARGO) fmt --manifest-path fuzz/Cargo.toml --check
	$(CARGO) clippy --locked --workspace --all-targets --all-features -- -D warnings
	$(CARGO) clippy --locked -p tracekit-ffi --profile clib --features runtime -- -D warnings
	$(CARGO) clippy --locked -p tracekit-core --no-default-features -- -D warnings
	$(CARGO) clippy --locked --manifest-path bench/Cargo.toml -- -D warnings
	RUSTFLAGS='--cfg fuzzing' $(CARGO) clippy --locked --manifest-path fuzz/Cargo.toml --no-default-features -- -D warnings
	$(CC) -std=c11 $(WARNINGS) -fsyntax-only -Iinclude c-examples/*.c c-examples/analysis/*.c tests/c/*.c bench/c/*.c bench/programs/*.c $(shell find cli -name '*.c') tests/abi/*/*.c

bench: all examples
	$(CARGO) run --locked --release --manifest-path bench/Cargo.toml -- $(ONLY)

deps:
	sh tests/install-tools.sh
	sh tests/perfetto/install.sh
	sh tests/sql/install.sh duckdb

clean:
	rm -rf build $(TARGET_DIR) bench/target fuzz/target

include $(wildcard ffi/*.mk agents/*.mk cli/*.mk packaging/*.mk tests/*.mk c-examples/*/*.mk)
