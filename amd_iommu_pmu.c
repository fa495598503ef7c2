// SPDX-License-Identifier: GPL-2.0
/* AMD IOMMUs: the feature's life cycle, and a PMU for each. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/acpi.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "compat/compat.h"
#include "compat/pmu_bus.h"
#include "iommu/ivrs.h"
#include "iommu/meter.h"
#include "iommu/owner.h"
#include "iommu/sysfs.h"
#include "perf_context.h"

static bool enabled = true;
module_param_named(amd_iommu, enabled, bool, 0444);
MODULE_PARM_DESC(amd_iommu, "Offer an exact PMU for each AMD IOMMU (default: on)");

/* These change only at load and unload. */
static void *table;
static struct ivrs ivrs;
static LIST_HEAD(units);

static int check_attr(struct perf_event *event)
{
	if (is_sampling_event(event) || has_branch_stack(event))
		return amdvi_reject(-EINVAL, "sampling: an IOMMU can only count");
	if (event->attach_state & PERF_ATTACH_TASK || event->cpu < 0)
		return amdvi_reject(-EINVAL,
			"task: an IOMMU counts for the whole machine; use perf stat -a");
	if (event->attr.config2 || pmuext_later_configs(&event->attr))
		return amdvi_reject(-EINVAL,
			"config2, " PMUEXT_LATER_CONFIGS ": reserved; allowed: 0");
	return 0;
}

static bool may_join(struct perf_event *member, const struct perf_event *event)
{
	return member->pmu == event->pmu || is_software_event(member);
}

static int check_group(struct perf_event *event, unsigned int capacity)
{
	struct perf_event *leader = event->group_leader, *sibling;
	bool mixed;

	if (leader == event)
		return 0;

	mixed = !may_join(leader, event);
	for_each_sibling_event(sibling, leader)
		mixed |= !may_join(sibling, event);
	if (mixed)
		return amdvi_reject(-EINVAL, "group: has an event of another PMU");

	if (amdvi_group_size(leader, event->pmu, true) >= capacity)
		return amdvi_reject(-EINVAL,
			"group: can never fit, since %s has %u counters",
			event->pmu->name, capacity);
	return 0;
}

static int check_counters(struct amdvi_unit *unit, struct perf_event *event)
{
	unsigned int capacity;

	amdvi_read_locks(&unit->hardware);
	capacity = unit->mode->capacity(unit);
	if (!capacity)
		return amdvi_reject(-EBUSY, "busy: %s: every bank of counters is locked",
				    unit->own.name);
	return check_group(event, capacity);
}

/* For a sibling, perf holds the mutex of the leader's context. */
static int amdvi_event_init(struct perf_event *event)
{
	const u64 words[] = { event->attr.config, event->attr.config1 };
	struct amdvi_unit *unit = amdvi_unit_of(event->pmu);
	struct amdvi_config config;
	const char *why;
	int err;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (!pmuext_is_running(&amd_iommu_feature))
		return amdvi_reject(-EBUSY, "busy: the module is still loading");

	/* perf would refuse these too, but only after a user's event had taken a counter. */
	if (event_has_any_exclude_flag(event))
		return -EINVAL;

	why = amdvi_config_parse(&config, words, unit->hardware.pasid_bits);
	if (why)
		return amdvi_reject(-EINVAL, "%s", why);

	err = check_attr(event) ?: check_counters(unit, event);
	if (err)
		return err;

	event->cpu = READ_ONCE(unit->cpu);
	return amdvi_meter_open(event, &config);
}

/* perf tries again with the new type, so events of both names take turns together. */
static int amdvi_alias_event_init(struct perf_event *event)
{
	if (event->attr.type == event->pmu->type)
		event->attr.type = amdvi_unit_of(event->pmu)->own.pmu.type;
	return -ENOENT;
}

/* perf stops a scheduled event only to throttle it, or to change its period. */
static void amdvi_event_leave(struct perf_event *event, int flags)
{
}

/* It has to exist for perf to call amdvi_pmu_enable(). */
static void amdvi_pmu_disable(struct pmu *pmu)
{
}

static const struct pmu own_template = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_invalid_context,
	.capabilities = PERF_PMU_CAP_NO_EXCLUDE,
	.attr_groups = amdvi_own_groups,
	.event_init = amdvi_event_init,
	.pmu_disable = amdvi_pmu_disable,
	.pmu_enable = amdvi_pmu_enable,
	.add = amdvi_event_add,
	.del = amdvi_event_del,
	.start = amdvi_event_leave,
	.stop = amdvi_event_leave,
	.read = amdvi_event_read,
};

static const struct pmu alias_template = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_invalid_context,
	.attr_groups = amdvi_alias_groups,
	.event_init = amdvi_alias_event_init,
};

static void prepare_pmu(struct amdvi_pmu *pmu, struct amdvi_unit *unit,
			const struct pmu *template, const char *stem)
{
	pmu->pmu = *template;
	pmu->unit = unit;
	snprintf(pmu->name, sizeof(pmu->name), "%s_%u", stem, unit->number);
}

static int share_or_take_name(struct amdvi_unit *unit)
{
	const struct pmu *builtin = pmuext_builtin_pmu(&unit->own.pmu, unit->alias.name);

	if (!builtin)
		return perf_pmu_register(&unit->alias.pmu, unit->alias.name, -1);

	amdvi_share(unit, builtin->type);
	return 0;
}

static int register_pmus(struct amdvi_unit *unit)
{
	int err;

	prepare_pmu(&unit->own, unit, &own_template, "amdvi");
	prepare_pmu(&unit->alias, unit, &alias_template, "amd_iommu");

	err = perf_pmu_register(&unit->own.pmu, unit->own.name, -1);
	if (err)
		return err;

	err = share_or_take_name(unit);
	if (err)
		perf_pmu_unregister(&unit->own.pmu);
	return err;
}

static void close_unit(struct amdvi_unit *unit)
{
	amdvi_hardware_close(&unit->hardware);

	/* An older perf can find a PMU until the very last step of unregistering it. */
	synchronize_rcu();
	kfree(unit);
}

/* Returns why that IOMMU gets no PMU, or NULL. */
static const char *add_unit(unsigned int number)
{
	struct amdvi_unit *unit = kzalloc(sizeof(*unit), GFP_KERNEL);
	const char *why;

	if (!unit)
		return "there is no memory for it";

	unit->number = number;
	unit->ivrs = &ivrs;
	unit->mode = &amdvi_direct_mode;
	amdvi_meters_init(unit);

	why = amdvi_hardware_open(&unit->hardware, ivrs.iommus[number]);
	if (why) {
		kfree(unit);
		return why;
	}

	if (register_pmus(unit)) {
		close_unit(unit);
		return "its PMU cannot be registered";
	}
	list_add_tail(&unit->node, &units);
	return NULL;
}

static void remove_units(void)
{
	struct amdvi_unit *unit, *next;

	list_for_each_entry_safe(unit, next, &units, node) {
		amdvi_meters_stop(unit);
		if (unit->mode == &amdvi_direct_mode)
			perf_pmu_unregister(&unit->alias.pmu);
		pmuext_unregister_pmu(&unit->own.pmu);
		list_del(&unit->node);
		close_unit(unit);
	}
}

static int add_units(struct pmuext_feature *feature)
{
	const char *why = NULL;
	unsigned int number;

	if (!ivrs.nr_iommus)
		return pmuext_unsupported(feature, "no AMD IOMMU: the IVRS table lists none");

	for (number = 0; number < ivrs.nr_iommus; number++) {
		why = add_unit(number);
		if (why)
			pr_info("%s: IOMMU %u has no PMU: %s\n", feature->name, number, why);
	}
	return list_empty(&units) ?
	       pmuext_unsupported(feature, "IOMMU %u: %s", number - 1, why) : 0;
}

/* A copy, so that what has been checked cannot change. */
static int read_table(struct pmuext_feature *feature)
{
	struct acpi_table_header *firmware;
	u32 length;

	if (acpi_disabled || ACPI_FAILURE(acpi_get_table(ACPI_SIG_IVRS, 0, &firmware)))
		return pmuext_unsupported(feature, "no AMD IOMMU: ACPI has no IVRS table");

	length = firmware->length;
	table = kmemdup(firmware, length, GFP_KERNEL | __GFP_NOWARN);
	acpi_put_table(firmware);
	if (!table)
		return pmuext_unsupported(feature, "no memory for an IVRS table of %u bytes",
					  length);

	if (ivrs_open(&ivrs, table, length))
		return 0;

	kfree(table);
	return pmuext_unsupported(feature, "the IVRS table is damaged at offset %u: %s",
				  ivrs.damage_offset, ivrs.damage);
}

static int amd_iommu_feature_start(struct pmuext_feature *feature)
{
	int err;

	err = read_table(feature);
	if (err)
		return err;

	err = add_units(feature);
	if (err)
		goto free_table;

	err = pmuext_try(feature, "follow CPU hotplug", amdvi_owners_start(&units));
	if (!err)
		return 0;

	remove_units();
free_table:
	kfree(table);
	return err;
}

static void amd_iommu_feature_stop(void)
{
	amdvi_owners_stop();
	remove_units();
	kfree(table);
}

static struct attribute *amd_iommu_attrs[] = {
	&pmuext_last_rejection_attr.attr,
	NULL
};
ATTRIBUTE_GROUPS(amd_iommu);

struct pmuext_feature amd_iommu_feature = {
	.name = "amd_iommu",
	.enabled = &enabled,
	.start = amd_iommu_feature_start,
	.stop = amd_iommu_feature_stop,
	.groups = amd_iommu_groups,
};
