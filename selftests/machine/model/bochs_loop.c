// SPDX-License-Identifier: GPL-2.0
/*
 * Feeds the emulator's decoded instructions to its handlers.  Its own loop makes three
 * calls into the model for each, where this one has the model's work inline.
 */
#include <setjmp.h>

#include "bochs_symbol.h"
#include "cpu.h"

/* Asks only that the rest of a decoded run be dropped. */
#define PENDING_END_OF_RUN	BIT(31)

/* Where the processor keeps what an exception rolls back to, counted from RIP. */
#define COMMITTED_RIP_OFFSET	0x38
#define ROLL_BACK_RSP_OFFSET	0x50

struct instruction {
	void (*execute)(void *cpu, const struct instruction *instruction);
	u8 unused_before[26];
	u8 length;
	u8 unused_after[21];
};

/* Instructions that follow one another in memory. */
struct decoded_run {
	u8 unused[12];
	u32 count;
	const struct instruction *first;
};

static jmp_buf *after_exception;
static const struct decoded_run *(*decode)(void *cpu);
static bool (*stays_halted)(void *cpu);

static __attribute__((constructor)) void resolve_loop_imports(void)
{
	after_exception = bochs_symbol("_ZN8BX_CPU_C11jmp_buf_envE");
	decode = bochs_symbol("_ZN8BX_CPU_C14getICacheEntryEv");
	stays_halted = bochs_symbol("_ZN8BX_CPU_C16handleAsyncEventEv");
}

static void commit(struct bochs_cpu *hw)
{
	*(u64 *)((void *)hw->rip + COMMITTED_RIP_OFFSET) = *hw->rip;
}

static bool count_step(struct cpu *cpu)
{
	++*cpu->hw.steps;
	/* Alone, a processor moves the clock as it goes. */
	if (nr_cpus == 1)
		bochs_time_advance(1);
	return cpu_may_go_on(cpu);
}

static noinline void run_steps(struct cpu *cpu)
{
	struct bochs_cpu *hw = &cpu->hw;

	commit(hw);
	*(bool *)((void *)hw->rip + ROLL_BACK_RSP_OFFSET) = false;

	/* Asking delivers whatever is pending. */
	while (likely(!*hw->pending) || !stays_halted(hw->self)) {
		const struct decoded_run *run = decode(hw->self);
		const struct instruction *next = run->first, *end = next + run->count;

		do {
			cpu_begin_step(cpu);
			*hw->rip += next->length;
			next->execute(hw->self, next);
			commit(hw);
			cpu_end_step(cpu);
			if (!count_step(cpu))
				return;
		} while (!*hw->pending && ++next != end);
		*hw->pending &= ~PENDING_END_OF_RUN;
	}
}

void bochs_cpu_run(struct cpu *cpu)
{
	if (_setjmp(*after_exception) && !count_step(cpu))
		return;
	run_steps(cpu);
}
