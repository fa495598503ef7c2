// SPDX-License-Identifier: GPL-2.0
/* No IOMMU, a damaged IVRS table, and IOMMUs that cannot be used: each gives a reason. */
#include <string.h>
#include <sys/klog.h>
#include <unistd.h>

#include "iommu_amdvi.h"

#define SYSLOG_READ_ALL		3
#define SYSLOG_CLEAR		5

/* The model's table for two IOMMUs has a legacy block, and then a newer one, for each. */
#define TABLE_LENGTH		256
#define FIRST_BLOCK		48
#define FIRST_BLOCK_LENGTH	48
#define BLOCK_OF_0		96
#define BLOCK_OF_1		200
#define BLOCK_OF_1_LENGTH	56
#define FIRST_ENTRY_OF_1	240

/* A field of 16 bits, with what it holds in a sound table and in a damaged one. */
struct damage {
	const char *what;
	unsigned int offset, sound, damaged;
	const char *reason;
};

static const struct damage table_damage[] = {
	{ "a table that ends inside a block", 4, TABLE_LENGTH, TABLE_LENGTH - 10,
	  "damaged at offset 200" },
	{ "a block of length 0, which would loop", FIRST_BLOCK + 2, FIRST_BLOCK_LENGTH, 0,
	  "damaged at offset 48" },
	{ "a table that ends inside its header", 4, TABLE_LENGTH, 40, "damaged at offset 40" },
	{ "a table that ends after its header", 4, TABLE_LENGTH, FIRST_BLOCK, "lists none" },
	{ "a block that runs past the table", BLOCK_OF_1 + 2, BLOCK_OF_1_LENGTH, 0xffff,
	  "damaged at offset 200" },
	{ "an entry of unknown length", FIRST_ENTRY_OF_1, 0x8802, 0x88c0, "damaged at offset 240" },
};

static const struct damage iommu_damage[] = {
	{ "another base address", BLOCK_OF_0 + 10, 0xfd00, 0xfd08, "disagrees" },
	{ "another PCI function", BLOCK_OF_0 + 6, 0x40, 0x60, "disagrees" },
	{ "a missing PCI function", BLOCK_OF_0 + 16, 0, 1, "missing" },
};

static void poke(unsigned int offset, unsigned int value)
{
	machine_set("ivrs.poke", 0, offset << 8 | (value & 0xff));
	machine_set("ivrs.poke", 0, (offset + 1) << 8 | value >> 8);
}

static void check_unsupported(const char *what, const char *reason)
{
	const char *status = amdvi_try_load();

	ktap_result(strstr(status, "unsupported: ") == status && strstr(status, reason) &&
		    !iommu_pmu_exists(AMDVI, 0) && !iommu_pmu_exists(AMDVI, 1), "%s: %s", what,
		    status);
	pmuext_unload();
}

/* Whether the log has a line with @start and then @reason. */
static bool logged(const char *start, const char *reason)
{
	static char log[1 << 14];
	int length = klogctl(SYSLOG_READ_ALL, log, sizeof(log) - 1);
	char *line;

	log[length > 0 ? length : 0] = '\0';
	line = strstr(log, start);
	return line && strstr(strsep(&line, "\n"), reason);
}

static void check_left_out(const char *what, const char *reason)
{
	int fd;

	klogctl(SYSLOG_CLEAR, NULL, 0);
	amdvi_load();
	fd = iommu_open(AMDVI, 1);
	iommu_send(0, 1);
	iommu_send(1, 20);
	ktap_result(iommu_equal("count", iommu_final_value(fd), 20) &&
		    !iommu_pmu_exists(AMDVI, 0) && logged("IOMMU 0 has no PMU", reason),
		    "IOMMU 0 with %s gets no PMU, the log says why, and amdvi_1 counts", what);
	pmuext_unload();
}

static void test_damage(const struct damage *damage, size_t count,
			void (*check)(const char *what, const char *reason))
{
	for (; count--; damage++) {
		poke(damage->offset, damage->damaged);
		check(damage->what, damage->reason);
		poke(damage->offset, damage->sound);
	}
}

static void test_without(const char *knob, const char *what, const char *reason)
{
	uint64_t before[] = { iommu_get(0, knob), iommu_get(1, knob) };

	iommu_set(0, knob, 0);
	check_left_out(what, reason);
	iommu_set(1, knob, 0);
	check_unsupported("with both like that", reason);
	for (int n = 0; n < 2; n++)
		iommu_set(n, knob, before[n]);
}

int main(void)
{
	iommu_setup();
	if (!iommu_count()) {
		check_unsupported("no IOMMU", "no AMD IOMMU");
		ktap_finish();
	}
	if (machine_get("ivrs.length", 0) != TABLE_LENGTH)
		ktap_skip_all("needs the table of two IOMMUs");

	test_damage(table_damage, sizeof(table_damage) / sizeof(*table_damage), check_unsupported);
	test_damage(iommu_damage, sizeof(iommu_damage) / sizeof(*iommu_damage), check_left_out);
	test_without("iommu.control", "its control register clear", "not turned it on");
	test_without("iommu.banks", "no banks", "no performance counters");

	amdvi_load();
	iommu_test_separation(AMDVI);
	amdvi_finish();
}
