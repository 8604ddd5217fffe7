# Installing, and the binary archive. Nothing installed holds an absolute path, so the tree can be moved.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
DIST := tracekit-$(VERSION)-$(shell uname -m)-linux

.PHONY: install uninstall dist

install: all
	sh packaging/install.sh $(VERSION) "$(DESTDIR)$(PREFIX)" "$(DESTDIR)$(LIBDIR)"

uninstall:
	sh packaging/install.sh --remove "$(DESTDIR)$(PREFIX)" "$(DESTDIR)$(LIBDIR)"

dist: all
	rm -rf build/dist/$(DIST)
	sh packaging/install.sh $(VERSION) build/dist/$(DIST) build/dist/$(DIST)/lib
	find build/dist/$(DIST)/lib -maxdepth 1 -type f -exec $(OBJCOPY) --strip-debug {} ';'
	CARGO='$(CARGO)' sh packaging/notices.sh > build/dist/$(DIST)/share/doc/tracekit/THIRD-PARTY-NOTICES
	tar -C build/dist --sort=name --owner=0 --group=0 --numeric-owner -czf build/dist/$(DIST).tar.gz $(DIST)
	rm -rf build/dist/$(DIST)
	@echo "wrote build/dist/$(DIST).tar.gz"
