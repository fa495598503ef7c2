// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the whole pages that pmuext has taken and not given back, which kmemleak does not
 * follow.  The parameters "taken" and "held" count allocations, in all and at present.
 */
#include <linux/kallsyms.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/stacktrace.h>
#include <linux/tracepoint.h>

/* From the probe to whoever called the page allocator, and not on through vmalloc. */
#define DEPTH		6
/* The emulated machine's. */
#define MAX_PFN		(SZ_1G >> PAGE_SHIFT)

static DECLARE_BITMAP(ours, MAX_PFN);
static atomic_t taken, held;
module_param_named(taken, taken.counter, int, 0444);
module_param_named(held, held.counter, int, 0444);

static bool is_pmuext(unsigned long address)
{
	char name[KSYM_SYMBOL_LEN];

	if (address < MODULES_VADDR || within_module_core(address, THIS_MODULE))
		return false;
	sprint_symbol_no_offset(name, address);
	return strstr(name, "[pmuext]");
}

static void on_alloc(void *unused, struct page *page, unsigned int order, gfp_t flags, int type)
{
	unsigned long callers[DEPTH];
	unsigned int count;

	/* Slabs and page tables. */
	if (!page || flags & __GFP_COMP || page_to_pfn(page) >= MAX_PFN)
		return;

	for (count = stack_trace_save(callers, DEPTH, 0); count--; ) {
		if (is_pmuext(callers[count]) && !test_and_set_bit(page_to_pfn(page), ours)) {
			atomic_inc(&taken);
			atomic_inc(&held);
		}
	}
}

static void on_free(void *unused, struct page *page, unsigned int order)
{
	if (page_to_pfn(page) < MAX_PFN && test_and_clear_bit(page_to_pfn(page), ours))
		atomic_dec(&held);
}

/* These tracepoints are not exported. */
static void attach(struct tracepoint *point, void *unused)
{
	if (!strcmp(point->name, "mm_page_alloc"))
		WARN_ON(tracepoint_probe_register(point, on_alloc, NULL));
	if (!strcmp(point->name, "mm_page_free"))
		WARN_ON(tracepoint_probe_register(point, on_free, NULL));
}

static int __init pages_init(void)
{
	for_each_kernel_tracepoint(attach, NULL);
	return 0;
}
module_init(pages_init);

MODULE_DESCRIPTION("Counts pmuext's pages, for its selftests");
MODULE_LICENSE("GPL");
