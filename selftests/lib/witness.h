/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel and KVM say about memory.  A failure ends the test. */
#ifndef SELFTESTS_WITNESS_H
#define SELFTESTS_WITNESS_H

#include <stdint.h>

/* The number after @name, on the line of the file that begins with it. */
uint64_t witness_field(const char *path, const char *name);
/* A file that holds one number. */
uint64_t witness_number(const char *path);

static inline uint64_t witness_vmstat(const char *name)
{
	return witness_field("/proc/vmstat", name);
}

/* The page frame behind one of this process's addresses, or 0. */
uint64_t witness_frame(const void *address);

/* One of the binary statistics of a VM. */
uint64_t witness_kvm_stat(int vm_fd, const char *name);

/* An event that counts the calling thread's hits of "SYSTEM/NAME" that pass @filter. */
int witness_tracepoint(const char *name, const char *filter);

#endif
