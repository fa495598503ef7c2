// SPDX-License-Identifier: GPL-2.0
/* Which writes to the model's trace registers give #GP. */
#include "ktap.h"
#include "pt_config.h"
#include "pt_cpus.h"
#include "pt_msr.h"

#define CPU		1
#define TRACING		(PT_CTL_TRACE | PT_CTL_TOPA | PT_CTL_USER | PT_BRANCH)
#define NOT_CANONICAL	(1ULL << 47)

/* The model must count each fault, since other tests rely on that. */
static bool writes(uint32_t msr, uint64_t value)
{
	uint64_t faults = machine_get("pt.faults", CPU);
	bool written = pt_msr_write(CPU, msr, value);

	if (machine_get("pt.faults", CPU) != faults + !written)
		ktap_bail("pt.faults is wrong after a write to MSR %#x", msr);
	return written;
}

/* A bitmap of those values that RTIT_CTL takes at @shift. */
static uint64_t accepted_values(unsigned int shift)
{
	uint64_t values = 0;

	for (uint64_t value = 1; value < 16; value++)
		values |= (uint64_t)writes(MSR_PT_CTL, value << shift) << value;
	return values;
}

static void expect(const char *what, uint64_t got, uint64_t expected)
{
	if (!ktap_result(got == expected, "%s", what))
		ktap_diag("expected %#lx, got %#lx", expected, got);
}

static void test_ctl(void)
{
	uint64_t bits = 0;

	for (int bit = 1; bit < 64; bit++)
		bits |= (uint64_t)writes(MSR_PT_CTL, 1ULL << bit) << bit;
	expect("RTIT_CTL takes only the bits that CPUID offers", bits, 0x3307782f8e);

	expect("and only its MTC periods", accepted_values(14), 0x248);
	expect("its cycle thresholds", accepted_values(19), 0x1ffe);
	expect("its PSB periods", accepted_values(24), 0x3e);
	expect("and a range is a filter or a stop", accepted_values(32), 0x6);
}

static void test_addresses(void)
{
	ktap_result(writes(MSR_PT_OUTPUT_BASE, 0x1080) && !writes(MSR_PT_OUTPUT_BASE, 0x1040) &&
		    !writes(MSR_PT_OUTPUT_BASE, 1ULL << 52),
		    "the output base is an aligned physical address");
	ktap_result(writes(MSR_PT_ADDR_A(1), NOT_CANONICAL - 1) &&
		    !writes(MSR_PT_ADDR_A(1), NOT_CANONICAL) &&
		    !writes(MSR_PT_ADDR_B(0), NOT_CANONICAL),
		    "a range's limits are canonical");
	ktap_result(!writes(MSR_PT_ADDR_A(2), 0), "there is no third range");
	ktap_result(!writes(MSR_PT_STATUS, 1 << 3), "RTIT_STATUS has reserved bits");
}

static void test_while_tracing(void)
{
	static const uint32_t others[] = {
		MSR_PT_OUTPUT_BASE, MSR_PT_OUTPUT_MASK, MSR_PT_STATUS,
		MSR_PT_CR3_MATCH, MSR_PT_ADDR_A(0), MSR_PT_ADDR_B(1),
	};
	bool locked = true, unlocked = true;

	ktap_result(writes(MSR_PT_CTL, TRACING) && machine_get("pt.tracing", CPU),
		    "TraceEn can be set");
	ktap_result(writes(MSR_PT_CTL, TRACING) && !writes(MSR_PT_CTL, TRACING | PT_TSC),
		    "RTIT_CTL cannot then be changed");
	for (size_t i = 0; i < sizeof(others) / sizeof(*others); i++)
		locked &= !writes(others[i], 0);
	ktap_result(locked, "nor any other register written");

	unlocked = writes(MSR_PT_CTL, PT_TSC);
	for (size_t i = 0; i < sizeof(others) / sizeof(*others); i++)
		unlocked &= writes(others[i], 0);
	ktap_result(unlocked, "until a write clears TraceEn");
}

/* Then TraceEn needs no buffer. */
static void hold_output(void)
{
	if (!writes(MSR_PT_STATUS, PT_STATUS_STOPPED))
		ktap_bail("cannot set Stopped");
}

static void test_liar(void)
{
	pt_cpu_make_liar(CPU);
	ktap_result(!writes(MSR_PT_CTL, PT_CYC) && !writes(MSR_PT_CTL, PT_PTW),
		    "a liar refuses bits that it offers");
	expect("and values", accepted_values(24), 0xe);
	ktap_result(writes(MSR_PT_CTL, PT_CTL_TOPA) && !writes(MSR_PT_CTL, TRACING & ~PT_BRANCH),
		    "and a combination");
}

int main(void)
{
	pt_setup();
	test_ctl();
	test_addresses();
	hold_output();
	test_while_tracing();
	hold_output();
	test_liar();
	ktap_finish();
}
