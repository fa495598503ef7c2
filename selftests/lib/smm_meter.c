// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "ktap.h"
#include "smm_meter.h"
#include "sysfs.h"

const char *const smm_event_names[SMM_NR_EVENTS] = {
	"smi_count", "smm_cycles", "smm_ns", "residual_cycles", "invalid_windows",
	"unmeasured_smis",
};

/* Valid until the next call. */
static const char *read_file(const char *name)
{
	static char text[256];

	return sysfs_must_read(text, sizeof(text), SMM_SYSFS "/%s", name);
}

bool smm_file_is(const char *name, const char *expected)
{
	const char *text = read_file(name);

	if (!strcmp(text, expected))
		return true;
	ktap_diag("%s is '%s', not '%s'", name, text, expected);
	return false;
}

void smm_set_knob(bool freeze)
{
	int err = sysfs_write(freeze ? "1" : "0", SMM_KNOB);

	if (err)
		ktap_bail("writing %d to freeze_on_smi: %s", freeze, strerror(-err));
}

struct perf_event_attr smm_attr(enum smm_event event)
{
	return event_attr_named("smm", smm_event_names[event]);
}

bool smm_refuses(const struct perf_event_attr *attr, pid_t task, int cpu, int error,
		 const char *reason)
{
	int fd = event_try_open(attr, task, cpu);
	const char *text = read_file("last_rejection");

	if (fd == -error && strstr(text, reason))
		return true;
	ktap_diag("the open gave %d, and the last rejection is '%s'", fd, text);
	if (fd >= 0)
		close(fd);
	return false;
}

void smm_meter_open(struct smm_meter *meter, pid_t task, int cpu, unsigned long flags)
{
	*meter = (struct smm_meter){};
	for (int i = 0; i < SMM_NR_EVENTS; i++) {
		struct perf_event_attr attr = smm_attr(i);

		attr.inherit = 1;
		meter->fds[i] = event_try_open_in(&attr, task, cpu, NO_GROUP, flags);
		if (meter->fds[i] < 0)
			ktap_bail("%s: %s; the last rejection is '%s'", smm_event_names[i],
				  strerror(-meter->fds[i]), read_file("last_rejection"));
	}
}

void smm_meter_close(struct smm_meter *meter)
{
	for (int i = 0; i < SMM_NR_EVENTS; i++)
		close(meter->fds[i]);
}

struct smm_reading smm_meter_take(struct smm_meter *meter)
{
	struct smm_reading reading;

	for (int i = 0; i < SMM_NR_EVENTS; i++) {
		struct event_count now, *last = &meter->last[i];

		if (!event_read(meter->fds[i], &now))
			ktap_bail("%s is in its error state", smm_event_names[i]);
		reading.values[i] = now.value - last->value;
		if (i == SMM_CYCLES)
			reading.partial = now.enabled_ns - now.running_ns !=
					  last->enabled_ns - last->running_ns;
		*last = now;
	}
	return reading;
}

static bool explain(bool ok, struct smm_reading reading, struct smi_truth truth)
{
	const uint64_t *values = reading.values;

	if (ok)
		return true;
	ktap_diag("truth: %lu SMIs, %lu cycles, %lu ns", truth.count, truth.cycles, truth.ns);
	ktap_diag("read:  %lu SMIs, %lu cycles, %lu ns, %lu residual%s", values[SMM_COUNT],
		  values[SMM_CYCLES], values[SMM_NS], values[SMM_RESIDUAL],
		  reading.partial ? ", partial" : "");
	ktap_diag("       %lu invalid windows, %lu SMIs unmeasured", values[SMM_INVALID],
		  values[SMM_UNMEASURED]);
	return false;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

bool smm_within_1_percent(uint64_t value, uint64_t truth)
{
	return distance(value, truth) <= truth / 100;
}

bool smm_is_bounded(struct smm_reading reading, struct smi_truth truth)
{
	const uint64_t *values = reading.values;

	return explain(values[SMM_COUNT] == truth.count &&
		       distance(values[SMM_CYCLES], truth.cycles) <= values[SMM_RESIDUAL],
		       reading, truth);
}

bool smm_is_accurate(struct smm_reading reading, struct smi_truth truth)
{
	const uint64_t *values = reading.values;

	/* An error bar that holds the truth by being huge is of no use. */
	return smm_is_bounded(reading, truth) &&
	       explain(smm_within_1_percent(values[SMM_CYCLES], truth.cycles) &&
		       smm_within_1_percent(values[SMM_NS], truth.ns) &&
		       values[SMM_RESIDUAL] <= truth.cycles / 20 &&
		       !values[SMM_INVALID] && !values[SMM_UNMEASURED] && !reading.partial,
		       reading, truth);
}

bool smm_is_invalid(struct smm_reading reading, struct smi_truth truth)
{
	const uint64_t *values = reading.values;

	return smm_is_bounded(reading, truth) &&
	       explain(!values[SMM_CYCLES] && !values[SMM_NS] && values[SMM_INVALID] &&
		       values[SMM_UNMEASURED] == truth.count && reading.partial,
		       reading, truth);
}

bool smm_meter_works(struct smm_meter *meter)
{
	struct smi_truth truth;

	smm_meter_take(meter);
	truth = smi_now(2, SMI_SHORT);
	return smm_is_accurate(smm_meter_take(meter), truth);
}

struct smm_counters smm_counters_now(void)
{
	struct smm_counters counters;

	for (int cpu = 0; cpu < SMI_NR_CPUS; cpu++)
		counters.masks[cpu] = machine_get("pmu.enabled", cpu);
	return counters;
}

int smm_counters_taken(const struct smm_counters *before, int cpu)
{
	return __builtin_popcountll(machine_get("pmu.enabled", cpu)) -
	       __builtin_popcountll(before->masks[cpu]);
}

bool smm_counters_unchanged(const struct smm_counters *before)
{
	bool same = true;

	for (int cpu = 0; cpu < SMI_NR_CPUS; cpu++) {
		int taken = smm_counters_taken(before, cpu);

		if (taken)
			ktap_diag("CPU %d has %d more counters in use", cpu, taken);
		same &= !taken;
	}
	return same;
}

/* Only one counter can count reference cycles. */
int smm_hog_counter(int cpu, bool enabled)
{
	struct perf_event_attr attr = event_attr_raw(PERF_COUNT_HW_REF_CPU_CYCLES);

	attr.type = PERF_TYPE_HARDWARE;
	attr.pinned = 1;
	attr.disabled = !enabled;
	return event_open(&attr, ANY_TASK, cpu);
}
