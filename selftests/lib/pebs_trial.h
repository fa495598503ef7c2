/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The experiment that is run with and without pmuext: a new guest, which should
 * get TRIAL_RECORDS records for each of its counters, beside host events.
 */
#ifndef SELFTESTS_PEBS_TRIAL_H
#define SELFTESTS_PEBS_TRIAL_H

#include "guest_pebs.h"
#include "host_events.h"

#define TRIAL_RECORDS	100
#define TRIAL_CPU	0

struct pebs_trial {
	struct guest_pebs guest;
	enum host_load host;
	/* Open the host's events once the guest's counters are running. */
	bool host_comes_last;
	/* If set, is given the new VM before anything else happens. */
	void (*prepare)(struct vm *vm);
};

struct pebs_outcome {
	struct guest_records records;
	bool host_counted;
	unsigned int pmis;
	unsigned int records_at_last_pmi;
	uint64_t last_pmi_status;
	/* From the model, and 0 on hardware. */
	uint64_t records_written;
	uint64_t ept_violations;
};

/*
 * Call first.  Skips the test if pmuext is loaded, and keeps the thread on
 * TRIAL_CPU and free of preemption: perf cannot see a guest's counter reload
 * itself, so each context switch may cost the guest part of a period.
 */
void pebs_trial_setup(void);

/* "dedicate" or "observe". */
void pebs_trial_set_mode(const char *mode);

/* An event of the pebs_guest PMU, by its name. */
int pebs_trial_open(const char *alias, pid_t task, int cpu);

/* Branches, which any counter can count, on this one. */
struct pebs_trial pebs_trial_on(unsigned int counter, enum host_load host);

struct pebs_outcome pebs_trial_run(const struct pebs_trial *trial);

/*
 * Runs the trial.  Did each of the guest's counters get exactly @records, and
 * the host's events count rightly?  With records, did the PMIs and the EPT
 * violations that the guest's settings call for happen?  If not, says why.
 */
bool pebs_trial_gives(const struct pebs_trial *trial, unsigned int records);

#endif
