// SPDX-License-Identifier: GPL-2.0
/* Why this machine's IOMMUs may have no PMU. */
#include <stdio.h>
#include <string.h>

#include "feature.h"
#include "iommu_pmu.h"
#include "util.h"

#define ACPI_TABLES	"/sys/firmware/acpi/tables"
#define IOMMU_CLASS	"/sys/class/iommu"

#define UPDATE_FIRMWARE	"Update the machine's firmware."

static const struct {
	/* What the module's reason contains. */
	const char *words;
	const char *id, *problem, *remedy;
} causes[] = {
	{
		"no AMD IOMMU", "no_iommu", "The firmware describes no AMD IOMMU.",
		"On a physical AMD machine, turn on IOMMU or AMD-Vi in the firmware's settings.",
	}, {
		"not turned it on", "iommu_off", "The kernel does not use the AMD IOMMU.",
		"Boot without amd_iommu=off and iommu=off, or look for AMD-Vi in dmesg.",
	}, {
		"no performance counters", "no_counters", "This IOMMU has no counters.",
		"Use a physical machine whose IOMMU has them: dmesg shows its feature PC.",
	}, {
		"is damaged", "bad_ivrs", "The firmware's table of IOMMUs is damaged.",
		UPDATE_FIRMWARE,
	}, {
		"its PCI function", "bad_ivrs",
		"The firmware's table of IOMMUs does not match the machine.", UPDATE_FIRMWARE,
	},
};

/* In the module's words, so that they find the same advice. */
static void predict(struct feature *feature)
{
	if (sysfs_exists(IOMMU_CLASS "/ivhd0"))
		return;
	feature_rule_out(feature, sysfs_exists(ACPI_TABLES "/IVRS") ?
			 "there is an AMD IOMMU, but the kernel has not turned it on" :
			 "no AMD IOMMU: ACPI has no IVRS table");
}

static void advise_on_reason(struct feature *feature)
{
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (strstr(feature->reason, causes[i].words))
			advise(&feature->advice, causes[i].id, causes[i].problem, causes[i].remedy);
}

/* A PMU has the number of its IOMMU. */
static void advise_on_missing_pmus(struct feature *feature)
{
	const char *missing = NULL;
	unsigned int number;

	for (char **name = sysfs_list(IOMMU_CLASS); name && *name; name++)
		if (sscanf(*name, "ivhd%u", &number) == 1 &&
		    !sysfs_exists(xasprintf(PMU_SYSFS "/" IOMMU_PMU_PREFIX "%u", number)))
			missing = list_append(missing, *name);
	if (missing)
		advise(&feature->advice, "missing_pmu",
		       xasprintf("There is no PMU for %s.", missing),
		       "Look for pmuext in dmesg, which has the reason.");
}

void advise_amd_iommu(struct feature *feature, const struct host *host)
{
	(void)host;
	predict(feature);
	if (feature->state == FEATURE_UNSUPPORTED && feature->reason)
		advise_on_reason(feature);
	advise_on_refusal(feature);
	if (feature->state == FEATURE_ACTIVE)
		advise_on_missing_pmus(feature);
}
