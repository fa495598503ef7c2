/* SPDX-License-Identifier: GPL-2.0 */
/* A kernel's code and symbols, at the addresses that they have in their files. */
#ifndef TOOLS_FLIGHT_IMAGE_H
#define TOOLS_FLIGHT_IMAGE_H

#include <elf.h>
#include <stdbool.h>

#include "util.h"

struct flight_symbol {
	uint64_t address;
	const char *name;
	/* NULL for the kernel itself. */
	const char *module;
	/* Of several at one address, the lowest is the name to show. */
	size_t rank;
};

struct flight_image {
	const char *code_path, *symbols_path;
	/* NULL if the files do not say. */
	const char *release, *build_id;
	/* A vmlinux, which lacks all that the kernel patches in as it boots. */
	bool unpatched;
	uint64_t text_start, text_end;
	/* Those of code, by address. */
	struct flight_symbol *symbols;
	size_t nr_symbols;

	int fd;
	Elf64_Phdr *segments;
	size_t nr_segments;
};

/*
 * @kernel is an ELF file or a directory from "perf record --kcore", and @symbols
 * is like /proc/kallsyms.  With neither, it is the running kernel.  Exits, saying
 * why, if they are unfit.
 */
void flight_image_open(struct flight_image *image, const char *kernel, const char *symbols);

/* Returns how many bytes there were. */
size_t flight_image_read(const struct flight_image *image, uint64_t address, void *bytes,
			 size_t size);

/* The function that holds @address, or whose padding does; or NULL. */
const struct flight_symbol *flight_image_symbol(const struct flight_image *image,
						uint64_t address);

/* The address of a symbol of the kernel itself, or 0. */
uint64_t flight_image_find(const struct flight_image *image, const char *name);

#endif
