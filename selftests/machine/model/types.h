/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_TYPES_H
#define MODEL_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int64_t s64;

#define BIT(n)			(1ULL << (n))
#define GENMASK(high, low)	((~0ULL >> (63 - (high))) & (~0ULL << (low)))
#define FIELD(value, high, low)	(((value) & GENMASK(high, low)) >> (low))
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define PAGE_SIZE		4096ULL

#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define noinline		__attribute__((__noinline__))
#define __noreturn		__attribute__((noreturn))
#define __printf(a, b)		__attribute__((format(printf, a, b)))

/* Each part of the model adds its own rows to a table that the linker joins. */
#define __table(name)		__attribute__((used, section(#name), aligned(8)))
#define for_each_row(row, name)	\
	for (row = __start_##name; row < __stop_##name; row++)

#define for_each_bit(bit, mask)	\
	for (u64 __left = (mask); \
	     __left && (bit = __builtin_ctzll(__left), true); \
	     __left &= __left - 1)

static inline u64 min(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline bool is_canonical(u64 address)
{
	return (s64)(address << 16) >> 16 == (s64)address;
}

#endif /* MODEL_TYPES_H */
