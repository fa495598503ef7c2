// SPDX-License-Identifier: GPL-2.0
/* All four features go on working through what root can do to the kernel beneath them. */
#include <errno.h>
#include <string.h>

#include "all_features.h"
#include "iommu_amdvi.h"
#include "leaks.h"
#include "module.h"
#include "pt_audit.h"
#include "smi.h"
#include "sysfs.h"

#define FTRACE		"/proc/sys/kernel/ftrace_enabled"
#define KPROBES		"/sys/kernel/debug/kprobes/enabled"

static void test_while_in_use(void)
{
	struct all_features all;

	all_features_open(&all);
	ktap_result(all_features_work(&all), "at first they work");

	ktap_result(sysfs_write("0", FTRACE) == -EBUSY && all_features_work(&all),
		    "ftrace refuses to be switched off under them");
	ktap_result(!sysfs_write("0", KPROBES) && all_features_work(&all),
		    "kprobes are switched off, and they work");
	smi_suspend();
	/* Until then the IOMMU's counter is down, which shows in the event's times. */
	amdvi_await_look();
	ktap_result(all_features_work(&all), "so they do after suspend and resume");
	all_features_close(&all);
}

static bool status_has(const char *feature, const char *words)
{
	char status[256] = "";

	sysfs_read(status, sizeof(status), PMUEXT_SYSFS "/%s/status", feature);
	ktap_diag("%s: %s", feature, status);
	return strstr(status, words);
}

static void test_off_before_load(void)
{
	struct perf_event_attr attr;
	struct all_features all;

	pmuext_load("");
	all_features_open(&all);
	ktap_result(all_features_work(&all), "they start with kprobes off");
	all_features_close(&all);
	ktap_result(pmuext_unloads_soon() && !sysfs_write("0", FTRACE),
		    "after rmmod, ftrace can be switched off");

	pmuext_load("");
	ktap_result(status_has("pebs_guest", "ftrace_enabled is 0"), "guest PEBS then says why not");
	attr = pt_attr(pt_our_pmu());
	ktap_result(event_try_open(&attr, THIS_TASK, ANY_CPU) < 0 &&
		    strstr(pt_last_rejection(), "ftrace"), "so does a trace: %s", pt_last_rejection());
	ktap_result(status_has("freeze_smi", "active") && status_has("amd_iommu", "active"),
		    "and the other two need no ftrace");
}

int main(void)
{
	pt_setup();
	pmuext_load("");
	test_while_in_use();
	ktap_result(pmuext_unloads_soon(), "the module unloads");
	test_off_before_load();
	leaks_check();
	ktap_finish();
}
