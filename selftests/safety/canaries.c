// SPDX-License-Identifier: GPL-2.0
/*
 * canaries [pinned]: host and guest both use PEBS on loads, around many VM entries.  Nothing
 * of the host's reaches the guest, and nothing is written outside the guest's buffer.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "event.h"
#include "ktap.h"
#include "pebs_trial.h"
#include "pinned.h"

#define CANARY		0x63616e6172790a21UL
#define ROUNDS		30
/* A guest's event that had no counter is back within this. */
#define REVIVAL_US	50000
#define WORDS		(VM_MEMORY_SIZE / sizeof(uint64_t))

/* A record that is taken here has the canary among its registers. */
static void load_among_canaries(void)
{
	register uint64_t r12 asm("r12") = CANARY;
	register uint64_t r13 asm("r13") = CANARY;
	static const uint64_t source = CANARY;

	for (int i = 0; i < 3 * GUEST_PEBS_PERIOD; i++)
		asm volatile("mov %0, %%rax" : : "m"(source), "r"(r12), "r"(r13) : "rax");
}

/* The guest has no address in the upper half, but it does load all ones. */
static bool is_hosts(uint64_t word)
{
	return word == CANARY || (word >> 47 == 0x1ffff && ~word) ||
	       word - (uintptr_t)load_among_canaries < 0x100;
}

static bool may_change(const struct vcpu *vcpu, uint64_t address)
{
	return address - vcpu->buffer < VCPU_BUFFER_SIZE ||
	       address - vcpu->mailbox_address < sizeof(*vcpu->mailbox) ||
	       vcpu->stack_top - address <= GUEST_PAGE_SIZE;
}

struct findings {
	unsigned int hosts, strays, records;
};

static void search(struct findings *found, const struct vcpu *vcpu, const uint64_t *before)
{
	const uint64_t *now = (void *)vcpu->vm->memory;

	for (size_t i = 0; i < WORDS; i++) {
		if (now[i] == before[i])
			continue;
		found->hosts += is_hosts(now[i]);
		found->strays += !may_change(vcpu, i * sizeof(*now));
	}
}

static struct findings run_beside(enum host_load load, struct vcpu *vcpu,
				  const struct guest_pebs *pebs, uint64_t *before)
{
	struct findings found = {};
	struct host_events host;

	guest_pebs_discard(vcpu);
	memcpy(before, vcpu->vm->memory, VM_MEMORY_SIZE);
	for (int i = 0; i < ROUNDS; i++) {
		/* The host's event comes and goes under the guest's. */
		if (i % 3 == 0)
			host_events_open(&host, load);
		load_among_canaries();
		/* Each round leaves the counter at another point of its period. */
		vcpu_call(vcpu, guest_workload, 2 * GUEST_PEBS_PERIOD + 37, 0);
		vcpu_call(vcpu, guest_exits, 10, 0);
		if (i % 3 == 1) {
			host_events_close(&host);
			usleep(REVIVAL_US);
		}
	}

	search(&found, vcpu, before);
	found.hosts += guest_pebs_records(vcpu, pebs).bad;
	found.records = guest_pebs_held(vcpu);
	return found;
}

int main(int argc, char **argv)
{
	static const enum host_load loads[] = { HOST_ONE_EVENT, HOST_FOUR_LOADS, HOST_PRECISE };
	const struct guest_pebs pebs = { .events[0] = EVENT_LOADS };
	uint64_t *before = malloc(VM_MEMORY_SIZE);
	struct findings found;
	struct vm *vm;

	if (argc > 1 + (argc == 2 && !strcmp(argv[1], "pinned")))
		ktap_bail("usage: canaries [pinned]");
	pebs_trial_setup();
	if (argc == 2) {
		pinned_load();
		pinned_allow(getpid());
		vm = pinned_sampling_vm(&pebs);
	} else {
		pmuext_load_feature("pebs_guest");
		vm = vm_create(1);
		guest_pebs_start(vm->vcpus, &pebs);
	}

	for (int i = 0; i < 3; i++) {
		found = run_beside(loads[i], vm->vcpus, &pebs, before);
		ktap_result(found.records && !found.hosts && !found.strays,
			    "%s: %u records, %u words of the host's, %u stray writes",
			    host_load_name(loads[i]), found.records, found.hosts, found.strays);
	}

	found = (struct findings){};
	((uint64_t *)vm->memory)[WORDS - 1] = CANARY;
	search(&found, vm->vcpus, before);
	ktap_result(found.hosts == 1 && found.strays == 1, "a planted canary is found");
	vm_destroy(vm);
	ktap_finish();
}
