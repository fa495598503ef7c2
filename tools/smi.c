// SPDX-License-Identifier: GPL-2.0
/* pmuext smi: how often firmware took each CPU, and for how long. */
#include <err.h>
#include <stdlib.h>

#include "child.h"
#include "command.h"
#include "smi_report.h"

/* A ring holds some 680 records, so this keeps up with 6,800 a second. */
static const struct timespec collection_interval = { .tv_nsec = 100000000 };

static void watch_command(struct smi_watch *watch, struct child *child, char **argv)
{
	child_launch(child, argv);
	while (!child_wait(child, &collection_interval))
		smi_watch_collect(watch);
}

static void watch_until_told(struct smi_watch *watch)
{
	sigset_t endings;

	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigprocmask(SIG_BLOCK, &endings, NULL);
	warnx("watching for SMIs until Ctrl-C");
	while (sigtimedwait(&endings, NULL, &collection_interval) < 0)
		smi_watch_collect(watch);
}

static int run_smi(int argc, char **argv)
{
	void (*report)(const struct smi_cpu *cpus) = smi_print_text;
	struct smi_watch watch = {};
	struct child child;
	bool has_command;

	while (next_option(argc, argv) == 'j')
		report = smi_write_json;
	has_command = optind < argc;

	smi_watch_start(&watch);
	if (has_command)
		watch_command(&watch, &child, argv + optind);
	else
		watch_until_told(&watch);
	smi_watch_stop(&watch);

	report(watch.cpus);
	if (has_command)
		child_mimic_end(&child);
	return EXIT_SUCCESS;
}

static const struct option smi_options[] = {
	{ "json", no_argument, NULL, 'j' },
	HELP_OPTION,
	VERSION_OPTION,
	{}
};

const struct command smi_command = {
	.name = "smi",
	.summary = "count and time the SMIs on each CPU",
	.arguments = "[--json] [[--] COMMAND [ARGUMENT]...]",
	.help = "Show each CPU's SMIs: their count, their total and longest duration, and a\n"
		"histogram.  All CPUs are watched while COMMAND runs, or else until Ctrl-C:\n"
		"\n"
		"  pmuext smi -- sleep 10\n"
		"\n"
		"It needs root, keeps no CPU busy and never changes freeze_on_smi.  Where SMIs\n"
		"cannot be timed, it counts them and says why.  Signals and the exit status are\n"
		"passed on.\n"
		"\n"
		"Options:\n"
		"      --json     print one line of JSON\n",
	.options = smi_options,
	.run = run_smi,
};
