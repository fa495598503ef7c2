// SPDX-License-Identifier: GPL-2.0
/*
 * shut_down reboot|kexec|panic|kdump [built-in]: does that while a task is traced
 * on each CPU.  The model ends the job at the kernel's last step, with a status
 * that says which CPUs are still tracing.  shutdown.sh is the judge.
 *
 * On a machine with IOMMUs, the other three features are in use too.
 */
#include <linux/kexec.h>
#include <linux/reboot.h>
#include <stdio.h>
#include <string.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "all_features.h"
#include "cpu.h"
#include "iommu.h"
#include "kallsyms.h"
#include "ktap.h"
#include "module.h"
#include "pt_audit.h"
#include "sysfs.h"

#define ANY_RAM		(64UL << 20)

/* A task's, since perf itself removes the events of a CPU at a reboot. */
static void trace_self(const struct perf_event_attr *attr)
{
	struct pt_trace trace;

	pt_trace_open(&trace, attr, 4 * PT_PAGE, PT_SNAPSHOT);
	pt_trace_enable(&trace);
}

static void trace_both_cpus(const struct perf_event_attr *attr)
{
	int ready[2];
	char byte;

	if (pipe(ready))
		ktap_bail("pipe: %m");
	if (!fork()) {
		cpu_pin(1);
		trace_self(attr);
		cpu_take_priority();
		close(ready[1]);
		for (;;)
			;
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1))
		ktap_bail("waiting for the child: %m");

	trace_self(attr);
	if (machine_get("pt.tracing", MACHINE_ALL_CPUS) != PT_NR_CPUS)
		ktap_bail("not every CPU is tracing");
}

static void use_other_features(void)
{
	static struct all_features all;

	pmuext_load("");
	all_features_open(&all);
	if (!all_features_work(&all))
		ktap_bail("not all features work");
	pt_trace_close(&all.trace);
}

static unsigned long crash_memory(void)
{
	FILE *map = fopen("/proc/iomem", "re");
	unsigned long start;
	char line[128];

	while (map && fgets(line, sizeof(line), map)) {
		if (strstr(line, "Crash kernel") && sscanf(line, "%lx", &start) == 1) {
			fclose(map);
			return start;
		}
	}
	ktap_bail("the kernel was booted without crashkernel=");
}

/* The job ends before this would run. */
static void load_empty_kernel(unsigned long address, unsigned long flags)
{
	struct kexec_segment segment = { .mem = (void *)address, .memsz = PT_PAGE };

	if (syscall(SYS_kexec_load, address, 1, &segment, flags))
		ktap_bail("kexec_load: %m");
}

static void exit_at(const char *function)
{
	uint64_t address;

	kallsyms_find(&function, &address, 1);
	machine_set("pt.exit_at", 0, address);
}

int main(int argc, char **argv)
{
	const char *way = argc > 1 ? argv[1] : "";
	bool kexec = !strcmp(way, "kexec"), kdump = !strcmp(way, "kdump");
	bool panic = kdump || !strcmp(way, "panic");
	bool built_in = argc > 2 && !strcmp(argv[2], "built-in");
	struct perf_event_attr attr;

	if ((!kexec && !panic && strcmp(way, "reboot")) || argc != 2 + built_in)
		ktap_bail("usage: shut_down reboot|kexec|panic|kdump [built-in]");

	pt_setup();
	if (iommu_count())
		use_other_features();
	else if (!built_in)
		pmuext_load_feature("intel_pt");
	attr = pt_attr(built_in ? PT_BUILT_IN : pt_our_pmu());

	if (kexec)
		load_empty_kernel(ANY_RAM, 0);
	if (kdump)
		load_empty_kernel(crash_memory(), KEXEC_ON_CRASH);
	trace_both_cpus(&attr);
	exit_at(kexec || kdump ? "machine_kexec" : "native_machine_emergency_restart");

	if (panic)
		sysfs_write("c", "/proc/sysrq-trigger");
	else
		reboot(kexec ? LINUX_REBOOT_CMD_KEXEC : LINUX_REBOOT_CMD_RESTART);
	ktap_bail("the machine is still up: %m");
}
