// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "module.h"
#include "options.h"
#include "report.h"
#include "status.h"
#include "sysfs.h"

#define STATUS_SIZE	400

static struct feature {
	const char *name;
	char status[STATUS_SIZE];
} features[] = {
	{ "pebs_guest" }, { "intel_pt" }, { "freeze_smi" }, { "amd_iommu" },
};

void status_read(void)
{
	for (struct feature *each = features; each < features + ARRAY_SIZE(features); each++)
		if (!sysfs_read(each->status, STATUS_SIZE, PMUEXT_SYSFS "/%s/status", each->name))
			report_fact(each->name, "%s", each->status);
}

const char *status_obstacle(const char *feature)
{
	static char text[2 * STATUS_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		if (strcmp(features[i].name, feature) || !*features[i].status)
			continue;
		snprintf(text, sizeof(text), "%s is %.*s", feature, STATUS_SIZE, features[i].status);
		return strcmp(features[i].status, "active") ? text : NULL;
	}
	return "the module is not loaded";
}

bool status_any_off(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		if (!strncmp(features[i].status, "off", strlen("off")))
			return true;
	return false;
}
