/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One IOMMU with its PMUs, and one event's use of it.
 *
 * Lock order:
 *
 *	cpu_hotplug_lock, or a unit's leases_lock
 *	  the mutex of a CPU's perf context
 *	    its spinlock
 *	      a unit's lock
 */
#ifndef PMUEXT_IOMMU_UNIT_H
#define PMUEXT_IOMMU_UNIT_H

#include <linux/perf_event.h>
#include <linux/workqueue.h>

#include "hardware.h"
#include "pmuext.h"

#define amdvi_reject(err, ...)	pmuext_reject(&amd_iommu_feature, err, __VA_ARGS__)

struct amdvi_lease;
struct amdvi_unit;
struct ivrs;

/**
 * struct amdvi_meter - an event; after its open, all is under its unit's lock
 * @event: perf's side
 * @unit: its IOMMU
 * @config: what it counts
 * @node: among the unit's meters, while it counts
 * @unreported: what has been seen and is not yet in the event's count
 * @looked_at: when the counter was last looked at
 * @alive_ns: the event's time running, without what was dead
 * @was_dead: whether those two times differ
 * @synced_ns: the event's time enabled when they were last made equal
 * @parked: perf has scheduled it out, and may yet bring it straight back
 * @slot: in direct mode, its counter
 * @last: in direct mode, what that last read
 * @lease: in shared mode, its counter
 */
struct amdvi_meter {
	struct perf_event *event;
	struct amdvi_unit *unit;
	struct amdvi_config config;
	struct list_head node;
	u64 unreported;
	u64 looked_at;
	u64 alive_ns;
	bool was_dead;
	u64 synced_ns;
	bool parked;

	struct amdvi_slot slot;
	u64 last;
	struct amdvi_lease *lease;
};

/**
 * struct amdvi_mode - a way to come by counters
 * @name: for sysfs
 * @capacity: how many events can count at once; in any context
 * @open: optional, and maybe under a context's mutex; it gives its reasons
 * @close: likewise
 * @tend: optional; with no lock held, once a second
 * @start: begin to count, or return false for want of a counter
 * @stop: optional
 * @look: set @count to what has come since the last look or the start, and
 *	return whether the counter was alive all that time
 *
 * The last three are called under the unit's lock, on any CPU.
 */
struct amdvi_mode {
	const char *name;
	unsigned int (*capacity)(const struct amdvi_unit *unit);
	int (*open)(struct amdvi_meter *meter);
	void (*close)(struct amdvi_meter *meter);
	void (*tend)(struct amdvi_unit *unit);
	bool (*start)(struct amdvi_meter *meter);
	void (*stop)(struct amdvi_meter *meter);
	bool (*look)(struct amdvi_meter *meter, u64 *count);
};

extern const struct amdvi_mode amdvi_direct_mode, amdvi_shared_mode;

/**
 * struct amdvi_lender - the built-in PMU of an IOMMU, in shared mode
 * @type: its number with perf
 * @promised: leases that have been granted and not yet asked for
 * @leases_lock: guards @leases, and is held while counters come and go
 * @leases: all others
 */
struct amdvi_lender {
	int type;
	atomic_t promised;
	struct mutex leases_lock;
	struct list_head leases;
};

struct amdvi_pmu {
	struct pmu pmu;
	struct amdvi_unit *unit;
	char name[24];
};

/**
 * struct amdvi_unit - one IOMMU
 * @node: among all units
 * @number: the kernel's
 * @ivrs: the table that tells of its devices
 * @hardware: its registers
 * @mode: fixed before the first event
 * @own: amdvi_N, which has all the events
 * @alias: in direct mode, amd_iommu_N
 * @cpu: where the events run; written under the hotplug lock
 * @poll: queued while the PMU has events
 * @lender: for shared mode
 * @lock: guards the rest
 * @users: open events
 * @meters: those that count, parked or not
 * @scheduled: how many are not parked
 * @moving: whether the events are on their way to another CPU
 * @keeps_module: whether it holds the module, for events that are not ours
 * @taken: in direct mode, a bit for each counter in use
 */
struct amdvi_unit {
	struct list_head node;
	unsigned int number;
	const struct ivrs *ivrs;
	struct amdvi_hardware hardware;
	const struct amdvi_mode *mode;
	struct amdvi_pmu own;
	struct amdvi_pmu alias;
	unsigned int cpu;
	struct delayed_work poll;
	struct amdvi_lender lender;

	raw_spinlock_t lock;
	unsigned int users;
	struct list_head meters;
	unsigned int scheduled;
	bool moving;
	bool keeps_module;
	u16 taken[AMDVI_MAX_BANKS];
};

static inline struct amdvi_unit *amdvi_unit_of(const struct pmu *pmu)
{
	return container_of(pmu, struct amdvi_pmu, pmu)->unit;
}

/* Put a unit into shared mode, with the built-in PMU of this @type. */
void amdvi_share(struct amdvi_unit *unit, int type);

#endif /* PMUEXT_IOMMU_UNIT_H */
