// SPDX-License-Identifier: GPL-2.0
/* The built-in driver gets from the model's output what it expects of silicon. */
#include <string.h>

#include "ktap.h"
#include "pt_msr.h"
#include "pt_scenes.h"
#include "sysfs.h"

#define SIZE		(16 * PT_PAGE)
#define SHORT_SKID	100
#define LONG_SKID	200000

static struct pt_scene scene;

static bool has_cap(const char *name)
{
	char value[16];

	if (sysfs_read(value, sizeof(value), PMU_SYSFS "/" PT_BUILT_IN "/caps/%s", name))
		ktap_bail("the built-in driver has no caps/%s", name);
	return strcmp(value, "0");
}

static void test_stream(unsigned int skid)
{
	uint64_t delivered = machine_get("pmi.count", 0);

	machine_set("pmi.skid", 0, skid);
	scene.size = SIZE;
	pt_scene_stream(&scene);
	delivered = machine_get("pmi.count", 0) - delivered;

	ktap_result(pt_audit_complete(&scene.trace, 0) && scene.trace.size >= 3 * SIZE,
		    "skid %u: a stream holds all that was output", skid);
	ktap_result(scene.ctl & PT_CTL_TOPA && scene.pmis >= 3 && !scene.stops &&
		    delivered >= scene.pmis,
		    "skid %u: ToPA raised %lu PMIs, and never stopped", skid, scene.pmis);
	machine_set("pmi.skid", 0, 0);
}

static void test_late_pmi(void)
{
	machine_set("pmi.skid", 0, LONG_SKID);
	pt_scene_stream(&scene);
	machine_set("pmi.skid", 0, 0);
	ktap_result(scene.stops && pt_audit_sound(&scene.trace, 0),
		    "a late PMI lets the output reach STOP, which is flagged");
}

/* With a single entry, the driver stops between regions by itself. */
static void test_overflow(void)
{
	pt_scene_overflow(&scene);
	ktap_result(scene.stops == 1 && scene.trace.size == SIZE &&
		    pt_audit_sound(&scene.trace, 0),
		    "STOP ends the output where a full buffer ends");

	ktap_diag("the next two complaints are meant");
	scene.trace.bytes[SIZE / 2] ^= 1;
	ktap_result(!pt_audit_sound(&scene.trace, 0), "the audit notices a wrong byte");
	scene.trace.bytes[SIZE / 2] ^= 1;

	for (size_t i = 0; i < scene.trace.nr_chunks; i++)
		scene.trace.chunks[i].flags = 0;
	ktap_result(!pt_audit_sound(&scene.trace, 0), "the audit notices a missing flag");
}

static void test_snapshot(size_t size, bool topa)
{
	scene.size = size;
	pt_scene_snapshot(&scene, size * 5 / 2);
	ktap_result(!!(scene.ctl & PT_CTL_TOPA) == topa && !scene.pmis && !scene.stops &&
		    pt_audit_complete(&scene.trace, 0),
		    "a snapshot of %zu KiB wraps in %s", size >> 10,
		    topa ? "ToPA" : "a single range");
}

static void test_error(void)
{
	bool during, after;

	scene.size = SIZE;
	pt_scene_begin(&scene, PT_STREAM);
	pt_work(PT_PAGE);
	machine_set("pt.error", 0, 1);
	during = pt_is_traced();
	pt_trace_disable(&scene.trace);
	pt_trace_enable(&scene.trace);
	after = pt_is_traced();
	pt_scene_end(&scene);

	ktap_result(!during && after && pt_audit_sound(&scene.trace, 0),
		    "an operational error halts the output until the driver clears it");
	ktap_diag("the built-in driver flagged %u records for it",
		  scene.trace.truncated + scene.trace.partial);
}

int main(void)
{
	pt_setup();
	scene.attr = pt_attr(PT_BUILT_IN);

	test_stream(0);
	test_stream(SHORT_SKID);
	test_late_pmi();
	if (has_cap("topa_multiple_entries"))
		test_overflow();
	test_snapshot(PT_PAGE, !has_cap("single_range_output"));
	test_snapshot(SIZE, true);
	test_error();
	ktap_finish();
}
