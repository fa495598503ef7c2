/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Views of sysfs in which one PMU goes by another's name.  Tools find a PMU by
 * its link in bus/event_source/devices, so only that directory is replaced.
 */
#ifndef TOOLS_PMU_VIEW_H
#define TOOLS_PMU_VIEW_H

#include <stdbool.h>

/*
 * In a view, @pmu is listed as @alias and only so, since perf also looks PMUs
 * up by their type.  The PMU that had that name is not listed.
 */
struct pmu_rename {
	const char *pmu;
	const char *alias;
};

/* Whether the alias means that PMU in the sysfs at @root. */
bool pmu_view_shows(const char *root, const struct pmu_rename *rename);

/*
 * Moves this process to a mount namespace whose /sys is the view.  Returns
 * false, with nothing changed, if it lacks the privilege; other errors exit.
 */
bool pmu_view_enter(const struct pmu_rename *rename);

/*
 * Builds the view as a tree of links in a new temporary directory, and returns
 * its absolute path.  An error exits, and leaves nothing behind.
 */
char *pmu_view_create(const struct pmu_rename *rename);
void pmu_view_remove(const char *root);

#endif
