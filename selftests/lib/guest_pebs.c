// SPDX-License-Identifier: GPL-2.0
#include "event.h"
#include "guest_pebs.h"
#include "ktap.h"

#define COUNTER_MASK		((1ULL << 48) - 1)
#define RECORD_SIZE_SHIFT	48
#define PEBS_FORMAT(caps)	((caps) >> 8 & 0xf)

/* Format 4.  KVM does not offer the adaptive groups that could follow. */
struct basic_record {
	uint64_t format_and_size;
	uint64_t eventing_ip;
	uint64_t counters;
	uint64_t tsc;
};

struct format_3_record {
	uint64_t flags_ip_and_registers[18];
	uint64_t counters;
	uint64_t address_source_and_latency[3];
	uint64_t eventing_ip;
	uint64_t transaction;
	uint64_t tsc;
};

/* What both formats tell. */
struct record {
	uint64_t size;
	uint64_t eventing_ip;
	uint64_t counters;
};

/*
 * Noted when a guest is prepared, because KVM answers no question about a vCPU
 * while it runs.  All guests have the same format, which is the host's.
 */
static bool format_3;

static size_t record_size(void)
{
	return format_3 ? sizeof(struct format_3_record) : sizeof(struct basic_record);
}

static struct record read_record(const struct vcpu *vcpu, unsigned int number)
{
	const void *start = vcpu->vm->memory + vcpu->buffer + number * record_size();
	const struct format_3_record *fixed = start;
	const struct basic_record *basic = start;

	if (format_3)
		return (struct record){ sizeof(*fixed), fixed->eventing_ip, fixed->counters };
	return (struct record){ basic->format_and_size >> RECORD_SIZE_SHIFT,
				basic->eventing_ip, basic->counters };
}

uint64_t guest_pebs_counters(const struct guest_pebs *pebs)
{
	uint64_t counters = 0;

	for (int i = 0; i < GUEST_COUNTERS; i++)
		if (pebs->events[i])
			counters |= 1 << i;
	return counters;
}

static void prepare_buffer(struct vcpu *vcpu, const struct guest_pebs *pebs)
{
	uint64_t step = pebs->records_per_pmi * record_size();
	uint64_t end = vcpu->buffer + VCPU_BUFFER_SIZE;

	vcpu->mailbox->threshold_step = step;
	vcpu->mailbox->ds = (struct debug_store){
		.pebs_base = vcpu->buffer,
		.pebs_index = vcpu->buffer,
		.pebs_maximum = end,
		.pebs_threshold = step ? vcpu->buffer + step : UINT64_MAX,
	};
	if (pebs->buffer_unmapped)
		return;
	for (uint64_t page = vcpu->buffer; page < end; page += GUEST_PAGE_SIZE)
		vcpu_call(vcpu, guest_touch, page, 0);
}

void guest_pebs_prepare(struct vcpu *vcpu, const struct guest_pebs *pebs)
{
	const uint64_t reset = -GUEST_PEBS_PERIOD & COUNTER_MASK;

	format_3 = PEBS_FORMAT(vcpu_get_msr(vcpu, MSR_PERF_CAPABILITIES)) == 3;
	prepare_buffer(vcpu, pebs);
	vcpu_wrmsr(vcpu, MSR_DS_AREA, vcpu->mailbox_address + MAILBOX_DS);
	for (int i = 0; i < GUEST_COUNTERS; i++) {
		if (!pebs->events[i])
			continue;
		vcpu->mailbox->ds.pebs_reset[i] = reset;
		vcpu_wrmsr(vcpu, MSR_PMC0 + i, (uint32_t)reset);
		vcpu_wrmsr(vcpu, MSR_EVTSEL0 + i, EVTSEL_COUNT | pebs->events[i]);
	}
	vcpu_wrmsr(vcpu, MSR_PEBS_ENABLE, guest_pebs_counters(pebs));
}

void guest_pebs_start(struct vcpu *vcpu, const struct guest_pebs *pebs)
{
	guest_pebs_prepare(vcpu, pebs);
	vcpu_wrmsr(vcpu, MSR_GLOBAL_CTRL, guest_pebs_counters(pebs));
}

void guest_pebs_run(struct vcpu *vcpu, unsigned int records)
{
	/*
	 * The extra half period absorbs the few events by which a PMI handler
	 * brings records forward, or an EPT violation delays them.
	 */
	vcpu_call(vcpu, guest_workload,
		  records * GUEST_PEBS_PERIOD + GUEST_PEBS_PERIOD / 2, 0);
}

void guest_pebs_discard(struct vcpu *vcpu)
{
	vcpu->mailbox->ds.pebs_index = vcpu->buffer;
}

static bool ip_matches(uint64_t ip, uint16_t event)
{
	switch (event) {
	case EVENT_BRANCHES:
		return ip == guest_address(guest_branch);
	case EVENT_LOADS:
		return ip == guest_address(guest_load);
	case EVENT_STORES:
		return ip == guest_address(guest_store);
	default:
		return false;
	}
}

static bool record_is_good(const struct record *record,
			   const struct guest_pebs *pebs)
{
	if (record->size != record_size())
		return false;
	if (!record->counters || record->counters >> GUEST_COUNTERS)
		return false;
	for (int i = 0; i < GUEST_COUNTERS; i++)
		if (record->counters >> i & 1 &&
		    !ip_matches(record->eventing_ip, pebs->events[i]))
			return false;
	return true;
}

static unsigned int records_before(const struct vcpu *vcpu, uint64_t index)
{
	if (index - vcpu->buffer > VCPU_BUFFER_SIZE)
		ktap_bail("PEBS index %#lx is outside the buffer", index);
	return (index - vcpu->buffer) / record_size();
}

unsigned int guest_pebs_held(const struct vcpu *vcpu)
{
	return records_before(vcpu, vcpu->mailbox->ds.pebs_index);
}

struct guest_records guest_pebs_records(const struct vcpu *vcpu,
					const struct guest_pebs *pebs)
{
	unsigned int held = guest_pebs_held(vcpu);
	struct guest_records found = {};

	for (unsigned int number = 0; number < held; number++) {
		struct record record = read_record(vcpu, number);

		if (record_is_good(&record, pebs)) {
			/* Counters that overflow together share a record. */
			for (int i = 0; i < GUEST_COUNTERS; i++)
				found.good[i] += record.counters >> i & 1;
		} else if (!found.bad++) {
			ktap_diag("bad record: size %lu, IP %#lx, counters %#lx",
				  record.size, record.eventing_ip, record.counters);
		}
	}
	return found;
}

unsigned int guest_pebs_records_at_pmi(const struct vcpu *vcpu)
{
	if (!vcpu->mailbox->pmis)
		return 0;
	return records_before(vcpu, vcpu->mailbox->pmi_index);
}
