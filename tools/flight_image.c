// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "flight_image.h"
#include "sysfs.h"
#include "text.h"

#define KERNEL_SPACE	0xffffffff80000000
#define PADDING_PREFIX	"__pfx_"
#define ALIAS_PREFIX	"__pi_"

/* The header and the owner of an NT_GNU_BUILD_ID note of 20 bytes. */
#define BUILD_ID_NOTE	"\4\0\0\0\24\0\0\0\3\0\0\0GNU"
#define BUILD_ID_SIZE	20
#define MAX_NOTES_SIZE	4096

static const char *read_build_id(int fd, off_t offset)
{
	uint8_t notes[MAX_NOTES_SIZE], *id;
	ssize_t size = pread(fd, notes, sizeof(notes), offset) - BUILD_ID_SIZE;
	char *hex;

	id = size > 0 ? memmem(notes, size, BUILD_ID_NOTE, sizeof(BUILD_ID_NOTE)) : NULL;
	if (!id)
		return NULL;

	hex = xcalloc(2 * BUILD_ID_SIZE + 1, 1);
	for (int i = 0; i < BUILD_ID_SIZE; i++)
		sprintf(hex + 2 * i, "%02x", id[sizeof(BUILD_ID_NOTE) + i]);
	return hex;
}

/* The edges of a section, and the aliases for early boot, share addresses with functions. */
static bool is_label(const char *name)
{
	return strstr(name, "text_start") || strstr(name, "text_end") ||
	       !strncmp(name, ALIAS_PREFIX, strlen(ALIAS_PREFIX)) ||
	       !strcmp(name, "_text") || !strcmp(name, "_stext");
}

/* "ADDRESS TYPE NAME [MODULE]".  There are very many, so this does without sscanf(). */
static void add_symbol(struct flight_image *image, char *line)
{
	struct flight_symbol symbol = { .address = strtoull(line, &line, 16) };
	const char *type = strtok(line, " \t");

	if (symbol.address < KERNEL_SPACE || !type || !strchr("tTwW", *type))
		return;
	symbol.name = strtok(NULL, " \t\r");
	symbol.module = strtok(NULL, " \t\r[]");
	if (!symbol.name)
		return;
	symbol.rank = is_label(symbol.name) ? SIZE_MAX : image->nr_symbols;
	APPEND(image->symbols, image->nr_symbols, symbol);
}

/* The name to show comes last, which is where a search ends. */
static int compare_symbols(const void *left, const void *right)
{
	const struct flight_symbol *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return (a->rank < b->rank) - (a->rank > b->rank);
}

static void read_symbols(struct flight_image *image)
{
	FILE *file = fopen(image->symbols_path, "re");
	char *text = NULL, *line;
	size_t room = 0;

	if (!file || (getdelim(&text, &room, '\0', file) < 0 && !feof(file)))
		text_fail("cannot read '%s': %m", image->symbols_path);
	while (room && (line = strsep(&text, "\n")))
		add_symbol(image, line);
	fclose(file);

	image->text_start = flight_image_find(image, "_stext");
	image->text_end = flight_image_find(image, "_etext");
	if (!image->text_start || image->text_end <= image->text_start)
		text_fail("'%s' gives no address for _stext and _etext.  %s", image->symbols_path,
			  image->unpatched ?
			  "The real System.map may be in the kernel's debug package." :
			  "The kernel shows them only to root, and not with kernel.kptr_restrict=2.");
	qsort(image->symbols, image->nr_symbols, sizeof(*image->symbols), compare_symbols);
}

static void read_segments(struct flight_image *image)
{
	Elf64_Ehdr header;
	ssize_t size;

	if (pread(image->fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) || header.e_machine != EM_X86_64 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || !header.e_phnum)
		text_fail("'%s' is neither a vmlinux nor a kcore for x86-64; a vmlinuz has to be unpacked first",
			  image->code_path);

	image->unpatched = header.e_type != ET_CORE;
	image->nr_segments = header.e_phnum;
	image->segments = xcalloc(header.e_phnum, sizeof(*image->segments));
	size = header.e_phnum * sizeof(*image->segments);
	if (pread(image->fd, image->segments, size, header.e_phoff) != size)
		text_fail("'%s' is cut short", image->code_path);
}

/* Its symbols may be those of a boot with KASLR.  Its code comes first in the file. */
static void place_vmlinux(struct flight_image *image)
{
	uint64_t shift = image->text_start - image->segments[0].p_vaddr;

	for (size_t i = 0; i < image->nr_segments; i++) {
		Elf64_Phdr *segment = &image->segments[i];

		segment->p_vaddr += shift;
		if (segment->p_type == PT_NOTE && !image->build_id)
			image->build_id = read_build_id(image->fd, segment->p_offset);
	}
}

static void name_running_kernel(struct flight_image *image)
{
	int notes = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);

	image->code_path = "/proc/kcore";
	image->symbols_path = "/proc/kallsyms";
	image->release = sysfs_read("/proc/sys/kernel", "osrelease");
	if (notes >= 0) {
		image->build_id = read_build_id(notes, 0);
		close(notes);
	}
}

static void name_files(struct flight_image *image, const char *kernel)
{
	const char *inner = xasprintf("%s/kcore_dir", kernel);
	struct stat status;

	image->code_path = kernel;
	if (stat(kernel, &status) || !S_ISDIR(status.st_mode))
		return;
	if (sysfs_exists(inner))
		kernel = inner;
	image->code_path = xasprintf("%s/kcore", kernel);
	image->symbols_path = xasprintf("%s/kallsyms", kernel);
}

void flight_image_open(struct flight_image *image, const char *kernel, const char *symbols)
{
	uint8_t byte;

	*image = (struct flight_image){};
	if (kernel)
		name_files(image, kernel);
	else
		name_running_kernel(image);
	image->symbols_path = symbols ?: image->symbols_path;

	image->fd = open(image->code_path, O_RDONLY | O_CLOEXEC);
	if (image->fd < 0)
		text_fail("cannot read '%s': %m%s", image->code_path, kernel ? "" :
			  ".  That takes root, and no lockdown; or name the files with --kernel.");
	read_segments(image);
	if (!image->symbols_path)
		text_fail("'%s' needs its System.map or kallsyms: name that with --symbols", kernel);

	read_symbols(image);
	if (image->unpatched)
		place_vmlinux(image);
	if (!flight_image_read(image, image->text_start, &byte, 1) ||
	    !flight_image_read(image, image->text_end - 1, &byte, 1))
		text_fail("'%s' does not hold the code that '%s' describes: it is cut short, or of another boot",
			  image->code_path, image->symbols_path);
}

size_t flight_image_read(const struct flight_image *image, uint64_t address, void *bytes,
			 size_t size)
{
	for (size_t i = 0; i < image->nr_segments; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		uint64_t offset = address - segment->p_vaddr;
		ssize_t got;

		if (segment->p_type != PT_LOAD || offset >= segment->p_filesz)
			continue;
		if (size > segment->p_filesz - offset)
			size = segment->p_filesz - offset;
		got = pread(image->fd, bytes, size, segment->p_offset + offset);
		return got < 0 ? 0 : got;
	}
	return 0;
}

const struct flight_symbol *flight_image_symbol(const struct flight_image *image,
						uint64_t address)
{
	size_t below = 0, above = image->nr_symbols;
	const struct flight_symbol *symbol;

	while (below < above) {
		size_t middle = (below + above) / 2;

		if (image->symbols[middle].address <= address)
			below = middle + 1;
		else
			above = middle;
	}
	if (!below)
		return NULL;

	/* With call depth tracking, a call lands in the padding. */
	symbol = &image->symbols[below - 1];
	if (below < image->nr_symbols &&
	    !strncmp(symbol->name, PADDING_PREFIX, strlen(PADDING_PREFIX)) &&
	    symbol[1].address - symbol->address <= 64 && symbol[1].address > address)
		return flight_image_symbol(image, symbol[1].address);
	return symbol->module || address < image->text_end ? symbol : NULL;
}

uint64_t flight_image_find(const struct flight_image *image, const char *name)
{
	for (size_t i = 0; i < image->nr_symbols; i++) {
		if (!image->symbols[i].module && !strcmp(image->symbols[i].name, name))
			return image->symbols[i].address;
	}
	return 0;
}
