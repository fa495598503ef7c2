// SPDX-License-Identifier: GPL-2.0
/*
 * Where pmuext run stays as the command's parent, signals still work as if it
 * were not there.  This program is also that command: given an argument, it
 * reports each signal that it gets as one byte on REPORT_FD.
 */
#include <fcntl.h>
#include <ftw.h>
#include <linux/capability.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ktap.h"
#include "module.h"

#define REPORT_FD	20
#define PATIENCE_MS	2000
#define EXIT_ASKED	42

/* Reports other than signals. */
enum { SILENCE = -1, ENDED = 0, READY = 100, READY_WITH_SETTINGS };

struct job {
	pid_t pid;
	int reports;
	int terminal;
};

static char *self;
static const char *tmpdir;

static void report(int what)
{
	char byte = what;

	if (write(REPORT_FD, &byte, 1) != 1 || what == SIGTERM)
		_exit(EXIT_ASKED);
}

static void change_settings(void)
{
	sigset_t one;

	signal(SIGCHLD, SIG_IGN);
	sigemptyset(&one);
	sigaddset(&one, SIGURG);
	sigprocmask(SIG_BLOCK, &one, NULL);
}

static bool settings_changed(void)
{
	sigset_t mask;

	sigprocmask(SIG_BLOCK, NULL, &mask);
	return sigismember(&mask, SIGURG) && signal(SIGCHLD, SIG_DFL) == SIG_IGN;
}

static __noreturn void be_command(const char *mode)
{
	const int caught[] = { SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2,
			       SIGTERM, SIGCONT, SIGTSTP, SIGRTMAX, 0 };

	for (const int *number = caught; *number; number++)
		signal(*number, report);
	if (!strcmp(mode, "own_group"))
		setpgid(0, 0);
	report(settings_changed() ? READY_WITH_SETTINGS : READY);
	for (;;)
		pause();
}

static int next_report(const struct job *job)
{
	struct pollfd reports = { .fd = job->reports, .events = POLLIN };
	char byte = ENDED;

	if (poll(&reports, 1, PATIENCE_MS) != 1 || read(job->reports, &byte, 1) < 0)
		return SILENCE;
	return byte;
}

/*
 * Starts pmuext run as root in a container would be: unable to mount.  It leads
 * a session on a new terminal, or else a process group in ours.
 */
static struct job start(const char *mode, bool terminal)
{
	bool settings = !strcmp(mode, "settings");
	struct job job = { .terminal = -1 };
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		ktap_bail("pipe: %m");
	job.pid = terminal ? forkpty(&job.terminal, NULL, NULL, NULL) : fork();
	if (job.pid < 0)
		ktap_bail("fork: %m");
	if (!job.pid) {
		setpgid(0, 0);
		dup2(ends[1], REPORT_FD);
		if (settings)
			change_settings();
		if (!prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN))
			execlp("pmuext", "pmuext", "run", "--quiet", self, mode, NULL);
		_exit(EXIT_FAILURE);
	}
	close(ends[1]);
	job.reports = ends[0];
	if (next_report(&job) != (settings ? READY_WITH_SETTINGS : READY))
		ktap_bail("%s: the command did not start as expected", mode);
	return job;
}

static bool passes(const struct job *job, int number)
{
	return !kill(job->pid, number) && next_report(job) == number;
}

/* The command holds the pipe open, so its end shows that both have gone. */
static int end_with(const struct job *job, int number)
{
	int what, status;

	kill(job->pid, number);
	do {
		what = next_report(job);
	} while (what > ENDED);
	if (what == SILENCE)
		kill(-job->pid, SIGKILL);
	waitpid(job->pid, &status, 0);
	close(job->reports);
	close(job->terminal);
	return what == ENDED ? status : -1;
}

static bool stops(const struct job *job)
{
	int status;

	for (int ms = 0; ms < PATIENCE_MS; ms++) {
		if (waitpid(job->pid, &status, WUNTRACED | WNOHANG) > 0)
			return WIFSTOPPED(status);
		usleep(1000);
	}
	return false;
}

static void check_sent_signals(void)
{
	const int sent[] = { SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGRTMAX, 0 };
	struct job job = start("plain", false);

	for (const int *number = sent; *number; number++)
		ktap_result(passes(&job, *number), "signal %d is passed on", *number);
	ktap_result(passes(&job, SIGTSTP) && stops(&job), "SIGTSTP stops the job");
	ktap_result(passes(&job, SIGCONT), "SIGCONT continues it");
	ktap_result(end_with(&job, SIGTERM) == W_EXITCODE(EXIT_ASKED, 0),
		    "a command that handles SIGTERM chooses the exit status");

	job = start("plain", false);
	ktap_result(end_with(&job, SIGABRT) == W_EXITCODE(0, SIGABRT),
		    "death by a signal is passed back, with no core of pmuext's");

	job = start("settings", false);
	ktap_result(end_with(&job, SIGTERM) == W_EXITCODE(EXIT_ASKED, 0),
		    "blocked and ignored signals are inherited, even SIGCHLD");
}

static bool ctrl_c_arrives(const struct job *job)
{
	return write(job->terminal, "\003", 1) == 1 && next_report(job) == SIGINT;
}

static void check_terminal(void)
{
	struct job job = start("plain", true);
	bool once;

	/* Held back, a second SIGINT could not merge with the first. */
	once = !kill(job.pid, SIGSTOP) && stops(&job) && ctrl_c_arrives(&job) &&
	       passes(&job, SIGCONT) && passes(&job, SIGRTMAX);
	ktap_result(once, "Ctrl-C arrives once");
	close(job.terminal);
	job.terminal = -1;
	/* SIGCONT comes with it, and either handler may run first. */
	ktap_result(next_report(&job) == SIGHUP || next_report(&job) == SIGHUP,
		    "a hangup arrives");
	end_with(&job, SIGTERM);

	job = start("own_group", true);
	ktap_result(ctrl_c_arrives(&job),
		    "Ctrl-C reaches a command in a group of its own");
	end_with(&job, SIGTERM);
}

static int remove_entry(const char *path, const struct stat *info, int type,
			struct FTW *position)
{
	return remove(path);
}

static void check_kill(void)
{
	struct job job = start("plain", false);

	ktap_result(rmdir(tmpdir), "the job has a tree, so pmuext is the parent");
	ktap_result(end_with(&job, SIGKILL) == W_EXITCODE(0, SIGKILL),
		    "SIGKILL takes the command along");
	nftw(tmpdir, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

int main(int argc, char **argv)
{
	char template[] = "/tmp/run_signals-XXXXXX";

	if (argc > 1)
		be_command(argv[1]);

	self = argv[0];
	pmuext_load_feature("intel_pt");
	tmpdir = mkdtemp(template);
	if (!tmpdir || setenv("TMPDIR", tmpdir, 1))
		ktap_bail("%s: %m", template);

	check_sent_signals();
	check_terminal();
	ktap_result(!rmdir(tmpdir), "no tree is left");
	if (mkdir(tmpdir, 0700))
		ktap_bail("%s: %m", tmpdir);
	check_kill();
	ktap_finish();
}
