/* SPDX-License-Identifier: GPL-2.0 */
/* Passing the interrupt of a guest's PEBS buffer on to KVM. */
#ifndef PMUEXT_PINNED_PMI_H
#define PMUEXT_PINNED_PMI_H

#include <linux/jiffies.h>
#include <linux/percpu.h>

struct pmuext_feature;

/* A CPU's guests have no PEBS for the rest of a jiffy in which they pass this rate. */
#define PINNED_MIN_PMI_RATE	1000
extern unsigned int pinned_max_pmi_rate;

/* Written in NMIs, on its own CPU. */
struct pinned_pmis {
	unsigned long jiffy;
	unsigned int count;
	bool too_many;
};

DECLARE_PER_CPU(struct pinned_pmis, pinned_pmis);

static __always_inline bool pinned_pmi_throttled(void)
{
	return unlikely(__this_cpu_read(pinned_pmis.too_many)) &&
	       time_before_eq(jiffies, __this_cpu_read(pinned_pmis.jiffy));
}

int pinned_pmi_start(struct pmuext_feature *feature);
void pinned_pmi_stop(void);

#endif /* PMUEXT_PINNED_PMI_H */
