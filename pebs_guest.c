// SPDX-License-Identifier: GPL-2.0
/* Guest PEBS: the feature's life cycle, its mode, and the pebs_guest PMU. */
#include <linux/capability.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/string.h>
#include <linux/string_helpers.h>

#include "compat/compat.h"
#include "compat/x86_perf.h"
#include "deferred.h"
#include "numbered_events.h"
#include "pebs/dedicate.h"
#include "pebs/entry.h"
#include "pebs/exit.h"
#include "pebs/kvm.h"
#include "pebs/mediated.h"
#include "pebs/pinned/pinned.h"
#include "pebs/stats.h"
#include "perf_context.h"
#include "pmuext.h"

static bool enabled = true;
module_param_named(pebs_guest, enabled, bool, 0444);
MODULE_PARM_DESC(pebs_guest, "Keep KVM guests' PEBS events on the counters they chose (default: on)");

static struct attribute *event_attrs[] = {
	PMUEXT_EVENT(wanted, PEBS_ENTRIES + PEBS_WANTED),
	PMUEXT_EVENT(active, PEBS_ENTRIES + PEBS_ACTIVE),
	PMUEXT_EVENT(lost_cross_mapped, PEBS_ENTRIES + PEBS_LOST_CROSS_MAPPED),
	PMUEXT_EVENT(lost_host_pebs, PEBS_ENTRIES + PEBS_LOST_HOST_PEBS),
	PMUEXT_EVENT(lost_unscheduled, PEBS_ENTRIES + PEBS_LOST_UNSCHEDULED),
	PMUEXT_EVENT(lost_no_event, PEBS_ENTRIES + PEBS_LOST_NO_EVENT),
	PMUEXT_EVENT(lost_unsupported, PEBS_ENTRIES + PEBS_LOST_UNSUPPORTED),
	PMUEXT_EVENT(lost_unsafe_memory, PEBS_ENTRIES + PEBS_LOST_UNSAFE_MEMORY),

	PMUEXT_EVENT(wanted_ns, PEBS_TIME + PEBS_WANTED),
	PMUEXT_EVENT(active_ns, PEBS_TIME + PEBS_ACTIVE),
	PMUEXT_EVENT(lost_cross_mapped_ns, PEBS_TIME + PEBS_LOST_CROSS_MAPPED),
	PMUEXT_EVENT(lost_host_pebs_ns, PEBS_TIME + PEBS_LOST_HOST_PEBS),
	PMUEXT_EVENT(lost_unscheduled_ns, PEBS_TIME + PEBS_LOST_UNSCHEDULED),
	PMUEXT_EVENT(lost_no_event_ns, PEBS_TIME + PEBS_LOST_NO_EVENT),
	PMUEXT_EVENT(lost_unsupported_ns, PEBS_TIME + PEBS_LOST_UNSUPPORTED),
	PMUEXT_EVENT(lost_unsafe_memory_ns, PEBS_TIME + PEBS_LOST_UNSAFE_MEMORY),

	PMUEXT_EVENT(placed, PEBS_DECISIONS + PEBS_PLACED),
	PMUEXT_EVENT(host_moved, PEBS_DECISIONS + PEBS_HOST_MOVED),
	PMUEXT_EVENT(yield_pinned, PEBS_DECISIONS + PEBS_YIELD_PINNED),
	PMUEXT_EVENT(yield_slice, PEBS_DECISIONS + PEBS_YIELD_SLICE),
	PMUEXT_EVENT(host_deferred, PEBS_DECISIONS + PEBS_HOST_DEFERRED),
	PMUEXT_EVENT(constraint_empty, PEBS_DECISIONS + PEBS_CONSTRAINT_EMPTY),
	NULL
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

static void stop_counting(struct pmuext_deferred *unused)
{
	pebs_entry_put();
}

static void stop_timing(struct pmuext_deferred *unused)
{
	pebs_exit_put();
	pebs_entry_put();
}

/* perf can destroy an event under a context's mutex, which is no place to unhook. */
static struct pmuext_deferred end_of_counting = { stop_counting };
static struct pmuext_deferred end_of_timing = { stop_timing };

static void pebs_guest_event_destroy(struct perf_event *event)
{
	fput(event->pmu_private);
}

/* Entries first, so that no exit ends a stay from before they were counted. */
static int get_hooks(bool timed)
{
	int err = pebs_entry_get();

	if (err || !timed)
		return err;

	err = pebs_exit_get();
	if (err)
		pebs_entry_put();
	return err;
}

static int start_watching(struct perf_event *event)
{
	bool timed = pebs_stats_is_time(event->attr.config);
	struct pmuext_deferred *end = timed ? &end_of_timing : &end_of_counting;
	struct file *file;
	int err;

	err = get_hooks(timed);
	if (err)
		return err;

	file = pmuext_defer(end);
	if (IS_ERR(file)) {
		end->run(end);
		return PTR_ERR(file);
	}
	event->pmu_private = file;
	event->destroy = pebs_guest_event_destroy;
	return 0;
}

static int pebs_guest_event_init(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type != event->pmu->type)
		return -ENOENT;
	if (!pmuext_is_running(&pebs_guest_feature))
		return -EBUSY;
	if (is_sampling_event(event) || has_branch_stack(event))
		return -EOPNOTSUPP;
	if (!pebs_stats_has_event(attr->config) || attr->config1 || attr->config2 ||
	    pmuext_later_configs(attr))
		return -EINVAL;

	/*
	 * A VM entry is the host kernel's work, and the causes tell of other
	 * users' events. perf checks the right to see the kernel only for an
	 * event that includes it, so there can be no other kind. The perf tool
	 * excludes the kernel when it is refused, and should be refused again.
	 */
	if (attr->exclude_kernel)
		return perfmon_capable() ? -EINVAL : -EACCES;

	/*
	 * An inherited event is created under a context's mutex. It needs no
	 * reference of its own, because it holds its parent.
	 */
	if (event->parent)
		return 0;

	return pmuext_prepare_context(event) ?: start_watching(event);
}

/* An NMI can interrupt this and read the event too, as part of a group. */
static void pebs_guest_read(struct perf_event *event)
{
	u64 before, now;

	if (event->hw.state & PERF_HES_STOPPED)
		return;

	do {
		before = local64_read(&event->hw.prev_count);
		now = pebs_stats_read(event->attr.config);
	} while (local64_cmpxchg(&event->hw.prev_count, before, now) != before);

	local64_add(now - before, &event->count);
}

static void pebs_guest_start(struct perf_event *event, int flags)
{
	if (!(event->hw.state & PERF_HES_STOPPED))
		return;

	local64_set(&event->hw.prev_count, pebs_stats_read(event->attr.config));
	barrier();
	event->hw.state = 0;
}

static void pebs_guest_stop(struct perf_event *event, int flags)
{
	if (pmuext_stop_is_throttle(flags))
		return;

	pebs_guest_read(event);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int pebs_guest_add(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (flags & PERF_EF_START)
		pebs_guest_start(event, flags);
	return 0;
}

static void pebs_guest_del(struct perf_event *event, int flags)
{
	pebs_guest_stop(event, PERF_EF_UPDATE);
}

/*
 * No PERF_PMU_CAP_NO_EXCLUDE: perf stat sets exclude_guest by default, and what
 * we count happens in the host.
 */
static struct pmu pebs_guest_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.capabilities = PERF_PMU_CAP_NO_INTERRUPT,
	.attr_groups = pmu_groups,
	.event_init = pebs_guest_event_init,
	.add = pebs_guest_add,
	.del = pebs_guest_del,
	.start = pebs_guest_start,
	.stop = pebs_guest_stop,
	.read = pebs_guest_read,
};

static const char *const mode_names[] = {
	[false] = "observe",
	[true] = "dedicate",
};

static ssize_t mode_show(struct kobject *kobj, struct kobj_attribute *attr,
			 char *buf)
{
	return sysfs_emit(buf, "%s\n", mode_names[pebs_dedicate_is_on()]);
}

static ssize_t mode_store(struct kobject *kobj, struct kobj_attribute *attr,
			  const char *buf, size_t count)
{
	char word[16];
	int mode;

	if (strscpy(word, buf, sizeof(word)) != count)
		return -EINVAL;

	string_lower(word, word);
	mode = sysfs_match_string(mode_names, word);
	if (mode < 0)
		return mode;

	pebs_dedicate_set(mode);
	return count;
}

static struct kobj_attribute mode_attr = __ATTR_RW(mode);

static struct attribute *feature_attrs[] = {
	&mode_attr.attr,
	NULL
};

static const struct attribute_group feature_group = {
	.attrs = feature_attrs,
};

/* The second is pinned_group, where it applies. Not every kernel can hide a directory. */
static const struct attribute_group *feature_groups[] = { &feature_group, NULL, NULL };

static int check_cpu(struct pmuext_feature *feature)
{
	struct x86_pmu_capability pmu;

	if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL)
		return pmuext_unsupported(feature, "not an Intel CPU");

	/* Before asking for the capabilities, which warns on these. */
	if (boot_cpu_has(X86_FEATURE_HYBRID_CPU))
		return pmuext_unsupported(feature,
			"KVM gives guests no PMU on a hybrid CPU");

	if (x86_perf_has_arch_pebs())
		return pmuext_unsupported(feature,
			"this CPU has architectural PEBS, which KVM gives to no guest");

	x86_perf_capability(&pmu);
	if (!boot_cpu_has(X86_FEATURE_PEBS) || !pmu.version)
		return pmuext_unsupported(feature, "this CPU has no PEBS");

	if (!pmu.pebs_ept)
		return pinned_choose(feature);

	/*
	 * A lower version on such a model is a virtual PMU. The kernel takes
	 * its PEBS to leak into guests, and turns it off at every VM entry.
	 */
	if (pmu.version < 5)
		return pmuext_unsupported(feature,
			"this kernel offers guests no PEBS on this CPU");
	return 0;
}

static int pebs_guest_feature_start(struct pmuext_feature *feature)
{
	int err;

	err = check_cpu(feature);
	if (err)
		return err;

	err = x86_perf_attach(feature);
	if (err)
		return err;

	err = pebs_kvm_start(feature);
	if (err)
		return err;

	/* This arms nothing, so every check precedes the first change. */
	err = pebs_entry_start(feature);
	if (err)
		goto stop_kvm;

	err = pebs_exit_start(feature);
	if (err)
		goto stop_entry;

	err = pebs_dedicate_start(feature);
	if (err)
		goto stop_exit;

	err = pinned_start(feature);
	if (err)
		goto stop_dedicate;

	err = pebs_mediated_start(feature);
	if (err)
		goto stop_pinned;

	err = pmuext_try(feature, "register its PMU",
			 perf_pmu_register(&pebs_guest_pmu, feature->name, -1));
	if (err)
		goto stop_mediated;

	if (pinned_mode)
		feature_groups[1] = &pinned_group;
	pebs_dedicate_set(true);
	return 0;

stop_mediated:
	pebs_mediated_stop();
stop_pinned:
	pinned_stop();
stop_dedicate:
	pebs_dedicate_stop();
stop_exit:
	pebs_exit_stop();
stop_entry:
	pebs_entry_stop();
stop_kvm:
	pebs_kvm_stop();
	return err;
}

static void pebs_guest_feature_stop(void)
{
	pmuext_unregister_pmu(&pebs_guest_pmu);
	pebs_mediated_stop();
	pinned_stop();
	pebs_dedicate_stop();
	pebs_exit_stop();
	pebs_entry_stop();
	pebs_kvm_stop();
}

struct pmuext_feature pebs_guest_feature = {
	.name = "pebs_guest",
	.enabled = &enabled,
	.start = pebs_guest_feature_start,
	.stop = pebs_guest_feature_stop,
	.groups = feature_groups,
};
