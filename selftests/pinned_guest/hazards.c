// SPDX-License-Identifier: GPL-2.0
/*
 * A guest samples on a CPU whose PEBS cannot bear an EPT violation, while its
 * mappings are taken away.  The model ends the run if a record meets the change.
 *
 *	hazards [NAME]...	runs these, or all
 *	hazards --unmapping	names those that the model cannot bear unguarded
 */
#include <stdio.h>
#include <string.h>

#include "hazard.h"
#include "machine.h"
#include "pinned.h"

#define MAX_HAZARDS	64

static const struct hazard *known[MAX_HAZARDS];
static int nr_known;

static void learn(const struct hazard *hazard)
{
	for (; hazard->name; hazard++) {
		if (nr_known == MAX_HAZARDS)
			ktap_bail("there is room for only %d hazards", MAX_HAZARDS);
		known[nr_known++] = hazard;
	}
}

static const struct hazard *find(const char *name)
{
	for (int i = 0; i < nr_known; i++)
		if (!strcmp(known[i]->name, name))
			return known[i];
	ktap_bail("no hazard is called %s", name);
}

static int name_unmapping(void)
{
	for (int i = 0; i < nr_known; i++)
		if (!known[i]->leaves_ept)
			puts(known[i]->name);
	return 0;
}

int main(int argc, char **argv)
{
	int count, err;

	learn(mm_hazards);
	learn(kvm_hazards);
	if (argc == 2 && !strcmp(argv[1], "--unmapping"))
		return name_unmapping();
	if (!machine_present())
		ktap_skip_all("a failure could hang real hardware");

	pmuext_require_absent();
	pinned_load();
	err = pinned_allow(getpid());
	if (err)
		ktap_bail("allowing this process: %s", strerror(-err));

	count = argc > 1 ? argc - 1 : nr_known;
	ktap_plan(count * HAZARD_RESULTS);
	for (int i = 0; i < count; i++)
		hazard_run(argc > 1 ? find(argv[i + 1]) : known[i]);
	ktap_finish();
}
