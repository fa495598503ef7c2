/* SPDX-License-Identifier: GPL-2.0 */
/* Random numbers for property tests. A program's one argument is its seed. */
#ifndef SELFTESTS_UNIT_SEED_H
#define SELFTESTS_UNIT_SEED_H

#include <stdlib.h>

#include "ktap.h"

static inline void seed_from_arguments(int argc, char **argv)
{
	unsigned int seed = argc > 1 ? strtoul(argv[1], NULL, 0) : 1;

	ktap_diag("seed %u", seed);
	srandom(seed);
}

static inline unsigned int random_below(unsigned int limit)
{
	return random() % limit;
}

#endif
