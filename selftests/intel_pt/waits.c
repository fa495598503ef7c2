// SPDX-License-Identifier: GPL-2.0
/* A lossless thread waits for its reader, and whatever else befalls it leaves nothing stuck. */
#include <errno.h>
#include <linux/capability.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cpu.h"
#include "ktap.h"
#include "module.h"
#include "pt_audit.h"
#include "pt_config.h"
#include "slowdown.h"
#include "sysfs.h"
#include "user.h"

#define SIZE		(16 * PT_PAGE)
#define PAGES_OF_WORK	64
#define TRACEE_CPU	1
/* Longer than the module's slowest look. */
#define SETTLE_US	(25000 * slowdown())
#define CGROUP		"/sys/fs/cgroup/pt_waits"

static volatile struct {
	unsigned int pages, untraced, handled;
	uid_t becomes;
} *shared;

static struct pt_trace trace;
static pid_t tracee;

static void note_signal(int number)
{
	shared->handled++;
}

static void start_tracee(void)
{
	shared->pages = 0;
	shared->untraced = 0;
	shared->handled = 0;
	tracee = fork();
	if (!tracee) {
		cpu_pin(TRACEE_CPU);
		signal(SIGUSR1, note_signal);
		raise(SIGSTOP);
		if (setresuid(shared->becomes, shared->becomes, shared->becomes))
			_exit(1);
		for (; shared->pages < PAGES_OF_WORK; shared->pages++)
			shared->untraced += !pt_work(PT_PAGE);
		_exit(0);
	}
	waitpid(tracee, NULL, WUNTRACED);
}

/* The watermark is beyond where the thread will wait. */
static void trace_tracee(void)
{
	struct perf_event_attr attr = pt_attr(pt_our_pmu());

	attr.config1 = PT_LOSSLESS;
	attr.aux_watermark = SIZE - PT_PAGE;
	pt_trace_free(&trace);
	pt_trace_map(&trace, event_open(&attr, tracee, ANY_CPU), SIZE, PT_STREAM);
	pt_trace_enable(&trace);
	kill(tracee, SIGCONT);
}

static char state(void)
{
	char text[512];

	usleep(SETTLE_US);
	return sysfs_read(text, sizeof(text), "/proc/%d/stat", tracee) ? '?' : strrchr(text, ')')[2];
}

static bool is_waiting(void)
{
	return state() == 'I' && shared->pages < SIZE / PT_PAGE;
}

static void begin_wait(void)
{
	start_tracee();
	trace_tracee();
	if (!is_waiting())
		ktap_bail("the thread does not wait: %c after %u pages", state(), shared->pages);
}

/* Returns its status, or -1 if it is stuck. */
static int await_end(bool reading)
{
	int status;

	for (int i = 0; i < 500 * slowdown(); i++) {
		if (reading)
			pt_trace_drain(&trace);
		if (waitpid(tracee, &status, WNOHANG) == tracee)
			return status;
		usleep(2000);
	}
	kill(tracee, SIGKILL);
	return -1;
}

static void check_finishes_whole(const char *after)
{
	bool waits = is_waiting(), ends = !await_end(true);

	pt_trace_drain(&trace);
	pt_trace_close(&trace);
	if (!ktap_result(waits && ends && !shared->untraced && !trace.truncated && !trace.partial &&
			 trace.size >= PAGES_OF_WORK * PT_PAGE,
			 "after %s it still waits, and then loses nothing", after))
		ktap_diag("waits %d, ends %d, %u untraced, %u truncated, %u partial, %zu bytes",
			  waits, ends, shared->untraced, trace.truncated, trace.partial, trace.size);
}

static unsigned long switches(void)
{
	char text[4096];
	unsigned long count = 0;

	sysfs_read(text, sizeof(text), "/proc/%d/status", tracee);
	if (sscanf(strstr(text, "voluntary_ctxt"), "%*s %lu", &count) != 1)
		ktap_bail("no count of context switches");
	return count;
}

static void test_quiet_wait(void)
{
	struct pollfd reader;
	unsigned long before;

	begin_wait();
	reader = (struct pollfd){ trace.fd, POLLIN };
	ktap_result(poll(&reader, 1, 0) == 1, "the reader is woken, short of its watermark");

	before = switches();
	kill(tracee, SIGUSR1);
	usleep(200000);
	ktap_result(switches() == before && !shared->handled,
		    "the thread sleeps on for 200 ms, and its signal's handler with it");
	check_finishes_whole("that");
	ktap_result(shared->handled == 1, "the handler has run");
}

static void test_ends(void)
{
	begin_wait();
	pt_trace_disable(&trace);
	ktap_result(!await_end(false), "disabling the event ends the wait");
	pt_trace_close(&trace);

	begin_wait();
	munmap(trace.aux, trace.aux_size);
	ktap_result(!await_end(false), "so does unmapping the buffer");
	pt_trace_close(&trace);

	begin_wait();
	kill(tracee, SIGTERM);
	ktap_result(await_end(false) == SIGTERM, "SIGTERM kills a thread that waits");
	pt_trace_close(&trace);

	begin_wait();
	kill(tracee, SIGQUIT);
	ktap_result(WTERMSIG(await_end(false)) == SIGQUIT, "so does a signal that dumps core");
	pt_trace_close(&trace);
}

static void test_reader_killed(void)
{
	pid_t reader;

	start_tracee();
	reader = fork();
	if (!reader) {
		trace_tracee();
		raise(SIGSTOP);
	}
	waitpid(reader, NULL, WUNTRACED);
	ktap_result(is_waiting(), "the thread waits for a stopped reader");
	kill(reader, SIGKILL);
	waitpid(reader, NULL, 0);
	ktap_result(!await_end(false), "and goes on when that is killed");
}

static void test_job_control(void)
{
	unsigned int stops = 0;

	begin_wait();
	for (int i = 0; i < 20; i++) {
		kill(tracee, SIGSTOP);
		stops += state() == 'T';
		kill(tracee, SIGCONT);
	}
	ktap_result(stops == 20, "it stops at %u of 20 SIGSTOPs", stops);
	check_finishes_whole("SIGCONT");
}

static void test_ptrace(void)
{
	begin_wait();
	ktap_result(!ptrace(PTRACE_ATTACH, tracee, 0, 0) && state() == 't', "ptrace attaches");
	waitpid(tracee, NULL, 0);
	ptrace(PTRACE_SINGLESTEP, tracee, 0, 0);
	ktap_result(is_waiting(), "a single step waits too");
	kill(tracee, SIGSTOP);
	waitpid(tracee, NULL, 0);
	ptrace(PTRACE_DETACH, tracee, 0, 0);

	ptrace(PTRACE_SEIZE, tracee, 0, 0);
	ktap_result(!ptrace(PTRACE_INTERRUPT, tracee, 0, 0) && state() == 't',
		    "PTRACE_INTERRUPT stops it");
	waitpid(tracee, NULL, 0);
	ptrace(PTRACE_DETACH, tracee, 0, 0);
	check_finishes_whole("ptrace");
}

static void test_freezers(void)
{
	char text[64];

	begin_wait();
	mkdir(CGROUP, 0755);
	snprintf(text, sizeof(text), "%d", tracee);
	sysfs_write(text, CGROUP "/cgroup.procs");
	sysfs_write("1", CGROUP "/cgroup.freeze");
	usleep(SETTLE_US);
	sysfs_read(text, sizeof(text), CGROUP "/cgroup.events");
	ktap_result(strstr(text, "frozen 1"), "its cgroup freezes");
	sysfs_write("0", CGROUP "/cgroup.freeze");
	check_finishes_whole("a thaw");
	rmdir(CGROUP);

	begin_wait();
	machine_set("power.may_suspend", MACHINE_ALL_CPUS, 1);
	ktap_result(!sysfs_write("mem", "/sys/power/state"), "the machine suspends");
	/* Its CPU went offline, so it may be on another. */
	ktap_result(is_waiting() && !await_end(true), "after that it waits, and then goes on");
	pt_trace_close(&trace);
}

static void test_change_of_user(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct all[2], fewer[2];

	syscall(SYS_capget, &header, all);
	memcpy(fewer, all, sizeof(all));
	fewer[0].effective &= ~(1U << CAP_KILL);

	shared->becomes = NOBODY;
	start_tracee();
	syscall(SYS_capset, &header, fewer);
	trace_tracee();
	syscall(SYS_capset, &header, all);
	ktap_result(!await_end(false), "a thread that its tracer may no longer stop does not wait");
	pt_trace_drain(&trace);
	ktap_result(trace.truncated, "and its loss is flagged");
	pt_trace_close(&trace);
	shared->becomes = 0;
}

/* Once the event has gone, only the wait holds the module, and the thread cannot run. */
static void test_unload(void)
{
	begin_wait();
	ktap_result(pmuext_try_unload() == -EWOULDBLOCK, "rmmod is refused during a wait");

	cpu_pin(TRACEE_CPU);
	cpu_take_priority();
	pt_trace_close(&trace);
	ktap_result(shared->pages < PAGES_OF_WORK && pmuext_try_unload() == -EWOULDBLOCK,
		    "and after the close, until the thread has left the wait");
	ktap_result(!await_end(false) && !pmuext_try_unload(), "then it succeeds");
}

int main(void)
{
	pt_setup();
	pmuext_load_feature("intel_pt");
	shared = mmap(NULL, PT_PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	test_quiet_wait();
	test_ends();
	test_reader_killed();
	test_job_control();
	test_ptrace();
	test_change_of_user();
	test_freezers();
	test_unload();
	ktap_finish();
}
