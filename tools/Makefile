# SPDX-License-Identifier: GPL-2.0
#
# make [O=DIR] builds the pmuext command here, or in DIR.  It needs only libc.
# Where the header of libipt is installed, "flight decode" can load that library.

O ?= .
CFLAGS ?= -O2 -g

sources := $(sort $(wildcard *.c))
required = -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wshadow -Wmissing-prototypes
required += -DPMUEXT_VERSION='"$(or $(shell ../scripts/version),$(error the version is unknown))"'

$(O)/pmuext: $(sources) $(wildcard *.h) Makefile ../pmu_core.c
	@mkdir -p $(@D)
	$(CC) $(required) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(sources) $(LDLIBS) -ldl

clean:
	$(RM) $(O)/pmuext

.PHONY: clean
