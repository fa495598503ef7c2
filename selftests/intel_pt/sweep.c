// SPDX-License-Identifier: GPL-2.0
/*
 * sweep MACHINE: whatever config a user without privilege asks for, the event is
 * refused with a reason, or it traces on every CPU.  Nothing faults after open.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu.h"
#include "ktap.h"
#include "module.h"
#include "pt_config.h"
#include "pt_cpus.h"
#include "pt_msr.h"
#include "sysfs.h"
#include "user.h"

#define RANDOM_CONFIGS	40
#define ONLY(value)	(1U << (value))
#define BOTH		(ONLY(0) | ONLY(1))

#define BASIC_FIELDS \
	[PT_FIELD_PT] = BOTH, [PT_FIELD_TSC] = BOTH, [PT_FIELD_NORETCOMP] = BOTH

struct machine {
	const char *name;
	void (*make)(int cpu);
	int cpu;
	/* For each field, a bitmap of the values that work.  None means only 0. */
	unsigned int allowed[PT_NR_FIELDS];
};

static const struct machine machines[] = {
	{ "rich", pt_cpu_make_rich, MACHINE_ALL_CPUS, {
		BASIC_FIELDS, [PT_FIELD_BRANCH] = BOTH, [PT_FIELD_CYC] = BOTH,
		[PT_FIELD_MTC] = BOTH, [PT_FIELD_PWR_EVT] = BOTH, [PT_FIELD_PTW] = BOTH,
		[PT_FIELD_FUP_ON_PTW] = BOTH, [PT_FIELD_EVENT] = BOTH,
		[PT_FIELD_NOTNT] = BOTH, [PT_FIELD_MTC_PERIOD] = 0x249,
		[PT_FIELD_CYC_THRESH] = 0x1fff, [PT_FIELD_PSB_PERIOD] = 0x3f,
	} },
	{ "liar", pt_cpu_make_liar, MACHINE_ALL_CPUS, {
		BASIC_FIELDS, [PT_FIELD_BRANCH] = ONLY(1), [PT_FIELD_MTC] = BOTH,
		[PT_FIELD_MTC_PERIOD] = 0x49, [PT_FIELD_CYC_THRESH] = 0x1,
		[PT_FIELD_PSB_PERIOD] = 0xf,
	} },
	{ "uneven", pt_cpu_make_weak, 1, {
		BASIC_FIELDS, [PT_FIELD_BRANCH] = BOTH, [PT_FIELD_CYC] = BOTH,
		[PT_FIELD_CYC_THRESH] = 0xf, [PT_FIELD_PSB_PERIOD] = 0xf,
	} },
	/* The profile pt-old, as it is. */
	{ "old", NULL, 0, { BASIC_FIELDS, [PT_FIELD_BRANCH] = BOTH } },
	{}
};

static const struct machine *machine;
static struct perf_event_attr attr;
static unsigned int nr_traced, nr_refused;

static unsigned int allowed_values(const struct pt_field *field)
{
	return machine->allowed[field - pt_fields] ?: ONLY(0);
}

/* The fields as RTIT_CTL should have them. */
static uint64_t effective(uint64_t config)
{
	return config & PT_PASS_THROUGH ? config : config | PT_PASS_THROUGH | PT_BRANCH;
}

static uint64_t field_bits(void)
{
	uint64_t bits = 0;

	for (int i = 0; i < PT_NR_FIELDS; i++)
		bits |= pt_field_mask(&pt_fields[i]);
	return bits;
}

struct verdict {
	/* What the driver said. */
	int err;
	const char *reason;
	/* Whether anything is wrong with the config, and whether it said such a thing. */
	bool bad;
	bool explained;
};

static void object(struct verdict *verdict, int err, const char *name,
		   unsigned int value, unsigned int allowed)
{
	const char *list = strstr(verdict->reason, "; allowed: ");
	char start[32], end[64] = "; allowed:";
	char separator = ' ';

	snprintf(start, sizeof(start), "%s=%u: ", name, value);
	for (; allowed; allowed &= allowed - 1, separator = ',')
		sprintf(end + strlen(end), "%c%d", separator, __builtin_ctz(allowed));

	verdict->bad = true;
	verdict->explained |= verdict->err == err && list && !strcmp(list, end) &&
			      !strncmp(verdict->reason, start, strlen(start));
}

static void find_objections(struct verdict *verdict, uint64_t config)
{
	char name[16];

	for (uint64_t bits = config & ~field_bits(); bits; bits &= bits - 1) {
		snprintf(name, sizeof(name), "config:%d", __builtin_ctzll(bits));
		object(verdict, -EINVAL, name, 1, ONLY(0));
	}
	if (config & PT_BRANCH && !(config & PT_PASS_THROUGH))
		object(verdict, -EINVAL, "branch", 1, ONLY(0));
	if (config & PT_FUP_ON_PTW && !(config & PT_PTW))
		object(verdict, -EINVAL, "fup_on_ptw", 1, ONLY(0));

	for (const struct pt_field *field = pt_fields; field < pt_fields + PT_NR_FIELDS; field++) {
		unsigned int value = pt_field_get(field, effective(config));

		if (!(allowed_values(field) & ONLY(value)))
			object(verdict, -EOPNOTSUPP, field->name, value, allowed_values(field));
	}
}

/* The event starts where the last one ended, and moves to the other CPU. */
static bool traces_everywhere(int fd, uint64_t config)
{
	static int cpu;
	uint64_t faults = machine_get("pt.faults", MACHINE_ALL_CPUS);
	struct pt_trace trace;
	bool good = true;

	pt_trace_map(&trace, fd, 8 * PT_PAGE, PT_STREAM);
	pt_audit_begin(&trace);
	pt_trace_enable(&trace);
	for (int i = 0; i < PT_NR_CPUS; i++) {
		cpu = (cpu + !!i) % PT_NR_CPUS;
		cpu_pin(cpu);
		good &= (machine_get("pt.ctl", cpu) & field_bits()) == effective(config);
		good &= pt_is_traced() || !(effective(config) & PT_BRANCH);
	}
	pt_trace_finish(&trace);
	pt_trace_close(&trace);
	pt_audit_end();

	good = good && pt_audit_complete(&trace, ANY_CPU) && pt_trace_has_psb_at(&trace, 0);
	pt_trace_free(&trace);
	return good && machine_get("pt.faults", MACHINE_ALL_CPUS) == faults;
}

static bool try_config(uint64_t config)
{
	struct verdict verdict = { .reason = "" };
	bool good;
	int fd;

	attr.config = config;
	fd = event_try_open(&attr, THIS_TASK, ANY_CPU);
	if (fd < 0)
		verdict = (struct verdict){ fd, pt_last_rejection() };
	find_objections(&verdict, config);

	good = fd < 0 ? verdict.explained : traces_everywhere(fd, config) && !verdict.bad;
	nr_refused += fd < 0;
	nr_traced += fd >= 0;
	if (!good)
		ktap_diag("config %#lx, which is %s: %s %s", config, verdict.bad ? "bad" : "good",
			  fd < 0 ? strerror(-fd) : "accepted", verdict.reason);
	return good;
}

static void sweep_bits(void)
{
	bool good = try_config(0);

	for (int bit = 0; bit < 64; bit++)
		good &= try_config(1ULL << bit);
	ktap_result(good, "each bit alone");
}

static void sweep_field(const struct pt_field *field)
{
	bool good = true;

	for (unsigned int value = 0; value < 1U << field->width; value++) {
		good &= try_config(pt_config_with(field, value));
		if (field->enable)
			good &= try_config(pt_config_with(field, value) | field->enable);
	}
	ktap_result(good, "each value of %s", field->name);
}

/* Mostly of allowed values, or nearly all would be refused. */
static uint64_t random_config(void)
{
	uint64_t config = 0;

	for (const struct pt_field *field = pt_fields; field < pt_fields + PT_NR_FIELDS; field++) {
		uint64_t value;

		do {
			value = rand() % (1 << field->width);
		} while (!(allowed_values(field) & ONLY(value)) && rand() % 32);
		config |= value << field->shift;
	}
	return config;
}

static void sweep_combinations(void)
{
	bool good = true;

	for (int i = 0; i < RANDOM_CONFIGS; i++)
		good &= try_config(random_config());
	ktap_result(good, "%d random combinations", RANDOM_CONFIGS);
}

/* perf chooses its default config by these. */
static void check_cap(const char *name, unsigned int expected)
{
	char text[16];

	sysfs_read(text, sizeof(text), PMU_SYSFS "/%s/caps/%s", pt_our_pmu(), name);
	if (!ktap_result(*text && strtoul(text, NULL, 16) == expected, "caps/%s is %x",
			 name, expected))
		ktap_diag("it is '%s'", text);
}

static void check_caps(void)
{
	check_cap("mtc", machine->allowed[PT_FIELD_MTC] == BOTH);
	check_cap("psb_cyc", machine->allowed[PT_FIELD_CYC] == BOTH);
	check_cap("ptwrite", machine->allowed[PT_FIELD_PTW] == BOTH);
	check_cap("mtc_periods", machine->allowed[PT_FIELD_MTC_PERIOD]);
	check_cap("cycle_thresholds", machine->allowed[PT_FIELD_CYC_THRESH]);
	check_cap("psb_periods", machine->allowed[PT_FIELD_PSB_PERIOD]);
}

int main(int argc, char **argv)
{
	struct pt_registers registers;

	for (machine = machines; machine->name; machine++) {
		if (argc == 2 && !strcmp(argv[1], machine->name))
			break;
	}
	if (!machine->name)
		ktap_bail("usage: sweep rich|liar|uneven|old");

	pt_setup();
	if (machine->make)
		machine->make(machine->cpu);
	registers = pt_registers_now();
	pmuext_load_feature("intel_pt");
	attr = pt_attr(pt_our_pmu());
	check_caps();

	user_drop_privilege();
	sweep_bits();
	for (int i = 0; i < PT_NR_FIELDS; i++)
		sweep_field(&pt_fields[i]);
	sweep_combinations();
	user_regain_privilege();

	ktap_diag("%u configs traced, and %u were refused", nr_traced, nr_refused);
	ktap_result(pt_registers_unchanged(&registers), "every register is as it was");
	ktap_finish();
}
