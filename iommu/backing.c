// SPDX-License-Identifier: GPL-2.0
/*
 * An event of the built-in PMU that holds a counter for us.
 *
 * It has our real configuration, because perf may restart it on another counter
 * at any time. It is never read through perf, which would add the register to its
 * count again. It lives on the first CPU, with that PMU's other users, so that perf
 * can arbitrate, and so that it goes on counting when our own CPU goes offline.
 */
#include <linux/delay.h>

#include "backing.h"

/* For another CPU to finish one start or stop. */
#define PATIENCE_US	1000

/* The built-in driver's record of a counter in use, which several can share. */
static u64 builtin_bit(struct amdvi_slot slot)
{
	return BIT_ULL((slot.bank * 4 + slot.counter) % 64);
}

unsigned int amdvi_backing_capacity(const struct amdvi_hardware *hardware)
{
	struct amdvi_slot slot;
	unsigned int capacity = 0;
	u64 seen = 0;

	for_each_amdvi_slot(slot, hardware) {
		capacity += !(seen & builtin_bit(slot)) &&
			    !amdvi_slot_is_locked(hardware, slot);
		seen |= builtin_bit(slot);
	}
	return capacity;
}

/* To just try would push a flexible event of somebody else's off its counter. */
const char *amdvi_backing_obstacle(const struct amdvi_hardware *hardware,
				   unsigned int ahead)
{
	struct amdvi_slot slot;
	u64 taken = 0;

	for_each_amdvi_slot(slot, hardware) {
		if (amdvi_slot_source(hardware, slot))
			taken |= builtin_bit(slot);
	}

	for_each_amdvi_slot(slot, hardware) {
		if (taken & builtin_bit(slot))
			continue;
		if (!ahead--)
			return amdvi_slot_is_locked(hardware, slot) ?
			       "its next free counter is in a locked bank" : NULL;
		taken |= builtin_bit(slot);
	}
	return "no counter is free";
}

static struct amdvi_slot slot_of(const struct perf_event *backing)
{
	return (struct amdvi_slot){
		.bank = READ_ONCE(backing->hw.iommu_bank),
		.counter = READ_ONCE(backing->hw.iommu_cntr),
	};
}

struct perf_event *amdvi_backing_create(int type, const struct amdvi_config *config)
{
	struct perf_event_attr attr = { .type = type, .size = sizeof(attr), .pinned = 1 };
	struct perf_event *backing;
	u64 words[2];

	amdvi_config_format(config, words);
	attr.config = words[0];
	attr.config1 = words[1];
	backing = perf_event_create_kernel_counter(&attr, amdvi_backing_cpu(), NULL, NULL,
						   NULL);
	return IS_ERR(backing) ? NULL : backing;
}

/* Here with IRQs off, the counter is certain to stay ours while we write it. */
bool amdvi_backing_prove(const struct amdvi_hardware *hardware,
			 struct perf_event *backing, struct amdvi_sample *last)
{
	if (backing->state != PERF_EVENT_STATE_ACTIVE || backing->cpu != smp_processor_id())
		return false;
	if (amdvi_slot_read(hardware, slot_of(backing)))
		return true;

	last->live += AMDVI_SEED;
	return amdvi_slot_seed(hardware, slot_of(backing));
}

/* perf lists an event as active after it has started, and until before it stops. */
static bool runs_undisturbed(const struct perf_event *backing)
{
	return !list_empty(&backing->active_list);
}

static bool sample_running(const struct amdvi_hardware *hardware,
			   struct perf_event *backing, struct amdvi_sample *sample)
{
	struct amdvi_slot slot = slot_of(backing);

	sample->collected = local64_read(&backing->count);
	sample->live = amdvi_slot_read(hardware, slot);

	/* Nobody restores the registers after a suspend. */
	return amdvi_slot_source(hardware, slot) == (u8)backing->attr.config &&
	       !amdvi_slot_is_locked(hardware, slot);
}

/*
 * The lock of its context cannot be taken under that of ours. So this reads as
 * under a sequence count, for which the time of its last change of state serves.
 */
bool amdvi_backing_sample(const struct amdvi_hardware *hardware,
			  struct perf_event *backing, struct amdvi_sample *sample)
{
	unsigned int waited;

	for (waited = 0; waited < PATIENCE_US; waited++) {
		u64 changed = smp_load_acquire(&backing->tstamp); /* before the rest */
		int state = smp_load_acquire(&backing->state);	  /* likewise */

		if (state != PERF_EVENT_STATE_ACTIVE) {
			*sample = (struct amdvi_sample){
				.collected = local64_read(&backing->count)
			};
			return state == PERF_EVENT_STATE_INACTIVE;
		}

		if (runs_undisturbed(backing)) {
			bool alive;

			smp_rmb();	/* the register is read between the two checks */
			alive = sample_running(hardware, backing, sample);
			smp_rmb();	/* likewise */
			if (runs_undisturbed(backing) && READ_ONCE(backing->tstamp) == changed)
				return alive;
		}
		udelay(1);
	}
	return false;
}
