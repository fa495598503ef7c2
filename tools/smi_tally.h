/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of one CPU's SMIs, and what follows from it. */
#ifndef TOOLS_SMI_TALLY_H
#define TOOLS_SMI_TALLY_H

#include <stdbool.h>
#include <stdint.h>

/* Bounds double from 1 us, up to the largest duration that 64 bits hold. */
#define SMI_BUCKETS 56

/* The tracepoint's numbers, and a place for those of a newer module. */
enum smi_fault {
	SMI_FAULT_NONE,
	SMI_FAULT_UNSUPPORTED,
	SMI_FAULT_NOT_FROZEN,
	SMI_FAULT_NO_COUNTER,
	SMI_FAULT_TORN,
	SMI_FAULT_NO_GAP,
	SMI_FAULT_OTHER,
	SMI_FAULTS
};

/* A record of pmuext:smi.  The duration is the sum over @count SMIs. */
struct smi_window {
	uint64_t count, duration_ns, error_ns, fault;
};

struct smi_tally {
	/* From the counting events, which a lost record does not affect. */
	uint64_t count, total_ns, invalid_windows, lost_records;

	/* From the records.  Each SMI is in a bucket, merged, or unmeasured. */
	uint64_t recorded;
	uint64_t buckets[SMI_BUCKETS];
	uint64_t merged, merged_windows, merged_ns;
	uint64_t unmeasured[SMI_FAULTS];
	uint64_t error_ns;
	/* The longest measured SMI lies between these. */
	uint64_t longest_ns, longest_window_ns;
};

void smi_tally_add(struct smi_tally *tally, const struct smi_window *window);

/* A bucket holds durations from its own start to just below the next one's. */
uint64_t smi_bucket_start_us(unsigned int bucket);

uint64_t smi_tally_unmeasured(const struct smi_tally *tally);
uint64_t smi_tally_unrecorded(const struct smi_tally *tally);

/* Where these are false, the figure is a lower bound. */
bool smi_total_is_complete(const struct smi_tally *tally);
bool smi_longest_is_complete(const struct smi_tally *tally);

#endif
