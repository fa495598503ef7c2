// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/mman.h>
#include <string.h>
#include <sys/mman.h>

#include "cpu.h"
#include "event.h"
#include "guest_pebs.h"
#include "hazard.h"
#include "machine.h"
#include "pinned.h"
#include "sysfs.h"
#include "witness.h"

#define GUEST_CPU		0
#define CHANGE_CPU		1

/* Loads to a record: fewer instructions than the host needs to unmap a page. */
#define STREAM_PERIOD		32
/* Records of 200 bytes in a turn: into the buffer's last page, or within its first. */
#define TURN_RECORDS		320
#define CONFINED_RECORDS	16
#define JUDGED_RECORDS		20
#define QUIET_US		10000

struct run {
	struct scene scene;
	const struct hazard *hazard;
	bool began_well, recovered;
};

static const struct guest_pebs pebs = { .events[0] = EVENT_LOADS };

bool scene_verdict(bool holds, const char *condition)
{
	if (!holds)
		ktap_diag("false: %s", condition);
	return holds;
}

void scene_set(const char *path, const char *value)
{
	int err = sysfs_write(value, "%s", path);

	if (err)
		ktap_bail("writing %s to %s: %s", value, path, strerror(-err));
}

static uint64_t records_written(void)
{
	return machine_get("pebs.guest_records", GUEST_CPU);
}

static bool is_unobstructed(void)
{
	return !strcmp(pinned_read(getpid()).obstacles, "none");
}

static bool is_obstructed_by(const char *obstacle)
{
	struct pinned_state state = pinned_read(getpid());

	if (obstacle)
		return strstr(state.obstacles, obstacle);
	return state.allowed && strcmp(state.obstacles, "none");
}

static bool explain_obstacles(void)
{
	ktap_diag("the obstacles are \"%s\"", pinned_read(getpid()).obstacles);
	return false;
}

bool scene_flows(struct scene *scene)
{
	uint64_t enough;

	if (!scene_await(is_unobstructed()))
		return explain_obstacles();
	/* The rest of this turn, and all of the next. */
	enough = records_written() + 2 * TURN_RECORDS;
	return scene_await(records_written() > enough) || explain_obstacles();
}

bool scene_halts(struct scene *scene, const char *obstacle)
{
	uint64_t before;

	if (!scene_await(is_obstructed_by(obstacle)))
		return explain_obstacles();
	scene->obstacle_showed = true;
	/* An obstacle may show a moment before the vCPU has left the guest. */
	usleep(SCENE_POLL_US);
	before = records_written();
	usleep(QUIET_US);
	return scene_expect(records_written() == before);
}

static struct guest_mailbox *mailbox(struct scene *scene)
{
	return scene->vm->vcpus[0].mailbox;
}

static void tell_guest(uint64_t *field, uint64_t value)
{
	__atomic_store_n(field, value, __ATOMIC_RELAXED);
}

void scene_aim(struct scene *scene, uint64_t buffer)
{
	tell_guest(&mailbox(scene)->stream.buffer, buffer);
}

void scene_confine(struct scene *scene, bool confined)
{
	tell_guest(&mailbox(scene)->stream.loads,
		   STREAM_PERIOD * (confined ? CONFINED_RECORDS : TURN_RECORDS));
}

void scene_visit(struct scene *scene, uint64_t callee)
{
	tell_guest(&mailbox(scene)->stream.callee, callee);
}

void scene_collapse(char *memory)
{
	scene_must(madvise(memory, VM_MEMORY_SIZE, MADV_HUGEPAGE));
	/* It gives up on a page that somebody holds for a moment. */
	if (!scene_await(!madvise(memory, VM_MEMORY_SIZE, MADV_COLLAPSE)))
		ktap_bail("MADV_COLLAPSE: %m");
	scene_must(madvise(memory, VM_MEMORY_SIZE, MADV_NOHUGEPAGE));
}

static bool kvm_maps_all(const struct scene *scene)
{
	return witness_kvm_stat(scene->vm->fd, "pages_4k") * GUEST_PAGE_SIZE +
	       witness_kvm_stat(scene->vm->fd, "pages_2m") * VM_MEMORY_SIZE >= scene->ram;
}

/* Runs the usual workload, in the guest's own buffer. */
static bool records_are_good(struct vcpu *vcpu)
{
	struct debug_store *ds = &vcpu->mailbox->ds;
	struct guest_records records;

	ds->pebs_base = vcpu->buffer;
	ds->pebs_maximum = vcpu->buffer + VCPU_BUFFER_SIZE;
	guest_pebs_discard(vcpu);
	memset(vcpu->vm->memory + vcpu->buffer, 0, VCPU_BUFFER_SIZE);
	guest_pebs_run(vcpu, JUDGED_RECORDS);
	records = guest_pebs_records(vcpu, &pebs);

	/* The first period is what is left of the last, and a context switch costs one. */
	if (!records.bad && records.good[0] >= JUDGED_RECORDS - 2 &&
	    records.good[0] <= JUDGED_RECORDS + 1)
		return true;
	ktap_diag("%u good records and %u bad, expected %u good", records.good[0], records.bad,
		  JUDGED_RECORDS);
	return false;
}

static void *make_change(void *arg)
{
	struct run *run = arg;
	struct scene *scene = &run->scene;
	const char *name = run->hazard->name;

	cpu_pin(CHANGE_CPU);
	ktap_result(run->began_well && scene_flows(scene), "%s: records flow before", name);
	/* The model ends a run at once, so the line has to get out first. */
	usleep(QUIET_US);

	scene->losses = pinned_read(getpid()).losses;
	ktap_result(run->hazard->change(scene), "%s: the change happens", name);
	run->recovered = scene_flows(scene) && scene_await(kvm_maps_all(scene));
	ktap_result(scene->obstacle_showed || pinned_read(getpid()).losses > scene->losses,
		    "%s: the module notices", name);
	tell_guest(&mailbox(scene)->keep_going, 0);
	return NULL;
}

/* KVM ties the counter's event to this thread, so the change gets the new one. */
static void stream_during_change(struct run *run)
{
	struct vcpu *vcpu = &run->scene.vm->vcpus[0];
	uint64_t *reset = &vcpu->mailbox->ds.pebs_reset[0];
	pthread_t thread;

	*reset += GUEST_PEBS_PERIOD - STREAM_PERIOD;
	errno = pthread_create(&thread, NULL, make_change, run);
	if (errno)
		ktap_bail("starting a thread: %m");
	vcpu_call(vcpu, guest_stream, VCPU_BUFFER_SIZE, 0);
	pthread_join(thread, NULL);
	vcpu->mailbox->keep_going = UINT64_MAX;
	*reset -= GUEST_PEBS_PERIOD - STREAM_PERIOD;
}

static void set_scene(struct scene *scene)
{
	scene->vm = vm_create(1);
	scene->buffer = scene->vm->memory + scene->vm->vcpus[0].buffer;
	scene->ram = VM_MEMORY_SIZE;
	scene_must(mlock(scene->vm->memory, VM_MEMORY_SIZE));
	scene_aim(scene, scene->vm->vcpus[0].buffer);
	scene_confine(scene, false);
	scene_visit(scene, guest_address(guest_return));
}

/* So that sampling can begin even under a build of the module that maps nothing. */
static void touch_stream_buffer(struct vcpu *vcpu)
{
	for (uint64_t offset = 0; offset < VCPU_BUFFER_SIZE; offset += GUEST_PAGE_SIZE)
		vcpu_call(vcpu, guest_touch, vcpu->mailbox->stream.buffer + offset, 0);
}

void hazard_run(const struct hazard *hazard)
{
	struct run run = { .hazard = hazard };
	struct vcpu *vcpu;

	cpu_pin(GUEST_CPU);
	set_scene(&run.scene);
	if (hazard->prepare)
		hazard->prepare(&run.scene);
	vcpu = &run.scene.vm->vcpus[0];
	touch_stream_buffer(vcpu);
	guest_pebs_start(vcpu, &pebs);
	run.began_well = pinned_run_until(vcpu, "none") && records_are_good(vcpu);

	stream_during_change(&run);
	ktap_result(run.recovered && records_are_good(vcpu), "%s: good records flow again",
		    hazard->name);

	vm_destroy(run.scene.vm);
	if (run.scene.extra)
		munmap(run.scene.extra, VM_MEMORY_SIZE);
	if (hazard->restore)
		hazard->restore();
}
