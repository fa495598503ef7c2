// SPDX-License-Identifier: GPL-2.0
/* The fuzzer's numbers, and its log. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fuzz.h"

struct fuzz_tally *fuzz_tally;
bool fuzz_verbose;

/* Neighbouring seeds must not give neighbouring draws. */
void fuzz_seed(uint64_t seed)
{
	seed *= 0x9e3779b97f4a7c15ULL;
	srand48(seed >> 32 ^ seed);
}

uint64_t fuzz_bits(void)
{
	uint64_t high = (uint32_t)mrand48();

	return high << 32 | (uint32_t)mrand48();
}

unsigned int fuzz_below(unsigned int limit)
{
	return drand48() * limit;
}

bool fuzz_one_in(unsigned int count)
{
	return !fuzz_below(count);
}

uint64_t fuzz_edge(void)
{
	uint64_t bit = 1ULL << fuzz_below(64);
	const uint64_t edges[] = { 0, 1, bit, bit - 1, bit + 1, ~bit, -bit, ~0ULL, fuzz_bits() };

	return FUZZ_PICK(edges);
}

void fuzz_log(const char *fmt, ...)
{
	char line[256];
	va_list args;

	if (!fuzz_verbose)
		return;
	va_start(args, fmt);
	vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);
	ktap_diag("%s: %s", geteuid() ? "user" : "root", line);
}
