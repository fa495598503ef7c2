// SPDX-License-Identifier: GPL-2.0
/* What is assumed of an AMD IOMMU's counters, as far as the module's PMUs show them. */
#include <sys/param.h>
#include <unistd.h>

#include "amdvi.h"

#define TRANSACTIONS	"vi_mem_trans_total"
#define NO_FILTER	((struct amdvi_filter){})
#define NO_COUNTER	"too few of its counters are free"
#define NO_TRAFFIC	"too little DMA goes through it"

#define STEP_US		20000
#define STEPS		50
#define ENOUGH_TRAFFIC	100
#define ID_BITS		16

/* Reads @busy often, until @total has counted enough or a second has passed. */
static void await_traffic(int total, int busy)
{
	uint64_t start = amdvi_count(total);

	for (int step = 0; step < STEPS; step++) {
		for (int i = 0; i < 10; i++)
			amdvi_count(busy);
		usleep(STEP_US);
		if (amdvi_count(total) - start >= ENOUGH_TRAFFIC)
			return;
	}
}

static uint64_t sum_of(const int *fds, int count)
{
	uint64_t sum = 0;

	while (count--)
		sum += amdvi_count(fds[count]);
	return sum;
}

/* Counters are read one by one, so the parts lie between two measures of the whole. */
static enum outcome parts_add_up(const struct amdvi_filter *filters, int count)
{
	int total = amdvi_open(TRANSACTIONS, NO_FILTER), parts[2];
	uint64_t outer, inner, sum;

	for (int i = 0; i < count; i++) {
		parts[i] = total < 0 ? -1 : amdvi_open(TRANSACTIONS, filters[i]);
		if (parts[i] < 0)
			return untestable(NO_COUNTER);
	}
	outer = amdvi_count(total);
	sum = sum_of(parts, count);
	inner = amdvi_count(total);
	await_traffic(total, parts[0]);
	inner = amdvi_count(total) - inner;
	sum = sum_of(parts, count) - sum;
	outer = amdvi_count(total) - outer;

	if (!amdvi_all_alive())
		return MISSED;
	if (inner < ENOUGH_TRAFFIC)
		return untestable(NO_TRAFFIC);
	if (sum >= inner - inner / 20 && sum <= outer + outer / 20)
		return HELD;
	ktap_diag("counted %lu, and not %lu to %lu", sum, inner, outer);
	return MISSED;
}

static enum outcome reads_keep_count(long unused)
{
	return parts_add_up(&NO_FILTER, 1);
}

static void check_read(void)
{
	amdvi_attempt_each(reads_keep_count, 0, "a count is the same however often it is read");
}

/* Aborts are rare, so it is the seed that keeps these counters from reading 0. */
static enum outcome counters_take_seed(long unused)
{
	int count = 0;

	while (amdvi_open("vi_mem_target_abort", NO_FILTER) >= 0)
		count++;
	if (!count)
		return untestable(NO_COUNTER);
	usleep(STEP_US);
	ktap_diag("%d of %d counters are free", count, amdvi_capacity());
	return amdvi_all_alive() ? HELD : MISSED;
}

static void check_seed(void)
{
	amdvi_attempt_each(counters_take_seed, 0, "each free counter keeps what is written to it");
}

/* If a 1 meant "ignore", or a mask were not taken, both would count the same traffic. */
static enum outcome device_bit_splits(long bit)
{
	return parts_add_up((struct amdvi_filter[]){
		{ .devid_mask = bit }, { .devid = bit, .devid_mask = bit }
	}, 2);
}

static enum outcome domain_bit_splits(long bit)
{
	return parts_add_up((struct amdvi_filter[]){
		{ .domid_mask = bit }, { .domid = bit, .domid_mask = bit }
	}, 2);
}

static void check_mask(void)
{
	amdvi_attempt_each(device_bit_splits, 0x100, "a bit of devid splits the traffic in two");
	amdvi_attempt_each(domain_bit_splits, 0x1, "a bit of domid splits it in two");
}

/* Narrows @filter by one bit, to a half that has traffic. */
static enum outcome narrow(struct amdvi_filter *filter, unsigned int bit)
{
	filter->devid_mask |= bit;
	for (int step = 0; step < STEPS; step++, filter->devid ^= bit) {
		int fd = amdvi_open(TRANSACTIONS, *filter);
		bool counted;

		if (fd < 0)
			return untestable(NO_COUNTER);
		usleep(STEP_US);
		counted = amdvi_count(fd);
		if (!amdvi_all_alive())
			return MISSED;
		amdvi_close_all();
		if (counted)
			return HELD;
	}
	return untestable(NO_TRAFFIC);
}

static enum outcome requester_is_listed(long unused)
{
	struct amdvi_filter filter = {};

	for (int bit = ID_BITS - 1; bit >= 0; bit--) {
		enum outcome outcome = narrow(&filter, 1U << bit);

		if (outcome)
			return outcome;
	}
	if (amdvi_serves(filter.devid))
		return HELD;
	ktap_diag("no listed device has the requester ID %#lx", filter.devid);
	return BROKEN;
}

static void check_requester(void)
{
	amdvi_attempt_each(requester_is_listed, 0, "an ID that has traffic is a listed device's");
}

static enum outcome commands_take_filters(long unused)
{
	if (amdvi_open("vi_cmd_processed", (struct amdvi_filter){ 1, 0xffff, 1, 0xffff, 1, 0xffff }) < 0)
		return untestable(NO_COUNTER);
	usleep(STEP_US);
	return amdvi_all_alive() ? HELD : MISSED;
}

static void check_any_filter(void)
{
	amdvi_attempt_each(commands_take_filters, 0, "a counter of commands runs with all filters");
}

static enum outcome locks_stay(long unused)
{
	int before = amdvi_capacity(), now = before;

	if (amdvi_open(TRANSACTIONS, NO_FILTER) < 0)
		return untestable(NO_COUNTER);
	for (int step = 0; step < STEPS / 2 && now == before; step++) {
		usleep(STEP_US);
		now = amdvi_capacity();
	}
	ktap_diag("%d counters are in unlocked banks, and then %d", before, now);
	return now == before ? HELD : BROKEN;
}

static void check_locks(void)
{
	amdvi_attempt_each(locks_stay, 0, "no lock changes while an event is open");
}

/* The module's three reads of a count are far closer together than two of ours. */
static enum outcome steps_are_small(long unused)
{
	int fd = amdvi_open(TRANSACTIONS, NO_FILTER);
	uint64_t last = 0, largest = 0;

	if (fd < 0)
		return untestable(NO_COUNTER);
	for (int step = 0; step < STEPS / 2; step++) {
		uint64_t now = amdvi_count(fd);

		largest = MAX(largest, now - last);
		last = now;
		usleep(STEP_US);
	}
	if (!largest)
		return untestable(NO_TRAFFIC);
	ktap_diag("at most %lu transactions between two reads", largest);
	return largest < 1ULL << 31 ? HELD : BROKEN;
}

static void check_rate(void)
{
	amdvi_attempt_each(steps_are_small, 0, "a count grows by less than 2^31 in 20 ms");
}

const struct check iommu_checks[] = {
	{ "iommu-read", "amd_iommu", check_read },
	{ "iommu-seed", "amd_iommu", check_seed },
	{ "iommu-mask", "amd_iommu", check_mask },
	{ "iommu-requester", "amd_iommu", check_requester },
	{ "iommu-any-filter", "amd_iommu", check_any_filter },
	{ "iommu-locks", "amd_iommu", check_locks },
	{ "iommu-rate", "amd_iommu", check_rate },
	{}
};
