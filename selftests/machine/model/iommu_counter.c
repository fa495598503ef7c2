// SPDX-License-Identifier: GPL-2.0
/* An IOMMU's performance counters, and the traffic that tests ask for. */
#include <errno.h>

#include "iommu.h"
#include "job.h"
#include "value.h"

#define COUNT_MASK		GENMASK(47, 0)
#define SOURCE_MASK		GENMASK(7, 0)
#define MATCH_ENABLE		BIT(31)
#define ID_BITS			16
#define SOURCE_TRANSACTIONS	5

enum { COUNT, SOURCE, FIRST_MATCH, REPORT = FIRST_MATCH + NR_FILTERS, NR_REGISTERS };

struct traffic {
	u64 iommu;
	u64 source;
	u64 ids[NR_FILTERS];
};

/* As the knobs describe it.  Its IOMMU is also the one that the others refer to. */
static struct traffic dma = { .source = SOURCE_TRANSACTIONS };

/* Traffic that waits for so many reads of a count. */
static u64 reads_to_wait, waiting;

static struct {
	struct traffic traffic;
	u64 period;
	u64 last;
} steady;

/* Where its mask has a 1, an ID has to agree. */
static bool matches(const struct iommu_counter *counter, const struct traffic *traffic)
{
	for (int i = 0; i < NR_FILTERS; i++) {
		u64 match = counter->match[i];

		if (match & MATCH_ENABLE && (match ^ traffic->ids[i]) & match >> 32)
			return false;
	}
	return (counter->source & SOURCE_MASK) == traffic->source;
}

static void transfer(const struct traffic *traffic, u64 count)
{
	struct iommu *iommu = &iommus[traffic->iommu];

	iommu->events += count;
	for (u64 bank = 0; bank < iommu->banks && !iommu->dead; bank++) {
		for (u64 i = 0; i < iommu->bank_counters; i++) {
			struct iommu_counter *counter = &iommu->counters[bank][i];

			if (matches(counter, traffic))
				counter->count = (counter->count + count) & COUNT_MASK;
		}
	}
}

void iommu_catch_up(void)
{
	u64 due;

	if (!steady.period)
		return;

	due = (bochs_time() - steady.last) / steady.period;
	steady.last += due * steady.period;
	transfer(&steady.traffic, due);
}

static u64 match_bits(enum iommu_filter filter)
{
	u64 id = BIT(filter == FILTER_PASID ? iommu_pasid_bits : ID_BITS) - 1;

	return id << 32 | MATCH_ENABLE | id;
}

static struct iommu_counter *find_counter(struct iommu *iommu, u32 offset)
{
	u32 bank = FIELD(offset, 17, 12), index = FIELD(offset, 11, 8);

	if (bank >= iommu->banks || index >= iommu->bank_counters ||
	    FIELD(offset, 7, 3) >= NR_REGISTERS)
		job_fail("IOMMU %td has no counter register at offset %#x",
			 iommu - iommus, offset);
	return &iommu->counters[bank][index];
}

u32 iommu_counter_read(struct iommu *iommu, u32 offset)
{
	const u64 *registers = (u64 *)find_counter(iommu, offset);
	u32 which = FIELD(offset, 7, 3), value = registers[which] >> offset % 8 * 8;

	if (which == COUNT && reads_to_wait && !--reads_to_wait)
		transfer(&dma, waiting);
	return iommu->dead && which == COUNT ? 0 : value;
}

/* A counter with no source is powered down: it holds 0, and ignores writes. */
void iommu_counter_write(struct iommu *iommu, u32 offset, u32 value)
{
	struct iommu_counter *counter = find_counter(iommu, offset);
	u32 which = FIELD(offset, 7, 3), filter = which - FIRST_MATCH;
	u64 *target = (u64 *)counter + which, shift = offset % 8 * 8;

	if (filter < NR_FILTERS && iommu->locks[filter] & BIT(FIELD(offset, 17, 12)))
		return;

	*target = (*target & ~(GENMASK(31, 0) << shift)) | (u64)value << shift;
	if (filter < NR_FILTERS)
		*target &= match_bits(filter);
	counter->count &= counter->source & SOURCE_MASK ? COUNT_MASK : 0;
}

static int set_count(struct cpu *unused, size_t offset, u64 count)
{
	if (!dma.source)
		return -EINVAL;

	waiting = count;
	if (!reads_to_wait)
		transfer(&dma, count);
	return 0;
}

static int set_period(struct cpu *unused, size_t offset, u64 period)
{
	if (!dma.source)
		return -EINVAL;

	iommu_catch_up();
	steady.traffic = dma;
	steady.period = period;
	steady.last = bochs_time();
	return 0;
}

static int set_selected(struct cpu *unused, size_t offset, u64 index)
{
	if (index >= nr_iommus)
		return -ENODEV;

	dma.iommu = index;
	return 0;
}

static u64 get_member(struct cpu *unused, size_t offset)
{
	iommu_catch_up();
	return *(u64 *)((void *)&iommus[dma.iommu] + offset);
}

static int set_member(struct cpu *unused, size_t offset, u64 value)
{
	iommu_catch_up();
	*(u64 *)((void *)&iommus[dma.iommu] + offset) = value;
	return 0;
}

static int set_banks(struct cpu *unused, size_t offset, u64 banks)
{
	return banks > MAX_BANKS ? -ERANGE : set_member(unused, offset, banks);
}

static u64 get_running(struct cpu *unused, size_t offset)
{
	u64 running = 0;

	for (int bank = 0; bank < MAX_BANKS; bank++) {
		for (int i = 0; i < MAX_BANK_COUNTERS; i++)
			running += !!(iommus[dma.iommu].counters[bank][i].source & SOURCE_MASK);
	}
	return running;
}

#define MEMBER(name, member, setter) {					\
	name, .offset = offsetof(struct iommu, member),			\
	.get = get_member, .set = setter, .once = true			\
}

VALUE_TABLE = {
	GLOBAL_ACTION("iommu.select", set_selected),
	MEMBER("iommu.banks", banks, set_banks),
	MEMBER("iommu.bank_counters", bank_counters, NULL),
	MEMBER("iommu.events", events, NULL),
	MEMBER("iommu.lock.pasid", locks[FILTER_PASID], set_member),
	MEMBER("iommu.lock.domain", locks[FILTER_DOMAIN], set_member),
	MEMBER("iommu.lock.device", locks[FILTER_DEVICE], set_member),
	MEMBER("iommu.dead", dead, set_member),
	MEMBER("iommu.control", control[IOMMU_REG_CONTROL / 4], set_member),
	{ "iommu.running", .get = get_running, .once = true },
	GLOBAL_KNOB("dma.source", dma.source),
	GLOBAL_KNOB("dma.pasid", dma.ids[FILTER_PASID]),
	GLOBAL_KNOB("dma.domain", dma.ids[FILTER_DOMAIN]),
	GLOBAL_KNOB("dma.device", dma.ids[FILTER_DEVICE]),
	GLOBAL_KNOB("dma.after_reads", reads_to_wait),
	GLOBAL_ACTION("dma.count", set_count),
	GLOBAL_ACTION("dma.period", set_period),
};
