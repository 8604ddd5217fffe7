# The examples that are preloaded into other programs. They export only their hooks.

PRELOAD_FLAGS := -D_GNU_SOURCE -shared -fPIC -fexceptions -ftls-model=initial-exec -pthread \
	-Wl,--exclude-libs,ALL,--gc-sections,-z,now

examples: $(patsubst c-examples/preload/%.c,build/examples/lib%.so,$(wildcard c-examples/preload/*.c))

build/examples/lib%.so: c-examples/preload/%.c include/tracekit/analysis.h build/lib/libtracekit-analysis.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -Wall -Wextra $(PRELOAD_FLAGS) -Iinclude $< build/lib/libtracekit-analysis.a -ldl -o $@ $(LDFLAGS)

.PHONY: lint-preload
lint: lint-preload
lint-preload:
	$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) -fsyntax-only -Iinclude c-examples/preload/*.c
