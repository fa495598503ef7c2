/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Changing a guest's memory while it samples.  The guest writes a record every
 * hundred or so instructions on one CPU, and the change is made from the other.
 *
 * Its own instructions use the DS area and the page tables, and may fault them
 * back in first.  Only PEBS uses the buffer, so each change includes that.
 */
#ifndef SELFTESTS_HAZARD_H
#define SELFTESTS_HAZARD_H

#include <stdbool.h>
#include <time.h>
#include <unistd.h>

#include "ktap.h"
#include "slowdown.h"
#include "vm.h"

#define SCENE_PATIENCE_S	(3 * slowdown())
#define SCENE_POLL_US		2000

struct scene {
	struct vm *vm;
	/* The guest's own buffer, of VCPU_BUFFER_SIZE bytes. */
	char *buffer;
	/* The memory of a second memslot, which is unmapped afterwards, or NULL. */
	char *extra;
	/* The size of all memslots. */
	size_t ram;

	/* The module has noticed once its count passes this, or an obstacle shows. */
	unsigned long losses;
	bool obstacle_showed;
};

struct hazard {
	const char *name;
	/* Optional.  The memory is locked, and the guest does not sample yet. */
	void (*prepare)(struct scene *scene);
	/* Returns whether it has proof of the change.  Leaves no obstacle for good. */
	bool (*change)(struct scene *scene);
	/* Optional.  Puts the host's settings back, once the VM has gone. */
	void (*restore)(void);
	/* Takes nothing from EPT, so that the model would bear it unguarded. */
	bool leaves_ept;
};

/* Each ends with an entry that has no name. */
extern const struct hazard mm_hazards[], kvm_hazards[];

#define HAZARD_RESULTS	4

/* Reports that many results.  The module must be loaded, and allow this process. */
void hazard_run(const struct hazard *hazard);

/* These give the condition's value, and say so if that is false. */
#define scene_expect(condition) scene_verdict(condition, #condition)
#define scene_await(condition) ({						\
	time_t deadline = time(NULL) + SCENE_PATIENCE_S;			\
	bool holds;								\
										\
	while (!(holds = (condition)) && time(NULL) <= deadline)		\
		usleep(SCENE_POLL_US);						\
	scene_verdict(holds, #condition);					\
})

bool scene_verdict(bool holds, const char *condition);

/* Ends the test if a call gives anything but 0. */
#define scene_must(call) do {							\
	if (call)								\
		ktap_bail("%s: %m", #call);					\
} while (0)

/* Writes a setting, or ends the test. */
void scene_set(const char *path, const char *value);

/* Waits until no obstacle is left, and the guest has gone through its whole buffer. */
bool scene_flows(struct scene *scene);
/* Waits for this obstacle, or with NULL for any, and sees that no record comes. */
bool scene_halts(struct scene *scene, const char *obstacle);

/* From the guest's next turn on, records go to this guest address. */
void scene_aim(struct scene *scene, uint64_t buffer);
/* From its next turn on, they stay in the buffer's first page, or no longer do. */
void scene_confine(struct scene *scene, bool confined);
/* From its next turn on, it executes the "ret" at this guest address. */
void scene_visit(struct scene *scene, uint64_t callee);

/* Turns VM_MEMORY_SIZE bytes into a huge page, which khugepaged then leaves alone. */
void scene_collapse(char *memory);

#endif
