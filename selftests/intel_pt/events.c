// SPDX-License-Identifier: GPL-2.0
/* The kinds of event: of a CPU or a cgroup, in a group, inherited; and rmmod. */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cgroup.h"
#include "cpu.h"
#include "ktap.h"
#include "loop.h"
#include "module.h"
#include "pt_config.h"
#include "pt_msr.h"
#include "pt_scenes.h"
#include "sysfs.h"

#define SIZE		(64 * PT_PAGE)

static struct perf_event_attr attr;
static struct pt_trace trace;

static void begin(int fd, size_t size)
{
	if (fd < 0)
		ktap_bail("error %d; the last rejection is '%s'", fd, pt_last_rejection());
	pt_trace_map(&trace, fd, size, PT_STREAM);
	pt_audit_begin(&trace);
	pt_trace_enable(&trace);
}

/* Returns whether the trace is complete. */
static bool end(void)
{
	bool complete;

	pt_trace_finish(&trace);
	pt_trace_close(&trace);
	pt_audit_end();
	complete = pt_audit_complete(&trace, ANY_CPU);
	pt_trace_free(&trace);
	return complete;
}

static bool work_on(int cpu)
{
	cpu_pin(cpu);
	return pt_work(PT_PAGE);
}

static bool is_traced_on(int cpu)
{
	cpu_pin(cpu);
	return pt_is_traced();
}

static bool child_succeeds(pid_t child)
{
	int status;

	return waitpid(child, &status, 0) == child && !status;
}

static bool child_is_traced(void)
{
	pid_t child = fork();

	if (!child)
		_exit(!pt_is_traced());
	return child_succeeds(child);
}

static void test_task(void)
{
	bool good;

	begin(event_try_open(&attr, THIS_TASK, ANY_CPU), SIZE);
	good = work_on(1) && work_on(0) && !child_is_traced();
	ktap_result(event_try_open(&attr, THIS_TASK, ANY_CPU) == -EBUSY &&
		    event_try_open(&attr, ANY_TASK, 1) == -EBUSY,
		    "a second event that could meet the first is refused");
	ktap_result(end() && good, "a task's event follows it, and not its child");
}

static void test_kernel(void)
{
	struct perf_event_attr kernel = attr;
	uint64_t before;
	bool good;

	kernel.exclude_kernel = 0;
	kernel.exclude_user = 1;
	begin(event_try_open(&kernel, THIS_TASK, ANY_CPU), SIZE);
	good = (machine_get("pt.ctl", 0) & (PT_CTL_KERNEL | PT_CTL_USER)) == PT_CTL_KERNEL;
	before = machine_get("pt.bytes", 0);
	while (good && machine_get("pt.bytes", 0) < before + 2 * SIZE) {
		uint64_t bytes = machine_get("pt.bytes", 0);

		access("/proc/self/exe", F_OK);
		good = machine_get("pt.bytes", 0) > bytes;
		pt_trace_drain(&trace);
	}
	ktap_result(end() && good, "the kernel is traced, through its own PMIs");
}

static void test_cpu(void)
{
	bool good;

	begin(event_try_open(&attr, ANY_TASK, 1), SIZE);
	good = work_on(1) && child_is_traced() && !is_traced_on(0);
	ktap_result(end() && good, "a CPU's event traces every task there, and none elsewhere");
}

/* A CPU's event is never switched, so only the driver could start it again. */
static void test_refused_open(void)
{
	struct perf_event_attr other = attr;
	bool stopped, refused;

	begin(event_try_open(&attr, ANY_TASK, 0), SIZE);
	if (pt_set_filter(trace.fd, "stop %p/1", loop_run))
		ktap_bail("setting a filter: %s", pt_last_rejection());
	loop_run(1);
	stopped = !pt_is_traced();

	other.config |= PT_MTC;
	refused = event_try_open(&other, THIS_TASK, ANY_CPU) == -EBUSY;
	stopped &= !pt_is_traced();
	ktap_result(end() && refused && stopped,
		    "another's open does not revive an event that a range has stopped");
}

static void test_cgroup(void)
{
	int directory = cgroup_create();
	bool good;

	begin(event_try_open_in(&attr, directory, 0, NO_GROUP, PERF_FLAG_PID_CGROUP), SIZE);

	good = !pt_is_traced();
	cgroup_enter();
	good &= work_on(0) && child_is_traced();
	cgroup_leave();
	good &= !pt_is_traced();
	ktap_result(end() && good, "a cgroup's event traces its tasks alone");
	cgroup_destroy(directory);
}

/* As the first event, it takes the hardware while perf handles the group. */
static void test_sibling(const char *kind, uint32_t type, pid_t task, int cpu)
{
	/* Config 0 is the CPU clock, or cycles. */
	struct perf_event_attr counter = event_attr_raw(0);
	int leader;
	bool good;

	counter.type = type;
	counter.disabled = 1;
	leader = event_open(&counter, task, cpu);
	begin(event_try_open_in(&attr, task, cpu, leader, 0), SIZE);
	good = !pt_is_traced();
	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	good &= work_on(0) && event_value(leader);
	ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
	good &= !pt_is_traced();
	ktap_result(end() && good, "it starts and stops with a group led by %s", kind);
	close(leader);
}

/* The child waits for the end of @pipe, and then says whether it is traced. */
static pid_t fork_waiting(int ends[2])
{
	pid_t child;
	char byte;

	if (pipe(ends))
		ktap_bail("pipe: %m");
	child = fork();
	if (!child) {
		close(trace.fd);
		close(ends[1]);
		_exit(read(ends[0], &byte, 1) || pt_is_traced());
	}
	close(ends[0]);
	return child;
}

static void test_inherit(void)
{
	struct perf_event_attr inherited = attr;
	pid_t survivor;
	int ends[2];
	bool good;

	inherited.inherit = 1;
	begin(event_try_open(&inherited, THIS_TASK, 0), SIZE);
	survivor = fork_waiting(ends);
	good = child_is_traced() && work_on(0) && child_is_traced();
	ktap_result(end() && good, "children inherit it, and share its buffer");

	ktap_result(!pmuext_try_unload(), "once it is closed, a child does not hold the module");
	close(ends[1]);
	ktap_result(child_succeeds(survivor), "and runs on untraced");
}

static void test_no_buffer(void)
{
	struct perf_event_attr enabled = attr;
	bool early;
	int fd;

	enabled.disabled = 0;
	fd = event_open(&enabled, THIS_TASK, ANY_CPU);
	early = machine_get("pt.tracing", 0);
	pt_trace_map(&trace, fd, SIZE, PT_STREAM);
	usleep(100);
	ktap_result(!early && pt_is_traced(), "an enabled event traces once it has a buffer");

	close(fd);
	ktap_result(pmuext_try_unload() == -EWOULDBLOCK && pt_is_traced(),
		    "the buffer alone keeps the event, and the module");
	munmap(trace.aux, SIZE);
	ktap_result(!machine_get("pt.tracing", 0), "tracing stops when it is unmapped");
	trace.fd = -1;
	pt_trace_close(&trace);
}

int main(void)
{
	pt_setup();
	pmuext_load_feature("intel_pt");
	attr = pt_attr(pt_our_pmu());

	test_sibling("a task's counter", PERF_TYPE_HARDWARE, THIS_TASK, ANY_CPU);
	test_sibling("a task's clock", PERF_TYPE_SOFTWARE, THIS_TASK, ANY_CPU);
	test_sibling("a CPU's counter", PERF_TYPE_HARDWARE, ANY_TASK, 0);
	test_sibling("a CPU's clock", PERF_TYPE_SOFTWARE, ANY_TASK, 0);
	test_task();
	test_kernel();
	test_cpu();
	test_refused_open();
	test_cgroup();
	test_no_buffer();
	test_inherit();
	ktap_finish();
}
