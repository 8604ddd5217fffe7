# Installing, and the binary archive. Nothing installed holds an absolute path, so the tree can be moved.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
DIST := tracekit-$(VERSION)-$(shell uname -m)-linux

.PHONY: install uninstall dist

# FIRMWARE_TARGETS lists the microcontrollers whose archives are included: by default none here, and all in dist.
install: all $(FIRMWARE_TARGETS:%=build/%/libtracekit.a)
	sh packaging/install.sh $(VERSION) "$(DESTDIR)$(PREFIX)" "$(DESTDIR)$(LIBDIR)" $(FIRMWARE_TARGETS)

uninstall:
	sh packaging/install.sh --remove "$(DESTDIR)$(PREFIX)" "$(DESTDIR)$(LIBDIR)" $(BARE_TARGETS)

DIST_TARGETS := $(if $(filter undefined,$(origin FIRMWARE_TARGETS)),$(BARE_TARGETS),$(FIRMWARE_TARGETS))
PACK := tar -C build/dist --sort=name --owner=0 --group=0 --numeric-owner -cz

# The second archive has the shared libraries' debug files, and is unpacked over the first.
dist: all $(DIST_TARGETS:%=build/%/libtracekit.a)
	rm -rf build/dist/$(DIST)
	sh packaging/install.sh $(VERSION) build/dist/$(DIST) build/dist/$(DIST)/lib $(DIST_TARGETS)
	find build/dist/$(DIST)/lib -maxdepth 1 -type f -exec $(OBJCOPY) --strip-debug {} ';'
	CARGO='$(CARGO)' sh packaging/notices.sh > build/dist/$(DIST)/share/doc/tracekit/THIRD-PARTY-NOTICES
	$(PACK) --exclude=.debug -f build/dist/$(DIST).tar.gz $(DIST)
	$(PACK) -f build/dist/$(DIST)-debug.tar.gz $(DIST)/lib/.debug
	rm -rf build/dist/$(DIST)
	@echo "wrote build/dist/$(DIST).tar.gz"
