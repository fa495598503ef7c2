// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "child.h"
#include "options.h"

#define OUTPUT_SIZE	65536
#define POLL_MS		100
#define KILL_WAIT_S	20

volatile sig_atomic_t interruption;

static const int stop_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE };

static void note_signal(int number)
{
	interruption = number;
}

void child_catch_signals(void)
{
	const struct sigaction action = { .sa_handler = note_signal };
	bool under_nohup = signal(SIGHUP, SIG_IGN) == SIG_IGN;

	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		if (stop_signals[i] != SIGHUP || !under_nohup)
			sigaction(stop_signals[i], &action, NULL);
	signal(SIGCHLD, SIG_DFL);
}

static time_t seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec;
}

static void become_child(int output)
{
	const struct rlimit no_core = {};
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setrlimit(RLIMIT_CORE, &no_core);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		signal(stop_signals[i], SIG_DFL);
	dup2(null, STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	dup2(null, STDERR_FILENO);
}

/* Takes what is there, and drops what does not fit.  Returns false at the end. */
static bool collect(int fd, char *output, size_t *size)
{
	char excess[4096];
	size_t room = OUTPUT_SIZE - 1 - *size;
	ssize_t length = room ? read(fd, output + *size, room) : read(fd, excess, sizeof(excess));

	if (length > 0 && room)
		*size += length;
	output[*size] = '\0';
	return length;
}

static enum child_end watch(pid_t pid, int fd, struct child *child)
{
	time_t deadline = seconds() + options.timeout_s + options.smi_wait_s;
	struct pollfd pipe = { .fd = fd, .events = POLLIN };
	size_t size = 0;

	for (;;) {
		bool ended = waitpid(pid, &child->status, WNOHANG) == pid;

		if (poll(&pipe, 1, ended ? 0 : pipe.fd < 0 ? 1 : POLL_MS) > 0 &&
		    !collect(fd, child->output, &size))
			pipe.fd = -1;
		if (ended)
			return CHILD_EXITED;
		if (interruption)
			return CHILD_INTERRUPTED;
		if (seconds() > deadline)
			return CHILD_TIMED_OUT;
	}
}

/* Only for a child does waitid() succeed, and its ID is ours until we have reaped it. */
static void kill_children(void)
{
	DIR *processes = opendir("/proc");
	const struct dirent *entry;
	siginfo_t unused;

	if (!processes)
		return;
	while ((entry = readdir(processes))) {
		pid_t pid = atoi(entry->d_name);

		if (pid > 0 && !waitid(P_PID, pid, &unused, WEXITED | WNOHANG | WNOWAIT))
			kill(pid, SIGKILL);
	}
	closedir(processes);
}

/* We are their reaper, so each generation becomes our children as the last one dies. */
static bool end_descendants(void)
{
	time_t deadline = seconds() + KILL_WAIT_S;
	pid_t pid;

	while ((pid = waitpid(-1, NULL, WNOHANG)) >= 0) {
		if (pid)
			continue;
		if (seconds() > deadline)
			return false;
		kill_children();
		usleep(10000);
	}
	return true;
}

struct child child_run(void (*body)(const void *), const void *argument)
{
	static char output[OUTPUT_SIZE];
	struct child child = { .output = output };
	int ends[2];
	pid_t pid;

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid = pipe2(ends, O_CLOEXEC) ? -1 : fork();
	if (pid < 0)
		err(EXIT_TROUBLE, "cannot start a test");
	if (!pid) {
		become_child(ends[1]);
		body(argument);
		_exit(EXIT_FAILURE);
	}
	close(ends[1]);
	output[0] = '\0';
	child.end = watch(pid, ends[0], &child);
	if (child.end != CHILD_EXITED)
		kill(-pid, SIGKILL);
	if (!end_descendants())
		child.end = CHILD_UNKILLABLE;
	close(ends[0]);
	return child;
}
