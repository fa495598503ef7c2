// SPDX-License-Identifier: GPL-2.0
/*
 * faults open | faults load PARAMETERS: fails the first allocation, then the second, and so
 * on, until the operation gets through with none failed.  Only those that are made in the
 * module, or in a function that it called, are counted.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cpu.h"
#include "leaks.h"
#include "module.h"
#include "pt_config.h"
#include "pt_trace.h"
#include "sysfs.h"

#define DEBUGFS		"/sys/kernel/debug"
#define MODULES_START	"0xffffffffa0000000"
#define MODULES_END	"0xffffffffff000000"

/* Longer than hooks stay armed for the next event. */
#define LINGER_US	1200000

static int fail_nth;

static void aim_at_modules(void)
{
	static const char *const kinds[] = { "failslab", "fail_page_alloc" };

	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	if (fail_nth < 0)
		ktap_skip_all("needs a kernel with fault injection");

	for (int i = 0; i < 2; i++)
		if (sysfs_write("0", DEBUGFS "/%s/verbose", kinds[i]) ||
		    sysfs_write("N", DEBUGFS "/%s/ignore-gfp-wait", kinds[i]) ||
		    sysfs_write(MODULES_START, DEBUGFS "/%s/require-start", kinds[i]) ||
		    sysfs_write(MODULES_END, DEBUGFS "/%s/require-end", kinds[i]))
			ktap_bail("cannot set %s up", kinds[i]);
	sysfs_write("0", DEBUGFS "/fail_page_alloc/min-order");
}

static void arm(unsigned int nth)
{
	if (dprintf(fail_nth, "%u", nth) < 0)
		ktap_bail("fail-nth: %m");
}

/* Returns whether an allocation has failed. */
static bool disarm(void)
{
	char left[16] = "";

	if (pread(fail_nth, left, sizeof(left) - 1, 0) <= 0)
		ktap_bail("fail-nth: %m");
	arm(0);
	return !atoi(left);
}

static bool references_return(void)
{
	char count[16];

	for (int i = 0; i < 50; i++) {
		sysfs_read(count, sizeof(count), "/sys/module/pmuext/refcnt");
		if (!strcmp(count, "0"))
			return true;
		usleep(20000);
	}
	return false;
}

/* Returns whether it got an event, and its buffer if it has one. */
static bool use_event(const struct perf_event_attr *attr, pid_t task, int cpu, size_t aux_size)
{
	int fd = event_try_open(attr, task, cpu);
	struct perf_event_mmap_page *page;
	void *aux;

	if (fd < 0 || !aux_size) {
		close(fd);
		return fd >= 0;
	}

	page = mmap(NULL, 2 * PT_PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	page->aux_offset = 2 * PT_PAGE;
	page->aux_size = aux_size;
	aux = mmap(NULL, aux_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 2 * PT_PAGE);
	if (aux != MAP_FAILED)
		munmap(aux, aux_size);
	munmap(page, 2 * PT_PAGE);
	close(fd);
	return aux != MAP_FAILED;
}

/* Each attempt is the first open, which arms the hooks. */
static void sweep_open(const char *name, struct perf_event_attr attr, pid_t task, int cpu,
		       size_t aux_size)
{
	unsigned int nth = 0, refused = 0;
	bool worked, failed, let_go = true;

	do {
		usleep(LINGER_US);
		arm(++nth);
		worked = use_event(&attr, task, cpu, aux_size);
		failed = disarm();
		refused += !worked;
		let_go &= references_return();
	} while (failed);

	ktap_result(worked && refused && let_go,
		    "%s: %u of %u failures refuse the event, and none holds the module", name,
		    refused, nth - 1);
}

static void sweep_opens(void)
{
	struct perf_event_attr attr;

	pmuext_load("");
	if (!access(PMU_SYSFS "/amdvi_0", F_OK))
		sweep_open("amdvi", event_attr_named("amdvi_0", "mem_trans_total"), ANY_TASK, 0, 0);
	/* That is AMD, where a mere count of SMIs takes a counter. */
	if (access(PMU_SYSFS "/pebs_guest", F_OK)) {
		sweep_open("smm", event_attr_named("smm", "smi_count"), ANY_TASK, 0, 0);
		return;
	}

	sweep_open("smm", event_attr_named("smm", "smm_cycles"), THIS_TASK, ANY_CPU, 0);
	sweep_open("pebs_guest", event_attr_named("pebs_guest", "wanted_ns"), THIS_TASK, ANY_CPU, 0);
	attr = pt_attr(pt_our_pmu());
	attr.config1 = PT_LOSSLESS;
	attr.inherit = 1;
	sweep_open("a lossless trace", attr, THIS_TASK, 0, 16 * PT_PAGE);
}

static void sweep_load(const char *parameters)
{
	int file = open(getenv("PMUEXT_KO") ?: "", O_RDONLY);
	unsigned int nth = 0, refused = 0, remains = 0;
	bool loaded, failed;

	do {
		lseek(file, 0, SEEK_SET);
		arm(++nth);
		loaded = !syscall(SYS_finit_module, file, parameters, 0);
		failed = disarm();
		refused += !loaded;
		if (loaded)
			pmuext_unload();
		remains += !access(PMUEXT_SYSFS, F_OK);
	} while (failed);

	ktap_result(loaded && refused && !remains,
		    "%u of %u failures refuse the module, and %u leave its files", refused, nth - 1,
		    remains);
}

int main(int argc, char **argv)
{
	char parameters[256] = "";

	if (argc < 2 || (strcmp(argv[1], "open") && strcmp(argv[1], "load")))
		ktap_bail("usage: faults open | faults load PARAMETERS");
	for (int i = 2; i < argc; i++)
		snprintf(strchr(parameters, '\0'), 32, "%s ", argv[i]);
	pmuext_require_absent();
	cpu_pin(0);
	aim_at_modules();

	if (!strcmp(argv[1], "load")) {
		sweep_load(parameters);
	} else {
		sweep_opens();
		ktap_result(!pmuext_try_unload(), "the module unloads");
	}
	leaks_check();
	ktap_finish();
}
