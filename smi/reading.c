// SPDX-License-Identifier: GPL-2.0
/*
 * The registers of one CPU at the edge of a window.
 *
 * perf pauses all counters in its interrupt, and whenever it schedules one. To
 * APERF that looks just like SMM, so each pause is timed: from the write that
 * clears GLOBAL_CTRL to the write that sets it.
 */
#include <linux/hardirq.h>
#include <linux/sched.h>

#include "hardware.h"
#include "reading.h"

#define MAX_TRIES	4

/**
 * struct reader - one CPU
 * @counters: a copy of those of the holds
 * @pauses: those made with IRQs off
 * @nmi_pauses: those made in an NMI, kept apart so that each has one writer
 * @thaws: writes of DEBUGCTL that have left counters running in SMM
 * @timing: whether the probe has work to do here
 */
struct reader {
	struct smi_counters counters;
	struct smi_pauses pauses;
	struct smi_pauses nmi_pauses;
	u32 thaws;
	bool timing;
};

static DEFINE_PER_CPU(struct reader, readers);

/* Both edges run the same reads, so that they are equally late. */
static noinline void note_edge(struct reader *reader, bool pause)
{
	struct smi_pauses *pauses = &reader->pauses, *nested = &reader->nmi_pauses;
	u64 busy[SMI_NR_CLOCKS];
	u32 before, after;

	before = smi_count_here();
	busy[SMI_CORE] = __rdmsr(MSR_IA32_APERF);
	busy[SMI_REF] = __rdmsr(MSR_IA32_MPERF);
	after = smi_count_here();

	if (in_nmi()) {
		pauses = nested;
		nested = NULL;
	}

	/* An NMI that finds the counters paused leaves them so, and its own pause open. */
	if (!pause)
		smi_pause_end(pauses, nested, busy, after);
	else if (!nested || !pauses->paused)
		smi_pause_begin(pauses, nested, busy, before);
}

/* An older KVM runs its guest with the bit clear, and restores it afterwards. */
static bool is_thaw(u64 debugctl)
{
	return !(debugctl & DEBUGCTLMSR_FREEZE_IN_SMM) ||
	       (!PMUEXT_KVM_KEEPS_FREEZE && current->flags & PF_VCPU);
}

/* In any context, just after the write. */
void smi_on_msr_write(void *unused, unsigned int msr, u64 value, int failed)
{
	if (msr == MSR_CORE_PERF_GLOBAL_CTRL) {
		if (!failed && __this_cpu_read(readers.timing))
			note_edge(this_cpu_ptr(&readers), !value);
	} else if (msr == MSR_IA32_DEBUGCTLMSR) {
		if (!failed && is_thaw(value))
			this_cpu_inc(readers.thaws);
	}
}

static __always_inline bool read_clock(struct reader *reader,
				       struct smi_reading *reading,
				       enum smi_clock clock, u32 msr)
{
	struct smi_clock_reading *now = &reading->clock[clock];
	bool counted;

	now->busy = __rdmsr(msr);
	counted = smi_counter_peek(reader->counters.event[clock], &now->counted);
	now->skew = __rdmsr(msr) - now->busy;

	now->timed = READ_ONCE(reader->nmi_pauses.timed[clock]);
	now->doubt = READ_ONCE(reader->nmi_pauses.doubt[clock]);
	return counted;
}

/* An SMI or a PMI in the middle tears a reading. */
static __always_inline enum smi_fault try_clocks(struct reader *reader,
						 struct smi_reading *reading)
{
	bool counted;

	reading->pauses = READ_ONCE(reader->nmi_pauses.count);
	reading->smis = smi_count_here();

	counted = read_clock(reader, reading, SMI_CORE, MSR_IA32_APERF);
	counted &= read_clock(reader, reading, SMI_REF, MSR_IA32_MPERF);

	if (unlikely(reading->smis != smi_count_here() ||
		     reading->pauses != READ_ONCE(reader->nmi_pauses.count)))
		return SMI_FAULT_TORN;
	if (unlikely(!counted))
		return SMI_FAULT_NO_COUNTER;
	return smi_frozen_here() ? SMI_FAULT_NONE : SMI_FAULT_NOT_FROZEN;
}

static __always_inline void read_clocks(struct reader *reader,
					struct smi_reading *reading)
{
	unsigned int tries = MAX_TRIES;

	do
		reading->fault = try_clocks(reader, reading);
	while (unlikely(reading->fault == SMI_FAULT_TORN) && --tries);

	reading->thaws = READ_ONCE(reader->thaws);
	smi_reading_add_pauses(reading, &reader->pauses, &reader->nmi_pauses);
}

static void read_count(struct reader *reader, struct smi_reading *reading)
{
	u64 count = 0;

	if (smi_hardware.count_is_event)
		reading->blind = !smi_counter_read(reader->counters.event[SMI_AMD_COUNTER],
						   &count);
	else
		count = smi_count_here();

	reading->smis = count;
	reading->fault = reading->blind ? SMI_FAULT_NO_COUNTER : SMI_FAULT_UNSUPPORTED;
}

/* What a machine never sets in @reading has to be 0 already. */
void smi_read(struct smi_reading *reading)
{
	struct reader *reader = this_cpu_ptr(&readers);

	lockdep_assert_irqs_disabled();

	if (smi_hardware.no_durations)
		read_count(reader, reading);
	else
		read_clocks(reader, reading);
	reading->tsc = rdtsc();
}

/* IRQs were on a moment ago, so the counters are not paused. */
void smi_read_from(const struct smi_counters *counters)
{
	struct reader *reader = this_cpu_ptr(&readers);

	reader->counters = *counters;
	reader->pauses.paused = false;
	WRITE_ONCE(reader->timing,
		   smi_counters_held(counters) && !smi_hardware.no_durations);
}
