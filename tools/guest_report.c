// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "command.h"
#include "guest_cause.h"
#include "guest_report.h"
#include "text.h"

#define PID_WIDTH	7
#define VCPUS_WIDTH	7
#define SHARE_WIDTH	14

/* The finest share that the text shows. */
#define SHARE_STEP	0.001

/* The PMU's own wanted_ns would be read at another moment, and not add up. */
static uint64_t wanted_ns(const struct guest_watch *watch, const struct guest *guest)
{
	uint64_t sum = guest->meter.counts[GUEST_ACTIVE_NS];

	for (size_t i = GUEST_FIRST_LOSS; i < watch->events.count; i++)
		sum += guest->meter.counts[i];
	return sum;
}

static double share(const struct guest_watch *watch, const struct guest *guest, size_t event)
{
	return (double)guest->meter.counts[event] / wanted_ns(watch, guest);
}

static unsigned long explain(const struct guest_watch *watch, const struct guest *guest,
			     size_t loss)
{
	const uint64_t *counts = guest->meter.counts;

	return guest_explain(watch->events.event[loss].cause,
			     (watch->observe_mode ? GUEST_OBSERVE_MODE : 0) |
			     (counts[GUEST_YIELD_PINNED] ? GUEST_YIELDED_TO_PINNED : 0) |
			     (counts[GUEST_YIELD_SLICE] ? GUEST_YIELDED_A_TURN : 0));
}

/* Removes the first from a set of explanations. */
static const struct guest_explanation *take_explanation(unsigned long *set)
{
	int first = __builtin_ctzl(*set);

	*set &= *set - 1;
	return &guest_explanations[first];
}

static const char *why_unmeasured(const struct guest *guest)
{
	switch (guest->error) {
	case 0:
		return "it began during the measurement";
	case ESRCH:
		return "it ended before the measurement";
	case EMFILE:
		return "its threads need more descriptors than 'ulimit -Hn' allows";
	case EACCES:
	case EPERM:
		return "it takes root to measure this process";
	default:
		return strerror(guest->error);
	}
}

/* Rounding must not hide that there was a loss, or that PEBS worked at times. */
static void print_share(double part)
{
	if (part > 0 && part < SHARE_STEP)
		printf("%*s", SHARE_WIDTH, "<0.1%");
	else if (part < 1 && part > 1 - SHARE_STEP)
		printf("%*s", SHARE_WIDTH, ">99.9%");
	else
		printf("%*.1f%%", SHARE_WIDTH - 1, 100 * part);
}

/* Returns the explanations that it named. */
static unsigned long print_loss(const struct guest_watch *watch, const struct guest *guest,
				size_t loss)
{
	unsigned long named = explain(watch, guest, loss);

	printf("%*s", PID_WIDTH + VCPUS_WIDTH, "");
	print_share(share(watch, guest, loss));
	for (unsigned long left = named; left;) {
		fputs(left == named ? "    lost to " : " and ", stdout);
		fputs(take_explanation(&left)->label, stdout);
	}
	putchar('\n');
	return named;
}

/* Likewise. */
static unsigned long print_guest(const struct guest_watch *watch, const struct guest *guest)
{
	unsigned long named = 0;

	printf("%*d%*u", PID_WIDTH, guest->process.pid, VCPUS_WIDTH, guest->process.vcpus);
	if (!guest_is_measured(guest))
		printf("%*s", SHARE_WIDTH, "not measured");
	else if (!wanted_ns(watch, guest))
		printf("%*s", SHARE_WIDTH, "not used");
	else
		print_share(share(watch, guest, GUEST_ACTIVE_NS));
	text_line(stdout, "  %s%s", guest->name, guest->ended ? " (ended)" : "");

	if (!guest_is_measured(guest)) {
		printf("%*s    %s\n", PID_WIDTH + VCPUS_WIDTH + SHARE_WIDTH, "",
		       why_unmeasured(guest));
		return 0;
	}
	for (size_t i = GUEST_FIRST_LOSS; i < watch->events.count; i++)
		if (guest->meter.counts[i])
			named |= print_loss(watch, guest, i);
	return named;
}

/* In the form that perf's -C and taskset take. */
static void print_cpus(const int *cpu)
{
	if (!cpu || *cpu < 0)
		return;
	printf("    VMs lost PEBS this way on CPU%s ", cpu[1] < 0 ? "" : "s");
	while (*cpu >= 0) {
		int first = *cpu;

		while (cpu[1] == *cpu + 1)
			cpu++;
		printf("%d", first);
		if (*cpu != first)
			printf("-%d", *cpu);
		fputs(*++cpu < 0 ? ".\n" : ",", stdout);
	}
}

static void print_remedy(const struct guest_watch *watch, const struct guest_explanation *row)
{
	advice_print(stdout, &row->advice);
	for (size_t i = GUEST_FIRST_LOSS; row->needs_cpus && i < watch->events.count; i++)
		if (!strcmp(watch->events.event[i].cause, row->cause))
			print_cpus(watch->cpus[i].numbers);
}

/* Each remedy is given once, however many VMs need it. */
void guests_print_text(const struct guest_watch *watch)
{
	unsigned long named = 0;

	printf("Guest PEBS in %.3f s\n\n", watch->elapsed_ns / NS_PER_S);
	if (watch->guests)
		printf("%*s%*s%*s  Name\n", PID_WIDTH, "PID", VCPUS_WIDTH, "vCPUs",
		       SHARE_WIDTH, "PEBS worked");
	else
		puts("No VM was found.");
	for (const struct guest *guest = watch->guests; guest; guest = guest->next)
		named |= print_guest(watch, guest);

	if (named)
		putchar('\n');
	while (named)
		print_remedy(watch, take_explanation(&named));
	if (!watch->complete)
		puts("\nSome processes could not be inspected.  Run as root to see every VM.");
}

static void write_cpus(struct json *json, const int *cpu)
{
	if (!cpu) {
		json_null(json, "cpus");
		return;
	}
	json_begin_array(json, "cpus");
	for (; *cpu >= 0; cpu++)
		json_uint(json, NULL, *cpu);
	json_end_array(json);
}

static void write_loss(struct json *json, const struct guest_watch *watch,
		       const struct guest *guest, size_t loss)
{
	json_begin_object(json, NULL);
	json_string(json, "cause", watch->events.event[loss].cause);
	json_uint(json, "ns", guest->meter.counts[loss]);
	json_double(json, "share", share(watch, guest, loss));
	write_cpus(json, watch->cpus[loss].numbers);
	json_begin_array(json, "advice");
	for (unsigned long left = explain(watch, guest, loss); left;)
		advice_write_one(json, &take_explanation(&left)->advice);
	json_end_array(json);
	json_end_object(json);
}

static void write_pebs(struct json *json, const struct guest_watch *watch,
		       const struct guest *guest)
{
	json_begin_object(json, "pebs");
	json_uint(json, "wanted_ns", wanted_ns(watch, guest));
	json_uint(json, "active_ns", guest->meter.counts[GUEST_ACTIVE_NS]);
	json_double(json, "active_share", share(watch, guest, GUEST_ACTIVE_NS));
	json_begin_array(json, "losses");
	for (size_t i = GUEST_FIRST_LOSS; i < watch->events.count; i++)
		if (guest->meter.counts[i])
			write_loss(json, watch, guest, i);
	json_end_array(json);
	json_end_object(json);
}

static void write_guest(struct json *json, const struct guest_watch *watch,
			const struct guest *guest)
{
	bool measured = guest_is_measured(guest);
	bool used = measured && wanted_ns(watch, guest);

	json_begin_object(json, NULL);
	json_uint(json, "pid", guest->process.pid);
	json_string(json, "name", guest->name);
	json_uint(json, "vcpus", guest->process.vcpus);
	json_bool(json, "ended", guest->ended);
	json_string(json, "state", used ? "used" : measured ? "not_used" : "not_measured");
	json_string(json, "reason", measured ? NULL : why_unmeasured(guest));
	if (used)
		write_pebs(json, watch, guest);
	else
		json_null(json, "pebs");
	json_end_object(json);
}

void guests_write_json(const struct guest_watch *watch)
{
	struct json json = begin_json_report();

	json_uint(&json, "elapsed_ns", watch->elapsed_ns);
	json_bool(&json, "complete", watch->complete);
	json_begin_array(&json, "vms");
	for (const struct guest *guest = watch->guests; guest; guest = guest->next)
		write_guest(&json, watch, guest);
	json_end_array(&json);
	json_end_object(&json);
}
