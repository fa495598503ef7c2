// SPDX-License-Identifier: GPL-2.0
/*
 * Direct mode: every counter is ours. Each is seeded as it starts, so one that
 * reads 0 is known to be dead, with no further register to read.
 */
#include "count.h"
#include "unit.h"

static unsigned int direct_capacity(const struct amdvi_unit *unit)
{
	const struct amdvi_hardware *hardware = &unit->hardware;
	u64 banks = GENMASK_ULL(hardware->banks - 1, 0);

	return hweight64(banks & ~READ_ONCE(hardware->locked_banks)) *
	       hardware->bank_counters;
}

static void program(struct amdvi_meter *meter)
{
	const struct amdvi_hardware *hardware = &meter->unit->hardware;

	amdvi_slot_start(hardware, meter->slot, &meter->config);
	meter->last = amdvi_slot_seed(hardware, meter->slot);
}

static bool direct_start(struct amdvi_meter *meter)
{
	struct amdvi_unit *unit = meter->unit;
	struct amdvi_slot slot;

	for_each_amdvi_slot(slot, &unit->hardware) {
		if (unit->taken[slot.bank] & BIT(slot.counter) ||
		    amdvi_slot_is_locked(&unit->hardware, slot))
			continue;

		unit->taken[slot.bank] |= BIT(slot.counter);
		meter->slot = slot;
		program(meter);
		return true;
	}
	return false;
}

static void direct_stop(struct amdvi_meter *meter)
{
	amdvi_slot_stop(&meter->unit->hardware, meter->slot);
	meter->unit->taken[meter->slot.bank] &= ~BIT(meter->slot.counter);
}

static bool direct_look(struct amdvi_meter *meter, u64 *count)
{
	const struct amdvi_hardware *hardware = &meter->unit->hardware;
	u64 now = amdvi_slot_read(hardware, meter->slot);

	/* A wrap can end on 0, too. Such a counter takes a new seed. */
	if (unlikely(!meter->last || amdvi_count_was_reset(meter->last, now) ||
		     (!now && !amdvi_slot_seed(hardware, meter->slot)))) {
		program(meter);
		return false;
	}

	*count = (now - meter->last) & AMDVI_COUNT_MASK;
	meter->last = now ?: AMDVI_SEED;
	return true;
}

const struct amdvi_mode amdvi_direct_mode = {
	.name = "direct",
	.capacity = direct_capacity,
	.start = direct_start,
	.stop = direct_stop,
	.look = direct_look,
};
