/* SPDX-License-Identifier: GPL-2.0 */
/* From the addresses of a dump to those of an image from another boot, and back. */
#ifndef TOOLS_FLIGHT_MAP_H
#define TOOLS_FLIGHT_MAP_H

#include "flight_image.h"
#include "flight_log.h"

/* The kernel's code, or a module's. */
struct flight_region {
	/* NULL for the kernel. */
	const char *module;
	uint64_t traced, size;
	/* Where it is in the image, or 0 with the reason in @absent. */
	uint64_t in_image;
	const char *absent;
};

struct flight_map {
	const struct flight_image *image;
	/* The kernel comes first. */
	struct flight_region *regions;
	size_t nr_regions;
};

struct flight_location {
	/* Either may be NULL. */
	const struct flight_region *region;
	const struct flight_symbol *function;
	/* In the function, or else in the region. */
	uint64_t offset;
};

/* @dump has its kernel's line.  Returns NULL, or why @image is another kernel. */
const char *flight_map_init(struct flight_map *map, const struct flight_image *image,
			    const struct flight_dump *dump);

/* Both return 0 for code that only one side has. */
uint64_t flight_map_to_image(const struct flight_map *map, uint64_t traced);
uint64_t flight_map_to_traced(const struct flight_map *map, uint64_t in_image);

struct flight_location flight_map_locate(const struct flight_map *map, uint64_t traced);

#endif
