# SPDX-License-Identifier: GPL-2.0
#
# Builds, under $(O):
#   selftests/  the tests, laid out as they run on any machine
#   unit/       the tests of pure logic, which run here
#   hardware/   the hardware check, which is also installed in selftests/hardware/root
#   machine/    the model and its helpers
#   pt_judge/   the decoders that judge a trace, which run here

O ?= ../build
override O := $(abspath $(O))

CFLAGS ?= -O2
# The tests include each other's headers and, for pure logic, kernel sources.
override CFLAGS += -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -MMD -MP \
	-Wno-unused-parameter -Wno-missing-field-initializers -Ilib

lib_sources := $(wildcard lib/*.c lib/*.S)
lib_objects := $(lib_sources:%=$(O)/objects/%.o)
library := $(O)/objects/libselftests.a

test_sources := $(filter-out lib/% machine/% pt_judge/% unit/%,$(wildcard */*.c))
test_programs := $(test_sources:%.c=$(O)/selftests/%)
test_scripts := $(addprefix $(O)/selftests/, \
	$(filter-out machine/% pt_judge/%,$(wildcard */*.sh)))
unit_programs := $(patsubst %.c,$(O)/%,$(wildcard unit/*.c))
machine_programs := $(addprefix $(O)/machine/,model.so submit machine)
judge_programs := $(patsubst %.c,$(O)/%,$(wildcard pt_judge/*.c))

all: $(test_programs) $(test_scripts) $(unit_programs) $(machine_programs) \
	$(judge_programs) $(O)/hardware/installed

$(O)/objects/%.o: %
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -fno-pie -pthread -c -o $@ $<

$(library): $(lib_objects)
	$(RM) $@
	$(AR) rcs $@ $^

# Static and at a fixed address, so that a sample's address names its symbol.
link_static = mkdir -p $(@D) && \
	$(CC) -static -no-pie -pthread $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(test_programs): $(O)/selftests/%: $(O)/objects/%.c.o $(library)
	$(link_static)

# At an address of their own, by which the model's branch log selects them.
$(O)/selftests/pt_decode/%: LDFLAGS += -Wl,-Ttext-segment=0x10000000

$(judge_programs): $(O)/%: $(O)/objects/%.c.o
	@mkdir -p $(@D)
	$(CC) -no-pie $(LDFLAGS) -o $@ $^ -lipt

$(test_scripts): $(O)/selftests/%: %
	install -D $< $@

$(unit_programs): $(O)/unit/%: unit/%.c lib/ktap.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -g -fsanitize=address,undefined -fno-sanitize-recover=all \
		-Iunit/shim -I../include -I.. -o $@ lib/ktap.c $<

# As a package has it.  It lists every test, so it depends on them all.
$(O)/hardware/installed: $(wildcard */TESTS */*.[chS] */*.sh hardware/* hardware/*/*)
	$(MAKE) -C hardware install O=$(@D) CFLAGS='-O2 -Werror' INSTALL='install -C' \
		DESTDIR=$(O)/selftests/hardware/root prefix=/usr
	touch $@

$(O)/machine/machine: $(O)/objects/machine/agent.c.o $(O)/objects/lib/machine.c.o
	$(link_static)

$(O)/machine/submit: $(O)/objects/machine/submit.c.o
	$(link_static)

# Built as one unit, so that the path of each instruction is inlined.
model_sources := $(wildcard machine/model/*.c machine/model/*.S)

$(O)/machine/model.so: $(model_sources) $(wildcard machine/*.h machine/model/*.h)
	@mkdir -p $(@D)
	$(CC) $(filter-out -MMD -MP,$(CFLAGS)) -shared -fPIC -fvisibility=hidden \
		-flto -frandom-seed=model -o $@ $(model_sources)

-include $(wildcard $(O)/objects/*/*.d $(O)/unit/*.d)

.PHONY: all
