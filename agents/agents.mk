# The agents: thin C over the public header. cli/build.rs builds the same when Cargo runs without make.

LOCKS_AGENT := build/lib/libtracekit-locks.so

all: $(LOCKS_AGENT) build/bin/mutrace

$(LOCKS_AGENT): $(wildcard agents/locks/*) include/tracekit.h build/lib/libtracekit.a
	$(CC) $(CFLAGS) @agents/locks/flags agents/locks/*.c build/lib/libtracekit.a -ldl -o $@ $(LDFLAGS)

# The command carries the agent inside it.
export TRACEKIT_LOCKS_AGENT := $(abspath $(LOCKS_AGENT))
build/bin/tracekit: $(LOCKS_AGENT)

build/bin/mutrace: | build/bin/tracekit
	ln -sf tracekit $@

.PHONY: lint-agents
lint: lint-agents
lint-agents: $(LOCKS_AGENT)
	$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) -DHOLDER=holder -fsyntax-only -Iinclude agents/locks/*.c tests/data/locks/*.c
