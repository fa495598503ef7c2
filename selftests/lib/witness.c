// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <limits.h>
#include <linux/kvm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "event.h"
#include "ktap.h"
#include "sysfs.h"
#include "witness.h"

#define PAGEMAP_PRESENT		(1ULL << 63)
#define PAGEMAP_FRAME		((1ULL << 55) - 1)

uint64_t witness_field(const char *path, const char *name)
{
	size_t length = strlen(name);
	FILE *file = fopen(path, "re");
	char line[256];

	if (!file)
		ktap_bail("%s: %m", path);
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, name, length) && strchr(": ", line[length])) {
			fclose(file);
			return strtoull(line + length + 1, NULL, 10);
		}
	}
	ktap_bail("%s has no %s", path, name);
}

uint64_t witness_number(const char *path)
{
	char text[32];
	int err = sysfs_read(text, sizeof(text), "%s", path);

	if (err)
		ktap_bail("%s: %s", path, strerror(-err));
	return strtoull(text, NULL, 10);
}

static void read_at(int fd, void *data, size_t size, off_t offset, const char *what)
{
	if (pread(fd, data, size, offset) != (ssize_t)size)
		ktap_bail("reading %s: %m", what);
}

uint64_t witness_frame(const void *address)
{
	int fd = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
	uint64_t entry;

	read_at(fd, &entry, sizeof(entry), (uintptr_t)address / getpagesize() * sizeof(entry),
		"the page map");
	close(fd);
	return entry & PAGEMAP_PRESENT ? entry & PAGEMAP_FRAME : 0;
}

static off_t find_kvm_stat(int fd, const char *name)
{
	union {
		struct kvm_stats_desc stat;
		char space[sizeof(struct kvm_stats_desc) + NAME_MAX];
	} found;
	struct kvm_stats_header header;
	size_t size;

	read_at(fd, &header, sizeof(header), 0, "KVM's statistics");
	size = sizeof(found.stat) + header.name_size;
	for (unsigned int i = 0; i < header.num_desc && size <= sizeof(found); i++) {
		read_at(fd, &found, size, header.desc_offset + i * size, "KVM's statistics");
		if (!strcmp(found.stat.name, name))
			return header.data_offset + found.stat.offset;
	}
	ktap_bail("KVM does not count %s", name);
}

uint64_t witness_kvm_stat(int vm_fd, const char *name)
{
	int fd = ioctl(vm_fd, KVM_GET_STATS_FD, 0);
	uint64_t value;

	read_at(fd, &value, sizeof(value), find_kvm_stat(fd, name), name);
	close(fd);
	return value;
}

int witness_tracepoint(const char *name, const char *filter)
{
	struct perf_event_attr attr;
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id", name);
	attr = event_attr_raw(witness_number(path));
	attr.type = PERF_TYPE_TRACEPOINT;
	fd = event_open(&attr, THIS_TASK, ANY_CPU);
	if (ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter))
		ktap_bail("%s, %s: %m", name, filter);
	return fd;
}
