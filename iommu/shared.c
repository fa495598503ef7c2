// SPDX-License-Identifier: GPL-2.0
/*
 * Shared mode: each event has a lease on a counter of the built-in PMU.
 *
 * An event can be opened and closed under a context's mutex. So those two only
 * leave word, and take no lock that settle() holds while it waits for that mutex.
 */
#include <linux/slab.h>

#include "backing.h"
#include "meter.h"

/* The built-in driver writes only 48 bits of any register. */
#define WRITABLE_MASK	GENMASK(15, 0)

/**
 * struct amdvi_lease - one event's counter; it outlives the event until settled
 * @arrival: among the new leases
 * @node: among the others
 * @config: what it counts
 * @closed: whether the event has gone
 * @backing: or NULL; written under both the leases' lock and the unit's
 * @lost: whether @backing is of no more use; under the unit's lock
 * @last: its latest sample; likewise
 */
struct amdvi_lease {
	struct llist_node arrival;
	struct list_head node;
	struct amdvi_config config;
	bool closed;
	struct perf_event *backing;
	bool lost;
	struct amdvi_sample last;
};

static unsigned int shared_capacity(const struct amdvi_unit *unit)
{
	return amdvi_backing_capacity(&unit->hardware);
}

static void take_baseline(struct amdvi_unit *unit, struct amdvi_lease *lease)
{
	if (lease->backing && !amdvi_backing_sample(&unit->hardware, lease->backing,
						    &lease->last))
		WRITE_ONCE(lease->lost, true);
}

static void replace_backing(struct amdvi_unit *unit, struct amdvi_lease *lease,
			    struct perf_event *backing)
{
	struct perf_event *old = lease->backing;
	unsigned long irqs = amdvi_lock(unit);

	lease->backing = backing;
	WRITE_ONCE(lease->lost, false);
	take_baseline(unit, lease);
	amdvi_unlock(unit, irqs);

	if (old)
		perf_event_release_kernel(old);
}

static void back(struct amdvi_unit *unit, struct amdvi_lease *lease)
{
	replace_backing(unit, lease, amdvi_backing_create(unit, &lease->config));
}

static void take_in_new_leases(struct amdvi_unit *unit)
{
	struct amdvi_lender *lender = &unit->lender;
	struct llist_node *arrivals = llist_reverse_order(llist_del_all(&lender->new_leases));
	struct amdvi_lease *lease;

	llist_for_each_entry(lease, arrivals, arrival) {
		if (!READ_ONCE(lease->closed))
			back(unit, lease);
		atomic_dec(&lender->promised);
		list_add_tail(&lease->node, &lender->leases);
	}
}

static void renew(struct amdvi_unit *unit, struct amdvi_lease *lease)
{
	if (READ_ONCE(lease->lost))
		replace_backing(unit, lease, NULL);
	if (!lease->backing &&
	    !amdvi_backing_obstacle(&unit->hardware, atomic_read(&unit->lender.promised)))
		back(unit, lease);
}

/* Only the poll renews, since it has just accounted for the time without a counter. */
static void settle(struct amdvi_unit *unit, bool renewing)
{
	struct amdvi_lender *lender = &unit->lender;
	struct amdvi_lease *lease, *next;

	mutex_lock(&lender->leases_lock);
	take_in_new_leases(unit);
	list_for_each_entry_safe(lease, next, &lender->leases, node) {
		if (smp_load_acquire(&lease->closed)) {	/* pairs with shared_close() */
			replace_backing(unit, lease, NULL);
			list_del(&lease->node);
			kfree(lease);
		} else if (renewing) {
			renew(unit, lease);
		}
	}
	mutex_unlock(&lender->leases_lock);
}

static void shared_tend(struct amdvi_unit *unit)
{
	settle(unit, true);
}

static void settle_deferred(struct pmuext_deferred *deferred)
{
	settle(container_of(deferred, struct amdvi_unit, lender.settle), false);
}

/* Without the memory for this, the next poll does it. */
static void settle_before_return(struct amdvi_unit *unit)
{
	struct file *file = pmuext_defer(&unit->lender.settle);

	if (!IS_ERR(file))
		fput(file);
}

static int shared_open(struct amdvi_meter *meter)
{
	struct amdvi_unit *unit = meter->unit;
	struct amdvi_lender *lender = &unit->lender;
	struct amdvi_lease *lease;
	const char *obstacle;

	if (meter->config.mask[AMDVI_PASID] & ~WRITABLE_MASK)
		return amdvi_reject(-EOPNOTSUPP,
			"pasid_mask: the built-in driver can set only 16 bits; give pasid_mask=0xffff, or use direct mode");

	lease = kzalloc(sizeof(*lease), GFP_KERNEL);
	if (!lease)
		return -ENOMEM;

	obstacle = amdvi_backing_obstacle(&unit->hardware, atomic_fetch_inc(&lender->promised));
	if (obstacle) {
		atomic_dec(&lender->promised);
		kfree(lease);
		return amdvi_reject(-EBUSY, "busy: %s: %s", unit->own.name, obstacle);
	}

	lease->config = meter->config;
	meter->lease = lease;
	llist_add(&lease->arrival, &lender->new_leases);
	settle_before_return(unit);
	return 0;
}

static void shared_close(struct amdvi_meter *meter)
{
	smp_store_release(&meter->lease->closed, true);	/* pairs with settle() */
	settle_before_return(meter->unit);
}

static bool shared_start(struct amdvi_meter *meter)
{
	take_baseline(meter->unit, meter->lease);
	return true;
}

static bool shared_look(struct amdvi_meter *meter, u64 *count)
{
	struct amdvi_lease *lease = meter->lease;
	struct amdvi_sample now;

	if (!lease->backing || lease->lost)
		return false;

	/* With no stop, only a loss of power takes the register back to 0. */
	if (!amdvi_backing_sample(&meter->unit->hardware, lease->backing, &now) ||
	    (!now.live && lease->last.live && now.collected == lease->last.collected)) {
		WRITE_ONCE(lease->lost, true);
		return false;
	}

	*count = amdvi_count_between(&lease->last, &now);
	lease->last = now;
	return true;
}

const struct amdvi_mode amdvi_shared_mode = {
	.name = "shared",
	.capacity = shared_capacity,
	.open = shared_open,
	.close = shared_close,
	.tend = shared_tend,
	.start = shared_start,
	.look = shared_look,
};

void amdvi_share(struct amdvi_unit *unit, int type)
{
	struct amdvi_lender *lender = &unit->lender;

	lender->type = type;
	lender->settle.run = settle_deferred;
	init_llist_head(&lender->new_leases);
	mutex_init(&lender->leases_lock);
	INIT_LIST_HEAD(&lender->leases);
	WRITE_ONCE(unit->mode, &amdvi_shared_mode);
}
