// SPDX-License-Identifier: GPL-2.0
/* The PMU's files, its refusals, address filters, and what it leaves behind. */
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "ktap.h"
#include "loop.h"
#include "module.h"
#include "pt_config.h"
#include "pt_msr.h"
#include "pt_scenes.h"
#include "sysfs.h"
#include "user.h"

#define NR_CAPS		18
#define LOOP_SIZE	32
#define LOOP_ROUNDS	600
/* An address that one user would not want another to see. */
#define SECRET		0x7f1234567000UL

static struct pt_scene scene = { .size = 8 * PT_PAGE };
static char program[PATH_MAX];
static const char *pmu;

static void check_rejection(const char *what, int err, int expected_err,
			    const char *expected)
{
	const char *reason = pt_last_rejection();

	if (!ktap_result(err == expected_err && !strcmp(reason, expected), "%s: %s",
			 what, expected))
		ktap_diag("got %d, '%s'", err, reason);
}

/* Each register gets a value that the driver has no reason to write. */
static void plant_registers(void)
{
	for (int cpu = 0; cpu < PT_NR_CPUS; cpu++) {
		bool planted = pt_msr_write(cpu, MSR_PT_CTL, PT_TSC | PT_PSB_PERIOD(cpu + 1)) &&
			       pt_msr_write(cpu, MSR_PT_STATUS, PT_STATUS_BYTE_COUNT(0x123 + cpu));

		for (uint32_t msr = MSR_PT_ADDR_A(0); msr <= MSR_PT_ADDR_B(1); msr++)
			planted &= pt_msr_write(cpu, msr, msr << 12 | cpu);
		if (!planted || !pt_msr_write(cpu, MSR_PT_OUTPUT_BASE, 0xa000 << cpu) ||
		    !pt_msr_write(cpu, MSR_PT_OUTPUT_MASK, 0x4500000ff << cpu | 1) ||
		    !pt_msr_write(cpu, MSR_PT_CR3_MATCH, 0xc000 << cpu))
			ktap_bail("cannot write the registers of CPU %d", cpu);
	}
}

static void test_formats(void)
{
	bool good = true;

	for (const struct pt_field *field = pt_fields; field < pt_fields + PT_NR_FIELDS; field++) {
		char text[32], expected[32];

		snprintf(expected, sizeof(expected), field->width > 1 ? "config:%u-%u" : "config:%u",
			 field->shift, field->shift + field->width - 1);
		sysfs_read(text, sizeof(text), PMU_SYSFS "/%s/format/%s", pmu, field->name);
		if (strcmp(text, expected)) {
			ktap_diag("format/%s is '%s'", field->name, text);
			good = false;
		}
	}
	ktap_result(good, "each field has its format file");
}

/* Returns how many of the built-in driver's files match, or -1 if ours differ. */
static int compare_files(const char *pattern)
{
	const char *directory = PMU_SYSFS "/" PT_BUILT_IN "/";
	char path[PATH_MAX], theirs[64], ours[64];
	glob_t files = {};
	int count = 0;

	snprintf(path, sizeof(path), "%s%s", directory, pattern);
	glob(path, GLOB_BRACE, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc && count >= 0; i++) {
		const char *name = files.gl_pathv[i] + strlen(directory);

		count++;
		if (sysfs_read(theirs, sizeof(theirs), "%s", files.gl_pathv[i]) ||
		    sysfs_read(ours, sizeof(ours), PMU_SYSFS "/%s/%s", pmu, name) ||
		    strcmp(theirs, ours)) {
			ktap_diag("%s is '%s', and not '%s'", name, ours, theirs);
			count = -1;
		}
	}
	globfree(&files);
	return count;
}

static void test_files_match_built_in(void)
{
	ktap_result(compare_files("caps/*") == NR_CAPS, "the caps are the built-in driver's");
	ktap_result(compare_files("format/*") == PT_NR_FIELDS, "and so are the formats");
	ktap_result(compare_files("{max_nonturbo_ratio,tsc_art_ratio,nr_addr_filters}") == 3,
		    "and the ratios and the number of filters");
}

static void test_reserved_words(void)
{
	struct perf_event_attr attr = scene.attr;

	attr.config1 = SECRET;
	check_rejection("no address shows", event_try_open(&attr, THIS_TASK, ANY_CPU),
			-EINVAL, "config1=other: reserved; allowed: lossless,psb_on_start,cr3_pid");
	attr = scene.attr;
	attr.config2 = SECRET;
	check_rejection("no address shows", event_try_open(&attr, THIS_TASK, ANY_CPU),
			-EACCES, "cr3=nonzero: needs CAP_SYS_ADMIN, and no lockdown; allowed: 0");
}

static void test_bad_filters(void)
{
	int fd = event_open(&scene.attr, THIS_TASK, ANY_CPU);

	check_rejection("no address or path shows",
			pt_set_filter(fd, "start %#lx/16@%s", SECRET, program), -EOPNOTSUPP,
			"filter=start: not supported; allowed: filter,stop");
	check_rejection("no address shows", pt_set_filter(fd, "stop %#lx", SECRET),
			-EOPNOTSUPP, "filter_size=0: not a range; allowed: 1 or more");
	check_rejection("no address shows",
			pt_set_filter(fd, "filter %#lx/1,filter 2/2,stop 3/3", SECRET),
			-EOPNOTSUPP, "filters=3: too many ranges; allowed: up to 2");
	close(fd);
}

static void test_unprivileged(void)
{
	struct perf_event_attr attr = scene.attr;

	ktap_result(pt_traces_well(&attr), "a user without privilege can trace");
	ktap_result(event_try_open(&attr, ANY_TASK, 0) == -EACCES, "but not a whole CPU");
	attr.exclude_kernel = 0;
	ktap_result(event_try_open(&attr, THIS_TASK, ANY_CPU) == -EACCES, "nor the kernel");
}

/* A file filter's address is an offset from the ELF header's page. */
static void set_loop_filter(const char *action)
{
	uintptr_t offset = (uintptr_t)loop_run - (getauxval(AT_PHDR) & -PT_PAGE);

	if (pt_set_filter(scene.trace.fd, "%s %#lx/%d@%s", action, offset, LOOP_SIZE, program))
		ktap_bail("setting a filter: %s", pt_last_rejection());
}

static uint64_t trace_of_loop(void)
{
	uint64_t before = machine_get("pt.bytes", 0);

	loop_run(LOOP_ROUNDS);
	return machine_get("pt.bytes", 0) - before;
}

static void test_filter(void)
{
	bool programmed, outside, inside;

	pt_scene_begin(&scene, PT_STREAM);
	set_loop_filter("filter");
	programmed = machine_get("pt.addr0_a", 0) == (uintptr_t)loop_run &&
		     machine_get("pt.addr0_b", 0) == (uintptr_t)loop_run + LOOP_SIZE - 1;
	outside = pt_is_traced();
	/* A byte holds six branches. */
	inside = trace_of_loop() >= LOOP_ROUNDS / 6;
	pt_scene_end(&scene);

	ktap_result(programmed && inside && !outside && pt_audit_complete(&scene.trace, 0),
		    "a filter confines a running trace to its range");
}

static void test_stop_range(void)
{
	bool before, after;

	pt_scene_begin(&scene, PT_STREAM);
	set_loop_filter("stop");
	before = pt_is_traced();
	loop_run(1);
	after = pt_is_traced();
	pt_scene_end(&scene);

	ktap_result(before && !after && pt_audit_complete(&scene.trace, 0),
		    "a stop range ends the trace, and that is no loss");
}

static void test_range(uint64_t start, uint64_t size, uint64_t first, uint64_t last)
{
	uint64_t faults, got_first, got_last;
	int err;

	pt_scene_begin(&scene, PT_STREAM);
	faults = machine_get("pt.faults", 0);
	err = pt_set_filter(scene.trace.fd, "stop 1/1,filter %#lx/%#lx", start, size);
	got_first = machine_get("pt.addr1_a", 0);
	got_last = machine_get("pt.addr1_b", 0);
	pt_scene_end(&scene);

	ktap_result(!err && got_first == first && got_last == last &&
		    machine_get("pt.faults", 0) == faults,
		    "the range %#lx/%#lx becomes %#lx to %#lx", start, size, first, last);
}

static void test_foreign_tracer(void)
{
	const uint64_t ctl = PT_CTL_TRACE | PT_CTL_TOPA | PT_BRANCH;
	struct pt_registers registers;

	/* Stopped, so that it needs no buffer. */
	if (!pt_msr_write(1, MSR_PT_STATUS, PT_STATUS_STOPPED) ||
	    !pt_msr_write(1, MSR_PT_CTL, ctl))
		ktap_bail("cannot set TraceEn");
	registers = pt_registers_now();
	check_rejection("another tracer", event_try_open(&scene.attr, THIS_TASK, ANY_CPU),
			-EBUSY, "busy: CPU 1 is being traced by something other than perf");
	ktap_result(pt_registers_unchanged(&registers), "and it is left alone");
	pt_msr_write(1, MSR_PT_CTL, 0);
	pt_msr_write(1, MSR_PT_STATUS, 0);
}

int main(void)
{
	bool beside_built_in = !access(PMU_SYSFS "/" PT_BUILT_IN, F_OK);
	struct pt_registers registers;
	uint64_t writes;

	pt_setup();
	if (!realpath("/proc/self/exe", program))
		ktap_bail("/proc/self/exe: %m");
	plant_registers();
	registers = pt_registers_now();
	writes = machine_get("pt.msr_writes", 1);

	pmuext_load_feature("intel_pt");
	pmu = pt_our_pmu();
	scene.attr = pt_attr(pmu);
	ktap_result(!strcmp(pmu, beside_built_in ? "pmuext_pt" : "intel_pt"),
		    "the PMU is called %s", pmu);
	ktap_result(machine_get("pt.msr_writes", 1) > writes && pt_registers_unchanged(&registers),
		    "insmod probes, and restores every register");
	ktap_result(!*pt_last_rejection(), "nothing has been rejected yet");
	test_formats();
	if (beside_built_in)
		test_files_match_built_in();

	user_drop_privilege();
	test_unprivileged();
	test_reserved_words();
	test_bad_filters();
	test_filter();
	test_stop_range();
	test_range(0x7ffffffff000, 0x2000, 0x7ffffffff000, 0x7fffffffffff);
	test_range(0xffff7ffffffff000, 0x2000, 0xffff800000000000, 0xffff800000000fff);
	test_range(0xfffffffffffff000, 0x2000, 0xfffffffffffff000, UINT64_MAX);
	test_range(0x800000000000, 0x1000, 0, 0);
	user_regain_privilege();

	ktap_result(pt_registers_unchanged(&registers), "the last close restores every register");
	test_foreign_tracer();
	ktap_finish();
}
