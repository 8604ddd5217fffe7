# The JVM agent, built where there is a JDK.

JDK ?= $(or $(if $(wildcard $(JAVA_HOME)/include/jvmti.h),$(JAVA_HOME)),$(patsubst %/bin/javac,%,$(realpath $(shell command -v javac))))
JNI_FLAGS := -isystem $(JDK)/include -isystem $(JDK)/include/linux
JVM_AGENT := build/lib/libtracekit-jvm.so
JVM_RUST := $(TARGET_DIR)/jvm$(AGENT_TARGET:%=/%)/release/libtracekit_jvm.a
JVM_RUST_SOURCES := Cargo.toml Cargo.lock $(shell find agents/jvm/rust -type f)

.PHONY: jvm-agent
jvm-agent:
build/bin/tracekit: $(JVM_RUST_SOURCES)

ifneq ($(wildcard $(JDK)/include/jvmti.h),)
export TRACEKIT_JVM_AGENT := $(abspath $(JVM_AGENT))
all jvm-agent build/bin/tracekit: $(JVM_AGENT)
examples: build/examples/libjvmti-sampler.so

$(JVM_RUST): $(JVM_RUST_SOURCES)
	$(CARGO) rustc --locked --release -p tracekit-jvm --crate-type staticlib $(AGENT_TARGET:%=--target %) --target-dir $(TARGET_DIR)/jvm
	@touch $@

$(JVM_AGENT): $(wildcard agents/jvm/*.[ch]) agents/jvm/flags agents/jvm/exports.map include/tracekit.h $(AGENT_LIBRARY) $(JVM_RUST)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) @agents/jvm/flags $(JNI_FLAGS) agents/jvm/*.c $(AGENT_LIBRARY) $(JVM_RUST) -ldl -lm -o $@ $(LDFLAGS)

build/examples/libjvmti-sampler.so: c-examples/jvmti/sampler.c include/tracekit.h build/lib/libtracekit.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -Wall -shared -fPIC -Iinclude $(JNI_FLAGS) $< build/lib/libtracekit.a -o $@ $(LDFLAGS)

# JVMTI dictates its callbacks' parameters. With a prototype required, the includes show every call between files.
.PHONY: lint-jvm
lint: lint-jvm
lint-jvm: $(JVM_AGENT)
	$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) -Wno-unused-parameter -Wmissing-prototypes -fsyntax-only -Iinclude $(JNI_FLAGS) agents/jvm/*.c
	$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) -Wno-unused-parameter -fsyntax-only -Iinclude $(JNI_FLAGS) c-examples/jvmti/*.c
	$(JDK)/bin/javac -Xlint:all -Werror -encoding UTF-8 -d $(TARGET_DIR)/java-lint tests/data/jvm/*.java bench/java/*.java
endif
