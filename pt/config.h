/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From what a user asks for to register values, or to the reason why not. This
 * also compiles in user space.
 */
#ifndef PMUEXT_PT_CONFIG_H
#define PMUEXT_PT_CONFIG_H

#include <linux/types.h>
#include <asm/msr-index.h>

#include "caps.h"

#define PT_NR_FIELDS		14
#define PT_FIELD_VALUES		16

/* The user's bit 0, "pt": take BranchEn from the config, and not as set. */
#define PT_CONFIG_EXPLICIT	RTIT_CTL_TRACEEN

/**
 * struct pt_field - a file in format/
 * @name: the file
 * @mask: its bits, which are the same in attr.config and RTIT_CTL
 * @values: for several bits, the capability that is a bitmap of their values
 */
struct pt_field {
	const char *name;
	u64 mask;
	enum pt_cap values;
};

extern const struct pt_field pt_fields[PT_NR_FIELDS];

/* One line, "FIELD=VALUE: WHY; allowed: LIST". */
struct pt_reason {
	char text[128];
};

/*
 * Give the RTIT_CTL that @config means, without TraceEn or address ranges; or
 * -EINVAL if it means nothing on any CPU.
 */
int pt_config_parse(u64 config, bool user, bool kernel, u64 *ctl,
		    struct pt_reason *reason);

/* The reverse: a config that means @ctl. */
static inline u64 pt_config_of(u64 ctl)
{
	return (ctl & ~(RTIT_CTL_TOPA | RTIT_CTL_USR | RTIT_CTL_OS | RTIT_CTL_CR3EN)) |
	       PT_CONFIG_EXPLICIT;
}

/* -EOPNOTSUPP if @ctl asks for more than @caps. */
int pt_config_check(u64 ctl, const struct pt_caps *caps,
		    struct pt_reason *reason);

/* The values of RTIT_CTL.ADDRn_CFG. */
enum pt_range_action {
	PT_RANGE_FILTER = 1,
	PT_RANGE_STOP = 2,
};

static inline u64 pt_range_ctl(unsigned int range, enum pt_range_action action)
{
	return (u64)action << (RTIT_CTL_ADDR0_OFFSET + 4 * range);
}

/* RTIT_ADDRn_A and RTIT_ADDRn_B. */
struct pt_range {
	u64 first;
	u64 last;
};

/*
 * The canonical part of @size bytes at @start, since the registers fault on
 * other addresses. If there is none, the range holds address 0 alone.
 */
struct pt_range pt_range_clamp(u64 start, u64 size, unsigned int address_bits);

#endif /* PMUEXT_PT_CONFIG_H */
