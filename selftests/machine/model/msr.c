// SPDX-License-Identifier: GPL-2.0
#include "msr.h"
#include "value.h"

extern const struct msr_range __start_model_msrs[], __stop_model_msrs[];

#define MISC_FAST_STRINGS	BIT(0)
#define MISC_PERFMON		BIT(7)
#define MISC_NO_BTS		BIT(11)

/* Linux expects these of a server; they hold a value and do nothing. */
static const struct plain_range {
	u32 first;
	u32 count;
	u64 initial;
	u64 writable;
} plain_ranges[] = {
	{ 0x017, 1 },					/* PLATFORM_ID */
	{ 0x08b, 1, 0x0d000400ULL << 32 },		/* microcode revision */
	{ 0x0ce, 1, TSC_HZ / 100000000 << 8 },		/* PLATFORM_INFO */
	{ 0x140, 1, 0, ~0ULL },				/* MISC_FEATURES_ENABLES */
	{ 0x179, 2 },					/* MCG_CAP, MCG_STATUS */
	{ 0x1a0, 1, MISC_FAST_STRINGS | MISC_PERFMON | MISC_NO_BTS,
	  MISC_FAST_STRINGS },				/* MISC_ENABLE */
	{ 0x1a6, 2, 0, ~0ULL },				/* OFFCORE_RSP */
	{ 0x1c8, 2, 0, ~0ULL },				/* LBR_SELECT, LBR_TOS */
	{ 0x3f6, 2, 0, ~0ULL },				/* PEBS_LD_LAT, _FRONTEND */
	{ 0x680, 32, 0, ~0ULL },			/* LBR_FROM */
	{ 0x6c0, 32, 0, ~0ULL },			/* LBR_TO */
	{ 0xdc0, 32, 0, ~0ULL },			/* LBR_INFO */
};

/* Each register is stored as the bits in which it differs from its start. */
static const struct plain_range *find_plain(struct cpu *cpu, u32 number,
					    u64 **changed)
{
	*changed = cpu->plain_msrs;
	for (size_t i = 0; i < ARRAY_SIZE(plain_ranges); i++) {
		const struct plain_range *range = &plain_ranges[i];

		if (number - range->first < range->count) {
			*changed += number - range->first;
			return range;
		}
		*changed += range->count;
	}
	return NULL;
}

static const struct msr_range *find(u32 number)
{
	const struct msr_range *range;

	for_each_row(range, model_msrs) {
		if (number - range->first < range->count)
			return range;
	}
	return NULL;
}

bool msr_read(struct cpu *cpu, u32 number, u64 *value)
{
	const struct msr_range *range = find(number);
	const struct plain_range *plain;
	u64 *changed;

	cpu->msr_reads++;
	if (range)
		return range->read && range->read(cpu, number - range->first, value);

	plain = find_plain(cpu, number, &changed);
	if (plain)
		*value = plain->initial ^ *changed;
	return plain;
}

bool msr_write(struct cpu *cpu, u32 number, u64 value)
{
	const struct msr_range *range = find(number);
	const struct plain_range *plain;
	u64 *changed;

	cpu->msr_writes++;
	if (range)
		return range->write && range->write(cpu, number - range->first, value);

	plain = find_plain(cpu, number, &changed);
	if (plain)
		*changed = (plain->initial ^ value) & plain->writable;
	return plain;
}

VALUE_TABLE = {
	CPU_TRUTH("msr.reads", msr_reads),
	CPU_TRUTH("msr.writes", msr_writes),
};
