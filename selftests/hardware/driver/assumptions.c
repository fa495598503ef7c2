// SPDX-License-Identifier: GPL-2.0
/* Running the checks of docs/assumptions.md. */
#include "check.h"
#include "cpu.h"
#include "report.h"
#include "status.h"
#include "suite.h"
#include "trial.h"

static const struct check *const groups[] = {
	pebs_checks, pt_control_checks, pt_output_checks, pt_packet_checks, smi_checks,
	iommu_checks, kernel_checks,
};

static unsigned int visit_selected(void (*visit)(const struct check *, FILE *), FILE *out)
{
	unsigned int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		for (const struct check *check = groups[i]; check->name; check++) {
			if (!options_select(check->name))
				continue;
			visit(check, out);
			count++;
		}
	}
	return count;
}

static void list(const struct check *check, FILE *out)
{
	if (out)
		fprintf(out, "%s\n", check->name);
}

unsigned int assumptions_list(FILE *out)
{
	return visit_selected(list, out);
}

static void be_check(const void *argument)
{
	const struct check *check = argument;

	cpu_pin(options.cpu);
	check->run();
	ktap_finish();
}

static void run(const struct check *check, FILE *unused)
{
	const char *obstacle = trial_obstacle() ?: status_obstacle(check->feature);

	if (obstacle)
		report_skip(check->name, "%s", obstacle);
	else
		trial_run(check->name, TRIAL_ALL, be_check, check);
}

void assumptions_run(void)
{
	visit_selected(run, NULL);
}
