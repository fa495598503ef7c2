// SPDX-License-Identifier: GPL-2.0
/*
 * Guest PEBS on Skylake servers, which cannot take an EPT violation in a PEBS write.
 *
 * offer.c has KVM offer it, and permit.c keeps the processes that may use it. For
 * each of their VMs, vm.c has the obstacles: guard.c raises one before any mapping
 * goes, and step.c, with survey.c and fill.c, clears them. While there is none,
 * switch.c turns PEBS on at VM entry, and pmi.c forwards its interrupts.
 */
#include <linux/module.h>

#include "compat/exports.h"
#include "offer.h"
#include "pebs/kvm.h"
#include "permit.h"
#include "pinned.h"
#include "pmi.h"
#include "pmuext.h"
#include "switch.h"
#include "vm.h"

/* Cascade Lake and Cooper Lake are later steppings of it. */
#define MODEL_SKYLAKE_SERVER	0x55

static bool wanted;
module_param_named(pinned_guest_pebs, wanted, bool, 0444);
MODULE_PARM_DESC(pinned_guest_pebs, "Experimental: PEBS for trusted guests with locked memory, on Skylake and Cascade Lake servers (default: off)");

bool pinned_mode __read_mostly;

int pinned_choose(struct pmuext_feature *feature)
{
	int err;

	if (boot_cpu_data.x86 != 6 || boot_cpu_data.x86_model != MODEL_SKYLAKE_SERVER)
		return pmuext_unsupported(feature, "this kernel offers guests no PEBS on this CPU");
	if (!PMUEXT_MAY_ACT_FOR_KVM)
		return pmuext_unsupported(feature,
			"pinned guest PEBS needs exports that this kernel restricts to KVM");
	if (!wanted)
		return pmuext_unsupported(feature, "this CPU needs pinned_guest_pebs=1");
	if (!IS_MODULE(CONFIG_KVM_INTEL) || !IS_MODULE(CONFIG_KVM))
		return pmuext_unsupported(feature, "pinned guest PEBS needs kvm_intel as a module");

	/* One could inline a function past its hook; the other lets no hook take a lock. */
	if (IS_ENABLED(CONFIG_LTO) || IS_ENABLED(CONFIG_PREEMPT_RT))
		return pmuext_unsupported(feature,
			"pinned guest PEBS needs a kernel without LTO and PREEMPT_RT");

	err = pinned_switch_check(feature);
	pinned_mode = !err;
	return err;
}

int pinned_start(struct pmuext_feature *feature)
{
	return pinned_mode ? pinned_offer_start(feature) : 0;
}

void pinned_stop(void)
{
	if (!pinned_mode)
		return;

	pinned_deny_all();
	pinned_offer_stop();
}

/* With that microcode, any use of counter 3 has the kernel abort all TSX transactions. */
u64 pinned_parking(void)
{
	return PINNED_PEBS_COUNTERS & ~(boot_cpu_has(X86_FEATURE_TSX_FORCE_ABORT) ? BIT(3) : 0);
}

bool pinned_is_allowed(const struct kvm_vcpu *vcpu)
{
	const struct pinned_vm *vm = pinned_vm_find(vcpu->kvm);

	return vm && !(READ_ONCE(vm->obstacles) & PINNED_DENIED);
}

enum pebs_outcome pinned_verdict(const struct kvm_pmu *pmu)
{
	const struct kvm_vcpu *vcpu = pebs_kvm_vcpu(pmu);
	const struct pinned_vm *vm = pinned_vm_find(vcpu->kvm);

	if (!vm || !pinned_vm_is_safe(vm, vcpu))
		return PEBS_LOST_UNSAFE_MEMORY;
	return pinned_pmi_throttled() ? PEBS_LOST_UNSCHEDULED : PEBS_ACTIVE;
}
