# SPDX-License-Identifier: GPL-2.0
#
# Kbuild describes the module itself; "make help" lists the targets.

KDIR ?= /lib/modules/$(shell uname -r)/build

all: module tools

module:
	@test -e $(KDIR)/Makefile || { \
		echo "no kernel headers in $(KDIR): install them, or set KDIR" >&2; \
		exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

tools:
	$(MAKE) -C tools

demo bench:
	@scripts/install-deps demo
	@selftests/run --stop $@

test:
	@scripts/install-deps test
	@selftests/run --stop lint unit quick

test-full:
	@scripts/install-deps full
	@selftests/run --stop lint unit quick full coverage debug

lint:
	@scripts/install-deps test
	@scripts/lint

shell:
	@scripts/install-deps demo
	@selftests/machine/run

clean:
	if test -e $(KDIR)/Makefile; then $(MAKE) -C $(KDIR) M=$(CURDIR) clean; fi
	$(MAKE) -C tools clean
	$(RM) -r build

distclean: clean
	selftests/machine/run --stop
	$(RM) -r .cache

help:
	@echo 'all        pmuext.ko and tools/pmuext, for the headers in KDIR'
	@echo 'demo       stock against pmuext, on the emulated machine'
	@echo 'test       lint, unit tests, and the selftests on both kernels'
	@echo 'test-full  the same, and the slow tests'
	@echo 'bench      costs, in emulated instructions, against their targets'
	@echo 'lint       checkpatch, W=1, sparse and shellcheck'
	@echo 'shell      a root shell on the emulated machine'
	@echo 'clean      remove what was built; distclean also removes downloads'

.PHONY: all module tools demo bench test test-full lint shell clean distclean help
