// SPDX-License-Identifier: GPL-2.0
/*
 * Giving a guest its PEBS counters and its DS area, at each VM entry. IRQs are off.
 *
 * perf_guest_get_msrs() keeps every PEBS counter off in a guest on these CPUs. For
 * a vCPU that may have them, we wrap it and add to its answer.
 *
 * KVM goes on switching an MSR until it is told that both values are equal. If we
 * fell silent, each VM exit would load the DS area of whichever CPU the vCPU was on
 * then. So an armed vCPU holds the module, until it has passed here once more.
 */
#include <linux/module.h>
#include <linux/slab.h>

#include "compat/exports.h"
#include "compat/x86_perf.h"
#include "hook.h"
#include "pebs/kvm.h"
#include "permit.h"
#include "pinned.h"
#include "pmi.h"
#include "pmuext.h"
#include "step.h"
#include "switch.h"

/* Set from the redirection of KVM's call until the wrapper's own call has returned. */
static DEFINE_PER_CPU(struct pinned_vm *, wrapping);

/* The kernel's own rules: none beside a host's PEBS, and each on the guest's index. */
static __always_inline u64 usable_counters(const struct x86_cpu_events *cpuc,
					   const struct kvm_pmu *pmu, u64 on_in_host)
{
	u64 with_pebs = cpuc->pebs_enabled & PINNED_PEBS_COUNTERS;

	if (unlikely(with_pebs & on_in_host))
		return 0;
	return with_pebs & pmu->pebs_enable & pmu->global_ctrl &
	       ~(pmu->host_cross_mapped_mask | x86_perf_host_only(cpuc));
}

/* With no @counters, this retracts the guest's DS area. */
static __always_inline struct perf_guest_switch_msr *
add_to_list(struct perf_guest_switch_msr *msrs, int *nr, const struct x86_cpu_events *cpuc,
	    const struct kvm_pmu *pmu, u64 counters)
{
	u64 host_ds = (unsigned long)cpuc->ds;
	/* Counters are given only where the kernel listed GLOBAL_CTRL alone. */
	int listed = counters ? 1 : *nr;

	*nr = listed + 1;
	msrs[0].guest |= counters;
	msrs[listed] = (struct perf_guest_switch_msr) {
		.msr = MSR_IA32_DS_AREA,
		.host = host_ds,
		.guest = counters ? pmu->ds_area : host_ds,
	};
	return msrs;
}

/* Unloading waits for IRQs to come on again, so the last reference may go here. */
static noinline struct perf_guest_switch_msr *
arm_or_retract(struct perf_guest_switch_msr *msrs, int *nr, const struct kvm_pmu *pmu,
	       u64 counters, struct pinned_vm *vm)
{
	const struct x86_cpu_events *cpuc = this_cpu_ptr(x86_perf_cpu_events);
	int idx = pebs_kvm_vcpu(pmu)->vcpu_idx;

	if (counters && try_module_get(THIS_MODULE)) {
		set_bit(idx, vm->armed);
		return add_to_list(msrs, nr, cpuc, pmu, counters);
	}
	if (test_and_clear_bit(idx, vm->armed))
		module_put(THIS_MODULE);
	return add_to_list(msrs, nr, cpuc, pmu, 0);
}

static notrace struct perf_guest_switch_msr *get_msrs_with_pebs(int *nr, void *data)
{
	struct perf_guest_switch_msr *msrs = perf_guest_get_msrs(nr, data);
	const struct x86_cpu_events *cpuc = this_cpu_ptr(x86_perf_cpu_events);
	struct pinned_vm *vm = __this_cpu_read(wrapping);
	const struct kvm_pmu *pmu = data;
	const struct kvm_vcpu *vcpu = pebs_kvm_vcpu(pmu);
	u64 counters = 0;

	__this_cpu_write(wrapping, NULL);

	if (likely(*nr == 1 && pinned_vm_is_safe(vm, vcpu) && !pinned_pmi_throttled()))
		counters = usable_counters(cpuc, pmu, msrs[0].host);
	if (likely(counters && test_bit(vcpu->vcpu_idx, vm->armed)))
		return add_to_list(msrs, nr, cpuc, pmu, counters);
	return arm_or_retract(msrs, nr, pmu, counters, vm);
}

static __always_inline void enter(struct pinned_vm *vm, const struct kvm_pmu *pmu,
				  struct pt_regs *args)
{
	const struct kvm_vcpu *vcpu = pebs_kvm_vcpu(pmu);

	if (test_bit(vcpu->vcpu_idx, vm->armed) ||
	    (pmu->pebs_enable & pmu->global_ctrl && !READ_ONCE(vm->obstacles))) {
		__this_cpu_write(wrapping, vm);
		args->ip = (unsigned long)get_msrs_with_pebs;
	}
	if (unlikely(pinned_step_is_due(vm)))
		pinned_step_request(vm, vcpu);
}

/* If memory is short, the next VM entry tries again. */
static noinline void adopt(const struct kvm_vcpu *vcpu)
{
	const struct pinned_vm *vm = pinned_vm_add(vcpu->kvm, task_tgid(current));

	if (vm)
		pinned_step_request(vm, vcpu);
}

static __always_inline void decide(struct pt_regs *args)
{
	const struct kvm_pmu *pmu = (void *)args->si;
	const struct kvm_vcpu *vcpu = pebs_kvm_vcpu(pmu);
	struct pinned_vm *vm = pinned_vm_find(vcpu->kvm);

	if (vm)
		enter(vm, pmu, args);
	else if (unlikely(pinned_is_permitted(task_tgid(current))))
		adopt(vcpu);
}

static void notrace on_vm_entry(unsigned long ip, unsigned long parent_ip,
				struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	if (!__this_cpu_read(wrapping))
		decide(pmuext_hook_args(fregs));
}

static struct pmuext_hook hook = {
	.function = "perf_guest_get_msrs",
	.signature = "pv",
	.ops = { .func = on_vm_entry, .flags = FTRACE_OPS_FL_IPMODIFY },
};

int pinned_switch_check(struct pmuext_feature *feature)
{
	struct perf_guest_switch_msr *msrs;
	struct kvm_pmu *idle;
	bool isolated;
	int nr, err;

	err = x86_perf_attach_guest(feature);
	if (err)
		return err;

	idle = kzalloc(sizeof(*idle), GFP_KERNEL);
	if (!idle)
		return pmuext_unsupported(feature, "out of memory");

	local_irq_disable();
	msrs = perf_guest_get_msrs(&nr, idle);
	isolated = msrs && nr == 1 && msrs[0].msr == MSR_CORE_PERF_GLOBAL_CTRL;
	local_irq_enable();
	kfree(idle);

	if (!isolated)
		return pmuext_unsupported(feature,
			"this CPU does not isolate PEBS between host and guest");
	return 0;
}

int pinned_switch_start(struct pmuext_feature *feature)
{
	return pmuext_hooks_install(feature, &hook, 1);
}

/* No vCPU is armed. One may still be in the wrapper, with IRQs off. */
void pinned_switch_stop(void)
{
	pmuext_hooks_remove(&hook, 1);
	synchronize_rcu();
}
