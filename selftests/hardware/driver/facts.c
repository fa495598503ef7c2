// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "event.h"
#include "facts.h"
#include "module.h"
#include "options.h"
#include "report.h"
#include "sysfs.h"

/* Each file is reported under its path, less @directory. */
struct files {
	const char *directory;
	const char *pattern;
};

static const struct files machine_files[] = {
	{ "/proc/sys/", "kernel/{osrelease,tainted,nmi_watchdog,perf_event_paranoid}" },
	{ "/sys/kernel/security/", "lockdown" },
	{ "/sys/class/dmi/id/", "bios_{vendor,version}" },
	{ "/sys/devices/system/", "cpu/{online,smt/control}" },
	{ PMU_SYSFS "/", "cpu{,_core,_atom}/caps/pmu_name" },
	{ "/sys/module/", "kvm/parameters/{enable_pmu,tdp_mmu}" },
	{ "/sys/module/", "kvm_intel/parameters/{ept,pt_mode}" },
	{}
};

static const struct files module_files[] = {
	{ "/sys/module/", "pmuext/{version,parameters/*}" },
	{ PMUEXT_SYSFS "/", "pebs_guest/mode" },
	{ PMUEXT_SYSFS "/", "intel_pt/{pmu,flight_recorder}" },
	{ PMUEXT_SYSFS "/", "freeze_smi/{freeze_on_smi,frozen_cpus,durations,guests}" },
	{ PMU_SYSFS "/", "amdvi_*/{mode,counters}" },
	{}
};

static const char *const cpu_keys[] = {
	"vendor_id", "cpu family", "model", "model name", "stepping", "microcode", NULL
};

static const char *const cpu_flags[] = {
	"hypervisor", "hybrid_cpu", "pebs", "intel_pt", "aperfmperf", "vmx", "svm", "pcid", "pti",
	"lam", NULL
};

static bool is_among(const char *word, const char *const *list)
{
	while (*list && strcmp(*list, word))
		list++;
	return *list;
}

static void report_files(const struct files *files)
{
	char text[512];
	glob_t found;

	for (; files->pattern; files++) {
		snprintf(text, sizeof(text), "%s%s", files->directory, files->pattern);
		if (glob(text, GLOB_BRACE, NULL, &found))
			continue;
		for (char **path = found.gl_pathv; *path; path++)
			if (!sysfs_read(text, sizeof(text), "%s", *path))
				report_fact(*path + strlen(files->directory), "%s", text);
		globfree(&found);
	}
}

static void report_flags(char *all)
{
	char chosen[256] = "";
	const char *flag;
	size_t length = 0;

	while ((flag = strsep(&all, " ")) && length < sizeof(chosen))
		if (is_among(flag, cpu_flags))
			length += snprintf(chosen + length, sizeof(chosen) - length, " %s", flag);
	report_fact("some flags", "%s", chosen + !!length);
}

static void take_cpu_line(const char *key, char *value)
{
	if (is_among(key, cpu_keys))
		report_fact(key, "%s", value);
	else if (!strcmp(key, "flags"))
		report_flags(value);
}

static void take_release_line(const char *key, char *value)
{
	if (!strcmp(key, "ID"))
		report_fact("distribution", "%s", value);
	else if (!strcmp(key, "VERSION_ID"))
		report_fact("its version", "%s", value);
}

/* Lines of a key, @separator and a value, up to the first empty line. */
static void read_keys(const char *path, const char *separator,
		      void (*take)(const char *key, char *value))
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t size;

	if (!file)
		return;
	while (getline(&line, &size, file) > 1) {
		char *value = line, *key = strsep(&value, separator);

		if (!value)
			continue;
		key[strcspn(key, "\t")] = '\0';
		value += strspn(value, " \"");
		value[strcspn(value, "\"\n")] = '\0';
		take(key, value);
	}
	free(line);
	fclose(file);
}

void facts_of_run(void)
{
	report_fact("options", "--cpu %d --smi-wait %d%s%s%s%s", options.cpu, options.smi_wait_s,
		    options.hotplug_cpu != NO_CPU ? " --hotplug" : "",
		    options.pinned_guest ? " --pinned-guest" : "",
		    options.raise_smis ? " --raise-smis" : "",
		    options.write_msrs ? " --write-msrs" : "");
	report_fact("tests", "%s", *options.patterns ? "only those that were named" : "all");
}

void facts_of_machine(void)
{
	read_keys("/etc/os-release", "=", take_release_line);
	report_files(machine_files);
	read_keys("/proc/cpuinfo", ":", take_cpu_line);
}

void facts_of_module(void)
{
	char pmu[32], pattern[64];

	report_files(module_files);
	if (sysfs_read(pmu, sizeof(pmu), PMUEXT_SYSFS "/intel_pt/pmu"))
		return;
	snprintf(pattern, sizeof(pattern), "%s/caps/*", pmu);
	report_files((struct files[]){ { PMU_SYSFS "/", pattern }, {} });
}
