// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "flight_map.h"

#define PAGE_MASK	(~0xfffULL)

static const char *compare_names(const struct flight_image *image,
				 const struct flight_dump *dump)
{
	if (image->release && strcmp(image->release, dump->release))
		return xasprintf("the running kernel is %s", image->release);
	if (image->build_id && *dump->build_id && strcmp(image->build_id, dump->build_id))
		return xasprintf("'%s' has the build ID %s", image->code_path, image->build_id);
	return NULL;
}

/* KASLR moves all functions alike.  Another build moves them apart. */
static const char *place_kernel(struct flight_region *region, const struct flight_image *image,
				const struct flight_dump *dump)
{
	uint64_t shift = 0;

	if (!dump->nr_symbols)
		return "the dump gives no address in it";

	for (size_t i = 0; i < dump->nr_symbols; i++) {
		const struct flight_place *symbol = &dump->symbols[i];
		uint64_t in_image = flight_image_find(image, symbol->name);

		if (!i)
			shift = symbol->address - in_image;
		if (!in_image || symbol->address - in_image != shift || shift & ~PAGE_MASK)
			return xasprintf("'%s' is of another build, with %s elsewhere",
					 image->symbols_path, symbol->name);
	}
	region->traced = image->text_start + shift;
	region->size = image->text_end - image->text_start;
	region->in_image = image->text_start;
	return NULL;
}

/* A module's code begins on the page of its first function. */
static struct flight_region place_module(const struct flight_image *image,
					 const struct flight_place *module)
{
	struct flight_region region = { module->name, module->address, module->size, 0, NULL };
	uint64_t base = 0;
	uint32_t sum = 0;

	for (size_t i = image->nr_symbols; i-- && image->symbols[i].address > image->text_end; ) {
		const struct flight_symbol *symbol = &image->symbols[i];

		if (symbol->module && !strcmp(symbol->module, module->name))
			base = symbol->address & PAGE_MASK;
	}
	for (size_t i = image->nr_symbols; base && i && image->symbols[i - 1].address >= base; i--) {
		uint64_t offset = image->symbols[i - 1].address - base;

		if (offset < module->size)
			sum += offset;
	}

	if (!base || image->unpatched)
		region.absent = "the kernel's files do not have it";
	else if (sum != module->sum)
		region.absent = "the kernel's files have another build of it";
	else
		region.in_image = base;
	return region;
}

const char *flight_map_init(struct flight_map *map, const struct flight_image *image,
			    const struct flight_dump *dump)
{
	const char *mismatch;

	map->image = image;
	map->nr_regions = 1 + dump->nr_modules;
	map->regions = xcalloc(map->nr_regions, sizeof(*map->regions));

	mismatch = compare_names(image, dump) ?: place_kernel(map->regions, image, dump);
	for (size_t i = 0; !mismatch && i < dump->nr_modules; i++)
		map->regions[1 + i] = place_module(image, &dump->modules[i]);
	return mismatch;
}

static const struct flight_region *find_region(const struct flight_map *map, uint64_t traced)
{
	for (size_t i = 0; i < map->nr_regions; i++) {
		if (traced - map->regions[i].traced < map->regions[i].size)
			return &map->regions[i];
	}
	return NULL;
}

uint64_t flight_map_to_image(const struct flight_map *map, uint64_t traced)
{
	const struct flight_region *region = find_region(map, traced);

	return region && region->in_image ? traced - region->traced + region->in_image : 0;
}

uint64_t flight_map_to_traced(const struct flight_map *map, uint64_t in_image)
{
	for (size_t i = 0; i < map->nr_regions; i++) {
		const struct flight_region *region = &map->regions[i];

		if (region->in_image && in_image - region->in_image < region->size)
			return in_image - region->in_image + region->traced;
	}
	return 0;
}

struct flight_location flight_map_locate(const struct flight_map *map, uint64_t traced)
{
	struct flight_location location = { .region = find_region(map, traced) };
	uint64_t in_image = flight_map_to_image(map, traced);

	location.function = in_image ? flight_image_symbol(map->image, in_image) : NULL;
	if (location.function && in_image > location.function->address)
		location.offset = in_image - location.function->address;
	else if (!location.function && location.region)
		location.offset = traced - location.region->traced;
	return location;
}
