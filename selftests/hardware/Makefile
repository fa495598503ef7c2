# SPDX-License-Identifier: GPL-2.0
#
# The hardware check.  It needs only libc, and is built under $(O):
#   all                 the program, and the selftests that it runs
#   run [ARGS=...]      run it here, as root, with the checkout's module and command
#   install, uninstall  honour DESTDIR, sbindir, libexecdir and mandir

O ?= ../../build/test-hardware
override O := $(abspath $(O))

prefix ?= /usr/local
sbindir ?= $(prefix)/sbin
libexecdir ?= $(prefix)/libexec
mandir ?= $(prefix)/share/man
INSTALL ?= install

MODULE ?= ../../pmuext.ko
COMMAND ?= ../../tools/pmuext
REPORT ?= $(O)/pmuext-report.txt

CFLAGS ?= -O2 -g
required := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter \
	-Wno-missing-field-initializers -pthread -MMD -MP -I. -I../lib -I$(O)

name := pmuext-test-hardware
home := $(DESTDIR)$(libexecdir)/pmuext

# Without machine.c, nothing that asks the emulator can be linked.
lib_sources := $(addprefix lib/,cpu.c event.c guest_code.S guest_pebs.c ktap.c loop.S \
	module.c pinned.c pt_config.c pt_trace.c sysfs.c vm.c)
lib_scripts := $(addprefix lib/,footprint.sh ktap.sh module.sh)
own_sources := $(addprefix hardware/,$(sort $(wildcard driver/*.c checks/*.[cS])))

portable := $(shell awk '/^[a-z]/ { print $$1 }' PORTABLE)
test_scripts := $(filter %.sh,$(portable))
test_programs := $(filter-out %.sh,$(portable))
installed := $(lib_scripts) $(portable)

objects = $(patsubst %,$(O)/objects/%.o,$(1))
library := $(O)/objects/libselftests.a
link = mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LDLIBS)

all: $(O)/$(name) $(addprefix $(O)/selftests/,$(installed))

$(O)/objects/%.o: ../%
	@mkdir -p $(@D)
	$(CC) $(required) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(library): $(call objects,$(lib_sources))
	$(RM) $@
	$(AR) rcs $@ $^

$(O)/$(name): $(call objects,$(own_sources)) $(library)
	$(link)

$(addprefix $(O)/selftests/,$(test_programs)): $(O)/selftests/%: $(O)/objects/%.c.o $(library)
	$(link)

$(addprefix $(O)/selftests/,$(test_scripts)): $(O)/selftests/%: ../%
	$(INSTALL) -D -m 755 $< $@

$(addprefix $(O)/selftests/,$(lib_scripts)): $(O)/selftests/%: ../%
	$(INSTALL) -D -m 644 $< $@

$(O)/plan.inc: plan.awk PORTABLE $(wildcard ../*/TESTS ../*/*.[ch] ../*/*.sh)
	@mkdir -p $(@D)
	cd .. && awk -f hardware/plan.awk hardware/PORTABLE $(patsubst ../%,%,$(sort \
		$(wildcard ../*/TESTS))) >$@.new
	mv $@.new $@

$(call objects,hardware/driver/selftests.c): $(O)/plan.inc

run: all
	$(O)/$(name) --module $(MODULE) --command $(COMMAND) --output $(REPORT) $(ARGS)

# The program finds the selftests beside its real self.
install: all
	$(INSTALL) -D -m 755 $(O)/$(name) "$(home)/$(name)"
	for file in $(portable); do \
		$(INSTALL) -D -m 755 $(O)/selftests/$$file "$(home)/selftests/$$file" || exit; \
	done
	$(INSTALL) -D -m 644 -t "$(home)/selftests/lib" $(addprefix ../,$(lib_scripts))
	$(INSTALL) -D -m 644 $(name).8 "$(DESTDIR)$(mandir)/man8/$(name).8"
	mkdir -p "$(DESTDIR)$(sbindir)"
	ln -sfr "$(home)/$(name)" "$(DESTDIR)$(sbindir)/$(name)"

uninstall:
	$(RM) "$(DESTDIR)$(sbindir)/$(name)" "$(DESTDIR)$(mandir)/man8/$(name).8" "$(home)/$(name)"
	$(RM) -r "$(home)/selftests"
	[ ! -d "$(home)" ] || rmdir --ignore-fail-on-non-empty "$(home)"

-include $(wildcard $(O)/objects/*/*.d $(O)/objects/*/*/*.d)

.PHONY: all run install uninstall
