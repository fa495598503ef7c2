/* SPDX-License-Identifier: GPL-2.0 */
/* What a PEBS record holds, in formats 3 and 4. */
#ifndef MODEL_PEBS_RECORD_H
#define MODEL_PEBS_RECORD_H

#include "cpu.h"

/* The sizes of format 4's groups, in words. */
#define BASIC_WORDS		4
#define MEMORY_WORDS		4
#define REGISTER_WORDS		(2 + NR_GPRS)
#define XMM_WORDS		32
#define LBR_WORDS		3
#define MAX_LBR_ENTRIES		32

struct record {
	u64 words[BASIC_WORDS + MEMORY_WORDS + REGISTER_WORDS + XMM_WORDS +
		  LBR_WORDS * MAX_LBR_ENTRIES];
	u32 size;
};

/* Describes the step that has just ended.  @record must start as zeroes. */
void pebs_fill_record(struct cpu *cpu, u64 counters, struct record *record);

#endif /* MODEL_PEBS_RECORD_H */
