# What comes with the command: completions and man pages, laid out as under /usr/share, and the scripts in its pages.

BASH_COMPLETIONS := build/share/bash-completion/completions/tracekit
ZSH_COMPLETIONS := build/share/zsh/site-functions/_tracekit
FISH_COMPLETIONS := build/share/fish/vendor_completions.d/tracekit.fish
COMPLETIONS := $(BASH_COMPLETIONS) $(ZSH_COMPLETIONS) $(FISH_COMPLETIONS)
MAN_PAGES := build/share/man/man1
SCRIPTS := $(shell find analysis/src -name '*.js')

all: $(COMPLETIONS) $(MAN_PAGES)/tracekit.1

$(BASH_COMPLETIONS): COMPLETED_SHELL := bash
$(ZSH_COMPLETIONS): COMPLETED_SHELL := zsh
$(FISH_COMPLETIONS): COMPLETED_SHELL := fish
$(COMPLETIONS): build/bin/tracekit
	@mkdir -p $(@D)
	$< completions $(COMPLETED_SHELL) > $@

$(MAN_PAGES)/tracekit.1: build/bin/tracekit
	rm -rf $(@D)
	$< man $(@D)
	ln -s tracekit-locks.1 $(@D)/mutrace.1
	ln -s tracekit-monogrind.1 $(@D)/monogrind.1

.PHONY: lint-scripts
lint: lint-scripts
# Only Debian's own Node looks for Debian's modules unasked.
lint-scripts:
	tsc --noEmit --allowJs --checkJs --strict --target es2020 $(SCRIPTS)
	NODE_PATH=/usr/share/nodejs eslint --no-eslintrc --config cli/.eslintrc.json --format unix $(SCRIPTS)
