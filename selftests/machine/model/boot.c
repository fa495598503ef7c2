// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bochs.h"
#include "boot.h"
#include "iommu.h"
#include "job.h"
#include "smm.h"

#define BIOS_BOOT_VECTOR	0x19
#define NOTE_PVH_ENTRY		18
#define PVH_MAGIC		0x336ec578
#define INITRD_ADDRESS		(256 << 20)
/* The BIOS keeps its ACPI tables at the top of RAM. */
#define ACPI_SIZE		0x10000
#define ACPI_SPARE		0x4000

enum { MAP_RAM = 1, MAP_RESERVED, MAP_ACPI };

/* The PVH boot protocol's start information, and what it points to. */
struct start_info {
	u32 magic;
	u32 version;
	u32 flags;
	u32 nr_modules;
	u64 modules_address;
	u64 cmdline_address;
	u64 rsdp_address;
	u64 map_address;
	u64 nr_map_entries;

	struct {
		u64 address, size, cmdline_address, reserved;
	} initrd;
	struct {
		u64 address, size, type;
	} map[8];
	char cmdline[2048];
};

#define START_INFO(member) (START_INFO_ADDRESS + offsetof(struct start_info, member))

const char *boot_option(const char *name)
{
	const char *value = getenv(name);

	if (!value)
		job_fail("%s is not set", name);
	return value;
}

static void *map_file(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY);
	void *data = MAP_FAILED;
	struct stat status;

	if (fd >= 0 && !fstat(fd, &status))
		data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		job_fail("%s: %s", path, strerror(errno));

	close(fd);
	*size = status.st_size;
	return data;
}

static u32 find_pvh_entry(const void *notes, size_t size)
{
	for (const void *at = notes; at < notes + size; ) {
		const Elf64_Nhdr *note = at;
		const char *owner = at + sizeof(*note);
		const void *value = owner + (note->n_namesz + 3) / 4 * 4;

		if (note->n_type == NOTE_PVH_ENTRY && !strcmp(owner, "Xen"))
			return *(const u32 *)value;
		at = value + (note->n_descsz + 3) / 4 * 4;
	}
	return 0;
}

static void load_kernel(const char *path)
{
	size_t size;
	void *image = map_file(path, &size);
	const Elf64_Ehdr *header = image;
	const Elf64_Phdr *segment = image + header->e_phoff;
	u32 entry = 0;

	for (int i = 0; i < header->e_phnum; i++, segment++) {
		const void *data = image + segment->p_offset;

		if (segment->p_type == PT_LOAD)
			bochs_physical_write(segment->p_paddr, data, segment->p_filesz);
		else if (segment->p_type == PT_NOTE && !entry)
			entry = find_pvh_entry(data, segment->p_filesz);
	}
	if (!entry)
		job_fail("%s was built without CONFIG_PVH", path);

	bochs_physical_write(ENTRY_ADDRESS, &entry, sizeof(entry));
	munmap(image, size);
}

static size_t load_initrd(const char *path)
{
	size_t size;
	void *data = map_file(path, &size);

	bochs_physical_write(INITRD_ADDRESS, data, size);
	munmap(data, size);
	return size;
}

static void write_start_info(u64 ram_size, size_t initrd_size, const char *cmdline)
{
	struct start_info info = {
		.magic = PVH_MAGIC,
		.version = 1,
		.nr_modules = 1,
		.modules_address = START_INFO(initrd),
		.cmdline_address = START_INFO(cmdline),
		.rsdp_address = ivrs_install(ram_size - ACPI_SPARE),
		.map_address = START_INFO(map),
		.nr_map_entries = ARRAY_SIZE(info.map),
		.initrd = { INITRD_ADDRESS, initrd_size },
		.map = {
			{ 0, SMRAM_START, MAP_RAM },
			{ SMRAM_START, SMRAM_SIZE, MAP_RESERVED },
			{ SMRAM_END, 0x9f000 - SMRAM_END, MAP_RAM },
			{ 0x9f000, 0x1000, MAP_RESERVED },
			{ 0xe8000, 0x18000, MAP_RESERVED },
			{ 0x100000, ram_size - ACPI_SIZE - 0x100000, MAP_RAM },
			{ ram_size - ACPI_SIZE, ACPI_SIZE, MAP_ACPI },
			{ 0xfffc0000, 0x40000, MAP_RESERVED },
		},
	};

	snprintf(info.cmdline, sizeof(info.cmdline), "%s", cmdline);
	bochs_physical_write(START_INFO_ADDRESS, &info, sizeof(info));
}

/* Called before the processor reads the vector, so we can still change it. */
void boot_on_interrupt(u32 vector)
{
	const u32 stub_vector = STUB_ADDRESS;
	static bool booted;

	if (booted || vector != BIOS_BOOT_VECTOR)
		return;
	booted = true;

	load_kernel(boot_option("MACHINE_KERNEL"));
	write_start_info(atol(boot_option("MACHINE_MEGABYTES")) << 20,
			 load_initrd(boot_option("MACHINE_INITRD")),
			 boot_option("MACHINE_CMDLINE"));
	bochs_physical_write(STUB_ADDRESS, boot_stub, boot_stub_end - boot_stub);
	bochs_physical_write(vector * sizeof(stub_vector), &stub_vector,
			     sizeof(stub_vector));
}
