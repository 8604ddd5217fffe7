# What only the tests need.

# The library with a sanitizer's checks: build/sanitized/address.o or thread.o.
build/sanitized/%.o: $(FFI_SOURCES)
	RUSTC_BOOTSTRAP=1 RUSTFLAGS='-Zsanitizer=$* -Cunsafe-allow-abi-mismatch=sanitizer' CARGO_PROFILE_CLIB_OPT_LEVEL=1 \
		$(CARGO) rustc --locked -p tracekit-ffi --profile clib --features $(FEATURES_hosted) --crate-type staticlib \
		--target $(HOST) --target-dir $(TARGET_DIR)/$*
	$(call extract-object,$(TARGET_DIR)/$*/$(HOST)/clib/libtracekit_ffi.a,$(AR),$(OBJCOPY))
HOST = $(shell rustc --print host-tuple)

# Ahead of the tests, so that it is built beside the other libraries.
test: build/sanitized/address.o

FUZZ_SECONDS ?= 300

.PHONY: fuzz
fuzz: test-build
	command -v cargo-fuzz >/dev/null || $(CARGO) install --locked cargo-fuzz
	fuzz/run.sh $(FUZZ_SECONDS) $(ONLY)
