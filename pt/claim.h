/* SPDX-License-Identifier: GPL-2.0 */
/* The right to trace with one configuration, which has been shown to work. */
#ifndef PMUEXT_PT_CLAIM_H
#define PMUEXT_PT_CLAIM_H

#include <linux/cpumask.h>
#include <linux/list.h>

#include "deferred.h"

struct pmu;

/**
 * struct pt_claim - while there is one, the hardware is ours on every CPU
 * @cpus: those that can trace with @ctl; each CPU writes its own bit
 * @ctl: RTIT_CTL, without TraceEn or address ranges
 * @cpu: the only CPU that matters, or -1
 * @sole: it is the flight recorder's, and there is no other
 * @end: runs after the last reference
 * @file: counts the references
 * @node: in the list of claims
 */
struct pt_claim {
	cpumask_var_t cpus;
	u64 ctl;
	int cpu;
	bool sole;
	struct pmuext_deferred end;
	struct file *file;
	struct list_head node;
};

/*
 * start() reads each CPU's CPUID. allow() probes those that are idle, and until
 * then there can be no claim. Its arguments are for pt_cpus_settle().
 */
int pt_claims_start(void);
void pt_claims_allow(const struct pmu *pmu, int builtin_type);
void pt_claims_stop(void);

/*
 * A new claim, or an error pointer with the reason recorded. The caller holds
 * neither the hotplug lock nor a perf context's mutex.
 */
struct pt_claim *pt_claim_create(u64 ctl, int cpu);

/*
 * In any context. A claim holds the module. After the last put() it ends before
 * the task returns to user space, or soon if it never does.
 */
struct pt_claim *pt_claim_get(struct pt_claim *claim);
void pt_claim_put(struct pt_claim *claim);

/*
 * The flight recorder's claim, on every CPU, which rules out any other. It has no
 * references, and does not hold the module. Both need the context of create().
 */
struct pt_claim *pt_claim_create_sole(u64 ctl);
void pt_claim_end_sole(struct pt_claim *claim);

#endif /* PMUEXT_PT_CLAIM_H */
