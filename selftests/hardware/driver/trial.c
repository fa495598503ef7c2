// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/wait.h>

#include "child.h"
#include "kernel_log.h"
#include "report.h"
#include "trial.h"

#define KSFT_SKIP	4
#define SKIP		" # SKIP"
#define SKIP_ALL	"1..0" SKIP " "

struct tally {
	unsigned int passed, failed;
	const char *skip_reason;
};

static const char *kernel_trouble;

const char *trial_obstacle(void)
{
	return interruption ? "the run was interrupted" : kernel_trouble;
}

static bool starts(const char *line, const char *prefix)
{
	return !strncmp(line, prefix, strlen(prefix));
}

/* Of a part that was skipped, as "ok 1 CLAIM - REASON # SKIP". */
static const char *reason_of(char *line)
{
	const char *dash = strstr(line, " - ");

	*strstr(line, SKIP) = '\0';
	return dash ? dash + strlen(" - ") : "it skipped each of its checks";
}

static struct tally read_ktap(char *output, enum trial_detail detail)
{
	struct tally tally = {};
	char *line;

	while ((line = strsep(&output, "\n"))) {
		bool failure = starts(line, "not ok ") || starts(line, "Bail out!");
		bool skip = starts(line, "ok ") && strstr(line, SKIP);

		tally.failed += failure;
		tally.passed += starts(line, "ok ") && !skip;
		if (starts(line, SKIP_ALL))
			tally.skip_reason = line + strlen(SKIP_ALL);
		else if (failure || (detail == TRIAL_ALL && starts(line, "ok ")))
			report_detail("%s", line);
		else if (detail == TRIAL_ALL && starts(line, "# "))
			report_detail("%s", line + 2);
		if (skip && !tally.skip_reason)
			tally.skip_reason = reason_of(line);
	}
	if (detail == TRIAL_FAILURES && tally.passed)
		report_detail("%u of its checks passed", tally.passed);
	return tally;
}

static bool ended_well(const struct child *child)
{
	if (child->end == CHILD_UNKILLABLE) {
		report_detail("it hung, and cannot be killed");
		kernel_trouble = "an earlier test cannot be killed";
	} else if (child->end == CHILD_TIMED_OUT) {
		report_detail("it ran out of time, and was killed");
	} else if (WIFSIGNALED(child->status)) {
		report_detail("it died of signal %d", WTERMSIG(child->status));
	} else {
		return true;
	}
	return false;
}

bool trial_run(const char *test, enum trial_detail detail, void (*body)(const void *),
	       const void *argument)
{
	struct tally tally;
	struct child child;
	bool ok;

	report_begin(test);
	child = child_run(body, argument);
	tally = read_ktap(child.output, detail);
	ok = ended_well(&child) && !tally.failed;
	if (kernel_log_complains()) {
		kernel_trouble = "the kernel complained during an earlier test";
		ok = false;
	}

	if (ok && child.end == CHILD_INTERRUPTED) {
		report_skip(test, "%s", trial_obstacle());
		return false;
	}
	if (ok && tally.skip_reason &&
	    (WEXITSTATUS(child.status) == KSFT_SKIP || (!child.status && !tally.passed))) {
		report_skip(test, "%s", tally.skip_reason);
		return false;
	}
	if (ok && (WEXITSTATUS(child.status) || !tally.passed)) {
		report_detail("it exited with status %d after %u checks",
			      WEXITSTATUS(child.status), tally.passed);
		ok = false;
	}
	report_result(test, ok);
	return ok;
}
