// SPDX-License-Identifier: GPL-2.0
/* Running those of the project's selftests that suit a real machine. */
#include <libgen.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "loader.h"
#include "module.h"
#include "options.h"
#include "report.h"
#include "state.h"
#include "status.h"
#include "suite.h"
#include "trial.h"

static const struct selftest {
	const char *name;
	const char *exclusion;
	/* If set, it loads the module itself and needs this to be active. */
	const char *feature;
	bool needs_command;
} selftests[] = {
#include "plan.inc"
};

unsigned int selftests_list(FILE *out)
{
	unsigned int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(selftests); i++) {
		const struct selftest *test = &selftests[i];

		if (!options_select(test->name))
			continue;
		count++;
		if (out)
			fprintf(out, "%s%s%s\n", test->name, test->exclusion ? ": " : "",
				test->exclusion ?: "");
	}
	return count;
}

static bool is_in_tmp(const char *path)
{
	return path && !strncmp(path, "/tmp/", strlen("/tmp/"));
}

/* Its mounts then end with it, and so do its files, unless it lives in /tmp itself. */
static void isolate(const char *program)
{
	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL))
		ktap_skip_all("it cannot have mounts of its own: %m");
	if (is_in_tmp(program) || is_in_tmp(options.module) || is_in_tmp(options.command))
		return;
	if (mount("tmpfs", "/tmp", "tmpfs", 0, NULL))
		ktap_skip_all("it cannot have a temporary directory of its own: %m");
}

static void find_command(void)
{
	char *path;

	if (!options.command) {
		if (system("command -v pmuext >/dev/null"))
			ktap_skip_all("the command pmuext is not in PATH");
		return;
	}
	if (asprintf(&path, "%s:%s", dirname(strdupa(options.command)), getenv("PATH")) < 0 ||
	    setenv("PATH", path, 1))
		ktap_bail("out of memory");
}

static void be_selftest(const void *argument)
{
	const struct selftest *test = argument;
	char *program, *self = realpath("/proc/self/exe", NULL);

	if (!self || asprintf(&program, "%s/selftests/%s", dirname(self), test->name) < 0)
		ktap_bail("finding the selftests: %m");
	isolate(program);
	if (test->needs_command)
		find_command();
	if (test->feature)
		loader_export();
	if (!chdir(dirname(strdupa(program))))
		execl(program, program, NULL);
	ktap_bail("it cannot be run: %m");
}

static const char *obstacle_to_loading(const char *feature)
{
	if (status_obstacle(feature))
		return status_obstacle(feature);
	if (module_is_loaded("pmuext"))
		return "it loads and unloads pmuext, which is loaded already";
	if (status_any_off())
		return "it would load pmuext with a feature that is now off";
	return NULL;
}

static void run(const struct selftest *test)
{
	const char *obstacle = trial_obstacle();

	if (!obstacle && test->feature)
		obstacle = obstacle_to_loading(test->feature);
	if (obstacle) {
		report_skip(test->name, "%s", obstacle);
		return;
	}
	trial_run(test->name, TRIAL_FAILURES, be_selftest, test);
	state_restore();
}

void selftests_run(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(selftests); i++)
		if (options_select(selftests[i].name) && !selftests[i].exclusion)
			run(&selftests[i]);
	for (size_t i = 0; i < ARRAY_SIZE(selftests); i++)
		if (options_select(selftests[i].name) && selftests[i].exclusion)
			report_exclusion(selftests[i].name, selftests[i].exclusion);
}
