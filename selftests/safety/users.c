// SPDX-License-Identifier: GPL-2.0
/*
 * A user without privilege gets no event whose like the built-in drivers refuse, at any
 * perf_event_paranoid and under lockdown, and learns no kernel address.
 */
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "cpu.h"
#include "machine.h"
#include "module.h"
#include "our_events.h"
#include "pt_config.h"
#include "pt_trace.h"
#include "sysfs.h"
#include "user.h"

#define SECURITY	"/sys/kernel/security"

/* Bits 24 to 47 of an address in the kernel's text, as a TIP packet has them. */
static const char kernel_text[] = { 0x81, 0xff, 0xff };
static unsigned int files, telling_files;

/* The event that tells as much, or more, on a stock kernel. */
static struct perf_event_attr counterpart(const struct our_event *event)
{
	if (!strcmp(event->alias, "trace"))
		return pt_attr(PT_BUILT_IN);
	if (event->task == ANY_TASK)
		return event_attr_named("amd_iommu_0", "mem_trans_total");
	/* The exception that docs/safety.md states: any counter of a user's own task. */
	if (!strcmp(event->alias, "smi_count"))
		return event_attr_raw(EVENT_INSTRUCTIONS);
	/* It takes no exclusion, and so needs the right to see the kernel. */
	return event_attr_named("msr", "tsc");
}

static bool opens(struct perf_event_attr attr, pid_t task, bool with_kernel)
{
	int fd;

	attr.exclude_kernel = !with_kernel;
	fd = event_try_open(&attr, task, 0);
	close(fd);
	return fd >= 0;
}

static void compare(const struct our_event *event, const char *lockdown)
{
	struct perf_event_attr theirs = counterpart(event);
	unsigned int granted = 0, beyond = 0;

	for (int level = -1; level <= 3; level++) {
		user_drop_privilege_at(level);
		for (int way = 0; way < 4; way++) {
			pid_t task = way / 2 ? ANY_TASK : THIS_TASK;
			/* First, since ours keeps the built-in PT driver out for a while. */
			bool stock = opens(theirs, task, way % 2);
			bool ours = opens(event->attr, task, way % 2);

			granted += ours;
			beyond += ours && !stock;
			if (ours && !stock)
				ktap_diag("level %d, task %d, kernel %d", level, task, way % 2);
		}
		user_regain_privilege();
	}
	ktap_result(!beyond, "lockdown %s, %s: %u of 20 opens succeed, %u beyond stock", lockdown,
		    event->alias, granted, beyond);
}

static bool trace_names_kernel(bool with_kernel)
{
	struct perf_event_attr attr = pt_attr(pt_our_pmu());
	struct pt_trace trace;
	bool found;

	attr.exclude_kernel = !with_kernel;
	attr.config1 = PT_PSB_ON_START;
	pt_trace_open(&trace, &attr, 4 * PT_PAGE, PT_STREAM);
	pt_trace_enable(&trace);
	/* Across system calls, context switches and PMIs, until the buffer has wrapped. */
	machine_set("pt.padding", 0, with_kernel ? 0 : 20);
	while (trace.size < 2 * trace.aux_size && !trace.truncated) {
		usleep(100);
		pt_trace_drain(&trace);
	}
	pt_trace_finish(&trace);

	found = memmem(trace.bytes, trace.size, kernel_text, sizeof(kernel_text)) ||
		memmem(trace.aux, trace.aux_size, kernel_text, sizeof(kernel_text));
	pt_trace_close(&trace);
	pt_trace_free(&trace);
	return found;
}

static void test_trace(void)
{
	ktap_result(trace_names_kernel(true), "root's trace of the kernel holds its addresses");
	user_drop_privilege();
	ktap_result(!trace_names_kernel(false), "a user's, which follows it on that CPU, holds none");
	user_regain_privilege();
}

static int scan_file(const char *path, const struct stat *info, int type, struct FTW *where)
{
	char text[4096];

	if (type != FTW_F || sysfs_read(text, sizeof(text), "%s", path))
		return 0;
	files++;
	if (strstr(text, "ffff8") || strstr(text, "ffffc") || strstr(text, "ffffffff")) {
		ktap_diag("%s: %s", path, text);
		telling_files++;
	}
	return 0;
}

static void test_files(const struct our_event *all)
{
	char path[128];

	/* Root's refusals are there for all to read. */
	for (const struct our_event *event = all; event->pmu; event++) {
		struct our_event bad = *event;

		bad.attr.config2 = 0xffff888012345000;
		bad.attr.config1 = bad.attr.config2;
		close(our_event_try_open(&bad));
	}

	user_drop_privilege();
	nftw(PMUEXT_SYSFS, scan_file, 8, FTW_PHYS);
	for (const struct our_event *event = all; event->pmu; event++) {
		snprintf(path, sizeof(path), PMU_SYSFS "/%s/.", event->pmu);
		nftw(path, scan_file, 8, FTW_PHYS);
	}
	user_regain_privilege();
	ktap_result(files && !telling_files, "%u of the %u files that a user can read hold one",
		    telling_files, files);
}

static bool root_may_follow_cr3(void)
{
	struct perf_event_attr attr = pt_attr(pt_our_pmu());

	attr.config1 = PT_CR3_PID(getpid());
	return opens(attr, ANY_TASK, false);
}

int main(void)
{
	static const char *const lockdowns[] = { "none", "integrity", "confidentiality" };
	const struct our_event *all;

	if (!machine_present())
		ktap_skip_all("is for the emulated machine: lockdown lasts until the next boot");

	cpu_pin(0);
	pmuext_load("");
	all = our_events();
	if (__builtin_cpu_is("intel"))
		test_trace();
	test_files(all);

	mount("none", SECURITY, "securityfs", 0, NULL);
	for (int i = 0; i < 3; i++) {
		if (i && sysfs_write(lockdowns[i], SECURITY "/lockdown"))
			ktap_bail("cannot lock the kernel down");
		for (const struct our_event *event = all; event->pmu; event++)
			compare(event, lockdowns[i]);
		if (__builtin_cpu_is("intel"))
			ktap_result(root_may_follow_cr3() == (i < 2), "lockdown %s: root %s a CR3",
				    lockdowns[i], i < 2 ? "may follow" : "may not follow");
	}
	ktap_finish();
}
