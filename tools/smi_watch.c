// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "feature.h"
#include "smi_watch.h"
#include "text.h"
#include "util.h"

#define PMU		"smm"
#define TRACEPOINT	"pmuext/smi"

static const char *const counter_names[SMI_COUNTERS] = {
	[SMI_COUNT] = "smi_count",
	[SMI_INVALID_WINDOWS] = "invalid_windows",
	[SMI_NS] = "smm_ns",
};

/* What is opened on each CPU. */
struct plan {
	struct perf_event_attr counters[SMI_COUNTERS];
	struct perf_event_attr records;
	/* Why no CPU can be timed, or NULL. */
	const char *untimed;
	bool counts_need_counter;
};

static const char *after_colon(const char *text)
{
	const char *colon = strstr(text, ": ");

	return colon ? colon + strlen(": ") : text;
}

/* Of the errors that the module gives, it keeps the last one's reason. */
static const char *explain_refusal(enum smi_counter counter)
{
	int error = errno;
	const char *name = counter_names[counter];
	const char *rejection = NULL;

	if (error == EOPNOTSUPP || error == EBUSY || error == EACCES)
		rejection = sysfs_read(SMI_SYSFS, "last_rejection");
	if (rejection && !strncmp(rejection, name, strlen(name)))
		return after_colon(rejection);
	return strerror(error);
}

static const char *plan_durations(struct smi_watch *watch, struct plan *plan,
				  const struct feature *feature)
{
	const char *durations = feature_attribute(feature, "durations");

	if (durations && strcmp(durations, "available"))
		return after_colon(durations);
	if (pmu_event_parse(&plan->counters[SMI_NS], PMU, counter_names[SMI_NS]))
		return xasprintf("cannot find " PMU "/%s/: %m", counter_names[SMI_NS]);
	if (tracepoint_attr(&plan->records, TRACEPOINT) ||
	    tracepoint_find_field(&watch->count, TRACEPOINT, "count") ||
	    tracepoint_find_field(&watch->duration_ns, TRACEPOINT, "duration_ns") ||
	    tracepoint_find_field(&watch->error_ns, TRACEPOINT, "error_ns") ||
	    tracepoint_find_field(&watch->fault, TRACEPOINT, "fault"))
		return xasprintf("cannot read " TRACEPOINT " in tracefs, at " TRACEFS ": %m");
	return NULL;
}

static void make_plan(struct smi_watch *watch, struct plan *plan)
{
	const struct feature *feature = feature_require("freeze_smi");

	for (int i = SMI_COUNT; i <= SMI_INVALID_WINDOWS; i++)
		if (pmu_event_parse(&plan->counters[i], PMU, counter_names[i]))
			err(EXIT_FAILURE, "cannot find " PMU "/%s/", counter_names[i]);
	plan->untimed = plan_durations(watch, plan, feature);
	plan->counts_need_counter = !__builtin_cpu_is("intel");
}

static bool open_counter(struct smi_cpu *cpu, const struct plan *plan,
			 enum smi_counter counter)
{
	cpu->counters[counter] = pmu_event_open(&plan->counters[counter], ANY_TASK,
						cpu->number);
	return cpu->counters[counter] >= 0;
}

static void close_counters_from(struct smi_cpu *cpu, enum smi_counter first)
{
	for (int i = first; i < SMI_COUNTERS; i++) {
		if (cpu->counters[i] >= 0)
			close(cpu->counters[i]);
		cpu->counters[i] = -1;
	}
}

/* Returns NULL, or why not. */
static const char *open_durations(struct smi_cpu *cpu, const struct plan *plan)
{
	for (int i = SMI_INVALID_WINDOWS; i < SMI_COUNTERS; i++)
		if (!open_counter(cpu, plan, i))
			return explain_refusal(i);
	if (tracepoint_open(&cpu->records, &plan->records, cpu->number))
		return xasprintf("cannot record " TRACEPOINT ": %m");
	return NULL;
}

static __noreturn void fail_to_count(int cpu)
{
	if (errno == EACCES || errno == EPERM)
		errx(EXIT_FAILURE, "watching whole CPUs needs root or CAP_PERFMON");
	text_fail("cannot count SMIs on CPU %d: %s", cpu, explain_refusal(SMI_COUNT));
}

static struct smi_cpu *open_cpu(int number, const struct plan *plan)
{
	struct smi_cpu *cpu = xreallocarray(NULL, 1, sizeof(*cpu));

	*cpu = (struct smi_cpu){ .number = number };
	for (int i = 0; i < SMI_COUNTERS; i++)
		cpu->counters[i] = -1;

	if (!open_counter(cpu, plan, SMI_COUNT)) {
		if (errno != ENODEV)
			fail_to_count(number);
		cpu->state = SMI_CPU_OFFLINE;
		return cpu;
	}
	cpu->untimed = plan->untimed ?: open_durations(cpu, plan);
	if (!cpu->untimed)
		return cpu;

	close_counters_from(cpu, SMI_INVALID_WINDOWS);
	/* On AMD the count itself needs a counter, and this tells if it had none. */
	if (plan->counts_need_counter && !open_counter(cpu, plan, SMI_INVALID_WINDOWS))
		fail_to_count(number);
	return cpu;
}

static void open_cpus(struct smi_watch *watch, const struct plan *plan)
{
	const char *present = sysfs_read(CPU_SYSFS, "present");
	const int *number = present ? sysfs_parse_ranges(present) : NULL;
	struct smi_cpu **tail = &watch->cpus;
	struct rlimit files;

	if (!number)
		err(EXIT_FAILURE, "cannot read " CPU_SYSFS "/present");

	/* A large machine outgrows the soft limit, which the command must still get. */
	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	for (; *number >= 0; number++) {
		*tail = open_cpu(*number, plan);
		tail = &(*tail)->next;
	}
	setrlimit(RLIMIT_NOFILE, &files);
}

void smi_watch_start(struct smi_watch *watch)
{
	struct plan plan;

	make_plan(watch, &plan);
	open_cpus(watch, &plan);
	for (struct smi_cpu *cpu = watch->cpus; cpu; cpu = cpu->next) {
		for (int i = 0; i < SMI_COUNTERS; i++)
			if (cpu->counters[i] >= 0)
				pmu_event_enable(cpu->counters[i]);
		if (smi_cpu_is_timed(cpu))
			pmu_event_enable(cpu->records.fd);
	}
}

static void collect(const struct smi_watch *watch, struct smi_cpu *cpu)
{
	const void *record;

	while ((record = tracepoint_next(&cpu->records)))
		smi_tally_add(&cpu->tally, &(struct smi_window){
			.count = tracepoint_value(record, &watch->count),
			.duration_ns = tracepoint_value(record, &watch->duration_ns),
			.error_ns = tracepoint_value(record, &watch->error_ns),
			.fault = tracepoint_value(record, &watch->fault),
		});
}

void smi_watch_collect(struct smi_watch *watch)
{
	for (struct smi_cpu *cpu = watch->cpus; cpu; cpu = cpu->next)
		if (smi_cpu_is_timed(cpu))
			collect(watch, cpu);
}

static struct pmu_count read_event(int fd)
{
	return fd >= 0 ? pmu_event_count(fd) : (struct pmu_count){};
}

static struct pmu_count stop_event(int fd)
{
	if (fd >= 0)
		pmu_event_disable(fd);
	return read_event(fd);
}

static void stop_cpu(const struct smi_watch *watch, struct smi_cpu *cpu)
{
	uint64_t earlier_ns = read_event(cpu->counters[SMI_COUNT]).running_ns;
	struct smi_tally *tally = &cpu->tally;
	struct pmu_count count;

	if (smi_cpu_is_timed(cpu)) {
		/* This ends the current window, and so brings its record. */
		read_event(cpu->counters[SMI_NS]);
		tally->lost_records = stop_event(cpu->records.fd).lost;
		collect(watch, cpu);
	}
	tally->total_ns = stop_event(cpu->counters[SMI_NS]).value;
	tally->invalid_windows = stop_event(cpu->counters[SMI_INVALID_WINDOWS]).value;
	count = stop_event(cpu->counters[SMI_COUNT]);
	tally->count = count.value;
	cpu->watched_ns = count.running_ns;

	/* perf ends a CPU's events for good when it goes, and their clocks with them. */
	if (count.running_ns == earlier_ns)
		cpu->state = SMI_CPU_WENT_OFFLINE;
}

void smi_watch_stop(struct smi_watch *watch)
{
	struct smi_cpu *cpu;

	for (cpu = watch->cpus; cpu; cpu = cpu->next)
		if (cpu->state != SMI_CPU_OFFLINE)
			stop_cpu(watch, cpu);
	/* Closing is slow, and would have made the later CPUs' time longer. */
	for (cpu = watch->cpus; cpu; cpu = cpu->next) {
		if (smi_cpu_is_timed(cpu))
			tracepoint_close(&cpu->records);
		close_counters_from(cpu, SMI_COUNT);
	}
}
