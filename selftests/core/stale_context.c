// SPDX-License-Identifier: GPL-2.0
/*
 * stale_context PMU [EVENT]: a task that slept while the event was opened on it,
 * and until the module has gone, must not lead the kernel back into the module.
 */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "event.h"
#include "ktap.h"
#include "module.h"

static pid_t stopped_child(void)
{
	pid_t child = fork();

	if (child < 0)
		ktap_bail("fork: %m");
	if (!child) {
		raise(SIGSTOP);
		_exit(0);
	}
	waitpid(child, NULL, WUNTRACED);
	return child;
}

/* Both of these use the task's context before it is scheduled in. */
static bool context_works(pid_t child)
{
	struct perf_event_attr attr = event_attr_raw(PERF_COUNT_SW_TASK_CLOCK);
	bool counted;
	int fd;

	attr.type = PERF_TYPE_SOFTWARE;
	fd = event_open(&attr, child, ANY_CPU);
	kill(child, SIGCONT);
	waitpid(child, NULL, 0);
	counted = event_value(fd);
	close(fd);
	return counted;
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr;
	pid_t child;

	if (argc != 2 && argc != 3)
		ktap_bail("usage: stale_context PMU [EVENT]");

	pmuext_require_absent();
	pmuext_load("");
	attr = argv[2] ? event_attr_named(argv[1], argv[2]) : event_attr_of(argv[1]);

	child = stopped_child();
	close(event_open(&attr, child, ANY_CPU));
	pmuext_unload();
	ktap_result(context_works(child), "a task that had a %s event outlives the module",
		    argv[1]);
	ktap_finish();
}
