# SPDX-License-Identifier: GPL-2.0
#
# make [O=DIR] builds the pmuext command here, or in DIR.  It needs only libc.

O ?= .
CFLAGS ?= -O2 -g

sources := $(sort $(wildcard *.c))
required := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wshadow -Wmissing-prototypes

$(O)/pmuext: $(sources) $(wildcard *.h) Makefile
	@mkdir -p $(@D)
	$(CC) $(required) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(sources) $(LDLIBS)

clean:
	$(RM) $(O)/pmuext

.PHONY: clean
