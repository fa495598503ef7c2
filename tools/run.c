// SPDX-License-Identifier: GPL-2.0
/* pmuext run: for one command, the name intel_pt means the module's PMU. */
#include <err.h>
#include <stdlib.h>

#include "child.h"
#include "command.h"
#include "feature.h"
#include "pmu_view.h"
#include "pt_cr3.h"

/* perf, alone among tools, looks for sysfs where this says. */
#define SYSFS_VARIABLE "SYSFS_PATH"

/* An inherited value would lead perf past our view.  An outer run's is no news. */
static void drop_sysfs_variable(const struct pmu_rename *rename, bool quiet)
{
	const char *root = getenv(SYSFS_VARIABLE);

	if (root && !quiet && !pmu_view_shows(root, rename))
		warnx("ignoring " SYSFS_VARIABLE ", where intel_pt is not pmuext's");
	unsetenv(SYSFS_VARIABLE);
}

/* Somebody has to remove the tree, so only here do we outlive the exec. */
static __noreturn void run_with_tree(const struct pmu_rename *rename, char **argv)
{
	struct child child;
	char *root;

	child_prepare(&child);
	root = pmu_view_create(rename);
	if (setenv(SYSFS_VARIABLE, root, 1) || child_start(&child, argv)) {
		warn("cannot start the command");
		pmu_view_remove(root);
		exit(EXIT_FAILURE);
	}
	while (!child_wait(&child, NULL))
		;
	pmu_view_remove(root);
	child_mimic_end(&child);
}

static int run_run(int argc, char **argv)
{
	struct pmu_rename rename = { .alias = "intel_pt" };
	bool quiet = false;
	pid_t traced = 0;
	int option;

	while ((option = next_option(argc, argv)) != -1) {
		if (option == 'q')
			quiet = true;
		else
			traced = parse_pid(optarg);
	}
	if (optind == argc)
		usage_error("a command is missing after", argv[argc - 1]);
	argv += optind;

	rename.pmu = feature_attribute(feature_require("intel_pt"), "pmu");
	if (!rename.pmu)
		errx(EXIT_FAILURE, "cannot read " PMUEXT_SYSFS "/intel_pt/pmu");

	if (traced)
		pt_cr3_fill(argv, traced);
	drop_sysfs_variable(&rename, quiet);
	if (pmu_view_shows("/sys", &rename) || pmu_view_enter(&rename))
		child_exec(argv);
	if (!quiet)
		warnx("without root, only perf will see pmuext's intel_pt; gdb and others get the built-in one");
	run_with_tree(&rename, argv);
}

static const struct option run_options[] = {
	{ "cr3", required_argument, NULL, 'c' },
	{ "quiet", no_argument, NULL, 'q' },
	HELP_OPTION,
	VERSION_OPTION,
	{}
};

const struct command run_command = {
	.name = "run",
	.summary = "run a command for which intel_pt is pmuext's driver",
	.arguments = "[--cr3 PID] [--quiet] [--] COMMAND [ARGUMENT]...",
	.help = "Run COMMAND so that the PMU intel_pt is pmuext's, not the built-in one:\n"
		"\n"
		"  pmuext run -- perf record -e intel_pt//u ls\n"
		"\n"
		"As root, this holds for every program, gdb included, and otherwise for perf\n"
		"alone.  Signals and the exit status are passed on.\n"
		"\n"
		"Options:\n"
		"      --cr3 PID  have the command's intel_pt events trace only that process\n"
		"      --quiet    print errors only\n",
	.options = run_options,
	.run = run_run,
};
