// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "command.h"
#include "text.h"

#define EXIT_CANNOT_RUN		126
#define EXIT_NOT_FOUND		127
#define EXIT_SIGNAL_BASE	128

void child_exec(char **argv)
{
	int error;

	execvp(argv[0], argv);
	error = errno;
	text_warn("cannot run", argv[0]);
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

void child_prepare(struct child *child)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &child->mask);
	/* If it were ignored, the kernel would discard the child's status. */
	child->on_sigchld = signal(SIGCHLD, SIG_DFL);
}

int child_start(struct child *child, char **argv)
{
	pid_t parent = getpid();

	child->pid = fork();
	if (child->pid < 0)
		return -1;
	if (child->pid)
		return sigpending(&child->early);

	/* SIGKILL cannot be passed on, and may have come already. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		raise(SIGKILL);
	signal(SIGCHLD, child->on_sigchld);
	sigprocmask(SIG_SETMASK, &child->mask, NULL);
	child_exec(argv);
}

void child_launch(struct child *child, char **argv)
{
	child_prepare(child);
	if (child_start(child, argv))
		err(EXIT_FAILURE, "cannot start the command");
}

static bool is_stop_signal(int number)
{
	return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/*
 * A terminal sends these to a whole process group, and many programs take a
 * second Ctrl-C as an order to give up.  A hangup goes to one process alone.
 */
static bool child_has_it_too(const struct child *child, const siginfo_t *info)
{
	int number = info->si_signo;

	return (number == SIGINT || number == SIGQUIT || number == SIGWINCH ||
		is_stop_signal(number)) &&
	       info->si_code == SI_KERNEL && getpgid(child->pid) == getpgrp() &&
	       !sigismember(&child->early, number);
}

/* Lets a blocked signal act on this process. */
static void take_signal(int number)
{
	sigset_t one;

	sigemptyset(&one);
	sigaddset(&one, number);
	raise(number);
	sigprocmask(SIG_UNBLOCK, &one, NULL);
	sigprocmask(SIG_BLOCK, &one, NULL);
}

bool child_wait(struct child *child, const struct timespec *timeout)
{
	siginfo_t info;
	sigset_t all;
	int number;

	sigfillset(&all);
	number = sigtimedwait(&all, &info, timeout);
	if (number < 0)
		return false;
	if (number == SIGCHLD)
		return waitpid(child->pid, &child->status, WNOHANG) > 0;

	if (!child_has_it_too(child, &info))
		kill(child->pid, number);
	sigdelset(&child->early, number);
	/* The shell watches us, not the child, to learn that its job stopped. */
	if (is_stop_signal(number))
		take_signal(number);
	return false;
}

void child_mimic_end(const struct child *child)
{
	int number = WTERMSIG(child->status);

	if (WIFEXITED(child->status))
		finish(WEXITSTATUS(child->status));

	fflush(stdout);
	/* A core file of ours could replace the child's. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	take_signal(number);
	/* The first process of a container is immune. */
	finish(EXIT_SIGNAL_BASE + number);
}
