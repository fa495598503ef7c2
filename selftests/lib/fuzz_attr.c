// SPDX-License-Identifier: GPL-2.0
/* What the fuzzer asks perf_event_open() for. */
#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "fuzz_attr.h"
#include "module.h"
#include "pt_config.h"
#include "sysfs.h"

#define MAX_ALIASES	32

enum kind { COUNTER, TRACE, CORE, SOFTWARE };

/* Those that are not ours are there to share groups and hardware with. */
static const struct {
	const char *pattern;
	enum kind kind;
	bool ours;
} families[] = {
	{ "pebs_guest", COUNTER, true },
	{ "smm", COUNTER, true },
	{ "amdvi_*", COUNTER, true },
	{ "pmuext_pt", TRACE, true },
	{ "intel_pt", TRACE },
	{ "amd_iommu_*", COUNTER },
	{ "cpu", CORE },
	{ "software", SOFTWARE },
};

static struct pmu {
	enum kind kind;
	unsigned int type;
	unsigned long typed_at;
	uint64_t aliases[MAX_ALIASES];
	unsigned int nr_aliases;
} pmus[FUZZ_MAX_PMUS];
static unsigned int nr_pmus;

static void learn_aliases(struct pmu *pmu, const char *name)
{
	struct dirent **entries;
	char path[128];
	int count;

	snprintf(path, sizeof(path), PMU_SYSFS "/%.31s/events", name);
	count = scandir(path, &entries, NULL, alphasort);
	for (int i = 0; i < count && pmu->nr_aliases < MAX_ALIASES; i++)
		if (!strchr(entries[i]->d_name, '.'))
			pmu->aliases[pmu->nr_aliases++] =
				event_attr_named(name, entries[i]->d_name).config;
}

/* @pt is what our trace PMU is called, which can be the built-in one's name. */
static void learn(const char *name, const char *pt)
{
	for (size_t i = 0; i < FUZZ_COUNT(families) && nr_pmus < FUZZ_MAX_PMUS; i++) {
		if (fnmatch(families[i].pattern, name, 0))
			continue;
		pmus[nr_pmus].kind = families[i].kind;
		if (families[i].kind == COUNTER)
			learn_aliases(&pmus[nr_pmus], name);
		fuzz_tally->pmus[nr_pmus].ours = families[i].ours || !strcmp(name, pt);
		snprintf(fuzz_tally->pmus[nr_pmus++].name, sizeof(fuzz_tally->pmus->name), "%.31s", name);
	}
}

void fuzz_find_pmus(void)
{
	struct dirent **entries;
	int count = scandir(PMU_SYSFS, &entries, NULL, alphasort);
	char pt[16];

	sysfs_read(pt, sizeof(pt), PMUEXT_SYSFS "/intel_pt/pmu");
	for (int i = 0; i < count; i++)
		learn(entries[i]->d_name, pt);
}

/* While the module is away, the last type is as good a guess as any. */
static unsigned int type_of(unsigned int index)
{
	struct pmu *pmu = &pmus[index];
	unsigned long loads = fuzz_tally->loads;
	char text[16];

	if (pmu->typed_at != loads &&
	    !sysfs_read(text, sizeof(text), PMU_SYSFS "/%s/type", fuzz_tally->pmus[index].name)) {
		pmu->type = atoi(text);
		pmu->typed_at = loads;
	}
	return pmu->type;
}

static void make_trace(struct perf_event_attr *attr)
{
	attr->config = fuzz_bits() & (PT_TSC | PT_CYC | PT_MTC);
	if (fuzz_one_in(4)) {
		const struct pt_field *field = &FUZZ_PICK(pt_fields);

		attr->config |= fuzz_bits() & pt_field_mask(field);
	}
	attr->config1 = fuzz_one_in(3) ? fuzz_below(4) : 0;
	attr->exclude_kernel = !fuzz_one_in(4);
	attr->aux_watermark = fuzz_one_in(3) ? fuzz_edge() : 0;
}

/* The periods are long, since the machine has perf's throttling off. */
static void make_core(struct perf_event_attr *attr)
{
	static const uint64_t events[] = { EVENT_CYCLES, EVENT_BRANCHES, EVENT_LOADS, 0x01c0 };

	attr->config = FUZZ_PICK(events);
	attr->exclude_kernel = fuzz_one_in(2);
	if (fuzz_one_in(2))
		return;

	attr->sample_period = 1000003 + fuzz_below(1000000);
	if (fuzz_one_in(3)) {
		/* With no record: the stock kernel misreads their size once a CPU is replugged. */
		attr->precise_ip = 1;
		attr->sample_period = 1ULL << 40;
	}
	if (fuzz_one_in(3)) {
		attr->sample_type = PERF_SAMPLE_AUX;
		attr->aux_sample_size = 8 << fuzz_below(10);
	}
}

static void spoil(struct perf_event_attr *attr)
{
	__u64 *const words[] = {
		&attr->config, &attr->config1, &attr->config2, &attr->sample_type,
		&attr->read_format, &attr->branch_sample_type,
		/* The flags. */
		&attr->read_format + 1,
	};
	__u64 *word = FUZZ_PICK(words);

	*word = fuzz_one_in(2) ? fuzz_edge() : *word ^ 1ULL << fuzz_below(64);
	if (fuzz_one_in(8))
		attr->sample_period = fuzz_edge();
	/* A signal would end the worker, and is perf's own business. */
	attr->sigtrap = 0;
}

bool fuzz_is_trace(unsigned int pmu)
{
	return pmus[pmu].kind == TRACE;
}

unsigned int fuzz_attr(struct perf_event_attr *attr)
{
	unsigned int index = fuzz_below(nr_pmus);
	const struct pmu *pmu;

	/* The built-in trace driver shuts ours out, so it must be rare. */
	while (!fuzz_tally->pmus[index].ours && !fuzz_one_in(fuzz_is_trace(index) ? 20 : 2))
		index = fuzz_below(nr_pmus);
	pmu = &pmus[index];

	*attr = (struct perf_event_attr){
		.size = sizeof(*attr),
		.type = type_of(index),
		.read_format = fuzz_below(PERF_FORMAT_GROUP << 1),
		.disabled = fuzz_one_in(3),
		.inherit = fuzz_one_in(4),
		.pinned = fuzz_one_in(6),
		.exclusive = fuzz_one_in(20),
		.enable_on_exec = fuzz_one_in(10),
	};
	if (pmu->kind == COUNTER)
		attr->config = pmu->aliases[fuzz_below(pmu->nr_aliases)];
	else if (pmu->kind == TRACE)
		make_trace(attr);
	else if (pmu->kind == CORE)
		make_core(attr);
	else
		attr->config = fuzz_one_in(2) ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_TASK_CLOCK;

	if (fuzz_tally->pmus[index].ours && fuzz_one_in(3))
		spoil(attr);
	return index;
}
