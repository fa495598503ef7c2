// SPDX-License-Identifier: GPL-2.0
/*
 * The end of each stay in a guest, for the events that count time.
 *
 * KVM fires kvm_exit with IRQs still off, so no event is read or switched while
 * a stay is open. The tracepoint comes and goes with kvm.ko.
 */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/tracepoint.h>

#include "exit.h"
#include "pmuext.h"
#include "stats.h"

struct kvm_vcpu;

/* Nests inside the tracepoints' list of modules, and outside their other locks. */
static DEFINE_MUTEX(lock);
static struct tracepoint *kvm_exit;
static unsigned int users;
static bool attached;

static void on_vm_exit(void *unused, struct kvm_vcpu *vcpu, u32 isa)
{
	pebs_stats_end_stay();
}

static int set_attached(bool wanted)
{
	int err;

	lockdep_assert_held(&lock);

	if (!kvm_exit || attached == wanted)
		return 0;

	err = wanted ? tracepoint_probe_register(kvm_exit, on_vm_exit, NULL) :
		       tracepoint_probe_unregister(kvm_exit, on_vm_exit, NULL);
	if (!err)
		attached = wanted;
	return err;
}

static void consider(struct tracepoint *tracepoint, void *present)
{
	if (strcmp(tracepoint->name, "kvm_exit"))
		return;

	mutex_lock(&lock);
	kvm_exit = tracepoint;
	if (set_attached(present && users))
		pr_err("pmuext: cannot follow kvm_exit, so time in guests is not counted\n");
	if (!present)
		kvm_exit = NULL;
	mutex_unlock(&lock);
}

/* Also called for each loaded module, as this is registered and unregistered. */
static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *module = ((struct tp_module *)data)->mod;
	unsigned int i;

	for (i = 0; i < module->num_tracepoints; i++)
		consider(tracepoint_ptr_deref(&module->tracepoints_ptrs[i]),
			 state == MODULE_STATE_COMING ? module : NULL);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = {
	.notifier_call = on_module,
};

int pebs_exit_get(void)
{
	int err;

	mutex_lock(&lock);
	err = set_attached(true);
	if (!err)
		users++;
	mutex_unlock(&lock);
	return err;
}

void pebs_exit_put(void)
{
	mutex_lock(&lock);
	WARN_ON_ONCE(set_attached(--users));
	mutex_unlock(&lock);
}

int pebs_exit_start(struct pmuext_feature *feature)
{
	int err = pmuext_try(feature, "watch for KVM's tracepoints",
			     register_tracepoint_module_notifier(&module_notifier));

	if (err)
		return err;

	/* KVM may be built in. */
	for_each_kernel_tracepoint(consider, feature);
	return 0;
}

/* Each user holds the module, so the probe is detached; but it may be running. */
void pebs_exit_stop(void)
{
	unregister_tracepoint_module_notifier(&module_notifier);
	tracepoint_synchronize_unregister();
}
