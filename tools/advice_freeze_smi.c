// SPDX-License-Identifier: GPL-2.0
/* Why SMIs on this machine may go uncounted or untimed. */
#include <string.h>

#include "feature.h"
#include "util.h"

#define FIRST_ZEN_FAMILY 0x17

#define WRITE_ONE "With pmuext loaded, write 1 to " SMI_SYSFS "/freeze_on_smi as root."

static bool is_zen(const struct host_cpu *cpu)
{
	return cpu->vendor && !strcmp(cpu->vendor, "AuthenticAMD") &&
	       cpu->family >= FIRST_ZEN_FAMILY;
}

static bool cpu_is_suitable(struct feature *feature, const struct host_cpu *cpu)
{
	if (cpu->intel || feature->state == FEATURE_ACTIVE)
		return true;
	if (!is_zen(cpu)) {
		feature_rule_out(feature, "not an Intel or AMD Zen CPU");
		advise(&feature->advice, "no_smi_counter",
		       "The module knows no way to count SMIs on this CPU.",
		       "Use an Intel CPU, or an AMD one from Zen on.");
	} else if (!sysfs_exists(PMU_SYSFS "/cpu")) {
		feature_rule_out(feature, "this CPU has no core PMU to count SMIs");
		advise(&feature->advice, "no_core_pmu",
		       "AMD CPUs count SMIs with a performance counter, and there is none.",
		       "Turn them on in the firmware's or the hypervisor's settings.");
	} else {
		return true;
	}
	return false;
}

static bool attribute_begins(const struct feature *feature, const char *name,
			     const char *start)
{
	const char *value = feature_attribute(feature, name);

	return value && !strncmp(value, start, strlen(start));
}

/* The built-in knob is the same setting, and is there before the module. */
static bool knob_is_off(const struct feature *feature)
{
	if (feature->state == FEATURE_ACTIVE)
		return attribute_begins(feature, "durations", "off");
	return sysfs_read_switch(PMU_SYSFS "/cpu", "freeze_on_smi") == NO ||
	       sysfs_read_switch(PMU_SYSFS "/cpu_core", "freeze_on_smi") == NO;
}

static bool some_cpu_is_thawed(const struct feature *feature)
{
	const char *frozen = feature_attribute(feature, "frozen_cpus");
	const char *online = sysfs_read(CPU_SYSFS, "online");

	return frozen && online && strcmp(frozen, online);
}

static void advise_on_durations(struct feature *feature, const struct host_cpu *cpu)
{
	struct advice **advice = &feature->advice;

	if (!cpu->intel || attribute_begins(feature, "durations", "unsupported"))
		advise(advice, "count_only", "On this CPU, SMIs can be counted but not timed.",
		       "For durations, use an Intel CPU that can freeze its counters in SMM.");
	else if (knob_is_off(feature))
		advise(advice, "freeze_off",
		       "With freeze_on_smi at 0, counters run in SMM and SMIs cannot be timed.",
		       WRITE_ONE);
	else if (some_cpu_is_thawed(feature))
		advise(advice, "not_frozen",
		       "freeze_on_smi is 1, but not every CPU has the bit set.", WRITE_ONE);
}

void advise_freeze_smi(struct feature *feature, const struct host *host)
{
	if (!cpu_is_suitable(feature, &host->cpu))
		return;
	advise_on_refusal(feature);
	if (host->cpu.virtual)
		advise(&feature->advice, "virtual_machine",
		       "A virtual machine does not see its host's SMIs.",
		       "Run pmuext on the physical host.");
	else if (feature->state != FEATURE_UNSUPPORTED)
		advise_on_durations(feature, &host->cpu);
	if (host->kvm.intel_loaded && attribute_begins(feature, "guests", "unfrozen"))
		advise(&feature->advice, "guests_unfrozen",
		       "This kernel's KVM lets counters run in SMIs that interrupt a guest.",
		       "Update to the newest release of your kernel series.");
}
