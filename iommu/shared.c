// SPDX-License-Identifier: GPL-2.0
/*
 * Shared mode: each event has a lease on a counter of the built-in PMU.
 *
 * An event can be opened and closed under a context's mutex, where a counter can
 * neither come nor go. So a lease begins and ends as the system call returns. By
 * then perf has also checked the caller's right to the event.
 */
#include <linux/fs.h>
#include <linux/slab.h>

#include "backing.h"
#include "deferred.h"
#include "meter.h"

/* The built-in driver writes only 48 bits of any register. */
#define WRITABLE_MASK	GENMASK(15, 0)

/**
 * struct amdvi_lease - one event's counter; it outlives the event for a moment
 * @unit: its IOMMU
 * @config: what it counts
 * @begin: runs after the open, whether or not that succeeded
 * @end: runs after the last reference to @file
 * @file: the event and @begin each have a reference
 * @node: among the unit's leases
 * @closed: whether the event has gone
 * @backing: or NULL; written under both the leases' lock and the unit's
 * @lost: whether @backing is of no more use; under the unit's lock
 * @last: its latest sample; likewise
 */
struct amdvi_lease {
	struct amdvi_unit *unit;
	struct amdvi_config config;
	struct pmuext_deferred begin;
	struct pmuext_deferred end;
	struct file *file;
	struct list_head node;
	bool closed;
	struct perf_event *backing;
	bool lost;
	struct amdvi_sample last;
};

static unsigned int shared_capacity(const struct amdvi_unit *unit)
{
	return amdvi_backing_capacity(&unit->hardware);
}

static void take_baseline(struct amdvi_lease *lease)
{
	if (lease->backing &&
	    !amdvi_backing_sample(&lease->unit->hardware, lease->backing, &lease->last))
		WRITE_ONCE(lease->lost, true);
}

static void replace_backing(struct amdvi_lease *lease, struct perf_event *backing)
{
	struct perf_event *old = lease->backing;
	unsigned long irqs = amdvi_lock(lease->unit);

	lease->backing = backing;
	WRITE_ONCE(lease->lost, false);
	take_baseline(lease);
	amdvi_unlock(lease->unit, irqs);

	if (old)
		perf_event_release_kernel(old);
}

static void back(struct amdvi_lease *lease)
{
	replace_backing(lease, amdvi_backing_create(lease->unit->lender.type, &lease->config));
}

static void prove_all_here(void *data)
{
	struct amdvi_unit *unit = data;
	unsigned long irqs = amdvi_lock(unit);
	struct amdvi_lease *lease;

	list_for_each_entry(lease, &unit->lender.leases, node) {
		if (lease->backing && !lease->lost &&
		    !amdvi_backing_prove(&unit->hardware, lease->backing, &lease->last))
			WRITE_ONCE(lease->lost, true);
	}
	amdvi_unlock(unit, irqs);
}

/* Any new counter makes the others start from 0 again, which is how a dead one reads. */
static void prove_all(struct amdvi_unit *unit)
{
	lockdep_assert_held(&unit->lender.leases_lock);

	if (!list_empty(&unit->lender.leases))
		smp_call_function_single(amdvi_backing_cpu(), prove_all_here, unit, true);
}

static void begin_lease(struct pmuext_deferred *begin)
{
	struct amdvi_lease *lease = container_of(begin, struct amdvi_lease, begin);
	struct amdvi_lender *lender = &lease->unit->lender;

	mutex_lock(&lender->leases_lock);
	if (!READ_ONCE(lease->closed)) {
		list_add_tail(&lease->node, &lender->leases);
		back(lease);
		prove_all(lease->unit);
	}
	atomic_dec(&lender->promised);
	mutex_unlock(&lender->leases_lock);
	fput(lease->file);
}

static void end_lease(struct pmuext_deferred *end)
{
	struct amdvi_lease *lease = container_of(end, struct amdvi_lease, end);
	struct amdvi_lender *lender = &lease->unit->lender;

	mutex_lock(&lender->leases_lock);
	replace_backing(lease, NULL);
	list_del(&lease->node);
	mutex_unlock(&lender->leases_lock);
	kfree(lease);
}

static void shared_tend(struct amdvi_unit *unit)
{
	struct amdvi_lender *lender = &unit->lender;
	struct amdvi_lease *lease;

	mutex_lock(&lender->leases_lock);
	list_for_each_entry(lease, &lender->leases, node) {
		if (READ_ONCE(lease->lost))
			replace_backing(lease, NULL);
		if (!lease->backing &&
		    !amdvi_backing_obstacle(&unit->hardware, atomic_read(&lender->promised)))
			back(lease);
	}
	prove_all(unit);
	mutex_unlock(&lender->leases_lock);
}

static int create_lease(struct amdvi_meter *meter)
{
	struct amdvi_lease *lease = kmalloc(sizeof(*lease), GFP_KERNEL);
	struct file *end, *begin;

	if (!lease)
		return -ENOMEM;

	end = pmuext_defer(&lease->end);
	if (IS_ERR(end)) {
		kfree(lease);
		return PTR_ERR(end);
	}

	*lease = (struct amdvi_lease){
		.unit = meter->unit,
		.config = meter->config,
		.begin.run = begin_lease,
		.end.run = end_lease,
		.file = end,
		.node = LIST_HEAD_INIT(lease->node),
	};
	begin = pmuext_defer(&lease->begin);
	if (IS_ERR(begin)) {
		fput(end);
		return PTR_ERR(begin);
	}

	meter->lease = lease;
	get_file(end);
	fput(begin);
	return 0;
}

static int shared_open(struct amdvi_meter *meter)
{
	struct amdvi_unit *unit = meter->unit;
	atomic_t *promised = &unit->lender.promised;
	const char *obstacle;
	int err;

	if (meter->config.mask[AMDVI_PASID] & ~WRITABLE_MASK)
		return amdvi_reject(-EOPNOTSUPP,
			"pasid_mask: the built-in driver can set only 16 bits; give pasid_mask=0xffff, or use direct mode");

	obstacle = amdvi_backing_obstacle(&unit->hardware, atomic_fetch_inc(promised));
	err = obstacle ? amdvi_reject(-EBUSY, "busy: %s: %s", unit->own.name, obstacle) :
			 create_lease(meter);
	if (err)
		atomic_dec(promised);
	return err;
}

static void shared_close(struct amdvi_meter *meter)
{
	WRITE_ONCE(meter->lease->closed, true);
	fput(meter->lease->file);
}

static bool shared_start(struct amdvi_meter *meter)
{
	take_baseline(meter->lease);
	return true;
}

static bool shared_look(struct amdvi_meter *meter, u64 *count)
{
	struct amdvi_lease *lease = meter->lease;
	struct amdvi_sample now;

	if (!lease->backing || lease->lost)
		return false;

	/* With no stop, only a loss of power takes the register back. */
	if (!amdvi_backing_sample(&meter->unit->hardware, lease->backing, &now) ||
	    (now.collected == lease->last.collected &&
	     amdvi_count_was_reset(lease->last.live, now.live))) {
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
	mutex_init(&lender->leases_lock);
	INIT_LIST_HEAD(&lender->leases);
	WRITE_ONCE(unit->mode, &amdvi_shared_mode);
}
