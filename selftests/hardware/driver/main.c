// SPDX-License-Identifier: GPL-2.0
/*
 * pmuext-test-hardware: the checks and selftests that are safe on a real machine.
 *
 * One process runs the tests, and its parent waits.  If either is killed, the other
 * still puts the machine back.
 */
#include <err.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "facts.h"
#include "kernel_log.h"
#include "loader.h"
#include "options.h"
#include "report.h"
#include "state.h"
#include "status.h"
#include "suite.h"
#include "trial.h"

#define SYSTEM_PATH	"/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

static void validate_patterns(void)
{
	char **all = options.patterns;

	for (char **pattern = all; *pattern; pattern++) {
		options.patterns = (char *[]){ *pattern, NULL };
		if (!assumptions_list(NULL) && !selftests_list(NULL))
			errx(EXIT_TROUBLE, "no test is called '%s'; see --list", *pattern);
	}
	options.patterns = all;
}

static int list(void)
{
	assumptions_list(stdout);
	selftests_list(stdout);
	if (ferror(stdout) | fflush(stdout))
		err(EXIT_TROUBLE, "cannot write the list");
	return EXIT_SUCCESS;
}

/* After a plain su, modprobe is not in PATH. */
static void set_environment(void)
{
	char *path;

	if (asprintf(&path, "%s:" SYSTEM_PATH, getenv("PATH") ?: "/bin") < 0 ||
	    setenv("PATH", path, 1) || setenv("LC_ALL", "C", 1) || unsetenv("TMPDIR"))
		err(EXIT_TROUBLE, "setting the environment");
	free(path);
}

static void be_loader(const void *unused)
{
	loader_load();
	ktap_result(true, "the module loads");
	ktap_finish();
}

static void restore(void)
{
	const char *left;

	report_begin("restore");
	left = state_restore();
	if (left)
		report_detail("%s", left);
	report_result("restore", !kernel_log_complains() && !left);
}

static int run_tests(void)
{
	facts_of_run();
	facts_of_machine();
	kernel_log_open();
	if (state_had_pmuext())
		report_skip("load", "pmuext is loaded already, and is tested as it is");
	else
		trial_run("load", TRIAL_FAILURES, be_loader, NULL);
	status_read();
	facts_of_module();

	assumptions_run();
	state_restore();
	selftests_run();
	restore();
	return report_close();
}

/* Passes an interruption on.  The pause only bounds the race of a signal with the wait. */
static int wait_for(pid_t worker)
{
	int status;

	while (!waitpid(worker, &status, WNOHANG)) {
		if (interruption)
			kill(worker, SIGTERM);
		usleep(100000);
	}
	return status;
}

static int guard(pid_t worker)
{
	int status = wait_for(worker);

	if (WIFSIGNALED(status) || WEXITSTATUS(status) == EXIT_TROUBLE) {
		const char *left = state_restore();

		warnx("the run is incomplete; %s", left ?: "the machine is as it was found");
		status = W_EXITCODE(EXIT_TROUBLE, 0);
	}
	state_unlock();
	if (!interruption)
		return WEXITSTATUS(status);
	signal(interruption, SIG_DFL);
	raise(interruption);
	return EXIT_TROUBLE;
}

static int work(pid_t guardian)
{
	int status;

	prctl(PR_SET_PDEATHSIG, SIGTERM);
	status = run_tests();
	if (getppid() != guardian)
		state_unlock();
	return interruption && !status ? EXIT_FAILURE : status;
}

int main(int argc, char **argv)
{
	pid_t guardian = getpid(), worker;

	options_parse(argc, argv);
	validate_patterns();
	if (options.list)
		return list();
	if (geteuid())
		errx(EXIT_TROUBLE, "it loads a module and opens CPU-wide events, so run it as root");

	set_environment();
	child_catch_signals();
	state_lock();
	state_remember();
	worker = fork();
	if (worker < 0) {
		warn("cannot start");
		state_unlock();
		return EXIT_TROUBLE;
	}
	if (worker)
		return guard(worker);
	report_open();
	return work(guardian);
}
