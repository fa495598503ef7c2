// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "smi_tally.h"

#define NS_PER_US 1000

uint64_t smi_bucket_start_us(unsigned int bucket)
{
	return (1ULL << bucket) / 2;
}

static unsigned int bucket_of(uint64_t ns)
{
	unsigned int bucket = 0;

	while (smi_bucket_start_us(bucket + 1) <= ns / NS_PER_US)
		bucket++;
	return bucket;
}

void smi_tally_add(struct smi_tally *tally, const struct smi_window *window)
{
	tally->recorded += window->count;
	if (window->fault || !window->count) {
		tally->unmeasured[MIN(window->fault, SMI_FAULT_OTHER)] += window->count;
		return;
	}

	tally->error_ns += window->error_ns;
	/* Of several SMIs, one took at least their mean, and none more than their sum. */
	tally->longest_ns = MAX(tally->longest_ns, window->duration_ns / window->count);
	tally->longest_window_ns = MAX(tally->longest_window_ns, window->duration_ns);

	if (window->count == 1) {
		tally->buckets[bucket_of(window->duration_ns)]++;
		return;
	}
	tally->merged += window->count;
	tally->merged_windows++;
	tally->merged_ns += window->duration_ns;
}

uint64_t smi_tally_unmeasured(const struct smi_tally *tally)
{
	uint64_t sum = 0;

	for (int fault = 0; fault < SMI_FAULTS; fault++)
		sum += tally->unmeasured[fault];
	return sum;
}

uint64_t smi_tally_unrecorded(const struct smi_tally *tally)
{
	return tally->count - MIN(tally->recorded, tally->count);
}

/* An SMI without a record is in the total, unless its window was invalid. */
bool smi_total_is_complete(const struct smi_tally *tally)
{
	return !smi_tally_unmeasured(tally) &&
	       (!smi_tally_unrecorded(tally) ||
		(tally->lost_records && !tally->invalid_windows));
}

bool smi_longest_is_complete(const struct smi_tally *tally)
{
	return !smi_tally_unmeasured(tally) && !smi_tally_unrecorded(tally) &&
	       tally->longest_ns == tally->longest_window_ns;
}
