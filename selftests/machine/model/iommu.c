// SPDX-License-Identifier: GPL-2.0
/* An IOMMU's registers: enough for the kernel to start it. */
#include <string.h>

#include "iommu.h"
#include "job.h"
#include "value.h"

#define REG_COMMAND_BASE	0x0008
#define REG_FEATURES		0x0030
#define REG_COMMAND_HEAD	0x2000
#define REG_COMMAND_TAIL	0x2008
#define REG_COUNTER_SHAPE	0x4000
#define REG_BANK_LOCKS		0x4008
#define REG_COUNTERS		0x40000

#define MAX_PASID_BITS		20

#define COMMAND_WAIT		1
#define WAIT_STORES		BIT(0)

struct iommu iommus[MAX_IOMMUS] = {
	{ 2, 4 }, { 1, 3 }, { 2, 6 }, { 1, 1 }, { 4, 4 }, { 2, 4 }, { 18, 2 }, { 2, 4 },
};

u64 nr_iommus, iommu_pasid_bits = 16;

static u64 counter_reads, counter_writes;

static u32 *plain_register(struct iommu *iommu, u32 offset)
{
	if (offset < sizeof(iommu->control))
		return &iommu->control[offset / 4];
	if (offset - REG_COMMAND_HEAD < sizeof(iommu->rings))
		return &iommu->rings[(offset - REG_COMMAND_HEAD) / 4];
	return NULL;
}

/* There is nothing to invalidate, so only a wait has any effect. */
static void run_commands(struct iommu *iommu)
{
	u32 *head = plain_register(iommu, REG_COMMAND_HEAD);
	u32 *tail = plain_register(iommu, REG_COMMAND_TAIL);
	u64 base, size, command[2];

	memcpy(&base, plain_register(iommu, REG_COMMAND_BASE), sizeof(base));
	size = sizeof(command) << FIELD(base, 59, 56);

	for (; *head != *tail % size; *head = (*head + sizeof(command)) % size) {
		bochs_physical_read((base & GENMASK(51, 12)) + *head, command,
				    sizeof(command));
		if (FIELD(command[0], 63, 60) == COMMAND_WAIT && command[0] & WAIT_STORES)
			bochs_physical_write(command[0] & GENMASK(51, 3), &command[1],
					     sizeof(command[1]));
	}
}

static u32 read_word(struct iommu *iommu, u32 offset)
{
	u32 *plain = plain_register(iommu, offset);

	if (plain)
		return *plain;
	if (offset >= REG_COUNTERS)
		return iommu_counter_read(iommu, offset - REG_COUNTERS);
	if (offset - REG_FEATURES < sizeof(u64))
		return IOMMU_FEATURES >> offset % 8 * 8;
	if (offset == REG_COUNTER_SHAPE)
		return iommu->banks << 12 | iommu->bank_counters << 7;
	if (offset - REG_BANK_LOCKS < sizeof(iommu->locks))
		return iommu->locks[(offset - REG_BANK_LOCKS) / 8] >> offset % 8 * 8;
	return 0;
}

static void write_word(struct iommu *iommu, u32 offset, u32 value)
{
	u32 *plain = plain_register(iommu, offset);

	if (plain)
		*plain = value;
	if (offset == REG_COMMAND_TAIL)
		run_commands(iommu);
	if (offset >= REG_COUNTERS)
		iommu_counter_write(iommu, offset - REG_COUNTERS, value);
}

/* A wide access is two narrow ones, the low half first, and can be torn. */
static bool access_words(u64 address, u32 size, u32 *words, bool write)
{
	struct iommu *iommu = &iommus[(address - IOMMU_MMIO_START) / IOMMU_MMIO_SIZE];
	u32 offset = address % IOMMU_MMIO_SIZE;

	if (size % 4 || offset % 4)
		job_fail("an IOMMU access of %u bytes at %#lx", size, address);
	if (offset >= REG_COUNTER_SHAPE)
		++*(write ? &counter_writes : &counter_reads);

	iommu_catch_up();
	for (u32 i = 0; i < size / 4; i++) {
		if (write)
			write_word(iommu, offset + 4 * i, words[i]);
		else
			words[i] = read_word(iommu, offset + 4 * i);
	}
	return true;
}

static bool mmio_read(u64 address, u32 size, void *data, void *unused)
{
	return access_words(address, size, data, false);
}

static bool mmio_write(u64 address, u32 size, void *data, void *unused)
{
	return access_words(address, size, data, true);
}

void iommu_init(void)
{
	if (nr_iommus > MAX_IOMMUS)
		job_fail("the model has room for %d IOMMUs", MAX_IOMMUS);
	if (!iommu_pasid_bits || iommu_pasid_bits > MAX_PASID_BITS)
		job_fail("a PASID has 1 to %d bits", MAX_PASID_BITS);
	if (!nr_iommus)
		return;

	bochs_claim_memory(IOMMU_MMIO_START, nr_iommus * IOMMU_MMIO_SIZE,
			   mmio_read, mmio_write);
	iommu_pci_init();
}

void iommu_reset(void)
{
	iommu_catch_up();
	for (int i = 0; i < MAX_IOMMUS; i++)
		memset(iommus[i].control, 0,
		       sizeof(*iommus) - offsetof(struct iommu, control));
}

VALUE_TABLE = {
	GLOBAL_KNOB("iommu.count", nr_iommus),
	GLOBAL_KNOB("iommu.pasid_bits", iommu_pasid_bits),
	{ "iommu.reads", &counter_reads },
	{ "iommu.writes", &counter_writes },
};
