# libtracekit-analysis: all of libtracekit, and one more object that has Rust's std inside.

ANALYSIS_EXPORTS := $(shell sed -n 's/^pub unsafe extern "C" fn \(tk_[a-z_]*\).*/\1/p' ffi/src/analysis/*.rs)
ANALYSIS_ARCHIVE := $(TARGET_DIR)/$(CLI_PROFILE)/libtracekit_ffi.a

all: build/lib/libtracekit-analysis.a build/lib/libtracekit-analysis.so

# A partial link keeps only what the new functions need. Every other name is then made local, so that nothing clashes
# with libtracekit or with another Rust library.
build/obj/analysis.o: $(FFI_SOURCES) $(shell find analysis/src -type f) analysis/Cargo.toml ffi/analysis.mk
	$(CARGO) rustc --locked -p tracekit-ffi --profile $(CLI_PROFILE) --features analysis --crate-type staticlib
	@mkdir -p $(@D)
	$(LD) -r --gc-sections --force-group-allocation --strip-debug $(ANALYSIS_EXPORTS:%=--require-defined=%) \
		$(ANALYSIS_ARCHIVE) -o $@
	$(OBJCOPY) $(ANALYSIS_EXPORTS:%=--keep-global-symbol=%) -R .llvmbc -R .llvmcmd --strip-unneeded $@

build/lib/libtracekit-analysis.a: build/obj/analysis.o build/obj/hosted.o
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcsD $@ $^ && $(OBJCOPY) -D --strip-debug $@

# It stays loaded, since a space keeps the function that frees its debug information.
build/lib/libtracekit-analysis.so: build/obj/analysis.o build/obj/hosted.o ffi/exports.map
	@mkdir -p $(@D)
	$(CC) -shared $(filter %.o,$^) -o $@.1 -pthread -ldl $(LDFLAGS) \
		-Wl,-soname,$(@F).1,--version-script=ffi/exports.map,--gc-sections,-z,defs,-z,now,-z,nodelete
	$(call split-debug,$@.1)
	ln -sf $(@F).1 $@

examples: $(patsubst c-examples/analysis/%.c,build/examples/%,$(wildcard c-examples/analysis/*.c))

build/examples/%: c-examples/analysis/%.c include/tracekit/analysis.h build/lib/libtracekit-analysis.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -Wall -Wextra -pthread -Iinclude $< build/lib/libtracekit-analysis.a -ldl -o $@ $(LDFLAGS)
