/* SPDX-License-Identifier: GPL-2.0 */
/* Starting Linux without a disk, a boot loader or its decompressor. */
#ifndef MODEL_BOOT_H
#define MODEL_BOOT_H

#define STUB_ADDRESS		0x7c00
#define START_INFO_ADDRESS	0x8000
/* The stub reads the kernel's entry point from here. */
#define ENTRY_ADDRESS		(START_INFO_ADDRESS - 4)

#ifndef __ASSEMBLER__
#include "types.h"

extern const char boot_stub[], boot_stub_end[];

/* An environment variable that the machine cannot start without. */
const char *boot_option(const char *name);
/* Takes over when the BIOS, having set up the machine, looks for a disk. */
void boot_on_interrupt(u32 vector);
#endif

#endif /* MODEL_BOOT_H */
