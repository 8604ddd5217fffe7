# The agents: thin C over the public header. When Cargo runs without make, cli/build.rs makes `locks-agent`
# and `jvm-agent`, and sets AGENT_TARGET if it builds for another machine.

AGENT_LIBRARY := build/$(or $(AGENT_TARGET),lib)/libtracekit.a
LOCKS_AGENT := build/lib/libtracekit-locks.so

.PHONY: locks-agent
locks-agent: $(LOCKS_AGENT)

all: $(LOCKS_AGENT) build/bin/mutrace

$(LOCKS_AGENT): $(wildcard agents/locks/*) include/tracekit.h $(AGENT_LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) @agents/locks/flags agents/locks/*.c $(AGENT_LIBRARY) -ldl -o $@ $(LDFLAGS)

# The command carries the agent inside it.
export TRACEKIT_LOCKS_AGENT := $(abspath $(LOCKS_AGENT))
build/bin/tracekit: $(LOCKS_AGENT)

build/bin/mutrace: | build/bin/tracekit
	ln -sf tracekit $@

.PHONY: lint-agents
lint: lint-agents
lint-agents: $(LOCKS_AGENT)
	$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) -DHOLDER=holder -fsyntax-only -Iinclude agents/locks/*.c tests/data/locks/*.c
