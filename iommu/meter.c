// SPDX-License-Identifier: GPL-2.0
/*
 * The counting of events, in either mode.
 *
 * perf schedules all of a PMU's events out and in again to add one more, and to
 * move them to another CPU. DMA does not wait for that, so del() only parks a
 * meter. Its counter stops when perf has finished without bringing it back.
 */
#include <linux/module.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "compat/compat.h"
#include "meter.h"
#include "perf_context.h"

/*
 * A wrap takes days. This is short so that a dead counter is soon replaced, and
 * so that a torn read of the built-in driver can be told from traffic.
 */
#define POLL_JIFFIES	HZ

/* Whether this CPU has or wants some unit's lock. */
static DEFINE_PER_CPU(unsigned int, locking);

unsigned long amdvi_lock(struct amdvi_unit *unit)
	__acquires(&unit->lock)
{
	unsigned long flags;

	local_irq_save(flags);
	this_cpu_inc(locking);
	raw_spin_lock(&unit->lock);
	return flags;
}

void amdvi_unlock(struct amdvi_unit *unit, unsigned long flags)
	__releases(&unit->lock)
{
	raw_spin_unlock(&unit->lock);
	this_cpu_dec(locking);
	local_irq_restore(flags);
}

static void look(struct amdvi_meter *meter)
{
	u64 now = local_clock(), count = 0;

	lockdep_assert_held(&meter->unit->lock);

	if (!meter->unit->mode->look(meter, &count))
		meter->was_dead = true;
	else if (now > meter->looked_at)
		meter->alive_ns += now - meter->looked_at;
	meter->looked_at = now;
	meter->unreported += count;
}

/* On the event's CPU, which alone may write its count. */
static void report(struct amdvi_meter *meter)
{
	look(meter);
	local64_add(meter->unreported, &meter->event->count);
	meter->unreported = 0;
}

/*
 * perf has no way for a PMU to say that a scheduled event is not counting. So once
 * it has brought the times up to date, under the context's lock, we take the dead
 * time out. The reader of a group sees only the times of its leader.
 */
static void withhold_dead_time(struct amdvi_meter *meter)
{
	struct perf_event *event = meter->event, *leader = event->group_leader;

	/* A read by BPF, or for a sample, does not bring them up to date. */
	if (event->total_time_enabled == meter->synced_ns)
		return;

	if (meter->was_dead && event->total_time_running > meter->alive_ns) {
		u64 missed = event->total_time_enabled - meter->alive_ns;

		event->total_time_running = meter->alive_ns;
		if (leader->total_time_enabled >= missed)
			leader->total_time_running = min(leader->total_time_running,
							 leader->total_time_enabled - missed);
	}
	meter->alive_ns = event->total_time_running;
	meter->was_dead = false;
	meter->synced_ns = event->total_time_enabled;
}

static void stop(struct amdvi_meter *meter)
{
	if (meter->unit->mode->stop)
		meter->unit->mode->stop(meter);
	list_del_init(&meter->node);
	meter->parked = false;
}

static bool stop_one_parked(struct amdvi_unit *unit)
{
	struct amdvi_meter *meter;

	list_for_each_entry(meter, &unit->meters, node) {
		if (meter->parked) {
			withhold_dead_time(meter);
			stop(meter);
			return true;
		}
	}
	return false;
}

static void stop_all_parked(struct amdvi_unit *unit)
{
	while (stop_one_parked(unit))
		;
}

static bool start(struct amdvi_meter *meter)
{
	struct amdvi_unit *unit = meter->unit;

	while (!unit->mode->start(meter)) {
		if (!stop_one_parked(unit))
			return false;
	}
	list_add_tail(&meter->node, &unit->meters);
	meter->looked_at = local_clock();
	return true;
}

unsigned int amdvi_group_size(struct perf_event *leader, const struct pmu *pmu, bool all)
{
	unsigned int size = leader->pmu == pmu;
	struct perf_event *sibling;

	for_each_sibling_event(sibling, leader)
		size += sibling->pmu == pmu && (all || sibling->state > PERF_EVENT_STATE_OFF);
	return size;
}

/* Otherwise the leader would count for a moment, each time that its group is tried. */
static bool group_fits(struct amdvi_unit *unit, struct perf_event *event)
{
	if (unit->mode != &amdvi_direct_mode || event != event->group_leader)
		return true;
	return unit->scheduled + amdvi_group_size(event, event->pmu, false) <=
	       unit->mode->capacity(unit);
}

int amdvi_event_add(struct perf_event *event, int flags)
{
	struct amdvi_meter *meter = event->pmu_private;
	struct amdvi_unit *unit = meter->unit;
	unsigned long irqs = amdvi_lock(unit);
	bool added = group_fits(unit, event) && (meter->parked || start(meter));

	if (added) {
		withhold_dead_time(meter);
		meter->parked = false;
		unit->scheduled++;
	}
	amdvi_unlock(unit, irqs);
	return added ? 0 : -EAGAIN;
}

void amdvi_event_del(struct perf_event *event, int flags)
{
	struct amdvi_meter *meter = event->pmu_private;
	unsigned long irqs = amdvi_lock(meter->unit);

	report(meter);
	meter->parked = true;
	meter->unit->scheduled--;
	amdvi_unlock(meter->unit, irqs);
}

/* The end of each of perf's changes, still under the context's lock. */
void amdvi_pmu_enable(struct pmu *pmu)
{
	struct amdvi_unit *unit = amdvi_unit_of(pmu);
	struct amdvi_meter *meter;
	unsigned long irqs;

	/* perf also comes here on other CPUs, when it looks at every PMU. */
	if (list_empty(&unit->meters) ||
	    (READ_ONCE(unit->cpu) != smp_processor_id() && !READ_ONCE(unit->moving)))
		return;

	irqs = amdvi_lock(unit);
	list_for_each_entry(meter, &unit->meters, node) {
		if (meter->parked)
			withhold_dead_time(meter);
	}
	if (!unit->moving)
		stop_all_parked(unit);
	amdvi_unlock(unit, irqs);
}

static void read_locked(struct amdvi_meter *meter)
{
	if (!list_empty(&meter->node)) {
		report(meter);
		withhold_dead_time(meter);
	}
}

/*
 * A BPF program can read from anywhere. Inside our lock it gets the last count, and so
 * it does in an NMI if it would have to wait.
 */
void amdvi_event_read(struct perf_event *event)
{
	struct amdvi_meter *meter = event->pmu_private;
	struct amdvi_unit *unit = meter->unit;
	unsigned long irqs;

	if (this_cpu_read(locking))
		return;

	if (!in_nmi()) {
		irqs = amdvi_lock(unit);
		read_locked(meter);
		amdvi_unlock(unit, irqs);
	} else if (raw_spin_trylock(&unit->lock)) {
		this_cpu_inc(locking);
		read_locked(meter);
		this_cpu_dec(locking);
		raw_spin_unlock(&unit->lock);
	}
}

static void set_moving(struct amdvi_unit *unit, bool moving)
{
	unsigned long irqs = amdvi_lock(unit);

	WRITE_ONCE(unit->moving, moving);
	if (!moving)
		stop_all_parked(unit);
	amdvi_unlock(unit, irqs);
}

void amdvi_meters_move(struct amdvi_unit *unit, unsigned int from, unsigned int to)
{
	set_moving(unit, true);
	WRITE_ONCE(unit->cpu, to);
	perf_pmu_migrate_context(&unit->own.pmu, from, to);
	set_moving(unit, false);
}

/*
 * A software event that has outlived a group of ours stays in our PMU's context,
 * and holds no reference to the module. The caller has one, or this has.
 */
static void keep_module_for_strays(struct amdvi_unit *unit)
{
	/* On their way to another CPU, events are in no context. */
	bool strays = unit->moving;
	unsigned int cpu;

	lockdep_assert_held(&unit->lock);

	for_each_possible_cpu(cpu)
		strays |= pmuext_pmu_has_events(&unit->own.pmu, cpu);

	if (strays && !unit->keeps_module)
		__module_get(THIS_MODULE);
	else if (!strays && unit->keeps_module)
		module_put(THIS_MODULE);
	unit->keeps_module = strays;
}

static void poll_later(struct amdvi_unit *unit)
{
	queue_delayed_work(system_dfl_wq, &unit->poll, POLL_JIFFIES);
}

static void poll(struct work_struct *work)
{
	struct amdvi_unit *unit = container_of(work, struct amdvi_unit, poll.work);
	struct amdvi_meter *meter;
	unsigned long irqs;

	irqs = amdvi_lock(unit);
	if (unit->keeps_module)
		keep_module_for_strays(unit);
	if (unit->users || unit->keeps_module)
		poll_later(unit);

	list_for_each_entry(meter, &unit->meters, node) {
		if (!meter->parked)
			look(meter);
	}
	amdvi_unlock(unit, irqs);

	if (unit->mode->tend)
		unit->mode->tend(unit);
}

static void amdvi_event_destroy(struct perf_event *event)
{
	struct amdvi_meter *meter = event->pmu_private;
	struct amdvi_unit *unit = meter->unit;
	unsigned long irqs = amdvi_lock(unit);

	/* Only at the end of a move. */
	if (meter->parked)
		stop(meter);
	if (!--unit->users)
		keep_module_for_strays(unit);
	amdvi_unlock(unit, irqs);

	if (unit->mode->close)
		unit->mode->close(meter);
	kfree(meter);
}

int amdvi_meter_open(struct perf_event *event, const struct amdvi_config *config)
{
	struct amdvi_unit *unit = amdvi_unit_of(event->pmu);
	struct amdvi_meter *meter = kmalloc(sizeof(*meter), GFP_KERNEL);
	unsigned long irqs;
	int err;

	if (!meter)
		return -ENOMEM;

	*meter = (struct amdvi_meter){ .event = event, .unit = unit, .config = *config };
	INIT_LIST_HEAD(&meter->node);
	err = unit->mode->open ? unit->mode->open(meter) : 0;
	if (err) {
		kfree(meter);
		return err;
	}

	event->pmu_private = meter;
	event->destroy = amdvi_event_destroy;

	irqs = amdvi_lock(unit);
	unit->users++;
	amdvi_unlock(unit, irqs);
	poll_later(unit);
	return 0;
}

void amdvi_meters_init(struct amdvi_unit *unit)
{
	raw_spin_lock_init(&unit->lock);
	INIT_LIST_HEAD(&unit->meters);
	INIT_DELAYED_WORK(&unit->poll, poll);
}

void amdvi_meters_stop(struct amdvi_unit *unit)
{
	cancel_delayed_work_sync(&unit->poll);
}
