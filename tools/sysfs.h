/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the kernel's small text files, in /sys and /proc. */
#ifndef TOOLS_SYSFS_H
#define TOOLS_SYSFS_H

#include <stdbool.h>

#define CPU_SYSFS	"/sys/devices/system/cpu"
#define KVM_PARAMETERS	"/sys/module/kvm/parameters"
#define PMU_SYSFS	"/sys/bus/event_source/devices"
#define PMUEXT_SYSFS	"/sys/kernel/pmuext"
#define PINNED_SYSFS	PMUEXT_SYSFS "/pebs_guest/pinned"
#define SMI_SYSFS	PMUEXT_SYSFS "/freeze_smi"
#define IOMMU_SYSFS	PMUEXT_SYSFS "/amd_iommu"

/* What is not there or not readable is unknown, which is no reason to advise. */
enum answer { UNKNOWN, NO, YES };

/*
 * The first page of @dir/@name without trailing white space, for the caller to
 * free, or NULL with errno set.
 */
char *sysfs_read(const char *dir, const char *name);

/* A switch that reads as Y, N or a number. */
enum answer sysfs_read_switch(const char *dir, const char *name);

bool sysfs_exists(const char *path);

/* The sorted names in @dir, ending with NULL; or NULL with errno set. */
char **sysfs_list(const char *dir);
void sysfs_free_list(char **names);

/*
 * The numbers in a list such as "0-3,8", of CPUs or of bits, ending with -1 and
 * for the caller to free; or NULL if @text is no such list.
 */
int *sysfs_parse_ranges(const char *text);

#endif
