// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "all_features.h"
#include "iommu.h"
#include "module.h"
#include "pebs_trial.h"
#include "smi.h"
#include "sysfs.h"

#define TRANSACTIONS	1000
#define GUEST_COUNTER	2

/* perf would not choose this counter, so the records are the module's doing. */
static const struct guest_pebs pebs = { .events[GUEST_COUNTER] = EVENT_BRANCHES };

void all_features_open(struct all_features *all)
{
	struct perf_event_attr smm = event_attr_named("smm", "smm_cycles");
	struct perf_event_attr pt = pt_attr(pt_our_pmu());

	all->vm = vm_create(1);
	guest_pebs_start(all->vm->vcpus, &pebs);
	all->guest_time = pebs_trial_open("active_ns", THIS_TASK, ANY_CPU);
	sysfs_write("0", PMUEXT_SYSFS "/freeze_smi/freeze_on_smi");
	sysfs_write("1", PMUEXT_SYSFS "/freeze_smi/freeze_on_smi");
	all->smm_cycles = event_open(&smm, ANY_TASK, 0);
	all->transactions = iommu_open(AMDVI, 0);
	pt_trace_open(&all->trace, &pt, 16 * PT_PAGE, PT_STREAM);
	pt_trace_enable(&all->trace);
}

void all_features_close(struct all_features *all)
{
	pt_trace_close(&all->trace);
	pt_trace_free(&all->trace);
	close(all->transactions);
	close(all->smm_cycles);
	close(all->guest_time);
	vm_destroy(all->vm);
}

static size_t bytes_traced(struct pt_trace *trace)
{
	size_t before = trace->size;

	/* The head moves when the thread is switched out. */
	usleep(1000);
	pt_trace_drain(trace);
	return trace->size - before;
}

bool all_features_work(struct all_features *all)
{
	uint64_t ns = event_value(all->guest_time), cycles = event_value(all->smm_cycles);
	uint64_t transactions = event_value(all->transactions);
	struct vcpu *vcpu = all->vm->vcpus;
	unsigned int records;
	size_t bytes;

	bytes_traced(&all->trace);
	smi_now(1, SMI_SHORT);
	iommu_send(0, TRANSACTIONS);
	guest_pebs_discard(vcpu);
	guest_pebs_run(vcpu, 3);

	records = guest_pebs_records(vcpu, &pebs).good[GUEST_COUNTER];
	ns = event_value(all->guest_time) - ns;
	bytes = bytes_traced(&all->trace);
	cycles = event_value(all->smm_cycles) - cycles;
	transactions = event_value(all->transactions) - transactions;
	if (records && ns && bytes && cycles >= SMI_SHORT / 2 && transactions == TRANSACTIONS)
		return true;

	ktap_diag("%u records in %lu ns, %zu bytes of trace, %lu cycles in SMM, %lu transactions",
		  records, ns, bytes, cycles, transactions);
	return false;
}
