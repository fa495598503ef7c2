/* SPDX-License-Identifier: GPL-2.0 */
/* pmuext's IOMMU PMUs.  A failure ends the test. */
#ifndef SELFTESTS_IOMMU_AMDVI_H
#define SELFTESTS_IOMMU_AMDVI_H

#include "iommu_checks.h"
#include "module.h"

/* Returns the feature's status, which lasts until the next call. */
const char *amdvi_try_load(void);
void amdvi_load(void);

/* Whether the built-in PMU was there at the load. */
bool amdvi_is_shared(void);
/* How many events should be able to count at once, if no bank is locked. */
int amdvi_counters(int n);

/* Sleeps until the worker has looked at each counter. */
void amdvi_await_look(void);

/* For all transactions.  Returns a descriptor or a negative errno. */
int amdvi_try_open(int n, int group);
/* A software event that counts nothing, on the CPU of amdvi_@n. */
int amdvi_open_dummy(int n, int group);

/* Whether @result, of an open, is -@error and the last rejection has @reason in it. */
bool amdvi_refused(int result, int error, const char *reason);

/* Ends the test unless the event has a count. */
struct event_count amdvi_read(int fd);
/* Whether an event has counted @expected, and has run for all of its time. */
bool amdvi_is_exact(int fd, uint64_t expected);

/* Reports that no counter runs and that the module unloads, and ends the test. */
__noreturn void amdvi_finish(void);

#endif
