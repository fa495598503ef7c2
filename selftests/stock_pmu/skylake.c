// SPDX-License-Identifier: GPL-2.0
/* skylake SIGNATURE GENERAL: where Skylake's PMU differs from Ice Lake's. */
#include <asm/perf_regs.h>
#include <cpuid.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cpu.h"
#include "event.h"
#include "guest_code.h"
#include "ktap.h"
#include "loop.h"
#include "machine.h"

#define SAMPLES			50
#define ROUNDS_PER_SAMPLE	2000
#define CYCLES_PER_ROUND	(3 * LOOP_INSTRUCTIONS)
#define EVENT_PREC_DIST		0x01c0
/* The loop, and the frames between it and its caller, are smaller. */
#define NEAR			256

#define LEAF1_EDX_DS		(1 << 21)
#define LEAF1_ECX_DTES64	(1 << 2)
#define PERF_CAP_PEBS		0x4fc0
#define MAX_CPUID_ENTRIES	256

struct sample {
	struct perf_event_header header;
	uint64_t ip;
	uint64_t abi;
	uint64_t sp;
};

static bool is_near(uint64_t address, const void *place)
{
	return labs((long)(address - (uintptr_t)place)) < NEAR;
}

static void test_identity(uint32_t signature, uint32_t general)
{
	uint32_t eax, ebx, ecx, edx;

	__cpuid(1, eax, ebx, ecx, edx);
	ktap_result(eax == signature, "the signature is %#x: %#x", signature, eax);
	__cpuid(0xa, eax, ebx, ecx, edx);
	ktap_result(eax == (0x07300004 | general << 8) && !ecx && edx == 0x603,
		    "version 4, with %u general and 3 fixed counters", general);
}

/* Samples that have the loop's stack, and agree on one of its instructions. */
static int count_good(const struct perf_event_mmap_page *ring)
{
	const struct sample *samples = (const void *)ring + ring->data_offset;
	int good = 0;

	for (size_t i = 0; i < ring->data_head / sizeof(*samples); i++)
		good += samples[i].header.misc & PERF_RECORD_MISC_EXACT_IP &&
			samples[i].ip == samples[0].ip && is_near(samples[i].ip, loop_load) &&
			is_near(samples[i].sp, __builtin_frame_address(0));
	return good;
}

static void test_precise(const char *name, uint64_t config, int precise, int per_round)
{
	struct perf_event_attr attr = event_attr_raw(config);
	uint64_t records = machine_get("pebs.records", 0);
	size_t size = 2 * getpagesize();
	void *ring;
	int fd, good;

	attr.sample_period = ROUNDS_PER_SAMPLE * per_round;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_REGS_INTR;
	attr.sample_regs_intr = 1 << PERF_REG_X86_SP;
	attr.precise_ip = precise;
	attr.exclude_kernel = 1;
	attr.disabled = 1;
	fd = event_open(&attr, THIS_TASK, ANY_CPU);
	ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		ktap_bail("mmap: %m");

	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	loop_run(SAMPLES * ROUNDS_PER_SAMPLE + ROUNDS_PER_SAMPLE / 2);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);

	good = count_good(ring);
	records = machine_get("pebs.records", 0) - records;
	ktap_result(good == SAMPLES && records == SAMPLES,
		    "%s gives %d exact samples: %d, from %lu records", name, SAMPLES,
		    good, records);
	munmap(ring, size);
	close(fd);
}

static void test_writes(int fd, uint32_t general)
{
	const struct {
		const char *name;
		uint32_t msr;
		uint64_t value;
		bool accepted;
	} writes[] = {
		{ "PEBS and load latency on counters 0-3", 0x3f1, 0xf0000000f, true },
		{ "AnyThread on a general counter", 0x186, 1 << 21, true },
		{ "AnyThread on the fixed counters", 0x38d, 0x444, true },
		{ "the last general counter", 0x4c1 + general - 1, 0, true },
		{ "a counter after it", 0x4c1 + general, 0 },
		{ "that counter's event select", 0x186 + general, 0 },
		{ "its bit of GLOBAL_CTRL", 0x38f, 1 << general },
		{ "a fourth fixed counter", 0x30c, 0 },
		{ "its bits of FIXED_CTRL", 0x38d, 1 << 12 },
		{ "PEBS on counter 4", 0x3f1, 1 << 4 },
		{ "load latency on counter 4", 0x3f1, 1ULL << 36 },
		{ "PEBS_DATA_CFG", 0x3f2, 0 },
		{ "an adaptive general counter", 0x186, 1ULL << 34 },
		{ "an adaptive fixed counter", 0x38d, 1ULL << 32 },
	};

	for (size_t i = 0; i < sizeof(writes) / sizeof(*writes); i++) {
		bool accepted = pwrite(fd, &writes[i].value, 8, writes[i].msr) == 8;

		ktap_result(accepted == writes[i].accepted, "%s for %s",
			    writes[i].accepted ? "no fault" : "#GP", writes[i].name);
	}
}

static void test_msrs(uint32_t general)
{
	struct perf_event_attr attr = event_attr_raw(EVENT_LOADS);
	uint64_t value = 0;
	int fd, event;

	if (system("modprobe msr allow_writes=on"))
		ktap_bail("cannot load msr");
	fd = open("/dev/cpu/0/msr", O_RDWR);

	ktap_result(pread(fd, &value, 8, MSR_PERF_CAPABILITIES) == 8 &&
		    (value & PERF_CAP_PEBS) == 0x3c0, "PEBS has format 3, and no baseline bit");

	/* Linux has a DS area only while it has an event. */
	event = event_open(&attr, THIS_TASK, ANY_CPU);
	ktap_result(pread(fd, &value, 8, MSR_DS_AREA) == 8 && value &&
		    value == machine_get("pebs.ds_area", 0) &&
		    value != machine_get("pebs.ds_area", 1), "pebs.ds_area is this CPU's DS_AREA");
	close(event);

	test_writes(fd, general);
	close(fd);
}

static void test_kvm_capabilities(int kvm)
{
	union {
		struct kvm_msrs list;
		char space[sizeof(struct kvm_msrs) + sizeof(struct kvm_msr_entry)];
	} msr = { .list.nmsrs = 1 };

	msr.list.entries[0] = (struct kvm_msr_entry){ .index = MSR_PERF_CAPABILITIES };
	ktap_result(ioctl(kvm, KVM_GET_MSRS, &msr) == 1 &&
		    !(msr.list.entries[0].data & PERF_CAP_PEBS),
		    "KVM offers no PEBS in PERF_CAPABILITIES");
}

static void test_kvm_cpuid(int kvm)
{
	union {
		struct kvm_cpuid2 list;
		char space[sizeof(struct kvm_cpuid2) +
			   MAX_CPUID_ENTRIES * sizeof(struct kvm_cpuid_entry2)];
	} cpuid = { .list.nent = MAX_CPUID_ENTRIES };
	const struct kvm_cpuid_entry2 *leaf = &cpuid.list.entries[1];

	ktap_result(!ioctl(kvm, KVM_GET_SUPPORTED_CPUID, &cpuid) && leaf->function == 1 &&
		    !(leaf->edx & LEAF1_EDX_DS) && !(leaf->ecx & LEAF1_ECX_DTES64),
		    "KVM offers neither DS nor DTES64 in CPUID");
}

int main(int argc, char **argv)
{
	int kvm = open("/dev/kvm", O_RDWR);

	if (!machine_present())
		ktap_skip_all("needs the emulated machine");
	if (argc != 3)
		ktap_bail("usage: skylake SIGNATURE GENERAL");
	cpu_pin(0);
	cpu_take_priority();

	test_identity(strtoul(argv[1], NULL, 0), atoi(argv[2]));
	test_precise("inst_retired.prec_dist", EVENT_PREC_DIST, 2, LOOP_INSTRUCTIONS);
	/* The driver turns these two into forms of inst_retired. */
	test_precise("cycles:pp", EVENT_CYCLES, 2, CYCLES_PER_ROUND);
	test_precise("cycles:ppp", EVENT_CYCLES, 3, CYCLES_PER_ROUND);
	test_kvm_capabilities(kvm);
	test_kvm_cpuid(kvm);
	test_msrs(atoi(argv[2]));
	ktap_finish();
}
