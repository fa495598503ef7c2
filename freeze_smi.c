// SPDX-License-Identifier: GPL-2.0
/* SMIs: the feature's life cycle, and the smm PMU. */
#include <linux/capability.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#include "compat/compat.h"
#include "compat/sleep.h"
#include "numbered_events.h"
#include "perf_context.h"
#include "pmuext.h"
#include "smi/hardware.h"
#include "smi/hold.h"
#include "smi/knob.h"
#include "smi/meter.h"
#include "smi/report.h"
#include "smi/sysfs.h"

static bool enabled = true;
module_param_named(freeze_smi, enabled, bool, 0444);
MODULE_PARM_DESC(freeze_smi, "Verify the freeze of counters in SMM, and measure SMIs (default: on)");

/* None is hidden, so that opening one gives the reason why it cannot work. */
static struct attribute *event_attrs[SMI_NR_EVENTS + 1] = {
	[SMI_COUNT] = PMUEXT_EVENT(smi_count, SMI_COUNT),
	[SMI_CYCLES] = PMUEXT_EVENT(smm_cycles, SMI_CYCLES),
	[SMI_NS] = PMUEXT_EVENT(smm_ns, SMI_NS),
	[SMI_RESIDUAL] = PMUEXT_EVENT(residual_cycles, SMI_RESIDUAL),
	[SMI_INVALID] = PMUEXT_EVENT(invalid_windows, SMI_INVALID),
	[SMI_UNMEASURED] = PMUEXT_EVENT(unmeasured_smis, SMI_UNMEASURED),
};

static const struct attribute_group event_group = {
	.name = "events",
	.attrs = event_attrs,
};

static const struct attribute_group *pmu_groups[] = {
	&pmuext_numbered_format,
	&event_group,
	NULL
};

static const char *name_of(const struct perf_event *event)
{
	return event_attrs[event->attr.config]->name;
}

/* Only Intel's count comes straight from a register. */
static bool is_metered(const struct perf_event *event)
{
	return event->attr.config != SMI_COUNT || smi_hardware.count_is_event;
}

static bool needs_freeze(const struct perf_event *event)
{
	return !smi_hardware.count_is_event ||
	       (event->attr.config != SMI_COUNT && event->attr.config != SMI_INVALID);
}

static int check_attr(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->config >= SMI_NR_EVENTS)
		return smi_reject(-EINVAL, "event: unknown; allowed: 0-%d",
				  SMI_NR_EVENTS - 1);
	if (attr->config1 || attr->config2 || pmuext_later_configs(attr))
		return smi_reject(-EINVAL,
			"config1, config2, " PMUEXT_LATER_CONFIGS ": reserved; allowed: 0");

	/* The perf tool sets the other exclusions unasked, so they are ignored. */
	if (attr->exclude_user || attr->exclude_host || attr->exclude_idle)
		return smi_reject(-EINVAL,
			"exclude_user, exclude_host, exclude_idle: SMIs cannot be filtered");
	if (is_sampling_event(event) || has_branch_stack(event))
		return smi_reject(-EOPNOTSUPP,
			"sampling: not supported; record the tracepoint pmuext:smi");
	return 0;
}

static int check_frozen(const struct perf_event *event)
{
	cpumask_var_t cpus;
	unsigned int thawed;

	if (!smi_knob_get())
		return smi_reject(-EOPNOTSUPP, "%s: freeze_on_smi is 0", name_of(event));

	if (!alloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	cpumask_copy(cpus, event->cpu < 0 ? cpu_online_mask : cpumask_of(event->cpu));
	smi_knob_select(cpus, false);
	thawed = cpumask_first(cpus);
	free_cpumask_var(cpus);

	if (thawed < nr_cpu_ids)
		return smi_reject(-EOPNOTSUPP,
			"%s: CPU %u is not frozen; write 1 to freeze_on_smi",
			name_of(event), thawed);
	return 0;
}

static int check_measurable(const struct perf_event *event)
{
	const char *name = name_of(event);

	if (needs_freeze(event) && smi_hardware.no_durations)
		return smi_reject(-EOPNOTSUPP, "%s: %s", name, smi_hardware.no_durations);

	/* It takes counters from other users, on CPUs where its task never runs. */
	if (!perfmon_capable())
		return smi_reject(-EACCES, "%s: needs CAP_PERFMON", name);
	return needs_freeze(event) ? check_frozen(event) : 0;
}

static void smm_event_destroy(struct perf_event *event)
{
	smi_hold_put(event->pmu_private);
}

static int take_hold(struct perf_event *event)
{
	struct smi_hold *hold;
	int cpu, err;

	hold = smi_hold_get(event->cpu < 0 ? SMI_ALL_CPUS : event->cpu, &cpu);
	if (!IS_ERR(hold)) {
		event->pmu_private = hold;
		event->destroy = smm_event_destroy;
		return 0;
	}

	/* To perf, ENOENT would mean that the event is not ours. */
	err = hold == ERR_PTR(-ENOENT) ? -EOPNOTSUPP : PTR_ERR(hold);
	if (cpu == SMI_ALL_CPUS)
		return smi_reject(err, "%s: cannot start (%pe)", name_of(event), hold);
	if (err == -EBUSY)
		return smi_reject(err, "%s: CPU %d has no free counter", name_of(event), cpu);
	if (IS_ENABLED(CONFIG_PERF_GUEST_MEDIATED_PMU) && hold == ERR_PTR(-EOPNOTSUPP))
		return smi_reject(err, "%s: a guest owns the counters, through the mediated vPMU",
				  name_of(event));
	return smi_reject(err, "%s: the core PMU refuses a counter on CPU %d (%pe)",
			  name_of(event), cpu, hold);
}

static int smm_event_init(struct perf_event *event)
{
	int err;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;

	/*
	 * An inherited event is created under a context's mutex, and must not
	 * fail a fork(). It needs no hold of its own, because it holds its parent.
	 */
	if (event->parent)
		return 0;

	if (!pmuext_is_running(&freeze_smi_feature))
		return smi_reject(-EBUSY, "busy: the module is still loading");

	err = check_attr(event);
	if (!err && is_metered(event))
		err = check_measurable(event);
	if (!err)
		err = pmuext_prepare_context(event);
	if (!err && is_metered(event))
		err = take_hold(event);
	return err;
}

static u64 value_here(const struct perf_event *event)
{
	return is_metered(event) ? smi_meter_total(event->attr.config) : smi_count_here();
}

/*
 * Somebody who did not ask for invalid_windows must still learn that a sum is
 * incomplete. perf's sign for that is less time running than enabled. Only the
 * latter can safely be moved here: the core has yet to add this slice to both.
 */
static void mark_partial(struct perf_event *event)
{
	u64 lost = smi_meter_total(SMI_LOST_NS);

	if (likely(lost == event->hw.last_tag))
		return;

	/* A leader's times stand for its whole group, whose other counts are complete. */
	if (!event->nr_siblings)
		event->total_time_enabled += lost - event->hw.last_tag;
	event->hw.last_tag = lost;
}

static bool can_be_partial(const struct perf_event *event)
{
	return is_metered(event) && event->attr.config <= SMI_NS;
}

/* An NMI can interrupt this and read the event too, as part of a group. */
static void accumulate(struct perf_event *event)
{
	u64 before, now;

	do {
		before = local64_read(&event->hw.prev_count);
		now = value_here(event);
	} while (local64_cmpxchg(&event->hw.prev_count, before, now) != before);

	local64_add(is_metered(event) ? now - before : (u32)(now - before), &event->count);
	if (can_be_partial(event) && !in_nmi())
		mark_partial(event);
}

static void smm_event_read(struct perf_event *event)
{
	if (event->hw.state & PERF_HES_STOPPED)
		return;

	if (is_metered(event))
		smi_meter_update();
	accumulate(event);
}

static void smm_event_start(struct perf_event *event, int flags)
{
	if (!(event->hw.state & PERF_HES_STOPPED))
		return;

	if (is_metered(event)) {
		smi_meter_watch();
		event->hw.last_tag = smi_meter_total(SMI_LOST_NS);
	}
	local64_set(&event->hw.prev_count, value_here(event));
	barrier();
	event->hw.state = 0;
}

static void smm_event_stop(struct perf_event *event, int flags)
{
	if (event->hw.state & PERF_HES_STOPPED || pmuext_stop_is_throttle(flags))
		return;

	if (is_metered(event))
		smi_meter_unwatch();
	accumulate(event);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int smm_event_add(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (flags & PERF_EF_START)
		smm_event_start(event, flags);
	return 0;
}

static void smm_event_del(struct perf_event *event, int flags)
{
	smm_event_stop(event, PERF_EF_UPDATE);
}

static struct pmu smm_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.capabilities = PERF_PMU_CAP_NO_INTERRUPT,
	.attr_groups = pmu_groups,
	.event_init = smm_event_init,
	.add = smm_event_add,
	.del = smm_event_del,
	.start = smm_event_start,
	.stop = smm_event_stop,
	.read = smm_event_read,
};

static void before_sleep(void)
{
	smi_meter_suspend();
	smi_count_suspend();
	smi_knob_suspend();
}

static void after_sleep(void)
{
	smi_knob_resume();
	smi_count_resume();
	smi_meter_resume();
}

PMUEXT_DEFINE_SYSCORE(smi_syscore, before_sleep, after_sleep);

static int freeze_smi_feature_start(struct pmuext_feature *feature)
{
	int err;

	err = smi_hardware_probe(feature);
	if (err)
		return err;

	err = pmuext_try(feature, "register its PMU", perf_pmu_register(&smm_pmu, "smm", -1));
	if (err)
		return err;

	/* Before the holds, so that a new CPU is frozen before it is measured. */
	err = pmuext_try(feature, "set up its knob", smi_knob_start(&smm_pmu));
	if (err)
		goto unregister_pmu;

	err = pmuext_try(feature, "prepare to measure", smi_holds_start());
	if (err)
		goto stop_knob;

	register_syscore(&smi_syscore);
	smi_reports_start();
	return 0;

stop_knob:
	smi_knob_stop();
unregister_pmu:
	pmuext_unregister_pmu(&smm_pmu);
	return err;
}

static void freeze_smi_feature_stop(void)
{
	smi_reports_stop();
	unregister_syscore(&smi_syscore);
	smi_holds_stop();
	smi_knob_stop();
	pmuext_unregister_pmu(&smm_pmu);
}

struct pmuext_feature freeze_smi_feature = {
	.name = "freeze_smi",
	.enabled = &enabled,
	.start = freeze_smi_feature_start,
	.stop = freeze_smi_feature_stop,
	.groups = smi_sysfs_groups,
};
