// SPDX-License-Identifier: GPL-2.0
/* What is assumed of the packets that Processor Trace writes. */
#include "packets.h"
#include "require.h"
#include "tracer.h"
#include "vm.h"

#define PAGES		16
#define STARTS		10
#define RETURNS		40

static struct vcpu *vcpu;

static bool begins_with_sync(const struct pt_trace *trace, size_t start)
{
	while (start < trace->size && !trace->bytes[start])
		start++;
	return pt_trace_has_psb_at(trace, start);
}

/* All of them together are too short for a periodic sync point to pass for one. */
static void check_psb(void)
{
	struct perf_event_attr attr = tracer_attr();
	struct pt_trace trace;
	unsigned int good = 0;

	attr.config1 = PT_PSB_ON_START;
	tracer_map(&trace, &attr, PAGES, PT_STREAM);
	for (int i = 0; i < STARTS; i++) {
		size_t start = trace.size;

		tracer_loop(&trace, 100);
		pt_trace_drain(&trace);
		good += begins_with_sync(&trace, start);
	}
	ktap_result(good == STARTS, "%u of %d starts begin with a PSB", good, STARTS);
}

/* Deferred TIPs would come together, after one TNT for several branches. */
static enum outcome returns_are_in_order(long unused)
{
	struct perf_event_attr attr = tracer_attr();
	struct packets packets;
	struct pt_trace trace;

	attr.config = PT_NO_RETURN_COMPRESSION;
	tracer_map(&trace, &attr, PAGES, PT_STREAM);
	pt_trace_enable(&trace);
	returns_run(RETURNS);
	pt_trace_finish(&trace);
	packets = packets_count(trace.bytes, trace.size);
	if (packets.overflow)
		return tracer_end(&trace, disturbed("the trace overflows"));
	ktap_diag("%lu TIPs follow just one branch, for %d returns", packets.tips_after_one_branch,
		  RETURNS);
	return tracer_end(&trace, packets.tips_after_one_branch >= RETURNS ? HELD : BROKEN);
}

static void check_return_tip(void)
{
	tracer_require();
	attempt(returns_are_in_order, 0, "the TIP of each return comes before the next branch");
}

static enum outcome marks_guest(long enter)
{
	struct perf_event_attr attr = tracer_attr();
	struct packets packets;
	struct pt_trace trace;

	attr.exclude_kernel = 0;
	tracer_map(&trace, &attr, 4 * PAGES, PT_STREAM);
	pt_trace_enable(&trace);
	if (enter)
		vcpu_call(vcpu, guest_workload, 100, 0);
	pt_trace_finish(&trace);
	packets = packets_count(trace.bytes, trace.size);
	if (trace.partial)
		return tracer_end(&trace, untestable("this CPU does not trace in VMX operation"));
	if (packets.overflow || trace.truncated)
		return tracer_end(&trace, disturbed("the trace overflows"));
	ktap_diag("%u PIPs have NR, in %zu bytes", packets.guest_pips, trace.size);
	return tracer_end(&trace, !!packets.guest_pips == enter && !packets.ends_in_guest &&
			  trace.size && !packets.damaged ? HELD : BROKEN);
}

static void check_guest_pip(void)
{
	require_kvm();
	if (file_reads("/sys/module/kvm_intel/parameters/pt_mode", "1"))
		ktap_skip_all("KVM keeps guests out of the host's trace");
	vcpu = vm_create_counting(1)->vcpus;
	tracer_require();
	attempt(marks_guest, true, "PIP.NR is set in a guest, and clear after it");
	attempt(marks_guest, false, "it is clear while no guest runs");
}

const struct check pt_packet_checks[] = {
	{ "pt-psb", "intel_pt", check_psb },
	{ "pt-return-tip", "intel_pt", check_return_tip },
	{ "pt-guest-pip", "intel_pt", check_guest_pip },
	{}
};
