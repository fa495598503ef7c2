// SPDX-License-Identifier: GPL-2.0
/* Checks that trace goes only where it may, and a copy of all that went. */
#include <errno.h>
#include <string.h>

#include "job.h"
#include "value.h"

/* Where Linux, booted with nokaslr, counts the references to each page. */
#define PAGE_ARRAY		0xffffea0000000000ULL
#define PAGE_STRUCT_SIZE	64
#define PAGE_REFCOUNT_OFFSET	52

#define CR0_PAGING		BIT(31)
#define MAX_FENCED_PAGES	BIT(20)
#define EXIT_STATUS_BASE	64

static u64 fence_start, exit_address;
static bool fenced;
static bool inside_fence[MAX_FENCED_PAGES];
static FILE *copies[MAX_CPUS];

/* Under page-table isolation, in SMM or in a guest, the count is out of sight. */
static void require_allocated(struct cpu *cpu, u64 address, const char *what)
{
	u64 page = PAGE_ARRAY + address / PAGE_SIZE * PAGE_STRUCT_SIZE;
	u32 references;

	if (!*cpu->hw.in_guest && *cpu->hw.cr0 & CR0_PAGING &&
	    cpu_peek(cpu, page + PAGE_REFCOUNT_OFFSET, &references, sizeof(references)) &&
	    !references)
		job_fail("CPU %d: %s in a free page, at %#lx", cpu->index, what, address);
}

void pt_audit_table(struct cpu *cpu, u64 address)
{
	require_allocated(cpu, address, "a ToPA table");
}

void pt_audit_output(struct cpu *cpu, u64 address, const void *data, size_t size)
{
	u64 page = address / PAGE_SIZE;

	require_allocated(cpu, address, "trace output");
	if (fenced && (page >= MAX_FENCED_PAGES || !inside_fence[page]))
		job_fail("CPU %d: trace output outside the buffer, at %#lx",
			 cpu->index, address);
	if (copies[cpu->index])
		fwrite(data, size, 1, copies[cpu->index]);
}

static int set_fence(struct cpu *unused, size_t offset, u64 size)
{
	memset(inside_fence, 0, sizeof(inside_fence));
	fenced = false;

	for (u64 done = 0, physical; done < size; done += PAGE_SIZE) {
		if (!bochs_translate(&running->hw, fence_start + done, &physical) ||
		    physical / PAGE_SIZE >= MAX_FENCED_PAGES)
			return -EFAULT;
		inside_fence[physical / PAGE_SIZE] = true;
	}
	fenced = size;
	return 0;
}

static int set_copy(struct cpu *unused, size_t offset, u64 number)
{
	for (int i = 0; i < nr_cpus; i++) {
		if (copies[i])
			fclose(copies[i]);
		copies[i] = number ? job_create("trace.%lu.%d", number, i) : NULL;
	}
	return 0;
}

void pt_check_exit(struct cpu *cpu)
{
	u8 status = EXIT_STATUS_BASE;

	if (cpu->step.ip != exit_address)
		return;

	for (int i = 0; i < nr_cpus; i++)
		status |= (cpus[i].pt.ctl & CTL_TRACE) << i;
	job_exit(status);
}

static int set_exit(struct cpu *unused, size_t offset, u64 address)
{
	exit_address = address;
	for (int i = 0; i < nr_cpus; i++)
		flow_follow(&cpus[i], FOLLOW_EXIT, address);
	return 0;
}

VALUE_TABLE = {
	GLOBAL_KNOB("pt.fence.start", fence_start),
	GLOBAL_ACTION("pt.fence.size", set_fence),
	GLOBAL_ACTION("pt.copy", set_copy),
	GLOBAL_ACTION("pt.exit_at", set_exit),
};
