// SPDX-License-Identifier: GPL-2.0
/* From what a user asks for to register values, or to the reason why not. */
#include <linux/bitops.h>
#include <linux/bits.h>
#include <linux/errno.h>
#include <linux/kernel.h>

#include "config.h"

const struct pt_field pt_fields[PT_NR_FIELDS] = {
	{ "pt", PT_CONFIG_EXPLICIT },
	{ "cyc", RTIT_CTL_CYCLEACC },
	{ "pwr_evt", RTIT_CTL_PWR_EVT_EN },
	{ "mtc", RTIT_CTL_MTC_EN },
	{ "tsc", RTIT_CTL_TSC_EN },
	{ "noretcomp", RTIT_CTL_DISRETC },
	{ "ptw", RTIT_CTL_PTW_EN },
	{ "fup_on_ptw", RTIT_CTL_FUP_ON_PTW },
	{ "branch", RTIT_CTL_BRANCH_EN },
	{ "event", RTIT_CTL_EVENT_EN },
	{ "notnt", RTIT_CTL_NOTNT },
	{ "mtc_period", RTIT_CTL_MTC_RANGE, PT_CAP_MTC_PERIODS },
	{ "cyc_thresh", RTIT_CTL_CYC_THRESH, PT_CAP_CYCLE_THRESHOLDS },
	{ "psb_period", RTIT_CTL_PSB_FREQ, PT_CAP_PSB_PERIODS },
};

#define ONLY(value)	(1U << (value))

/* @allowed is a bitmap of values. */
static void explain(struct pt_reason *reason, const char *name,
		    unsigned int value, const char *why, u32 allowed)
{
	char *text = reason->text, *end = text + sizeof(reason->text);
	const char *separator = " ";

	text += scnprintf(text, end - text, "%s=%u: %s; allowed:", name, value,
			  why);
	for (; allowed; allowed &= allowed - 1, separator = ",")
		text += scnprintf(text, end - text, "%s%u", separator,
				  (unsigned int)__ffs64(allowed));
}

static int invalid(struct pt_reason *reason, const char *name, const char *why)
{
	explain(reason, name, 1, why, ONLY(0));
	return -EINVAL;
}

static int check_reserved(u64 config, struct pt_reason *reason)
{
	char name[sizeof("config:63")];
	unsigned int i;

	for (i = 0; i < PT_NR_FIELDS; i++)
		config &= ~pt_fields[i].mask;
	if (!config)
		return 0;

	scnprintf(name, sizeof(name), "config:%u", (unsigned int)__ffs64(config));
	return invalid(reason, name, "reserved");
}

int pt_config_parse(u64 config, bool user, bool kernel, u64 *ctl,
		    struct pt_reason *reason)
{
	int err = check_reserved(config, reason);

	if (err)
		return err;
	if (config & RTIT_CTL_FUP_ON_PTW && !(config & RTIT_CTL_PTW_EN))
		return invalid(reason, "fup_on_ptw", "needs ptw=1");

	if (!(config & PT_CONFIG_EXPLICIT)) {
		if (config & RTIT_CTL_BRANCH_EN)
			return invalid(reason, "branch", "needs pt=1");
		config |= RTIT_CTL_BRANCH_EN;
	}

	*ctl = (config & ~PT_CONFIG_EXPLICIT) | RTIT_CTL_TOPA |
	       (user ? RTIT_CTL_USR : 0) | (kernel ? RTIT_CTL_OS : 0);
	return 0;
}

static u32 allowed_values(const struct pt_field *field, u64 ctl,
			  const struct pt_caps *caps)
{
	if (!(field->mask & (field->mask - 1)))
		return ONLY(0) | (caps->switches & field->mask ? ONLY(1) : 0);

	/* With MTC on, 0 is a period like any other. Elsewhere it is "unset". */
	if (field->mask == RTIT_CTL_MTC_RANGE && ctl & RTIT_CTL_MTC_EN)
		return caps->value[field->values];
	return caps->value[field->values] | ONLY(0);
}

static int unsupported(struct pt_reason *reason, const char *name,
		       unsigned int value, u32 allowed)
{
	explain(reason, name, value, "not supported", allowed);
	return -EOPNOTSUPP;
}

int pt_config_check(u64 ctl, const struct pt_caps *caps,
		    struct pt_reason *reason)
{
	const struct pt_field *field;

	for (field = pt_fields; field < pt_fields + PT_NR_FIELDS; field++) {
		unsigned int value = (ctl & field->mask) >> __ffs64(field->mask);
		u32 allowed = allowed_values(field, ctl, caps);

		if (!(allowed & ONLY(value)))
			return unsupported(reason, field->name, value, allowed);
	}

	if (ctl & RTIT_CTL_USR & ~caps->switches)
		return unsupported(reason, "exclude_user", 0, ONLY(1));
	if (ctl & RTIT_CTL_OS & ~caps->switches)
		return unsupported(reason, "exclude_kernel", 0, ONLY(1));

	if (ctl & RTIT_CTL_CR3EN & ~caps->switches) {
		scnprintf(reason->text, sizeof(reason->text),
			  "cr3=nonzero: not supported; allowed: 0");
		return -EOPNOTSUPP;
	}

	if (caps->needs_branch && !(ctl & RTIT_CTL_BRANCH_EN)) {
		explain(reason, "branch", 0, "the CPU faults without it", ONLY(1));
		return -EOPNOTSUPP;
	}
	return 0;
}

struct pt_range pt_range_clamp(u64 start, u64 size, unsigned int address_bits)
{
	u64 low_last = BIT_ULL(address_bits - 1) - 1, high_first = ~low_last;
	struct pt_range range = { start, start + size - 1 };

	if (range.last < start)
		range.last = ~0ULL;
	if (range.first > low_last && range.first < high_first)
		range.first = high_first;
	if (range.last > low_last && range.last < high_first)
		range.last = low_last;

	if (!size || range.first > range.last)
		return (struct pt_range){ 0, 0 };
	return range;
}
