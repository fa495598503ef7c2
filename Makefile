# SPDX-License-Identifier: GPL-2.0
#
# Kbuild describes the module itself; "make help" lists the targets.

KVER ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build

PREFIX ?= /usr/local
prefix ?= $(PREFIX)
exec_prefix ?= $(prefix)
bindir ?= $(exec_prefix)/bin
sbindir ?= $(exec_prefix)/sbin
libexecdir ?= $(exec_prefix)/libexec
datarootdir ?= $(prefix)/share
datadir ?= $(datarootdir)
mandir ?= $(datarootdir)/man
docdir ?= $(datarootdir)/doc/pmuext
completiondir ?= $(datadir)/bash-completion/completions
# DKMS looks only here, whatever the prefix.
dkmsdir ?= /usr/src
INSTALL_MOD_DIR ?= updates

INSTALL ?= install
INSTALL_PROGRAM ?= $(INSTALL)
INSTALL_DATA ?= $(INSTALL) -m 644
DEPMOD ?= depmod

version = $(or $(shell scripts/version),$(error the version is unknown))
dkms_source = $(DESTDIR)$(dkmsdir)/pmuext-$(version)
manual := README.md $(wildcard docs/*.md docs/ABI/*)
examples := $(notdir $(wildcard packaging/examples/*))
hardware_directories = $(foreach name,DESTDIR sbindir libexecdir mandir,$(name)="$($(name))")

# The headers may be gone by the time of "make uninstall".
release = $(or $(shell cut -s -d '"' -f 2 $(KDIR)/include/generated/utsrelease.h 2>/dev/null),$(KVER))
module_root = $(DESTDIR)$(INSTALL_MOD_PATH)
module_dir = $(module_root)/lib/modules/$(release)

# Kbuild's own step does nothing without System.map, which distros' headers lack.  A
# staging directory has no index, and must not get one.
update_index = if test -e "$(module_dir)/modules.dep"; then \
	PATH=$$PATH:/usr/sbin:/sbin $(DEPMOD) -b "$(module_root)/" $(release); fi

remove_empty = rmdir $(1) 2>/dev/null || true

all: module tools hardware-check

module:
	@test -e $(KDIR)/Makefile || { \
		echo "no kernel headers in $(KDIR): install them, or set KDIR" >&2; \
		exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

tools:
	$(MAKE) -C tools

hardware-check:
	$(MAKE) -C selftests/hardware

install: install-module install-tools

# Distros' headers ask for a signature, but come without the key.
install-module: module
	$(if $(word 2,x$(module_root)x),$(error Kbuild cannot install to a path with spaces: '$(module_root)'))
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules_install cmd_depmod=: \
		INSTALL_MOD_PATH=$(if $(module_root),$(abspath $(module_root))) \
		INSTALL_MOD_DIR=$(INSTALL_MOD_DIR) \
		$(if $(wildcard $(KDIR)/certs/signing_key.x509),,CONFIG_MODULE_SIG_ALL=)
	$(update_index)

install-tools: tools hardware-check
	$(MAKE) -C selftests/hardware install $(hardware_directories)
	$(INSTALL_PROGRAM) -D tools/pmuext "$(DESTDIR)$(bindir)/pmuext"
	$(INSTALL_DATA) -D tools/pmuext.1 "$(DESTDIR)$(mandir)/man1/pmuext.1"
	sed -i 's|@VERSION@|$(version)|; s|@DOCDIR@|$(docdir)|' "$(DESTDIR)$(mandir)/man1/pmuext.1"
	$(INSTALL_DATA) -D tools/completion.bash "$(DESTDIR)$(completiondir)/pmuext"
	$(INSTALL_DATA) -D -t "$(DESTDIR)$(docdir)/examples" $(addprefix packaging/examples/,$(examples))
	@for file in $(manual); do \
		$(INSTALL_DATA) -D $$file "$(DESTDIR)$(docdir)/$$file" || exit; done

install-dkms:
	$(RM) -r "$(dkms_source)"
	@for file in dkms.conf $$(scripts/module-sources); do \
		$(INSTALL_DATA) -D $$file "$(dkms_source)/$$file" || exit; done
	sed -i 's/^PACKAGE_VERSION=.*/PACKAGE_VERSION="$(version)"/' "$(dkms_source)/dkms.conf"

uninstall: uninstall-module uninstall-tools

uninstall-module:
	$(RM) "$(module_dir)/$(INSTALL_MOD_DIR)"/pmuext.ko*
	$(call remove_empty,"$(module_dir)/$(INSTALL_MOD_DIR)")
	$(update_index)

uninstall-tools:
	$(MAKE) -C selftests/hardware uninstall $(hardware_directories)
	$(RM) "$(DESTDIR)$(bindir)/pmuext" "$(DESTDIR)$(mandir)/man1/pmuext.1" \
		"$(DESTDIR)$(completiondir)/pmuext"
	@for file in $(manual) $(addprefix examples/,$(examples)); do \
		$(RM) "$(DESTDIR)$(docdir)/$$file" || exit; done
	$(call remove_empty,$(foreach part,docs/ABI docs examples /,"$(DESTDIR)$(docdir)/$(part)"))

uninstall-dkms:
	$(RM) -r "$(dkms_source)"

deb rpm:
	@scripts/package $@

demo bench:
	@scripts/install-deps demo
	@selftests/run --stop $@

test:
	@scripts/install-deps test
	@selftests/run --stop lint unit quick

test-full:
	@scripts/install-deps full
	@selftests/run --stop lint unit quick full oldest newest coverage debug

test-hardware: all
	$(MAKE) -C selftests/hardware run

lint:
	@scripts/install-deps test
	@scripts/lint

shell:
	@scripts/install-deps demo
	@selftests/machine/run

# Kbuild would also delete the modules of the kernels in .cache.
clean:
	if test -e $(KDIR)/Makefile; then $(MAKE) -C $(KDIR) M=$(CURDIR) clean \
		RCS_FIND_IGNORE='\( -name .git -o -name .cache \) -prune -o'; fi
	$(MAKE) -C tools clean
	$(RM) -r build

distclean: clean
	selftests/machine/run --stop
	$(RM) -r .cache

help:
	@echo 'all            pmuext.ko for the headers in KDIR, tools/pmuext and the hardware check'
	@echo 'install        install-module and install-tools; see docs/install.md'
	@echo 'install-dkms   the sources of the module, for DKMS'
	@echo 'uninstall      undo install; each install-PART has its uninstall-PART'
	@echo 'deb, rpm       packages, in build/packages'
	@echo 'demo           stock against pmuext, on the emulated machine'
	@echo 'test           lint, unit tests, and the selftests on both kernels'
	@echo 'test-full      the same, the slow tests, and the other kernels'
	@echo 'test-hardware  the selftests that are safe on a real machine, on this one'
	@echo 'bench          costs, in emulated instructions, against their targets'
	@echo 'lint           checkpatch, W=1, sparse, shellcheck and groff'
	@echo 'shell          a root shell on the emulated machine'
	@echo 'clean          remove what was built; distclean also removes downloads'

.PHONY: all module tools hardware-check deb rpm demo bench test test-full test-hardware lint shell
.PHONY: install install-module install-tools install-dkms
.PHONY: uninstall uninstall-module uninstall-tools uninstall-dkms clean distclean help
