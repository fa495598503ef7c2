// SPDX-License-Identifier: GPL-2.0
/* The ACPI tables that describe the IOMMUs and the nodes, added to those of the BIOS. */
#include <errno.h>
#include <string.h>

#include "iommu.h"
#include "job.h"
#include "value.h"

#define BIOS_START		0xe0000
#define BIOS_END		0x100000
#define ROOT_POINTER_SIZE	20
#define ROOT_POINTER_CHECKSUM	8
#define ROOT_POINTER_TABLE	16
#define HEADER_SIZE		36
#define HEADER_LENGTH		4
#define HEADER_CHECKSUM		9

/* 48 bits of virtual and 52 of physical address, and features in each block. */
#define IVRS_INFO		(48 << 15 | 52 << 8 | BIT(0))
#define BLOCK_LEGACY		0x10
#define BLOCK_WITH_FEATURES	0x11
#define ENTRY_SELECT		0x02
#define ENTRY_RANGE_START	0x03
#define ENTRY_RANGE_END		0x04
#define ENTRY_ALIAS		0x42

#define AFFINITY_CPU		(16 << 8 | 0)
#define AFFINITY_MEMORY		(40 << 8 | 1)
#define AFFINITY_ENABLED	BIT(0)
#define MEGABYTE		BIT(20)

struct table {
	u8 bytes[2048];
	u32 length;
};

static u64 ivrs_address, ivrs_length, node_per_cpu;

static void append(struct table *table, u64 value, size_t size)
{
	memcpy(table->bytes + table->length, &value, size);
	table->length += size;
}

static void append_entry(struct table *table, u32 type, u32 id)
{
	append(table, id << 8 | type, 4);
}

static void append_block(struct table *table, u32 type, u32 n)
{
	u32 attributes = iommus[n].banks << 17 | iommus[n].bank_counters << 13;
	u32 start = table->length;
	u16 length;

	append(table, type, 4);
	append(table, IOMMU_ID(n), 2);
	append(table, IOMMU_CAPABILITY, 2);
	append(table, IOMMU_MMIO_START + n * IOMMU_MMIO_SIZE, 8);
	append(table, 0, 4);
	append(table, attributes, 4);
	if (type == BLOCK_WITH_FEATURES) {
		append(table, IOMMU_FEATURES, 8);
		append(table, 0, 8);
	}

	if (!n) {
		append_entry(table, ENTRY_RANGE_START, 0);
		append_entry(table, ENTRY_RANGE_END, LAST_CHIPSET_ID);
	}
	append_entry(table, ENTRY_SELECT, ENDPOINT_ID(n));
	append_entry(table, ENTRY_SELECT, ENDPOINT_ID(n) + 1);
	append_entry(table, ENTRY_ALIAS, ENDPOINT_ID(n) + 2);
	append_entry(table, 0, ENDPOINT_ID(n));

	length = table->length - start;
	memcpy(table->bytes + start + 2, &length, sizeof(length));
}

/* Returns the next free address. */
static u64 store(struct table *table, u32 checksum, u64 address)
{
	u8 sum = 0;

	if (checksum == HEADER_CHECKSUM)
		memcpy(table->bytes + HEADER_LENGTH, &table->length, sizeof(u32));
	for (u32 i = 0; i < table->length; i++)
		sum += table->bytes[i];
	table->bytes[checksum] -= sum;

	bochs_physical_write(address, table->bytes, table->length);
	return address + sizeof(table->bytes);
}

static void find_root_pointer(struct table *pointer)
{
	pointer->length = ROOT_POINTER_SIZE;
	for (u64 address = BIOS_START; address < BIOS_END; address += 16) {
		bochs_physical_read(address, pointer->bytes, pointer->length);
		if (!memcmp(pointer->bytes, "RSD PTR ", 8))
			return;
	}
	job_fail("the BIOS made no ACPI tables");
}

static u64 store_ivrs(u64 address)
{
	struct table ivrs = { "IVRS\0\0\0\0\2\0PMUEXTEMULATED", HEADER_SIZE };

	/* As firmware does, describe each IOMMU in both ways. */
	append(&ivrs, IVRS_INFO, 4);
	append(&ivrs, 0, 8);
	for (u32 n = 0; n < nr_iommus; n++) {
		append_block(&ivrs, BLOCK_LEGACY, n);
		append_block(&ivrs, BLOCK_WITH_FEATURES, n);
	}
	ivrs_address = address;
	ivrs_length = ivrs.length;
	return store(&ivrs, HEADER_CHECKSUM, address);
}

static void append_node(struct table *srat, u32 n, u64 size)
{
	append(srat, n << 24 | n << 16 | AFFINITY_CPU, 4);
	append(srat, AFFINITY_ENABLED, 4);
	append(srat, 0, 8);

	append(srat, n << 16 | AFFINITY_MEMORY, 8);
	append(srat, n * size, 8);
	append(srat, size, 8);
	append(srat, AFFINITY_ENABLED << 32, 8);
	append(srat, 0, 8);
}

/* The tables are in the last megabyte, so @address tells how much there is to share. */
static u64 store_srat(u64 address)
{
	struct table srat = { "SRAT\0\0\0\0\3\0PMUEXTEMULATED", HEADER_SIZE };

	append(&srat, 1, 4);
	append(&srat, 0, 8);
	for (int n = 0; n < nr_cpus; n++)
		append_node(&srat, n, (address / MEGABYTE + 1) * MEGABYTE / nr_cpus);
	return store(&srat, HEADER_CHECKSUM, address);
}

u64 ivrs_install(u64 address)
{
	struct table pointer, root;
	u32 *root_address = (u32 *)(pointer.bytes + ROOT_POINTER_TABLE);

	if (!nr_iommus)
		return 0;

	find_root_pointer(&pointer);
	bochs_physical_read(*root_address + HEADER_LENGTH, &root.length, sizeof(u32));
	bochs_physical_read(*root_address, root.bytes, root.length);

	append(&root, address, 4);
	address = store_ivrs(address);
	if (node_per_cpu) {
		append(&root, address, 4);
		address = store_srat(address);
	}
	*root_address = address;
	address = store(&root, HEADER_CHECKSUM, address);

	store(&pointer, ROOT_POINTER_CHECKSUM, address);
	return address;
}

static int poke(struct cpu *unused, size_t offset, u64 value)
{
	if (value >> 8 >= ivrs_length)
		return -ERANGE;

	bochs_physical_write(ivrs_address + (value >> 8), &value, 1);
	return 0;
}

VALUE_TABLE = {
	GLOBAL_ACTION("ivrs.poke", poke),
	{ "ivrs.length", &ivrs_length },
	GLOBAL_KNOB("srat.node_per_cpu", node_per_cpu),
};
