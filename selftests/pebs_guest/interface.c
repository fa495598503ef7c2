// SPDX-License-Identifier: GPL-2.0
/* The mode file, the PMU's refusals, and when the VM entry hook is armed. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "event.h"
#include "ktap.h"
#include "module.h"
#include "sysfs.h"

#define MODE_FILE	PMUEXT_SYSFS "/pebs_guest/mode"
#define TRACEFS		"/sys/kernel/tracing"
#define ENTRY_FUNCTION	"_guest_get_msrs"

static bool mode_is(const char *expected)
{
	char mode[32];

	sysfs_read(mode, sizeof(mode), MODE_FILE);
	if (!strcmp(mode, expected))
		return true;
	ktap_diag("the mode is '%s'", mode);
	return false;
}

static bool errno_is(int ret, int expected)
{
	if (ret == -expected)
		return true;
	ktap_diag("got: %s", strerror(ret < 0 ? -ret : 0));
	return false;
}

static void test_mode(const char *text, int error, const char *mode,
		      const char *description)
{
	ktap_result(errno_is(sysfs_write(text, MODE_FILE), error) && mode_is(mode),
		    "mode: %s", description);
}

static void test_modes(void)
{
	ktap_result(mode_is("dedicate"), "mode: dedicate is the default");
	test_mode("observe", 0, "observe", "observe");
	test_mode("dedicate\n", 0, "dedicate", "a trailing newline");
	test_mode("OBSERVE\n", 0, "observe", "upper case");
	test_mode("steal", EINVAL, "observe", "an unknown word is refused");
	test_mode("dedic", EINVAL, "observe", "a prefix is refused");
	test_mode("dedicated", EINVAL, "observe", "a longer word is refused");
	test_mode("dedicate\nobserve", EINVAL, "observe", "two lines are refused");
	test_mode("\n", EINVAL, "observe", "an empty line is refused");
	test_mode("0", EINVAL, "observe", "a number is refused");
	test_mode("Dedicate", 0, "dedicate", "mixed case");
}

static struct perf_event_attr wanted(void)
{
	return event_attr_named("pebs_guest", "wanted");
}

static bool refused(const struct perf_event_attr *attr, int error)
{
	int fd = event_try_open(attr, THIS_TASK, ANY_CPU);

	if (fd >= 0)
		close(fd);
	return errno_is(fd, error);
}

/* @field is one of @attr's. */
static void test_unknown_bits(struct perf_event_attr *attr, __u64 *field,
			      int first, const char *name)
{
	int bit = first;

	for (; bit < 64; bit++) {
		bool ok;

		*field ^= 1ULL << bit;
		ok = refused(attr, EINVAL);
		*field ^= 1ULL << bit;
		if (!ok)
			break;
	}
	if (!ktap_result(bit == 64, "each of %s:%d-63 gives EINVAL", name, first))
		ktap_diag("at bit %d", bit);
}

static void test_configs(void)
{
	struct perf_event_attr attr = wanted();
	char format[32];

	sysfs_read(format, sizeof(format), PMU_SYSFS "/pebs_guest/format/event");
	ktap_result(!strcmp(format, "config:0-7"), "event is config:0-7");

	test_unknown_bits(&attr, &attr.config, 8, "config");
	test_unknown_bits(&attr, &attr.config1, 0, "config1");
	test_unknown_bits(&attr, &attr.config2, 0, "config2");

	attr.config = 0xff;
	ktap_result(refused(&attr, EINVAL), "an unknown event gives EINVAL");

	attr = wanted();
	attr.exclude_kernel = 1;
	ktap_result(refused(&attr, EINVAL), "exclude_kernel gives EINVAL");

	attr = wanted();
	attr.sample_period = 1000;
	ktap_result(refused(&attr, EOPNOTSUPP), "a period gives EOPNOTSUPP");
	attr.freq = 1;
	ktap_result(refused(&attr, EOPNOTSUPP), "a frequency gives EOPNOTSUPP");
}

static bool entry_is_hooked(void)
{
	FILE *functions = fopen(TRACEFS "/enabled_functions", "r");
	bool hooked = false;
	char line[512];

	if (!functions)
		ktap_bail(TRACEFS "/enabled_functions: %m");
	while (fgets(line, sizeof(line), functions))
		hooked |= !!strstr(line, ENTRY_FUNCTION);
	fclose(functions);
	return hooked;
}

static void test_hook(void)
{
	struct perf_event_attr attr = wanted();
	int first, second;

	ktap_result(!entry_is_hooked(), "VM entry is not hooked without an event");
	first = event_open(&attr, ANY_TASK, 0);
	ktap_result(entry_is_hooked(), "the first event hooks it");
	second = event_open(&attr, THIS_TASK, ANY_CPU);
	close(first);
	ktap_result(entry_is_hooked(), "it stays hooked for a second event");
	ktap_result(errno_is(pmuext_try_unload(), EWOULDBLOCK),
		    "an open event keeps the module loaded");
	close(second);
	ktap_result(!entry_is_hooked(), "closing the last event unhooks it");
}

static void unmount_tracefs(void)
{
	umount(TRACEFS);
}

int main(void)
{
	pmuext_require_absent();
	if (access(TRACEFS "/enabled_functions", R_OK)) {
		if (mount("tracefs", TRACEFS, "tracefs", 0, NULL))
			ktap_bail("mounting " TRACEFS ": %m");
		atexit(unmount_tracefs);
	}
	pmuext_load_feature("pebs_guest");

	test_modes();
	test_configs();
	test_hook();
	ktap_finish();
}
