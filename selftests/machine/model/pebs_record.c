// SPDX-License-Identifier: GPL-2.0
#include "generation.h"
#include "pebs_record.h"

#define CFG_MEMORY		BIT(0)
#define CFG_REGISTERS		BIT(1)
#define CFG_XMM			BIT(2)
#define CFG_LBR			BIT(3)
#define CFG_LBR_ENTRIES(cfg)	(FIELD(cfg, 31, 24) + 1)

static u64 data_address(struct cpu *cpu)
{
	return cpu->step.flags & (STEP_LOAD | STEP_STORE) ? cpu->step.data_address : 0;
}

/* Latencies, vector registers and branch records are left as zeroes. */
static void fill_adaptive(struct cpu *cpu, u64 counters, struct record *record)
{
	u64 *next = record->words + BASIC_WORDS, cfg = 0;
	int bit;

	for_each_bit(bit, counters) {
		if (cpu->pmu.counters[bit].adaptive)
			cfg = cpu->pmu.pebs.data_cfg;
	}

	if (cfg & CFG_MEMORY) {
		*next = data_address(cpu);
		next += MEMORY_WORDS;
	}
	if (cfg & CFG_REGISTERS) {
		*next++ = bochs_flags(&cpu->hw);
		*next++ = *cpu->hw.rip;
		for (int i = 0; i < NR_GPRS; i++)
			*next++ = *cpu->hw.gpr[i];
	}
	if (cfg & CFG_XMM)
		next += XMM_WORDS;
	if (cfg & CFG_LBR)
		next += LBR_WORDS * min(CFG_LBR_ENTRIES(cfg), MAX_LBR_ENTRIES);

	record->size = (next - record->words) * sizeof(*next);
	record->words[0] = (u64)record->size << 48 | cfg;
	record->words[1] = cpu->step.ip;
	record->words[2] = counters;
	record->words[3] = bochs_tsc(&cpu->hw);
}

static void fill_format_3(struct cpu *cpu, u64 counters, struct record *record)
{
	static const enum gpr order[NR_GPRS] = {
		RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP,
		R8, R9, R10, R11, R12, R13, R14, R15,
	};
	u64 *next = record->words;

	*next++ = bochs_flags(&cpu->hw);
	*next++ = *cpu->hw.rip;
	for (int i = 0; i < NR_GPRS; i++)
		*next++ = *cpu->hw.gpr[order[i]];
	*next++ = counters;
	*next++ = data_address(cpu);
	/* The data's source and the latency. */
	next += 2;
	*next++ = cpu->step.ip;
	/* Why a transaction aborted. */
	next++;
	*next++ = bochs_tsc(&cpu->hw);
	record->size = (next - record->words) * sizeof(*next);
}

void pebs_fill_record(struct cpu *cpu, u64 counters, struct record *record)
{
	if (generation.adaptive)
		fill_adaptive(cpu, counters, record);
	else
		fill_format_3(cpu, counters, record);
}
