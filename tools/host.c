// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "host.h"
#include "util.h"

#define CPUID_EXTENDED_FEATURES		0x7
#define CPUID_EDX_HYBRID		(1U << 15)
#define CPUID_PERFMON			0xa
#define CPUID_EAX_PERFMON_VERSION	0xff

#define MSR_IA32_PERF_CAPABILITIES	0x345
#define PERF_CAP_PEBS_FORMAT		0xf00

/* The file lists all levels, with the current one in brackets. */
static char *read_lockdown(void)
{
	char *levels = sysfs_read("/sys/kernel/security", "lockdown");
	char *level = NULL;

	if (levels && strchr(levels, '[') &&
	    sscanf(strchr(levels, '['), "[%m[^]]", &level) != 1)
		level = NULL;
	free(levels);
	return level;
}

static void probe_kernel(struct host_kernel *kernel)
{
	struct utsname names;

	if (uname(&names))
		err(EXIT_FAILURE, "uname");
	kernel->release = xasprintf("%s", names.release);
	kernel->lockdown = read_lockdown();
	kernel->btf = sysfs_exists("/sys/kernel/btf/vmlinux");
	kernel->signed_modules_only =
		(kernel->lockdown && strcmp(kernel->lockdown, "none")) ||
		sysfs_read_switch("/sys/module/module/parameters",
				  "sig_enforce") == YES;
	kernel->modules_disabled =
		sysfs_read_switch("/proc/sys/kernel", "modules_disabled") == YES;
	kernel->ftrace_enabled =
		sysfs_read_switch("/proc/sys/kernel", "ftrace_enabled");
}

static void note_cpu_flags(struct host_cpu *cpu, char *flags)
{
	while (flags) {
		const char *flag = strsep(&flags, " ");

		cpu->pebs |= !strcmp(flag, "pebs");
		cpu->pt |= !strcmp(flag, "intel_pt");
		cpu->vmx |= !strcmp(flag, "vmx");
		cpu->virtual |= !strcmp(flag, "hypervisor");
	}
}

static void note_cpuinfo(struct host_cpu *cpu, const char *key, char *value)
{
	if (!strcmp(key, "vendor_id"))
		cpu->vendor = xasprintf("%s", value);
	else if (!strcmp(key, "model name"))
		cpu->name = xasprintf("%s", value);
	else if (!strcmp(key, "cpu family"))
		cpu->family = strtoul(value, NULL, 10);
	else if (!strcmp(key, "model"))
		cpu->model = strtoul(value, NULL, 10);
	else if (!strcmp(key, "stepping"))
		cpu->stepping = strtoul(value, NULL, 10);
	else if (!strcmp(key, "flags"))
		note_cpu_flags(cpu, value);
}

/*
 * The kernel's view counts: it drops a flag that CPUID shows when firmware has
 * turned the feature off.  An empty line ends the first CPU.
 */
static void read_cpuinfo(struct host_cpu *cpu)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	char *line = NULL;
	size_t size;

	if (!file)
		err(EXIT_FAILURE, "cannot read /proc/cpuinfo");
	while (getline(&line, &size, file) > 1) {
		char *value = line;
		const char *key = strsep(&value, "\t:");

		if (!value)
			continue;
		value += strspn(value, "\t: ");
		note_cpuinfo(cpu, key, strsep(&value, "\n"));
	}
	free(line);
	fclose(file);
}

static void probe_cpu(struct host_cpu *cpu)
{
	unsigned int eax, ebx, ecx, edx;

	read_cpuinfo(cpu);
	cpu->intel = cpu->vendor && !strcmp(cpu->vendor, "GenuineIntel");
	if (!cpu->intel)
		return;

	/* /proc/cpuinfo shows neither of these. */
	if (__get_cpuid_count(CPUID_EXTENDED_FEATURES, 0, &eax, &ebx, &ecx, &edx))
		cpu->hybrid = edx & CPUID_EDX_HYBRID;
	if (__get_cpuid(CPUID_PERFMON, &eax, &ebx, &ecx, &edx))
		cpu->perfmon = eax & CPUID_EAX_PERFMON_VERSION;
}

/* The CPUs on which KVM offers PEBS differ between kernels, so ask it. */
static enum answer kvm_offers_pebs(void)
{
	struct {
		struct kvm_msrs header;
		struct kvm_msr_entry msr;
	} request = {
		.header.nmsrs = 1,
		.msr.index = MSR_IA32_PERF_CAPABILITIES,
	};
	int kvm = open("/dev/kvm", O_RDONLY | O_CLOEXEC);
	int count;

	if (kvm < 0)
		return UNKNOWN;
	count = ioctl(kvm, KVM_GET_MSRS, &request);
	close(kvm);
	if (count != 1)
		return UNKNOWN;
	return request.msr.data & PERF_CAP_PEBS_FORMAT ? YES : NO;
}

static void probe_kvm(struct host_kvm *kvm)
{
	kvm->intel_loaded = sysfs_exists("/sys/module/kvm_intel");
	kvm->enable_pmu = sysfs_read_switch(KVM_PARAMETERS, "enable_pmu");
	/* Opening /dev/kvm any earlier would load kvm. */
	if (kvm->intel_loaded)
		kvm->offers_pebs = kvm_offers_pebs();
}

static bool module_installed(const char *release)
{
	char *path = xasprintf("/lib/modules/%s/modules.dep", release);
	FILE *file = fopen(path, "re");
	bool found = false;
	char *line = NULL;
	size_t size;

	free(path);
	if (!file)
		return false;
	/* Each line is "PATH: DEPENDENCIES", and PATH may end in .xz or so. */
	while (!found && getline(&line, &size, file) > 0) {
		line[strcspn(line, ":")] = '\0';
		found = !strncmp(basename(line), "pmuext.ko", strlen("pmuext.ko"));
	}
	free(line);
	fclose(file);
	return found;
}

void host_probe(struct host *host)
{
	if (!sysfs_exists("/sys/kernel"))
		err(EXIT_FAILURE, "sysfs must be mounted: /sys/kernel");

	*host = (struct host){};
	probe_kernel(&host->kernel);
	probe_cpu(&host->cpu);
	probe_kvm(&host->kvm);
	host->module.loaded = sysfs_exists(PMUEXT_SYSFS);
	host->module.installed = module_installed(host->kernel.release);
	host->module.version = sysfs_read("/sys/module/pmuext", "version");
}
