// SPDX-License-Identifier: GPL-2.0
/*
 * Passing the interrupt of a guest's PEBS buffer on to KVM, in NMI context.
 *
 * The kernel goes on to drain the host's own buffer, which is empty, and counts
 * the NMI as handled.
 */
#include "compat/x86_perf.h"
#include "hook.h"
#include "pebs/kvm.h"
#include "pinned.h"
#include "pmi.h"
#include "vm.h"

/* The default of kernel.perf_event_max_sample_rate, which a module cannot read. */
unsigned int pinned_max_pmi_rate __read_mostly = 100000;
DEFINE_PER_CPU(struct pinned_pmis, pinned_pmis);

static_assert(PINNED_MIN_PMI_RATE >= HZ);

static void count_pmi(void)
{
	struct pinned_pmis *pmis = this_cpu_ptr(&pinned_pmis);
	unsigned long now = jiffies;

	if (pmis->jiffy != now)
		*pmis = (struct pinned_pmis) { .jiffy = now };
	pmis->too_many = ++pmis->count >= READ_ONCE(pinned_max_pmi_rate) / HZ;
}

static bool is_armed(const struct kvm_vcpu *vcpu)
{
	const struct pinned_vm *vm = pinned_vm_find(vcpu->kvm);

	return vm && test_bit(vcpu->vcpu_idx, vm->armed);
}

/*
 * If only an armed vCPU has PEBS on this CPU, the buffer is its guest's, even when
 * the interrupt comes some way after the VM exit.
 */
static struct perf_event *find_guest_event(const struct x86_cpu_events *cpuc)
{
	u64 counters = cpuc->pebs_enabled & PINNED_PEBS_COUNTERS;
	struct perf_event *found = NULL;

	for (; counters; counters &= counters - 1) {
		struct perf_event *event = cpuc->events[__ffs64(counters)];
		const struct kvm_pmc *pmc = event ? pebs_kvm_counter(event) : NULL;

		if (event && pebs_samples_host(event))
			return NULL;
		if (!found && pmc && pmc->perf_event == event && is_armed(pmc->vcpu))
			found = event;
	}
	return found;
}

static noinline void forward(struct pt_regs *regs)
{
	struct perf_event *event = find_guest_event(this_cpu_ptr(x86_perf_cpu_events));
	struct perf_sample_data data;

	if (!event)
		return;

	perf_sample_data_init(&data, 0, event->hw.last_period);
	event->overflow_handler(event, &data, regs);
	count_pmi();
}

static void notrace on_pmi(unsigned long ip, unsigned long parent_ip,
			   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	const struct pt_regs *args = pmuext_hook_args(fregs);

	if (args->si & GLOBAL_STATUS_BUFFER_OVF)
		forward((struct pt_regs *)args->di);
}

static struct pmuext_hook hook = {
	.function = "handle_pmi_common",
	.signature = "pi",
	.ops.func = on_pmi,
};

int pinned_pmi_start(struct pmuext_feature *feature)
{
	return pmuext_hooks_install(feature, &hook, 1);
}

void pinned_pmi_stop(void)
{
	pmuext_hooks_remove(&hook, 1);
}
