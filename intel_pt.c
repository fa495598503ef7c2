// SPDX-License-Identifier: GPL-2.0
/* Intel Processor Trace: the feature's life cycle, and its PMU. */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "compat/perf_aux.h"
#include "compat/pmu_bus.h"
#include "perf_context.h"
#include "pmuext.h"
#include "pt/buffer.h"
#include "pt/claim.h"
#include "pt/cpus.h"
#include "pt/event.h"
#include "pt/filter.h"
#include "pt/flight.h"
#include "pt/guard.h"
#include "pt/hooks.h"
#include "pt/lossless.h"
#include "pt/probe.h"
#include "pt/rejection.h"
#include "pt/sysfs.h"
#include "pt/trace.h"
#include "pt/wait.h"

/* The name that perf and gdb look for, and ours when the kernel has that one. */
#define STANDARD_NAME	"intel_pt"
#define SPARE_NAME	"pmuext_pt"

static bool enabled = true;
module_param_named(intel_pt, enabled, bool, 0444);
MODULE_PARM_DESC(intel_pt, "Offer a PMU for Intel Processor Trace (default: on)");

static struct pt_claim *claim_for(struct perf_event *event, const struct pt_terms *terms)
{
	const struct perf_event_attr *attr = &event->attr;
	struct pt_reason reason;
	u64 ctl;
	int err;

	err = pt_config_parse(attr->config, !attr->exclude_user, !attr->exclude_kernel, &ctl,
			      &reason);
	if (err)
		return ERR_PTR(pt_reject(err, "%s", reason.text));

	err = pmuext_prepare_context(event);
	if (err)
		return ERR_PTR(err);
	return pt_claim_create(ctl | (terms->cr3 ? RTIT_CTL_CR3EN : 0), event->cpu);
}

/*
 * An inherited event is created under a context's mutex, and borrows what its parent
 * holds. No other is: perf does not lock the group of a new sibling whose PMU is in
 * perf_sw_context.
 */
static int admit(struct perf_event *event, struct pt_event *settings)
{
	int err;

	if (event->parent) {
		settings->claim = to_pt_event(event->parent)->claim;
		settings->terms = to_pt_event(event->parent)->terms;
		return 0;
	}

	err = pt_terms_get(&settings->terms, event);
	if (err)
		return err;

	settings->claim = claim_for(event, &settings->terms);
	err = PTR_ERR_OR_ZERO(settings->claim);
	if (err)
		pt_terms_put(&settings->terms, event);
	return err;
}

static void pmuext_pt_event_destroy(struct perf_event *event)
{
	struct pt_event *settings = to_pt_event(event);

	if (settings->terms.lossless)
		pt_wait_forget(event);
	if (!event->parent) {
		pt_terms_put(&settings->terms, event);
		pt_claim_put(settings->claim);
	}
	kfree(settings);
}

static int pmuext_pt_event_init(struct perf_event *event)
{
	struct pt_event *settings;
	int err;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (!pmuext_is_running(&intel_pt_feature))
		return pt_reject(-EBUSY, "busy: the module is still loading");

	settings = kzalloc(sizeof(*settings), GFP_KERNEL_ACCOUNT);
	if (!settings)
		return -ENOMEM;

	err = admit(event, settings);
	if (err) {
		kfree(settings);
		return err;
	}

	settings->ctl = settings->claim->ctl;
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

static const struct attribute_group feature_group = { .attrs = feature_attrs };
static const struct attribute_group *feature_groups[] = {
	&feature_group,
	&pt_flight_group,
	NULL
};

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

static int builtin_type(const struct pmu *ours)
{
	const struct pmu *builtin = pmuext_builtin_pmu(ours, STANDARD_NAME);

	return builtin ? builtin->type : PT_NO_BUILTIN;
}

static int register_pmu(struct pmuext_feature *feature, struct pmu *pmu)
{
	bool name_taken = pmuext_name_is_taken(STANDARD_NAME);

	if (!pt_cpus_cap(PT_CAP_TOPA_OUTPUT))
		return pmuext_unsupported(feature, "this CPU has no ToPA output");

	if (!pt_cpus_cap(PT_CAP_TOPA_MULTIPLE_ENTRIES))
		pmu->capabilities |= PERF_PMU_CAP_AUX_NO_SG;
	pmu->nr_addr_filters = pt_cpus_cap(PT_CAP_NUM_ADDRESS_RANGES);
	pmu->attr_groups = pt_sysfs_groups();

	return pmuext_try(feature, "register its PMU",
			  perf_pmu_register(pmu, name_taken ? SPARE_NAME : STANDARD_NAME, -1));
}

static int intel_pt_feature_start(struct pmuext_feature *feature)
{
	int err;

	err = check_cpu(feature) ?: pmuext_aux_attach(feature);
	if (err)
		return err;

	err = pmuext_try(feature, "prepare its guards", pt_guards_start());
	if (err)
		return err;

	err = pmuext_try(feature, "prepare to probe", pt_probe_start());
	if (err)
		goto stop_guards;

	pt_trace_init();
	err = pt_lossless_start(feature);
	if (err)
		goto stop_probe;

	err = pt_hooks_start(feature);
	if (err)
		goto stop_lossless;

	err = pmuext_try(feature, "follow CPU hotplug", pt_claims_start());
	if (err)
		goto stop_hooks;

	err = register_pmu(feature, &pmuext_pt_pmu);
	if (err)
		goto stop_claims;

	pt_claims_allow(&pmuext_pt_pmu, builtin_type(&pmuext_pt_pmu));
	pt_flight_start();
	return 0;

stop_claims:
	pt_claims_stop();
stop_hooks:
	pt_hooks_stop();
stop_lossless:
	pt_lossless_stop();
stop_probe:
	pt_probe_stop();
stop_guards:
	pt_guards_stop();
	return err;
}

static void intel_pt_feature_stop(void)
{
	pt_flight_stop();
	pmuext_unregister_pmu(&pmuext_pt_pmu);
	pt_claims_stop();
	pt_hooks_stop();
	pt_lossless_stop();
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
