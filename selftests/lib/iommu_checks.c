// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>

#include "iommu_checks.h"

#define MAX_IOMMUS	8

static const char *const source_names[IOMMU_NR_SOURCES] = {
	"mem_pass_untrans", "mem_pass_pretrans", "mem_pass_excl", "mem_target_abort",
	"mem_trans_total", "mem_iommu_tlb_pte_hit", "mem_iommu_tlb_pte_mis",
	"mem_iommu_tlb_pde_hit", "mem_iommu_tlb_pde_mis", "mem_dte_hit", "mem_dte_mis",
	"page_tbl_read_tot", "page_tbl_read_nst", "page_tbl_read_gst", "int_dte_hit",
	"int_dte_mis", "cmd_processed", "cmd_processed_inv", "tlb_inv",
	"ign_rd_wr_mmio_1ff8h", "vapic_int_non_guest", "vapic_int_guest", "smi_recv", "smi_blk",
};

struct perf_event_attr iommu_attr_with(const char *family, int n, struct iommu_terms terms)
{
	struct perf_event_attr attr = iommu_attr(family, n);

	attr.config |= terms.devid << 8 | terms.domid << 24 | terms.pasid << 40;
	attr.config1 = terms.devid_mask | terms.domid_mask << 16 | terms.pasid_mask << 32;
	return attr;
}

void iommu_test_format(const char *family)
{
	static const char *const formats[][2] = {
		{ "format/csource", "config:0-7" },
		{ "format/devid", "config:8-23" },
		{ "format/domid", "config:24-39" },
		{ "format/pasid", "config:40-59" },
		{ "format/devid_mask", "config1:0-15" },
		{ "format/domid_mask", "config1:16-31" },
		{ "format/pasid_mask", "config1:32-51" },
	};
	bool ok = true;

	for (size_t i = 0; i < sizeof(formats) / sizeof(*formats); i++)
		ok &= iommu_file_is(family, 0, formats[i][0], formats[i][1]);
	ktap_result(ok, "%s_0 has each term in its usual bits", family);
}

static void send_flows(int n)
{
	static const struct iommu_ids flows[] = {
		{ 0x80, 1, 0 }, { 0x81, 1, 5 }, { 0x88, 2, 5 }, { 0, 0, 6 },
		{ 0x8080, 0x8001, 0x8005 },
	};

	for (size_t i = 0; i < sizeof(flows) / sizeof(*flows); i++) {
		iommu_send_as(n, IOMMU_TRANSACTIONS, flows[i], 1 << i);
		/* No filter may let another source through. */
		iommu_send_as(n, IOMMU_TRANSACTIONS + 1, flows[i], ALL_FLOWS + 1);
	}
}

void iommu_test_filters(const char *family, int n, const struct iommu_filter *filters)
{
	for (; filters->text; filters++) {
		struct perf_event_attr attr = iommu_attr_with(family, n, filters->terms);
		int fd = event_open(&attr, ANY_TASK, 0);

		send_flows(n);
		ktap_result(iommu_equal("flows", event_value(fd), filters->flows),
			    "%s_%d counts flows %#lx with %s", family, n, filters->flows,
			    filters->text);
		close(fd);
	}
}

/* They use one counter in turn, so each also shows that the last has left no trace. */
void iommu_test_masks(const char *family, int n)
{
	static const struct iommu_filter filters[] = {
		IOMMU_FILTER(FLOW_80_1_0, .devid = 0x80, .devid_mask = 0xffff),
		IOMMU_FILTER(FLOW_80_1_0 | FLOW_81_1_5, .devid = 0x81, .devid_mask = 0xfff8),
		IOMMU_FILTER(FLOW_0_0_6, .devid = 0, .devid_mask = 0xffff),
		IOMMU_FILTER(0, .devid = 0x99, .devid_mask = 0xffff),
		IOMMU_FILTER(FLOW_80_1_0 | FLOW_81_1_5, .domid = 1, .domid_mask = 0xffff),
		IOMMU_FILTER(FLOW_0_0_6, .domid = 0, .domid_mask = 0xffff),
		IOMMU_FILTER(FLOW_8080_8001_8005, .domid = 0x8000, .domid_mask = 0x8000),
		IOMMU_FILTER(FLOW_81_1_5 | FLOW_88_2_5, .pasid = 5, .pasid_mask = 0xffff),
		IOMMU_FILTER(FLOW_80_1_0, .pasid = 0, .pasid_mask = 0xffff),
		IOMMU_FILTER(FLOW_81_1_5, .devid = 0x80, .devid_mask = 0xfff0, .domid = 1,
			     .domid_mask = 3, .pasid = 5, .pasid_mask = 7),
		IOMMU_FILTER(ALL_FLOWS, .devid = 0),
		{}
	};

	iommu_test_filters(family, n, filters);
}

void iommu_test_sources(const char *family, const char *prefix)
{
	bool ok = true;

	for (int i = 0; i < IOMMU_NR_SOURCES; i++) {
		struct perf_event_attr attr;
		char name[64];
		int fd;

		snprintf(name, sizeof(name), "%s%s", prefix, source_names[i]);
		attr = event_attr_named(iommu_pmu_name(family, 0), name);
		fd = event_open(&attr, ANY_TASK, 0);
		for (int source = 1; source <= IOMMU_NR_SOURCES; source++)
			iommu_send_as(0, source, (struct iommu_ids){}, 1 << source);
		ok &= iommu_equal(name, event_value(fd), 2 << i);
		close(fd);
	}
	ktap_result(ok, "each of the %d events of %s_0 counts its own source",
		    IOMMU_NR_SOURCES, family);
}

void iommu_test_separation(const char *family)
{
	int fds[MAX_IOMMUS], count = iommu_count();
	bool ok = count && !iommu_pmu_exists(family, count);

	for (int n = 0; n < count; n++)
		fds[n] = iommu_open(family, n);
	for (int n = 0; n < count; n++)
		iommu_send(n, 1000 << n);
	for (int n = 0; n < count; n++)
		ok &= iommu_equal(iommu_pmu_name(family, n), event_value(fds[n]), 1000 << n);
	iommu_close_all(fds, count);
	ktap_result(ok, "the traffic of each of %d IOMMUs is on its %s_N alone", count, family);
}
