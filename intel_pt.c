// SPDX-License-Identifier: GPL-2.0
/* Intel Processor Trace: the feature's life cycle, and its PMU. */
#include <linux/device.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <asm/intel_pt.h>

#include "compat/compat.h"
#include "compat/perf_aux.h"
#include "pmuext.h"
#include "pt/buffer.h"
#include "pt/claim.h"
#include "pt/cpus.h"
#include "pt/event.h"
#include "pt/filter.h"
#include "pt/guard.h"
#include "pt/hooks.h"
#include "pt/probe.h"
#include "pt/rejection.h"
#include "pt/sysfs.h"
#include "pt/trace.h"
#include "task_context.h"

/* The name that perf and gdb look for, and ours when the kernel has that one. */
#define STANDARD_NAME	"intel_pt"
#define SPARE_NAME	"pmuext_pt"

static bool enabled = true;
module_param_named(intel_pt, enabled, bool, 0444);
MODULE_PARM_DESC(intel_pt, "Offer a PMU for Intel Processor Trace (default: on)");

static int parse_attr(const struct perf_event_attr *attr, u64 *ctl)
{
	const u64 words[] = { attr->config1, attr->config2, pmuext_attr_config3(attr) };
	struct pt_reason reason;
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(words); i++) {
		if (words[i])
			return pt_reject(-EINVAL,
					 "config%u=nonzero: reserved; allowed: 0", i + 1);
	}

	err = pt_config_parse(attr->config, !attr->exclude_user,
			      !attr->exclude_kernel, ctl, &reason);
	return err ? pt_reject(err, "%s", reason.text) : 0;
}

/*
 * An inherited event is created under a context's mutex, and borrows the claim
 * of its parent. No other is: perf does not lock the group of a new sibling
 * whose PMU is in perf_sw_context.
 */
static struct pt_claim *claim_for(struct perf_event *event)
{
	u64 ctl = 0;
	int err;

	if (event->parent)
		return to_pt_event(event->parent)->claim;

	err = parse_attr(&event->attr, &ctl) ?: pmuext_prepare_context(event);
	return err ? ERR_PTR(err) : pt_claim_create(ctl, event->cpu);
}

static void pmuext_pt_event_destroy(struct perf_event *event)
{
	struct pt_event *settings = to_pt_event(event);

	if (!event->parent)
		pt_claim_put(settings->claim);
	kfree(settings);
}

static int pmuext_pt_event_init(struct perf_event *event)
{
	struct pt_event *settings;
	struct pt_claim *claim;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;

	settings = kzalloc(sizeof(*settings), GFP_KERNEL);
	if (!settings)
		return -ENOMEM;

	claim = claim_for(event);
	if (IS_ERR(claim)) {
		kfree(settings);
		return PTR_ERR(claim);
	}

	settings->claim = claim;
	settings->ctl = claim->ctl;
	event->pmu_private = settings;
	event->destroy = pmuext_pt_event_destroy;
	return 0;
}

/* A trace has no count. */
static void pmuext_pt_read(struct perf_event *event)
{
}

static struct pmu pmuext_pt_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.capabilities = PERF_PMU_CAP_EXCLUSIVE | PERF_PMU_CAP_ITRACE |
			PERF_PMU_CAP_AUX_PAUSE | PERF_PMU_CAP_AUX_PREFER_LARGE,
	.event_init = pmuext_pt_event_init,
	.add = pmuext_pt_add,
	.del = pmuext_pt_del,
	.start = pmuext_pt_start,
	.stop = pmuext_pt_stop,
	.read = pmuext_pt_read,
	.setup_aux = pt_buffer_create,
	.free_aux = pt_buffer_destroy,
	.snapshot_aux = pmuext_pt_snapshot_aux,
	.addr_filters_validate = pt_filters_validate,
	.addr_filters_sync = pt_filters_sync,
};

static ssize_t pmu_show(struct kobject *kobj, struct kobj_attribute *attr,
			char *buf)
{
	return sysfs_emit(buf, "%s\n", pmuext_pt_pmu.name);
}

static struct kobj_attribute pmu_attr = __ATTR_RO(pmu);

static struct attribute *feature_attrs[] = {
	&pmu_attr.attr,
	&pmuext_last_rejection_attr.attr,
	NULL
};
ATTRIBUTE_GROUPS(feature);

static int check_cpu(struct pmuext_feature *feature)
{
	if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL)
		return pmuext_unsupported(feature, "not an Intel CPU");
	if (!boot_cpu_has(X86_FEATURE_INTEL_PT))
		return pmuext_unsupported(feature, "this CPU has no Processor Trace");
	if (!boot_cpu_has(X86_FEATURE_ARCH_PERFMON))
		return pmuext_unsupported(feature,
			"this CPU has no core PMU to deliver the PMI");
	return 0;
}

/* The bus of PMUs is not exported, but ours is on it. */
static int builtin_type(const struct pmu *ours)
{
	int type = PT_NO_BUILTIN;
	struct device *dev;

	dev = bus_find_device_by_name(ours->dev->bus, NULL, STANDARD_NAME);
	if (dev && dev != ours->dev)
		type = ((struct pmu *)dev_get_drvdata(dev))->type;
	put_device(dev);
	return type;
}

static int register_pmu(struct pmuext_feature *feature, struct pmu *pmu)
{
	/* The built-in driver has read CPUID only if it went on to register. */
	bool name_taken = intel_pt_validate_hw_cap(PT_CAP_topa_output);
	int err;

	if (!pt_cpus_cap(PT_CAP_TOPA_OUTPUT))
		return pmuext_unsupported(feature, "this CPU has no ToPA output");

	if (!pt_cpus_cap(PT_CAP_TOPA_MULTIPLE_ENTRIES))
		pmu->capabilities |= PERF_PMU_CAP_AUX_NO_SG;
	pmu->nr_addr_filters = pt_cpus_cap(PT_CAP_NUM_ADDRESS_RANGES);
	pmu->attr_groups = pt_sysfs_groups();

	err = perf_pmu_register(pmu, name_taken ? SPARE_NAME : STANDARD_NAME, -1);
	if (err)
		return pmuext_unsupported(feature, "cannot register its PMU (%pe)",
					  ERR_PTR(err));
	return 0;
}

static int explain(struct pmuext_feature *feature, const char *what, int err)
{
	if (err)
		pmuext_unsupported(feature, "cannot %s (%pe)", what, ERR_PTR(err));
	return err;
}

static int intel_pt_feature_start(struct pmuext_feature *feature)
{
	int err;

	err = check_cpu(feature) ?: pmuext_aux_attach(feature);
	if (err)
		return err;

	err = explain(feature, "prepare its guards", pt_guards_start());
	if (err)
		return err;

	err = explain(feature, "prepare to probe", pt_probe_start());
	if (err)
		goto stop_guards;

	pt_trace_init();
	err = pt_hooks_start(feature);
	if (err)
		goto stop_probe;

	err = explain(feature, "follow CPU hotplug", pt_claims_start());
	if (err)
		goto stop_hooks;

	err = register_pmu(feature, &pmuext_pt_pmu);
	if (err)
		goto stop_claims;

	pt_claims_allow(&pmuext_pt_pmu, builtin_type(&pmuext_pt_pmu));
	return 0;

stop_claims:
	pt_claims_stop();
stop_hooks:
	pt_hooks_stop();
stop_probe:
	pt_probe_stop();
stop_guards:
	pt_guards_stop();
	return err;
}

static void intel_pt_feature_stop(void)
{
	pmuext_unregister_pmu(&pmuext_pt_pmu);
	pt_claims_stop();
	pt_hooks_stop();
	pt_probe_stop();
	pt_guards_stop();
}

struct pmuext_feature intel_pt_feature = {
	.name = "intel_pt",
	.enabled = &enabled,
	.start = intel_pt_feature_start,
	.stop = intel_pt_feature_stop,
	.groups = feature_groups,
};
