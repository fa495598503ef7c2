// SPDX-License-Identifier: GPL-2.0
/*
 * The trace hardware of each CPU: what it can do, and whose it is.
 *
 * A CPU is taken with a guard, a disabled event of the built-in driver. perf
 * refuses the guard if that driver could run on the CPU, and for as long as it
 * exists refuses that driver any event that could. The driver skips writes of
 * what it believes a register holds, so each is put back before the guard goes:
 * it would otherwise trace into pages that we have freed.
 */
#include <linux/delay.h>
#include <linux/percpu.h>
#include <linux/smp.h>
#include <linux/spinlock.h>

#include "compat/cpu.h"
#include "cpus.h"
#include "flight_ring.h"
#include "guard.h"
#include "probe.h"
#include "trace.h"

#define PMI_WAIT_US	10000

/**
 * struct pt_cpu - one CPU
 * @caps: from CPUID, and narrowed once @probed
 * @saved: the registers as they were found, if @has_saved
 * @guard: NULL if there is no built-in driver, or it is not locked out
 * @present: online, as far as we have been told
 * @probed: since it came online
 * @has_saved: whether the registers are ours to write
 * @attached: whether events may trace
 */
struct pt_cpu {
	struct pt_caps caps;
	struct pt_registers saved;
	struct perf_event *guard;
	bool present;
	bool probed;
	bool has_saved;
	bool attached;
};

static DEFINE_PER_CPU(struct pt_cpu, cpus);

static int builtin = PT_NO_BUILTIN;
static unsigned int max_ranges = PT_MAX_RANGES;
static bool multiple_entries;

/* Guards the next two, for readers under a perf context's mutex. A leaf. */
static DEFINE_SPINLOCK(common_lock);
static struct pt_caps common;
static bool all_probed;

bool pt_cpus_caps(struct pt_caps *caps)
{
	bool probed;

	spin_lock(&common_lock);
	*caps = common;
	probed = all_probed;
	spin_unlock(&common_lock);
	return probed;
}

u32 pt_cpus_cap(enum pt_cap cap)
{
	struct pt_caps caps;

	pt_cpus_caps(&caps);
	return caps.value[cap];
}

static void update_common(void)
{
	bool first = true, probed = true;
	struct pt_caps caps = {};
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		const struct pt_cpu *state = per_cpu_ptr(&cpus, cpu);

		if (!state->present)
			continue;
		if (first)
			caps = state->caps;
		pt_caps_intersect(&caps, &state->caps);
		probed &= state->probed;
		first = false;
	}

	/* perf has room for no more, even after a weaker CPU has gone. */
	caps.value[PT_CAP_NUM_ADDRESS_RANGES] =
		min(caps.value[PT_CAP_NUM_ADDRESS_RANGES], max_ranges);

	spin_lock(&common_lock);
	common = caps;
	all_probed = probed;
	spin_unlock(&common_lock);
}

static void read_cpuid_here(void *caps)
{
	pt_read_cpuid(caps);
}

void pt_cpu_add(unsigned int cpu)
{
	struct pt_cpu *state = per_cpu_ptr(&cpus, cpu);

	smp_call_function_single(cpu, read_cpuid_here, &state->caps, true);
	state->present = true;
	state->probed = false;
	update_common();
}

void pt_cpu_remove(unsigned int cpu)
{
	per_cpu(cpus, cpu).present = false;
	update_common();
}

void pt_cpus_settle(const struct pmu *pmu, int builtin_type)
{
	builtin = builtin_type;
	max_ranges = pmu->nr_addr_filters;
	multiple_entries = !(pmu->capabilities & PERF_PMU_CAP_AUX_NO_SG);
	update_common();
}

struct outcome {
	int err;
	const char *why;
};

static struct outcome save_registers(struct pt_cpu *state)
{
	u32 *nr_ranges = &state->caps.value[PT_CAP_NUM_ADDRESS_RANGES];

	if (!state->caps.value[PT_CAP_TOPA_OUTPUT] ||
	    pt_registers_save(&state->saved, *nr_ranges))
		return (struct outcome){ -EOPNOTSUPP, "has no ToPA output" };
	if (state->saved.ctl & RTIT_CTL_TRACEEN)
		return (struct outcome){
			-EBUSY, "is being traced by something other than perf"
		};

	*nr_ranges = state->saved.nr_ranges;
	state->has_saved = true;
	return (struct outcome){};
}

static struct outcome probe(struct pt_cpu *state)
{
	const u32 *value = state->caps.value;

	if (!state->probed && pt_probe(&state->caps))
		return (struct outcome){ -EBUSY, PT_WHY_VMX };
	state->probed = true;

	if (!value[PT_CAP_TOPA_OUTPUT])
		return (struct outcome){ -EOPNOTSUPP, "has no ToPA output" };
	if (multiple_entries && !value[PT_CAP_TOPA_MULTIPLE_ENTRIES])
		return (struct outcome){
			-EOPNOTSUPP, "has only single-entry ToPA, unlike those at load"
		};
	return (struct outcome){};
}

static void take_here(void *data)
{
	struct pt_cpu *state = this_cpu_ptr(&cpus);
	struct outcome *outcome = data;

	if (!state->has_saved)
		*outcome = save_registers(state);
	if (!outcome->err)
		*outcome = probe(state);
}

int pt_cpu_take(unsigned int cpu, const char **why)
{
	struct pt_cpu *state = per_cpu_ptr(&cpus, cpu);
	bool was_probed = state->probed;
	struct outcome outcome = {};

	*why = NULL;
	if (builtin != PT_NO_BUILTIN && !state->guard) {
		struct perf_event *guard = pt_guard_builtin(builtin, cpu);

		if (IS_ERR(guard))
			return PTR_ERR(guard);
		state->guard = guard;
	}

	smp_call_function_single(cpu, take_here, &outcome, true);
	if (state->probed != was_probed)
		update_common();
	*why = outcome.why;
	return outcome.err;
}

static void attach_here(void *unused)
{
	struct pt_cpu *state = this_cpu_ptr(&cpus);

	pt_trace_attach(state->caps.value[PT_CAP_NUM_ADDRESS_RANGES]);
	pt_ring_attach();
	state->attached = true;
}

void pt_cpu_attach(unsigned int cpu)
{
	smp_call_function_single(cpu, attach_here, NULL, true);
}

bool pt_cpu_is_attached(unsigned int cpu)
{
	return per_cpu(cpus, cpu).attached;
}

/*
 * A PMI that is still on its way must not reach the built-in driver's next
 * trace, nor a kernel that has stopped listening. It is an NMI, so it can
 * interrupt this.
 */
static void wait_for_pmi(void)
{
	unsigned int waited;
	u64 status;

	for (waited = 0; waited < PMI_WAIT_US; waited += 10) {
		if (rdmsrq_safe(MSR_CORE_PERF_GLOBAL_STATUS, &status) ||
		    !(status & GLOBAL_STATUS_TRACE_TOPAPMI))
			return;
		udelay(10);
	}
}

static void release_here(void *unused)
{
	pt_trace_block(PT_BLOCK_DETACHED);
	pt_ring_block(PT_BLOCK_DETACHED);
	wait_for_pmi();
	pt_registers_restore(this_cpu_ptr(&cpus.saved));
}

void pt_cpu_release(unsigned int cpu)
{
	struct pt_cpu *state = per_cpu_ptr(&cpus, cpu);

	/* A probe has put back what it changed. */
	if (state->attached)
		smp_call_function_single(cpu, release_here, NULL, true);
	state->attached = false;
	state->has_saved = false;

	if (state->guard)
		pt_unguard_builtin(state->guard);
	state->guard = NULL;
}

int pt_cpu_try(u64 ctl)
{
	struct pt_reason unused;

	return pt_config_check(ctl, this_cpu_ptr(&cpus.caps), &unused) ?:
	       pt_trace_dry_run(ctl);
}
