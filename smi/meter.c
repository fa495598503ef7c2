// SPDX-License-Identifier: GPL-2.0
/* The succession of windows on each CPU, which all users share. */
#include <linux/hardirq.h>
#include <linux/hrtimer.h>
#include <linux/smp.h>
#include <asm/tsc.h>

#include "compat/compat.h"
#include "meter.h"
#include "reading.h"
#include "report.h"

#define WINDOW_NS	(4 * NSEC_PER_MSEC)

/**
 * struct meter - one CPU, which alone touches this, with IRQs off
 * @readings: the two edges of a window
 * @last: the one where the current window began
 * @spare: the other
 * @ledger: an NMI may read its totals
 * @timer: our own, because an idle or isolated CPU has no tick
 * @watchers: events that are scheduled in, and the tracepoint
 * @on: as in &struct smi_setup
 * @traced: likewise
 * @ticking: whether @timer is queued
 * @closing: keeps out a tracer of our own code that reads an event
 */
struct meter {
	struct smi_reading readings[2];
	struct smi_reading *last;
	struct smi_reading *spare;
	struct smi_ledger ledger;
	struct hrtimer timer;
	unsigned int watchers;
	bool on;
	bool traced;
	bool ticking;
	bool closing;
};

static DEFINE_PER_CPU(struct meter, meters);

static void (*on_starved)(void);

/* @scheduling: whether perf is in the middle of scheduling events. */
static void close_window(struct meter *meter, bool scheduling)
{
	struct smi_cost cost;

	meter->closing = true;
	barrier();

	smi_read(meter->spare);
	if (meter->watchers) {
		smi_window_close(&meter->ledger, meter->last, meter->spare, &cost);
		if (unlikely(cost.count) && meter->traced)
			smi_report(&cost, scheduling);
	}
	swap(meter->last, meter->spare);

	barrier();
	meter->closing = false;
}

/* It outlives the last watcher by a window, so a task switch seldom moves it. */
static enum hrtimer_restart smi_on_timer(struct hrtimer *timer)
{
	struct meter *meter = container_of(timer, struct meter, timer);

	if (!meter->watchers) {
		meter->ticking = false;
		return HRTIMER_NORESTART;
	}

	close_window(meter, false);
	if (unlikely(meter->last->fault == SMI_FAULT_NO_COUNTER))
		on_starved();

	hrtimer_forward_now(timer, WINDOW_NS);
	return HRTIMER_RESTART;
}

static void keep_ticking(struct meter *meter)
{
	if (meter->ticking || !meter->on || !meter->watchers)
		return;

	meter->ticking = true;
	hrtimer_start(&meter->timer, WINDOW_NS, HRTIMER_MODE_REL_PINNED_HARD);
}

void smi_on_switch(void *unused, bool preempt, struct task_struct *prev,
		   struct task_struct *next, unsigned int prev_state)
{
	struct meter *meter = this_cpu_ptr(&meters);

	if (meter->traced)
		close_window(meter, false);
}

void smi_meter_watch(void)
{
	struct meter *meter = this_cpu_ptr(&meters);

	close_window(meter, true);
	meter->watchers++;
	keep_ticking(meter);
}

void smi_meter_unwatch(void)
{
	struct meter *meter = this_cpu_ptr(&meters);

	close_window(meter, true);
	meter->watchers--;
}

void smi_meter_update(void)
{
	unsigned long flags;

	if (in_nmi())
		return;

	local_irq_save(flags);
	if (!__this_cpu_read(meters.closing))
		close_window(this_cpu_ptr(&meters), false);
	local_irq_restore(flags);
}

u64 smi_meter_total(enum smi_total total)
{
	return this_cpu_read(meters.ledger.total[total]);
}

void smi_meter_suspend(void)
{
	struct meter *meter = this_cpu_ptr(&meters);

	if (meter->watchers)
		close_window(meter, false);
}

void smi_meter_resume(void)
{
	struct meter *meter = this_cpu_ptr(&meters);

	if (meter->watchers)
		smi_read(meter->last);
}

/* If the counters change, the second window has none at one end, and is invalid. */
static void configure_here(void *data)
{
	struct meter *meter = this_cpu_ptr(&meters);
	const struct smi_setup *setup = data;

	close_window(meter, false);
	smi_read_from(&setup->counters);
	close_window(meter, false);

	meter->watchers += setup->traced - meter->traced;
	meter->traced = setup->traced;
	meter->on = setup->on;
	if (!meter->on) {
		memset(meter->ledger.noise, 0, sizeof(meter->ledger.noise));
		hrtimer_cancel(&meter->timer);
		meter->ticking = false;
	}
	keep_ticking(meter);
}

void smi_meter_configure(unsigned int cpu, const struct smi_setup *setup)
{
	smp_call_function_single(cpu, configure_here, (void *)setup, true);
}

void smi_meters_init(void (*starved)(void))
{
	unsigned int cpu;

	on_starved = starved;
	for_each_possible_cpu(cpu) {
		struct meter *meter = per_cpu_ptr(&meters, cpu);

		meter->last = &meter->readings[0];
		meter->spare = &meter->readings[1];
		meter->ledger.tsc_khz = tsc_khz;
		hrtimer_setup(&meter->timer, smi_on_timer, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
	}
}
