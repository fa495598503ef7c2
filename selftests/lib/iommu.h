/* SPDX-License-Identifier: GPL-2.0 */
/* The model's IOMMUs, their traffic and their PMUs.  A failure ends the test. */
#ifndef SELFTESTS_IOMMU_H
#define SELFTESTS_IOMMU_H

#include <stdbool.h>
#include <stdint.h>

#include "event.h"
#include "ktap.h"
#include "machine.h"

/* A PMU is called after its family and its IOMMU's number. */
#define AMDVI			"amdvi"
#define AMD_IOMMU		"amd_iommu"

#define IOMMU_TRANSACTIONS	5
#define IOMMU_NR_SOURCES	0x18
#define IOMMU_MAX_COUNTERS	64
#define IOMMU_STREAM_NS		1000
#define IOMMU_CARRY		(1ULL << 32)
#define IOMMU_WRAP		(1ULL << 48)

struct iommu_ids {
	uint64_t device, domain, pasid;
};

/* Skips the test off the machine or beside pmuext.  Pins the caller to CPU 0. */
void iommu_setup(void);
int iommu_count(void);

/* The PCI address of its own function, until the next call. */
const char *iommu_address(int n);

/* The truths and knobs of IOMMU @n. */
uint64_t iommu_get(int n, const char *name);
void iommu_set(int n, const char *name, uint64_t value);

/* How many counters it has, and how many of them the built-in driver can use at once. */
int iommu_counters(int n);
int iommu_built_in_counters(int n);

/* Returns false, and says why, unless the two are equal. */
bool iommu_equal(const char *what, uint64_t value, uint64_t expected);

/* The text of each lasts until its next call. */
const char *iommu_pmu_name(const char *family, int n);
const char *iommu_pmu_file(const char *family, int n, const char *name);
bool iommu_pmu_exists(const char *family, int n);
bool iommu_file_is(const char *family, int n, const char *name, const char *expected);
int iommu_pmu_cpu(const char *family, int n);

/* These are for all transactions. */
struct perf_event_attr iommu_attr(const char *family, int n);
int iommu_open(const char *family, int n);
/* Pinned events, until one gets no counter or is refused.  Returns how many did get one. */
int iommu_fill(const char *family, int n, int fds[IOMMU_MAX_COUNTERS]);
/* Whether each has counted @expected. */
bool iommu_all_equal(const int *fds, int count, uint64_t expected);
/* Stops, reads and closes an event: the one way to a true count from the built-in PMU. */
uint64_t iommu_final_value(int fd);
void iommu_close_all(const int *fds, int count);

/* Transactions of no device in particular. */
void iommu_send(int n, uint64_t count);
void iommu_send_as(int n, uint64_t source, struct iommu_ids ids, uint64_t count);
/* One every IOMMU_STREAM_NS, on one IOMMU at a time.  The stop returns how many. */
void iommu_stream_start(int n);
uint64_t iommu_stream_stop(int n);

/*
 * Holds transactions back until so many halves of a count have been read.  The
 * second sends them if they still wait, and returns whether they had gone.
 */
void iommu_send_after(int n, unsigned int reads, uint64_t count);
bool iommu_finish_sending(int n, uint64_t count);

#endif
