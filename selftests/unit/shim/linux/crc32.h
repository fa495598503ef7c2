/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SHIM_LINUX_CRC32_H
#define SHIM_LINUX_CRC32_H

#include <linux/types.h>

static inline u32 crc32_le(u32 crc, const u8 *bytes, size_t size)
{
	for (size_t bit = 0; bit < 8 * size; bit++)
		crc = (crc ^ bytes[bit / 8] >> bit % 8) & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
	return crc;
}

#endif
