// SPDX-License-Identifier: GPL-2.0
/*
 * Saying so when KVM hands guests the PMU itself. They then have no perf events to
 * place, and no PEBS. KVM decides that each time kvm_intel loads.
 */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/mutex.h>

#include "mediated.h"
#include "pmuext.h"

#define SETTING	"/sys/module/kvm_intel/parameters/enable_mediated_pmu"

/* Guards @reported, and orders each look at the setting with its report. */
static DEFINE_MUTEX(lock);
static bool reported;

static bool is_mediated(void)
{
	struct file *file = filp_open(SETTING, O_RDONLY, 0);
	char setting = 'N';
	loff_t pos = 0;

	if (IS_ERR(file))
		return false;
	kernel_read(file, &setting, 1, &pos);
	filp_close(file, NULL);
	return setting == 'Y';
}

static void report(bool kvm_stays)
{
	bool mediated;

	mutex_lock(&lock);
	mediated = kvm_stays && is_mediated();
	if (mediated)
		pmuext_unsupported(&pebs_guest_feature,
			"the mediated vPMU has no PEBS; load kvm_intel with enable_mediated_pmu=0");
	else if (reported)
		pmuext_active(&pebs_guest_feature);
	reported = mediated;
	mutex_unlock(&lock);
}

static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;

	if (!strcmp(module->name, "kvm_intel"))
		report(state == MODULE_STATE_LIVE);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = {
	.notifier_call = on_module,
};

int pebs_mediated_start(struct pmuext_feature *feature)
{
	int err;

	if (!IS_ENABLED(CONFIG_PERF_GUEST_MEDIATED_PMU))
		return 0;

	err = pmuext_try(feature, "watch for kvm_intel to load",
			 register_module_notifier(&module_notifier));
	if (!err)
		report(true);
	return err;
}

void pebs_mediated_stop(void)
{
	if (IS_ENABLED(CONFIG_PERF_GUEST_MEDIATED_PMU))
		unregister_module_notifier(&module_notifier);
}
