/* SPDX-License-Identifier: GPL-2.0 */
/* The freeze_smi feature as its users see it.  A failure ends the test. */
#ifndef SELFTESTS_SMM_METER_H
#define SELFTESTS_SMM_METER_H

#include "event.h"
#include "module.h"
#include "smi.h"

#define SMM_SYSFS	PMUEXT_SYSFS "/freeze_smi"
#define SMM_KNOB	SMM_SYSFS "/freeze_on_smi"

enum smm_event {
	SMM_COUNT,
	SMM_CYCLES,
	SMM_NS,
	SMM_RESIDUAL,
	SMM_INVALID,
	SMM_UNMEASURED,
	SMM_NR_EVENTS
};

extern const char *const smm_event_names[SMM_NR_EVENTS];

/* All of the PMU's events, on one target. */
struct smm_meter {
	int fds[SMM_NR_EVENTS];
	struct event_count last[SMM_NR_EVENTS];
};

struct smm_reading {
	uint64_t values[SMM_NR_EVENTS];
	bool partial;		/* as perf stat would mark smm_cycles */
};

/* The counters that each CPU has in use. */
struct smm_counters {
	uint64_t masks[SMI_NR_CPUS];
};

/* Whether a file of the feature holds @expected.  Explains a difference. */
bool smm_file_is(const char *name, const char *expected);
void smm_set_knob(bool freeze);

struct perf_event_attr smm_attr(enum smm_event event);
/* Whether the open fails with @error, and last_rejection then holds @reason. */
bool smm_refuses(const struct perf_event_attr *attr, pid_t task, int cpu, int error,
		 const char *reason);

/* Its events are inherited.  @flags are those of perf_event_open(). */
void smm_meter_open(struct smm_meter *meter, pid_t task, int cpu, unsigned long flags);
void smm_meter_close(struct smm_meter *meter);
/* What was counted since the last call. */
struct smm_reading smm_meter_take(struct smm_meter *meter);

/*
 * These explain a failure.  A bounded reading has the exact count, and the true
 * cycles within its error.  An accurate one is also complete, and within 1%.
 */
bool smm_is_bounded(struct smm_reading reading, struct smi_truth truth);
bool smm_is_accurate(struct smm_reading reading, struct smi_truth truth);
/* The reading owns up to having measured none of the SMIs. */
bool smm_is_invalid(struct smm_reading reading, struct smi_truth truth);
/* Raises SMIs on the caller's CPU: is what the meter then adds accurate? */
bool smm_meter_works(struct smm_meter *meter);

bool smm_within_1_percent(uint64_t value, uint64_t truth);

struct smm_counters smm_counters_now(void);
/* How many more counters than @before are in use on @cpu. */
int smm_counters_taken(const struct smm_counters *before, int cpu);
bool smm_counters_unchanged(const struct smm_counters *before);
/* Opens a pinned event that needs a counter which durations need too. */
int smm_hog_counter(int cpu, bool enabled);

#endif
