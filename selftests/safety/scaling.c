// SPDX-License-Identifier: GPL-2.0
/*
 * scaling [pinned]: ten times the events, VMs or buffer cost about ten times the
 * kernel's instructions and memory, with perf's and KVM's own share wherever that is linear.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kallsyms.h"
#include "ktap.h"
#include "leaks.h"
#include "machine.h"
#include "our_events.h"
#include "pebs_trial.h"
#include "pinned.h"
#include "pt_trace.h"
#include "sysfs.h"

#define CGROUPS		"/sys/fs/cgroup"

#define GROWTH		10
/* An AUX buffer is a power of two. */
#define AUX_GROWTH	16
#define SLACK		1.2
/* Slabs and per-CPU chunks come by whole pages. */
#define NOISE_KB	256

#define USUAL_EVENTS	16
#define USUAL_VMS	3
#define USUAL_PAGES	1024

struct load {
	const char *name;
	unsigned int usual, growth;
	void (*take)(unsigned int count);
	void (*release)(unsigned int count);
};

struct cost {
	uint64_t instructions;
	long kb;
};

static const struct guest_pebs pebs = { .events[2] = EVENT_BRANCHES };
static const struct our_event *event;
static pid_t tasks[USUAL_EVENTS * GROWTH];
static int fds[USUAL_EVENTS * GROWTH];
static struct vm *vms[USUAL_VMS * GROWTH];
static struct pt_trace trace;
static bool pinned;
static const char *instruction_count = "kernel.instructions";

static uint64_t instructions(void)
{
	return machine_get(instruction_count, MACHINE_ALL_CPUS);
}

/* perf walks all of a CPU's events to add one, whatever their PMU. */
static void count_only_iommu_callbacks(bool only)
{
	static const char *const names[] = {
		"amdvi_event_init", "amdvi_event_add", "amdvi_event_del", "amdvi_pmu_enable",
		"amdvi_event_destroy",
	};
	const int count = sizeof(names) / sizeof(*names);
	uint64_t addresses[count];

	instruction_count = only ? "watch.instructions" : "kernel.instructions";
	machine_set("watch.function", MACHINE_ALL_CPUS, 0);
	if (!only)
		return;
	kallsyms_find(names, addresses, count);
	for (int i = 0; i < count; i++)
		machine_set("watch.function", MACHINE_ALL_CPUS, addresses[i]);
}

static struct cost cost_of(const struct load *load, unsigned int count)
{
	struct cost cost = { .kb = -leaks_kernel_kb() };

	cost.instructions = -instructions();
	load->take(count);
	cost.instructions += instructions();
	cost.kb += leaks_kernel_kb();
	cost.instructions -= instructions();
	load->release(count);
	cost.instructions += instructions();
	return cost;
}

/* What is done once for the machine would flatter the ratio, so the caller has it done. */
static void test_load(const struct load *load)
{
	struct cost usual = cost_of(load, load->usual);
	struct cost large = cost_of(load, load->usual * load->growth);
	double allowed = load->growth * SLACK;

	ktap_result(usual.instructions && large.instructions <= usual.instructions * allowed &&
		    large.kb <= (usual.kb > 0 ? usual.kb * allowed : 0) + NOISE_KB,
		    "%u and %u of %s: %lu and %lu thousand instructions, %ld and %ld KiB",
		    load->usual, load->usual * load->growth, load->name, usual.instructions / 1000,
		    large.instructions / 1000, usual.kb, large.kb);
}

/* A task can have only one trace. */
static void open_events(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		fds[i] = event_open(&event->attr, event->task ?: tasks[i], 0);
}

static void close_events(unsigned int count)
{
	while (count--)
		close(fds[count]);
}

static void test_events(void)
{
	for (int i = 0; i < USUAL_EVENTS * GROWTH; i++) {
		tasks[i] = fork();
		while (!tasks[i])
			pause();
	}
	for (event = our_events(); event->pmu; event++) {
		int first = our_event_try_open(event);

		count_only_iommu_callbacks(event->task == ANY_TASK);
		test_load(&(struct load){
			event->alias, USUAL_EVENTS, GROWTH, open_events, close_events
		});
		close(first);
	}
	count_only_iommu_callbacks(false);
	for (int i = 0; i < USUAL_EVENTS * GROWTH; i++)
		kill(tasks[i], SIGKILL);
	while (wait(NULL) > 0)
		;
}

static void map_buffer(unsigned int pages)
{
	struct perf_event_attr attr = pt_attr(pt_our_pmu());

	/* This takes the most tables. */
	attr.aux_watermark = PT_PAGE;
	pt_trace_open(&trace, &attr, PT_PAGE * pages, PT_STREAM);
	pt_trace_enable(&trace);
	pt_trace_disable(&trace);
}

static void unmap_buffer(unsigned int pages)
{
	pt_trace_close(&trace);
	pt_trace_free(&trace);
}

/* perf charges none of an AUX buffer to the cgroup, whose figures come late. */
static void test_charge(void)
{
	unsigned int pages = USUAL_PAGES * AUX_GROWTH;
	char stat[4096];
	long tables;

	if (sysfs_write("+memory", CGROUPS "/cgroup.subtree_control") ||
	    mkdir(CGROUPS "/charged", 0755) || sysfs_write("0", CGROUPS "/charged/cgroup.procs"))
		ktap_bail("cannot enter a memory cgroup");
	map_buffer(pages);
	sleep(3);
	sysfs_read(stat, sizeof(stat), CGROUPS "/charged/memory.stat");
	tables = (atol(strstr(stat, "\nkernel ") + strlen("\nkernel ")) -
		  atol(strstr(stat, "\npagetables ") + strlen("\npagetables "))) / PT_PAGE;
	ktap_result(tables >= pages / 256, "the cgroup pays for %ld pages of its tables", tables);
	unmap_buffer(pages);
	sysfs_write("0", CGROUPS "/cgroup.procs");
}

/* A process's obstacles are those of all its VMs, so none may be left unlocked. */
static struct vm *create_vm(void)
{
	struct vm *vm = vm_create(1);

	if (pinned)
		pinned_prepare(vm);
	return vm;
}

/* Each samples while all the others exist. */
static void start_vms(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		vms[i] = create_vm();
	for (unsigned int i = 0; i < count; i++) {
		guest_pebs_start(vms[i]->vcpus, &pebs);
		if (!pinned_records_of(vms[i]->vcpus, &pebs, 10))
			ktap_bail("VM %u of %u gets no records", i, count);
		vcpu_wrmsr(vms[i]->vcpus, MSR_GLOBAL_CTRL, 0);
	}
}

static void destroy_vms(unsigned int count)
{
	while (count--)
		vm_destroy(vms[count]);
}

int main(int argc, char **argv)
{
	struct vm *first;

	pinned = argc == 2 && !strcmp(argv[1], "pinned");
	if (argc > 1 + pinned)
		ktap_bail("usage: scaling [pinned]");
	if (!machine_present())
		ktap_skip_all("needs the emulated machine's count of instructions");

	pebs_trial_setup();
	if (pinned) {
		pinned_load();
		pinned_allow(getpid());
	} else {
		pmuext_load("");
		test_events();
		test_load(&(struct load){
			"AUX pages", USUAL_PAGES, AUX_GROWTH, map_buffer, unmap_buffer
		});
		test_charge();
	}
	/* The first VM turns VMX on. */
	first = create_vm();
	test_load(&(struct load){ "VMs", USUAL_VMS, GROWTH, start_vms, destroy_vms });
	vm_destroy(first);
	ktap_finish();
}
