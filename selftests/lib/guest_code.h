/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the test guest's code and its host agree on.
 *
 * The guest has no program of its own.  The host calls one routine at a time,
 * in ring 0, with arguments in RDI and RSI and the vCPU's mailbox in R15.
 */
#ifndef SELFTESTS_GUEST_CODE_H
#define SELFTESTS_GUEST_CODE_H

/* A routine returns by writing to this port. */
#define GUEST_RETURN_PORT		0x510

#define MSR_PMC0			0x0c1
#define MSR_EVTSEL0			0x186
#define MSR_MISC_ENABLE			0x1a0
#define MSR_PERF_CAPABILITIES		0x345
#define MSR_GLOBAL_STATUS		0x38e
#define MSR_GLOBAL_CTRL			0x38f
#define MSR_GLOBAL_STATUS_RESET		0x390
#define MSR_PEBS_ENABLE			0x3f1
#define MSR_DS_AREA			0x600
#define MSR_X2APIC_SPURIOUS		0x80f
#define MSR_X2APIC_LVTPC		0x834

#define LVT_NMI				0x400

#define MAILBOX_KEEP_GOING		0x00
#define MAILBOX_REMAINING		0x08
#define MAILBOX_PMIS			0x10
#define MAILBOX_PMI_STATUS		0x18
#define MAILBOX_PMI_INDEX		0x20
#define MAILBOX_THRESHOLD_STEP		0x28
#define MAILBOX_DS			0x40
#define MAILBOX_STREAM_BUFFER		0xc0
#define MAILBOX_STREAM_LOADS		0xc8
#define MAILBOX_STREAM_CALLEE		0xd0

#define DS_PEBS_BASE			0x20
#define DS_PEBS_INDEX			0x28
#define DS_PEBS_MAXIMUM			0x30
#define DS_PEBS_THRESHOLD		0x38

#ifndef __ASSEMBLER__

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#define GUEST_COUNTERS			8

struct debug_store {
	uint64_t bts[4];
	uint64_t pebs_base;
	uint64_t pebs_index;
	uint64_t pebs_maximum;
	uint64_t pebs_threshold;
	uint64_t pebs_reset[GUEST_COUNTERS];
};

struct guest_mailbox {
	uint64_t keep_going;		/* all ones; 0 ends guest_workload */
	uint64_t remaining;		/* iterations of guest_workload */
	uint64_t pmis;
	uint64_t pmi_status;		/* GLOBAL_STATUS at the last PMI */
	uint64_t pmi_index;		/* ds.pebs_index at the last PMI */
	uint64_t threshold_step;	/* each PMI adds this to the threshold */
	struct debug_store ds __attribute__((__aligned__(64)));
	struct {
		uint64_t buffer, loads, callee;
	} stream;			/* for each turn of guest_stream */
};

#define MAILBOX_ASSERT(member, offset) \
	static_assert(offsetof(struct guest_mailbox, member) == (offset), #member)

MAILBOX_ASSERT(keep_going, MAILBOX_KEEP_GOING);
MAILBOX_ASSERT(remaining, MAILBOX_REMAINING);
MAILBOX_ASSERT(pmis, MAILBOX_PMIS);
MAILBOX_ASSERT(pmi_status, MAILBOX_PMI_STATUS);
MAILBOX_ASSERT(pmi_index, MAILBOX_PMI_INDEX);
MAILBOX_ASSERT(threshold_step, MAILBOX_THRESHOLD_STEP);
MAILBOX_ASSERT(stream.buffer, MAILBOX_STREAM_BUFFER);
MAILBOX_ASSERT(stream.loads, MAILBOX_STREAM_LOADS);
MAILBOX_ASSERT(stream.callee, MAILBOX_STREAM_CALLEE);
MAILBOX_ASSERT(ds.pebs_base, MAILBOX_DS + DS_PEBS_BASE);
MAILBOX_ASSERT(ds.pebs_index, MAILBOX_DS + DS_PEBS_INDEX);
MAILBOX_ASSERT(ds.pebs_maximum, MAILBOX_DS + DS_PEBS_MAXIMUM);
MAILBOX_ASSERT(ds.pebs_threshold, MAILBOX_DS + DS_PEBS_THRESHOLD);

extern const char guest_code_start[], guest_code_end[];

/* Routines.  guest_code.S describes them. */
extern const char guest_wrmsr[], guest_touch[], guest_exits[], guest_workload[];
extern const char guest_stream[], guest_return[], guest_nmi[];

/* The workload's only load, store and branch. */
extern const char guest_load[], guest_store[], guest_branch[];

#endif /* __ASSEMBLER__ */
#endif
