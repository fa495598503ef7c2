// SPDX-License-Identifier: GPL-2.0
/* A guest of the fuzzer's, which writes what it likes to its PMU's registers. */
#include "event.h"
#include "fuzz.h"
#include "guest_pebs.h"

#define MSR_FIXED_CTR0	0x309
#define MSR_FIXED_CTRL	0x38d
#define MSR_FULL_PMC0	0x4c1

#define ALL_COUNTERS	0x7000000ffULL

/* Bits outside @usual are mostly refused, which ends the guest. */
static const struct {
	uint32_t first, count;
	uint64_t usual;
} registers[] = {
	{ MSR_EVTSEL0, GUEST_COUNTERS, 0xffd7ffff },
	{ MSR_PMC0, GUEST_COUNTERS, ~0ULL },
	{ MSR_FULL_PMC0, GUEST_COUNTERS, (1ULL << 48) - 1 },
	{ MSR_FIXED_CTR0, 3, (1ULL << 48) - 1 },
	{ MSR_FIXED_CTRL, 1, 0xbbb },
	{ MSR_GLOBAL_CTRL, 1, ALL_COUNTERS },
	{ MSR_GLOBAL_STATUS_RESET, 1, ALL_COUNTERS },
	{ MSR_PEBS_ENABLE, 1, 0xff },
};

static struct vm *vm;

static void end_guest(void)
{
	if (vm)
		vm_destroy(vm);
	vm = NULL;
}

static void start_guest(void)
{
	static const uint16_t events[] = { 0, 0, EVENT_BRANCHES, EVENT_LOADS, EVENT_STORES };
	struct guest_pebs pebs = { .records_per_pmi = fuzz_below(4) };

	for (int i = 0; i < GUEST_COUNTERS; i++)
		pebs.events[i] = FUZZ_PICK(events);
	fuzz_log("start a guest, with counters %#lx", guest_pebs_counters(&pebs));
	vm = vm_create(1);
	guest_pebs_start(&vm->vcpus[0], &pebs);
}

/* A wild DS area is outside its memory, so that it does not write over its own code. */
static void choose_write(uint32_t *msr, uint64_t *value)
{
	unsigned int i = fuzz_below(FUZZ_COUNT(registers));

	*msr = registers[i].first + fuzz_below(registers[i].count);
	*value = fuzz_one_in(2) ? fuzz_edge() : fuzz_bits();
	if (!fuzz_one_in(100))
		*value &= registers[i].usual;
	if (fuzz_one_in(200)) {
		*msr = MSR_DS_AREA;
		*value = fuzz_edge() | VM_MEMORY_SIZE;
	}
}

static void write_register(void)
{
	uint64_t value;
	uint32_t msr;

	choose_write(&msr, &value);
	if (!vm)
		start_guest();
	fuzz_count(calls);
	fuzz_log("the guest writes %#lx to MSR %#x", value, msr);
	if (vcpu_try_call(&vm->vcpus[0], guest_wrmsr, msr, value) &&
	    vcpu_try_call(&vm->vcpus[0], guest_workload, 1 + fuzz_below(2000), 0))
		fuzz_count(guest_writes);
	else
		end_guest();
}

const struct fuzz_call fuzz_guest_calls[] = {
	{ write_register, 1500, true },
	{}
};
