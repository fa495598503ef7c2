/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of a Processor Trace event's config, which are RTIT_CTL's. */
#ifndef SELFTESTS_PT_CONFIG_H
#define SELFTESTS_PT_CONFIG_H

#include <stdint.h>

/* Without it, the branch bit must be clear, and branches are traced anyway. */
#define PT_PASS_THROUGH		(1ULL << 0)
#define PT_CYC			(1ULL << 1)
#define PT_FUP_ON_PTW		(1ULL << 5)
#define PT_MTC			(1ULL << 9)
#define PT_TSC			(1ULL << 10)
#define PT_PTW			(1ULL << 12)
#define PT_BRANCH		(1ULL << 13)
#define PT_PSB_PERIOD(value)	((uint64_t)(value) << 24)

/* In config1. */
#define PT_LOSSLESS		(1ULL << 0)
#define PT_PSB_ON_START		(1ULL << 1)
#define PT_CR3_PID(pid)		((uint64_t)(pid) << 32)

enum pt_field_index {
	PT_FIELD_PT,
	PT_FIELD_CYC,
	PT_FIELD_PWR_EVT,
	PT_FIELD_FUP_ON_PTW,
	PT_FIELD_MTC,
	PT_FIELD_TSC,
	PT_FIELD_NORETCOMP,
	PT_FIELD_PTW,
	PT_FIELD_BRANCH,
	PT_FIELD_MTC_PERIOD,
	PT_FIELD_CYC_THRESH,
	PT_FIELD_PSB_PERIOD,
	PT_FIELD_EVENT,
	PT_FIELD_NOTNT,
	PT_NR_FIELDS
};

struct pt_field {
	const char *name;
	unsigned int shift;
	unsigned int width;
	/* The bit without which the field means nothing, if any. */
	uint64_t enable;
};

extern const struct pt_field pt_fields[PT_NR_FIELDS];

static inline uint64_t pt_field_mask(const struct pt_field *field)
{
	return ((1ULL << field->width) - 1) << field->shift;
}

static inline unsigned int pt_field_get(const struct pt_field *field,
					uint64_t config)
{
	return (config & pt_field_mask(field)) >> field->shift;
}

/* A config that traces branches, except that @field has @value. */
static inline uint64_t pt_config_with(const struct pt_field *field, uint64_t value)
{
	return ((PT_PASS_THROUGH | PT_BRANCH) & ~pt_field_mask(field)) |
	       value << field->shift;
}

#endif
