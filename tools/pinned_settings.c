// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "guest_option.h"
#include "pinned_settings.h"

/* For files that have more than one way to say "off". */
static bool reads_as(const char *dir, const char *name, const char *text)
{
	const char *value = sysfs_read(dir, name);

	return value && !strcmp(value, text);
}

static bool refuses_merging(pid_t pid, const char *option)
{
	enum answer merge = UNKNOWN;

	for (char **value = guest_option_values(pid, option); *value; value++)
		merge = guest_option_switch(*value, "mem-merge") ?: merge;
	return merge == NO;
}

struct advice *pinned_advise_on_settings(pid_t pid)
{
	struct advice *list = NULL;

	if (sysfs_read_switch("/proc/sys/kernel", "numa_balancing") == YES)
		advise(&list, "numa_balancing", "NUMA balancing unmaps locked pages to see who uses them.",
		       "As root, run 'sysctl kernel.numa_balancing=0'.");
	if (reads_as("/sys/kernel/mm/ksm", "run", "1") &&
	    !refuses_merging(pid, "machine") && !refuses_merging(pid, "M"))
		advise(&list, "ksm", "KSM is running, and write-protects locked pages to merge them.",
		       "Start QEMU with -machine mem-merge=off.");
	if (sysfs_read_switch("/proc/sys/vm", "compact_unevictable_allowed") == YES)
		advise(&list, "compaction", "Memory compaction moves locked pages.",
		       "As root, run 'sysctl vm.compact_unevictable_allowed=0'.");
	if (reads_as(KVM_PARAMETERS, "nx_huge_pages", "Y"))
		advise(&list, "nx_huge_pages", "KVM's iTLB multihit mitigation splits and drops huge mappings.",
		       "If you trust every guest on this host, load kvm with nx_huge_pages=off.");
	return list;
}
