// SPDX-License-Identifier: GPL-2.0
/*
 * faults SWEEP...: each is "open", "pinned", or a feature, which stands for its load.
 *
 * Fails the module's first registration with the kernel, then its second, and so on, until
 * the operation gets through with none failed.  On a kernel with fault injection, does the
 * same to its allocations.  faults.sh brings the modules that this needs.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cpu.h"
#include "kallsyms.h"
#include "leaks.h"
#include "loop.h"
#include "machine.h"
#include "our_events.h"
#include "pinned.h"
#include "pt_config.h"
#include "pt_trace.h"
#include "sysfs.h"

#define DEBUGFS		"/sys/kernel/debug"
#define HOOKED		"/sys/kernel/tracing/enabled_functions"
#define RECORDER	PMUEXT_SYSFS "/intel_pt/flight_recorder"
#define TRACEPOINT	"/sys/kernel/tracing/events/pmuext/smi/enable"
#define PAGES		"/sys/module/pages/parameters"
#define REFUSE_NTH	"/sys/module/refuse/parameters/nth"
#define FAIL_NTH	"/proc/thread-self/fail-nth"

#define MODULES_START	0xffffffffa0000000
#define MODULES_END	0xffffffffff000000

/* kallsyms gives no sizes.  This covers the functions in question, and no neighbour allocates. */
#define FUNCTION_SIZE	0x600

/*
 * An allocation counts if the module is within so many frames.  A load makes a thousand
 * more inside sysfs and ftrace, whose only effect is to fail a registration.
 */
#define OWN_DEPTH	7

/* More than it takes to open a file of BTF and begin to read it. */
#define BTF_FAILURES	12

/* Longer than hooks stay armed for the next event. */
#define LINGER_US	1200000

static int countdown;
static char status[256];
static bool has_traced, failing_allocations;

static void set_filter(const char *name, uint64_t value)
{
	char text[32];

	snprintf(text, sizeof(text), "%#lx", value);
	if (sysfs_write(text, DEBUGFS "/failslab/%s", name) ||
	    sysfs_write(text, DEBUGFS "/fail_page_alloc/%s", name))
		ktap_bail("cannot set %s", name);
}

/* The kernel can spare one function at a time. */
static void spare_allocations_of(const char *function)
{
	uint64_t address;

	kallsyms_find(&function, &address, 1);
	set_filter("reject-start", address);
	set_filter("reject-end", address + FUNCTION_SIZE);
}

static void aim_at_allocations(void)
{
	spare_allocations_of("gcov_event");
	set_filter("verbose", 0);
	set_filter("ignore-gfp-wait", 0);
	set_filter("stacktrace-depth", OWN_DEPTH);
	set_filter("require-start", MODULES_START);
	set_filter("require-end", MODULES_END);
	sysfs_write("0", DEBUGFS "/fail_page_alloc/min-order");
}

/*
 * KVM is a module too, and its allocations are not to fail.  Each permission reads BTF
 * again, whose failures the sweep of the load covers.
 */
static void spare_kvm_and_btf(void)
{
	uint64_t first, last;

	kallsyms_span("pmuext", &first, &last);
	set_filter("require-start", first);
	set_filter("require-end", last + FUNCTION_SIZE);
	spare_allocations_of("kernfs_fop_read_iter");
}

static void arm(unsigned int nth)
{
	if (dprintf(countdown, "%u", nth) < 0)
		ktap_bail("cannot set the countdown: %m");
}

/* Returns whether something has been failed. */
static bool disarm(void)
{
	char left[16] = "";

	if (pread(countdown, left, sizeof(left) - 1, 0) <= 0)
		ktap_bail("cannot read the countdown: %m");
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

/* Each attempt is the first of its kind, which arms the hooks. */
static unsigned int sweep(const char *name, bool (*attempt)(const void *), const void *what)
{
	unsigned int nth = 0, refused = 0;
	bool worked, failed, let_go = true;

	do {
		usleep(LINGER_US);
		arm(++nth);
		worked = attempt(what);
		failed = disarm();
		refused += !worked;
		let_go &= references_return();
	} while (failed);

	ktap_result(worked && let_go, "%s: %u of %u failures refuse it, and none holds the module",
		    name, refused, nth - 1);
	return refused;
}

static bool map_aux(int fd)
{
	struct perf_event_mmap_page *page;
	void *aux;

	page = mmap(NULL, 2 * PT_PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		return false;
	page->aux_offset = 2 * PT_PAGE;
	page->aux_size = 16 * PT_PAGE;
	aux = mmap(NULL, 16 * PT_PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 2 * PT_PAGE);
	if (aux != MAP_FAILED)
		munmap(aux, 16 * PT_PAGE);
	munmap(page, 2 * PT_PAGE);
	return aux != MAP_FAILED;
}

static bool bequeath(void)
{
	pid_t child = fork();

	if (!child)
		_exit(0);
	return child > 0 && waitpid(child, NULL, 0) == child;
}

static bool use_event(const void *what)
{
	struct our_event event = *(const struct our_event *)what;
	bool is_trace = !strcmp(event.alias, "trace"), worked;
	int fd;

	event.attr.inherit = 1;
	if (is_trace)
		event.attr.config1 = PT_LOSSLESS;
	has_traced |= is_trace;
	fd = our_event_try_open(&event);
	worked = fd >= 0 && (!is_trace || map_aux(fd)) && bequeath();
	close(fd);
	return worked;
}

static bool use_switch(const void *path)
{
	return !sysfs_write("1", "%s", (char *)path) && !sysfs_write("0", "%s", (char *)path);
}

/* The module learns of a VM as it is entered, and tries again at the next entry. */
static bool use_permission(const void *vcpu)
{
	bool known;

	if (pinned_allow(getpid()))
		return false;
	vcpu_call((struct vcpu *)vcpu, guest_exits, 2, 0);
	known = pinned_read(getpid()).vms == 1;
	return !pinned_deny(getpid()) && known;
}

/* This one is made in an interrupt.  If it were not failed, we would wait for our own reading. */
static void fail_waits(void)
{
	struct perf_event_attr attr = pt_attr(pt_our_pmu());
	struct pt_trace trace;

	attr.config1 = PT_LOSSLESS;
	pt_trace_open(&trace, &attr, 16 * PT_PAGE, PT_STREAM);
	set_filter("ignore-gfp-wait", 1);
	if (sysfs_write("-1", DEBUGFS "/failslab/times") ||
	    sysfs_write("100", DEBUGFS "/failslab/probability"))
		ktap_bail("cannot fail every atomic allocation");

	pt_trace_enable(&trace);
	machine_set("pt.padding", 0, 200);
	loop_run(20000);
	machine_set("pt.padding", 0, 0);
	pt_trace_finish(&trace);
	sysfs_write("0", DEBUGFS "/failslab/probability");
	set_filter("ignore-gfp-wait", 0);

	ktap_result(trace.truncated, "with no memory for a wait, a lossless trace flags its loss");
	pt_trace_close(&trace);
	pt_trace_free(&trace);
}

static void sweep_opens(void)
{
	unsigned int refused = 0;

	pmuext_load("");
	for (const struct our_event *event = our_events(); event->pmu; event++)
		refused += sweep(event->alias, use_event, event);
	if (!access(RECORDER, F_OK))
		refused += sweep("the flight recorder", use_switch, RECORDER);
	if (__builtin_cpu_is("intel"))
		refused += sweep("the tracepoint", use_switch, TRACEPOINT);
	if (has_traced && failing_allocations)
		fail_waits();
	ktap_result(refused && pmuext_unloads_soon(), "the module unloads after %u refusals", refused);
}

static void sweep_permission(void)
{
	unsigned int refused;
	struct vm *vm;

	pinned_load();
	if (!access(FAIL_NTH, F_OK))
		spare_kvm_and_btf();
	vm = vm_create(1);
	vcpu_call(vm->vcpus, guest_exits, 2, 0);
	refused = sweep("allowing a process", use_permission, vm->vcpus);
	vm_destroy(vm);
	ktap_result(refused && pmuext_unloads_soon(), "the module unloads after %u refusals", refused);
}

/* Returns 1 if the feature works, 0 if it has gone and says why, and else -1. */
static int state_of(const char *feature)
{
	const struct our_event *event = our_events();
	int fd;

	sysfs_read(status, sizeof(status), PMUEXT_SYSFS "/%s/status", feature);
	if (strcmp(status, "active")) {
		ktap_diag("%s", status);
		return strstr(status, ": ") && !event->pmu ? 0 : -1;
	}
	/* One IOMMU can be left out, with a line in the log. */
	if (!event->pmu)
		return access(PMU_SYSFS "/amdvi_1", F_OK) ? -1 : 1;

	fd = our_event_try_open(event);
	close(fd);
	return fd >= 0 ? 1 : -1;
}

/* sysfs makes one and the same allocation for each page of BTF, so most are passed over. */
static unsigned int repeats_ahead(void)
{
	static char last[sizeof(status)];
	static unsigned int in_a_row;
	char path[sizeof(status)];
	struct stat file;

	in_a_row = strcmp(status, last) ? 1 : in_a_row + 1;
	strcpy(last, status);
	if (in_a_row != BTF_FAILURES ||
	    sscanf(status, "unsupported: cannot read the kernel's BTF in %s", path) != 1 ||
	    stat(path, &file) || file.st_size < BTF_FAILURES * getpagesize())
		return 0;
	return file.st_size / getpagesize() - BTF_FAILURES;
}

static void sweep_load(const char *feature)
{
	int file = open(getenv("PMUEXT_KO") ?: "", O_RDONLY), state;
	unsigned int nth = 0, skipped = 0, declined = 0, wrong = 0, remains = 0;
	char parameters[256], hooked[4096], now[4096];
	bool loaded, failed;

	snprintf(parameters, sizeof(parameters),
		 "pebs_guest=0 intel_pt=0 freeze_smi=0 amd_iommu=0 pinned_guest_pebs=1 %s=1", feature);
	/* On Skylake, the feature stays off until KVM has heard its offer once. */
	if (!strcmp(feature, "pebs_guest")) {
		pinned_load();
		pmuext_unload();
	}
	sysfs_read(hooked, sizeof(hooked), HOOKED);
	do {
		lseek(file, 0, SEEK_SET);
		arm(++nth + skipped);
		loaded = !syscall(SYS_finit_module, file, parameters, 0);
		failed = disarm();

		state = loaded ? state_of(feature) : 0;
		skipped += loaded ? repeats_ahead() : 0;
		declined += !state;
		wrong += state < 0;
		if (loaded && !pmuext_unloads_soon())
			ktap_bail("failure %u holds the module", nth);
		remains += !access(PMUEXT_SYSFS, F_OK) || our_events()->pmu;
	} while (failed);

	ktap_result(state > 0 && declined && !wrong,
		    "%s: %u of %u failures stop it with a reason, and %u leave it half started",
		    feature, declined, nth - 1, wrong);
	ktap_result(!remains && !sysfs_read(now, sizeof(now), HOOKED) && !strcmp(hooked, now),
		    "no file, PMU or hook remains");
}

static void check_pages(void)
{
	char taken[16], held[16];

	if (sysfs_read(taken, sizeof(taken), PAGES "/taken") ||
	    sysfs_read(held, sizeof(held), PAGES "/held"))
		ktap_bail("needs pages.ko");
	ktap_result(!atoi(held) && (atoi(taken) || !has_traced),
		    "%s of the module's %s allocations of pages remain", held, taken);
}

static void run_sweep(const char *name, const char *countdown_path)
{
	ktap_diag("%s, through %s", name, countdown_path);
	failing_allocations = !strcmp(countdown_path, FAIL_NTH);
	countdown = open(countdown_path, O_RDWR);
	if (countdown < 0)
		ktap_bail("%s: %m", countdown_path);

	if (!strcmp(name, "open"))
		sweep_opens();
	else if (!strcmp(name, "pinned"))
		sweep_permission();
	else
		sweep_load(name);
	close(countdown);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		ktap_bail("usage: faults open|pinned|FEATURE...");

	pmuext_require_absent();
	cpu_pin(0);
	while (*++argv) {
		run_sweep(*argv, REFUSE_NTH);
		if (access(FAIL_NTH, F_OK))
			continue;
		aim_at_allocations();
		run_sweep(*argv, FAIL_NTH);
	}
	leaks_check();
	check_pages();
	ktap_finish();
}
