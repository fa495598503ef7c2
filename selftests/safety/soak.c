// SPDX-License-Identifier: GPL-2.0
/*
 * soak ROUNDS: each round loads the module, uses all four features at once across a CPU's
 * hotplug, and unloads it.  The registers and the kernel's memory end as they began.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cpu.h"
#include "iommu_amdvi.h"
#include "pebs_trial.h"
#include "pt_audit.h"
#include "pt_msr.h"
#include "smi.h"
#include "sysfs.h"

#define TRANSACTIONS	1000
/* Caches and pools fill in these. */
#define WARM_UP_ROUNDS	3
/* Slabs come and go by whole pages, on the stock kernel too. */
#define NOISE_KB	256

struct registers {
	struct pt_registers pt;
	uint64_t debugctl[PT_NR_CPUS], counters[PT_NR_CPUS], iommu_counters;
};

static struct registers read_registers(void)
{
	struct registers now = { .pt = pt_registers_now() };

	for (int cpu = 0; cpu < PT_NR_CPUS; cpu++) {
		now.debugctl[cpu] = machine_get("pmu.debugctl", cpu);
		now.counters[cpu] = machine_get("pmu.enabled", cpu);
	}
	for (int n = 0; n < iommu_count(); n++)
		now.iommu_counters += iommu_get(n, "iommu.running");
	return now;
}

static long kernel_kb(void)
{
	static const char *const kinds[] = { "SUnreclaim:", "VmallocUsed:", "Percpu:" };
	char text[4096];
	long sum = 0;

	sleep(3);
	sysfs_write("3", "/proc/sys/vm/drop_caches");
	sysfs_write("1", "/proc/sys/vm/stat_refresh");
	sysfs_read(text, sizeof(text), "/proc/meminfo");
	for (int i = 0; i < 3; i++)
		sum += atol(strstr(text, kinds[i]) + strlen(kinds[i]));
	return sum;
}

/* Returns whether each feature did its work. */
static bool use_everything(struct vcpu *vcpu, const struct guest_pebs *pebs)
{
	struct perf_event_attr smm = event_attr_named("smm", "smm_cycles");
	struct perf_event_attr pt = pt_attr(pt_our_pmu());
	int guest = pebs_trial_open("active_ns", THIS_TASK, ANY_CPU);
	int smis = event_open(&smm, ANY_TASK, 0), dma = iommu_open(AMDVI, 0);
	struct pt_trace trace;
	bool worked;

	sysfs_write("0", PMUEXT_SYSFS "/freeze_smi/freeze_on_smi");
	sysfs_write("1", PMUEXT_SYSFS "/freeze_smi/freeze_on_smi");
	pt_trace_open(&trace, &pt, 16 * PT_PAGE, PT_STREAM);
	pt_trace_enable(&trace);

	cpu_set_online(1, false);
	smi_now(1, SMI_SHORT);
	iommu_send(0, TRANSACTIONS);
	cpu_set_online(1, true);
	guest_pebs_discard(vcpu);
	guest_pebs_run(vcpu, 3);

	pt_trace_finish(&trace);
	worked = trace.size && event_value(smis) && event_value(guest) &&
		 guest_pebs_records(vcpu, pebs).good[2] && event_value(dma) == TRANSACTIONS;
	pt_trace_close(&trace);
	pt_trace_free(&trace);
	close(dma);
	close(smis);
	close(guest);
	return worked;
}

static bool run_round(void)
{
	const struct guest_pebs pebs = { .events[2] = EVENT_BRANCHES };
	struct vm *vm = vm_create(1);
	bool worked;

	pmuext_load("");
	guest_pebs_start(&vm->vcpus[0], &pebs);
	worked = use_everything(&vm->vcpus[0], &pebs);
	pmuext_unload();
	vm_destroy(vm);
	return worked;
}

int main(int argc, char **argv)
{
	int rounds = argc == 2 ? atoi(argv[1]) : 0, worked = 0, restored = 0;
	struct registers before, after;
	long kb;

	if (rounds <= 0)
		ktap_bail("usage: soak ROUNDS");
	pt_setup();
	module_require("kvm_intel");
	before = read_registers();
	for (int i = 0; i < WARM_UP_ROUNDS; i++)
		run_round();
	kb = kernel_kb();

	for (int i = 0; i < rounds; i++) {
		worked += run_round();
		after = read_registers();
		restored += !memcmp(&before, &after, sizeof(after));
	}
	kb = kernel_kb() - kb;

	ktap_result(worked == rounds, "all four features work in %d of %d rounds", worked, rounds);
	if (!ktap_result(restored == rounds, "%d leave the registers as they were", restored))
		pt_registers_unchanged(&before.pt);
	ktap_result(kb <= NOISE_KB, "the kernel's memory has grown by %ld KiB", kb);
	ktap_finish();
}
