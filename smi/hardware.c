// SPDX-License-Identifier: GPL-2.0
/* What this machine can tell about SMIs, and Intel's count of them. */
#include <linux/cpu.h>
#include <linux/perf_event.h>
#include <asm/cpufeature.h>
#include <asm/tsc.h>

#include "compat/cpu.h"
#include "hardware.h"
#include "pmuext.h"

#define PERF_CAP_SMM_FREEZE	BIT_ULL(12)
#define AMD_FAMILY_ZEN		0x17

struct smi_hardware smi_hardware __read_mostly;

DEFINE_PER_CPU(u32, smi_count_offset);

static u32 count_before_sleep;

void smi_count_suspend(void)
{
	if (!smi_hardware.count_is_event)
		count_before_sleep = smi_count_here();
}

void smi_count_resume(void)
{
	if (!smi_hardware.count_is_event)
		__this_cpu_add(smi_count_offset, count_before_sleep - smi_count_here());
}

/* Whether every online CPU has the register, with these bits set. */
static bool all_cpus_have(u32 msr, u64 bits)
{
	unsigned int cpu;
	bool have = true;
	u64 value;

	cpus_read_lock();
	for_each_online_cpu(cpu)
		have = have && !rdmsrq_safe_on_cpu(cpu, msr, &value) &&
		       (value & bits) == bits;
	cpus_read_unlock();
	return have;
}

/* The kernel takes this width for the fixed counters too. */
static u64 counter_mask(void)
{
	union cpuid10_eax perfmon = { .full = cpuid_eax(0xa) };

	return BIT_ULL(perfmon.split.bit_width) - 1;
}

/* No CPUID bit tells of the count, and a list of models would age. */
static int probe_intel(struct pmuext_feature *feature, struct smi_hardware *found)
{
	if (!all_cpus_have(MSR_SMI_COUNT, 0))
		return pmuext_unsupported(feature, "this CPU has no SMI counter");

	if (!boot_cpu_has(X86_FEATURE_PDCM) ||
	    !all_cpus_have(MSR_IA32_PERF_CAPABILITIES, PERF_CAP_SMM_FREEZE))
		found->no_freeze = "this CPU cannot freeze its counters in SMM";

	found->no_durations = found->no_freeze;
	if (!found->no_freeze && !boot_cpu_has(X86_FEATURE_APERFMPERF))
		found->no_durations = "this CPU has no APERF and MPERF";
	if (!found->no_durations)
		found->counter_mask = counter_mask();
	return 0;
}

static int probe_zen(struct pmuext_feature *feature, struct smi_hardware *found)
{
	if (!boot_cpu_has(X86_FEATURE_PERFCTR_CORE))
		return pmuext_unsupported(feature,
			"this CPU has no core PMU to count SMIs");

	found->no_freeze = "AMD CPUs cannot freeze their counters in SMM";
	found->no_durations = found->no_freeze;
	found->count_is_event = true;
	return 0;
}

int smi_hardware_probe(struct pmuext_feature *feature)
{
	int err;

	if (boot_cpu_data.x86_vendor == X86_VENDOR_INTEL)
		err = probe_intel(feature, &smi_hardware);
	else if (boot_cpu_data.x86_vendor == X86_VENDOR_AMD &&
		 boot_cpu_data.x86 >= AMD_FAMILY_ZEN)
		err = probe_zen(feature, &smi_hardware);
	else
		err = pmuext_unsupported(feature, "not an Intel or AMD Zen CPU");

	if (!err && !tsc_khz)
		err = pmuext_unsupported(feature, "the rate of the TSC is unknown");
	return err;
}
