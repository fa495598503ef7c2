// SPDX-License-Identifier: GPL-2.0
/* Where lossless and cr3 are refused, and what cr3 traces. */
#include <errno.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ktap.h"
#include "module.h"
#include "pt_audit.h"
#include "pt_config.h"
#include "sysfs.h"
#include "user.h"

#define SIZE	(16 * PT_PAGE)

static struct perf_event_attr plain;

static void check_refusal(struct perf_event_attr attr, pid_t task, int cpu, int err,
			  const char *reason)
{
	int got = event_try_open(&attr, task, cpu);

	if (!ktap_result(got == err && strstr(pt_last_rejection(), reason), "refused: %s", reason))
		ktap_diag("got %d, '%s'", got, pt_last_rejection());
}

static void check_map_refusal(struct perf_event_attr attr, size_t size, int access,
			      const char *reason)
{
	int fd = event_open(&attr, THIS_TASK, ANY_CPU);
	struct perf_event_mmap_page *page = mmap(NULL, 2 * PT_PAGE, PROT_READ | PROT_WRITE,
						 MAP_SHARED, fd, 0);

	page->aux_offset = 2 * PT_PAGE;
	page->aux_size = size;
	ktap_result(mmap(NULL, size, access, MAP_SHARED, fd, 2 * PT_PAGE) == MAP_FAILED &&
		    strstr(pt_last_rejection(), reason), "no map: %s", reason);
	munmap(page, 2 * PT_PAGE);
	close(fd);
}

static void set_capability(int capability, bool on)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2];

	syscall(SYS_capget, &header, data);
	data[0].effective = (data[0].effective & ~(1U << capability)) | on << capability;
	if (syscall(SYS_capset, &header, data))
		ktap_bail("capset: %m");
}

/* It says when it is that user's, and runs a round of work at each SIGUSR1. */
static pid_t start_child(uid_t user)
{
	sigset_t usr1;
	int number;
	pid_t child;

	sigemptyset(&usr1);
	sigaddset(&usr1, SIGUSR1);
	sigprocmask(SIG_BLOCK, &usr1, NULL);
	child = fork();
	if (!child) {
		if (setresuid(user, user, user))
			_exit(1);
		for (;;) {
			raise(SIGSTOP);
			sigwait(&usr1, &number);
			pt_work(PT_PAGE);
		}
	}
	waitpid(child, NULL, WUNTRACED);
	return child;
}

static void end_child(pid_t child)
{
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

static void test_lossless_refusals(void)
{
	struct perf_event_attr attr = plain, with_kernel;
	pid_t other = start_child(NOBODY);
	int fd;

	attr.config1 = PT_LOSSLESS;
	with_kernel = attr;
	with_kernel.exclude_kernel = 0;
	check_refusal(attr, ANY_TASK, 0, -EINVAL, "lossless=1: only a task can wait");
	check_refusal(with_kernel, THIS_TASK, ANY_CPU, -EINVAL, "lossless=1: needs exclude_kernel=1");
	check_refusal(attr, 1, ANY_CPU, -EPERM, "lossless=1: you may not stop this task");
	check_map_refusal(attr, SIZE / 2, PROT_READ | PROT_WRITE, "64 KiB or more");
	check_map_refusal(attr, SIZE, PROT_READ, "a snapshot has no reader");

	set_capability(CAP_KILL, false);
	fd = event_try_open(&plain, other, ANY_CPU);
	ktap_result(fd >= 0, "without CAP_KILL, another user's task can be traced");
	close(fd);
	check_refusal(attr, other, ANY_CPU, -EPERM, "you may not stop this task");
	set_capability(CAP_KILL, true);

	fd = event_try_open(&attr, other, ANY_CPU);
	ktap_result(fd >= 0, "with it, that task can be made to wait");
	close(fd);
	end_child(other);
}

static void test_cr3_refusals(void)
{
	struct perf_event_attr attr = plain, changed;

	attr.config2 = PT_PAGE;
	check_refusal(attr, THIS_TASK, ANY_CPU, -EINVAL, "cr3=nonzero: only for per-CPU events");
	changed = attr;
	changed.exclude_kernel = 0;
	check_refusal(changed, ANY_TASK, 0, -EINVAL, "cr3=nonzero: needs exclude_kernel=1");
	changed = attr;
	changed.config1 = PT_LOSSLESS;
	check_refusal(changed, ANY_TASK, 0, -EINVAL, "lossless=1: not with cr3");
	check_refusal(attr, ANY_TASK, 0, -ESRCH, "cr3=nonzero: no process has this value");
	changed = plain;
	changed.config1 = PT_CR3_PID(2);
	check_refusal(changed, ANY_TASK, 0, -ESRCH, "cr3_pid=nonzero: no process has this value");
	changed.config1 = PT_CR3_PID(UINT32_MAX);
	check_refusal(changed, ANY_TASK, 0, -ESRCH, "cr3_pid=nonzero: no process");

	/* Debian's default would have perf itself refuse. */
	sysfs_write("2", "/proc/sys/kernel/perf_event_paranoid");
	set_capability(CAP_SYS_ADMIN, false);
	check_refusal(attr, ANY_TASK, 0, -EACCES, "cr3=nonzero: needs CAP_SYS_ADMIN");
	set_capability(CAP_SYS_ADMIN, true);
}

/* Whether the child made branch packets. Time packets come whoever runs, and are far fewer. */
static bool is_traced(pid_t child)
{
	uint64_t before = machine_get("pt.bytes", 0);

	kill(child, SIGUSR1);
	kill(child, SIGCONT);
	waitpid(child, NULL, WUNTRACED);
	return machine_get("pt.bytes", 0) - before >= PT_PAGE;
}

static void test_cr3(void)
{
	pid_t chosen = start_child(0), other = start_child(0);
	uint64_t found = machine_get("pt.cr3_match", 0);
	struct perf_event_attr attr = plain;
	unsigned int strays = 0;
	struct pt_trace trace;

	attr.config1 = PT_CR3_PID(chosen);
	pt_trace_map(&trace, event_open(&attr, ANY_TASK, 0), 4 * SIZE, PT_SNAPSHOT);
	pt_trace_enable(&trace);
	ktap_result(is_traced(chosen) && !is_traced(other) && !pt_is_traced(),
		    "cr3_pid traces one process, and neither its twin nor its parent");

	/* As it would be read from CR3, with a PCID. */
	attr.config1 = 0;
	attr.config2 = machine_get("pt.cr3_match", 0) | 0x801;
	pt_trace_close(&trace);
	pt_trace_map(&trace, event_open(&attr, ANY_TASK, 0), 4 * SIZE, PT_SNAPSHOT);
	pt_trace_enable(&trace);
	ktap_result(is_traced(chosen) && !is_traced(other) && !pt_is_traced(), "so does cr3");

	end_child(chosen);
	for (int i = 0; i < 10; i++) {
		chosen = start_child(0);
		strays += is_traced(chosen);
		end_child(chosen);
	}
	ktap_result(!strays, "when it has ended, %u of 10 new processes are traced", strays);

	pt_trace_close(&trace);
	end_child(other);
	ktap_result(machine_get("pt.cr3_match", 0) == found, "the register is put back");
}

int main(void)
{
	pt_setup();
	pmuext_load_feature("intel_pt");
	plain = pt_attr(pt_our_pmu());

	test_lossless_refusals();
	test_cr3_refusals();
	test_cr3();
	ktap_finish();
}
