// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "command.h"
#include "json.h"
#include "smi_report.h"
#include "text.h"

#define NS_PER_US	1000
#define COLUMN_WIDTH	14

static const char full_bar[] = "########################################";

static const char *const state_names[] = {
	[SMI_CPU_ONLINE] = "online",
	[SMI_CPU_WENT_OFFLINE] = "went_offline",
	[SMI_CPU_OFFLINE] = "offline",
};

static const struct {
	const char *name, *meaning;
} faults[SMI_FAULTS] = {
	[SMI_FAULT_UNSUPPORTED] = { "unsupported", "the CPU cannot time them" },
	[SMI_FAULT_NOT_FROZEN] = { "not_frozen", "the freeze bit was clear" },
	[SMI_FAULT_NO_COUNTER] = { "no_counter", "another event had the counters" },
	[SMI_FAULT_TORN] = { "torn", "the counters could not be read together" },
	[SMI_FAULT_NO_GAP] = { "no_gap", "the counters did not visibly stop" },
	[SMI_FAULT_OTHER] = { "other", "for a reason that is newer than this command" },
};

static uint64_t elapsed_ns(const struct smi_cpu *cpu)
{
	uint64_t longest = 0;

	for (; cpu; cpu = cpu->next)
		longest = MAX(longest, cpu->watched_ns);
	return longest;
}

/* Untimed, a CPU has invalid windows only if the count lacked its counter. */
static bool count_is_complete(const struct smi_cpu *cpu)
{
	return smi_cpu_is_timed(cpu) || !cpu->tally.invalid_windows;
}

/* The buckets from the first that is in use to the last; none if @end is 0. */
static void find_span(const struct smi_tally *tally, unsigned int *first,
		      unsigned int *end)
{
	for (*end = SMI_BUCKETS; *end && !tally->buckets[*end - 1]; --*end)
		;
	for (*first = 0; *first < *end && !tally->buckets[*first]; ++*first)
		;
}

static void print_cell(const char *text)
{
	printf(" %*s", COLUMN_WIDTH, text);
}

static void print_time(uint64_t ns, bool complete)
{
	print_cell(xasprintf("%s%.1f", complete ? "" : ">=", (double)ns / NS_PER_US));
}

static void print_row(const struct smi_cpu *cpu)
{
	const struct smi_tally *tally = &cpu->tally;

	printf("%4d", cpu->number);
	if (cpu->state == SMI_CPU_OFFLINE)
		print_cell("offline");
	else
		print_cell(xasprintf("%s%" PRIu64, count_is_complete(cpu) ? "" : ">=",
				     tally->count));
	if (smi_cpu_is_timed(cpu)) {
		print_time(tally->total_ns, smi_total_is_complete(tally));
		print_time(tally->error_ns, !smi_tally_unrecorded(tally));
		print_time(tally->longest_ns, smi_longest_is_complete(tally));
	}
	putchar('\n');
}

static void print_table(const struct smi_cpu *cpus)
{
	const struct smi_cpu *cpu = cpus;

	while (cpu && !smi_cpu_is_timed(cpu))
		cpu = cpu->next;
	printf("SMIs in %.3f s\n\n CPU", elapsed_ns(cpus) / NS_PER_S);
	print_cell("Count");
	if (cpu) {
		print_cell("Total (us)");
		print_cell("Error (us)");
		print_cell("Longest (us)");
	}
	putchar('\n');
	for (cpu = cpus; cpu; cpu = cpu->next)
		print_row(cpu);
}

static void print_histogram(const struct smi_tally *tally)
{
	const size_t width = strlen(full_bar);
	unsigned int first, end;
	uint64_t tallest = 0;

	find_span(tally, &first, &end);
	for (unsigned int i = first; i < end; i++)
		tallest = MAX(tallest, tally->buckets[i]);
	for (unsigned int i = first; i < end; i++) {
		uint64_t count = tally->buckets[i];

		printf("  %7" PRIu64 " - %7" PRIu64 " us %8" PRIu64 "%s%.*s\n",
		       smi_bucket_start_us(i), smi_bucket_start_us(i + 1), count,
		       count ? "  " : "", (int)howmany(count * width, tallest), full_bar);
	}
}

/* Every SMI that the histogram lacks is accounted for here. */
static void print_omissions(const struct smi_tally *tally)
{
	uint64_t unrecorded = smi_tally_unrecorded(tally);

	if (tally->merged)
		printf("  %" PRIu64 " SMIs came too close to time singly: %.1f us in all, in %"
		       PRIu64 " window%s.\n", tally->merged,
		       (double)tally->merged_ns / NS_PER_US, tally->merged_windows,
		       plural(tally->merged_windows));
	for (int i = SMI_FAULT_NONE + 1; i < SMI_FAULTS; i++)
		if (tally->unmeasured[i])
			printf("  %" PRIu64 " SMI%s could not be timed: %s.\n",
			       tally->unmeasured[i], plural(tally->unmeasured[i]),
			       faults[i].meaning);
	if (unrecorded && tally->lost_records)
		printf("  %" PRIu64 " SMI%s left no record: the buffer was full.\n",
		       unrecorded, plural(unrecorded));
	else if (unrecorded)
		printf("  %" PRIu64 " SMI%s left no record, at the very start or end.\n",
		       unrecorded, plural(unrecorded));
}

static void print_details(const struct smi_cpu *cpu)
{
	const struct smi_tally *tally = &cpu->tally;
	bool timed = smi_cpu_is_timed(cpu);

	if (!(timed && tally->count) && !tally->invalid_windows &&
	    cpu->state != SMI_CPU_WENT_OFFLINE)
		return;
	printf("\nCPU %d\n", cpu->number);
	if (timed) {
		print_histogram(tally);
		print_omissions(tally);
	}
	if (tally->invalid_windows)
		printf("  In %" PRIu64 " invalid window%s, no SMI could be %s.\n",
		       tally->invalid_windows, plural(tally->invalid_windows),
		       timed ? "timed" : "counted");
	if (cpu->state == SMI_CPU_WENT_OFFLINE)
		printf("  It went offline after %.3f s, and was not watched from then on.\n",
		       cpu->watched_ns / NS_PER_S);
}

/* One reason usually holds for all CPUs, and is then given once. */
static void print_why_untimed(const struct smi_cpu *cpu)
{
	const char *said = NULL;

	for (; cpu; cpu = cpu->next) {
		if (!cpu->untimed || (said && !strcmp(said, cpu->untimed)))
			continue;
		fputs(said ? "No durations: " : "\nNo durations: ", stdout);
		text_print(stdout, cpu->untimed);
		putchar('\n');
		said = cpu->untimed;
	}
}

void smi_print_text(const struct smi_cpu *cpus)
{
	print_table(cpus);
	for (const struct smi_cpu *cpu = cpus; cpu; cpu = cpu->next)
		print_details(cpu);
	print_why_untimed(cpus);
}

static void write_histogram(struct json *json, const struct smi_tally *tally)
{
	unsigned int first, end;

	find_span(tally, &first, &end);
	json_begin_array(json, "histogram");
	for (unsigned int i = first; i < end; i++) {
		json_begin_object(json, NULL);
		json_uint(json, "from_ns", smi_bucket_start_us(i) * NS_PER_US);
		json_uint(json, "to_ns", smi_bucket_start_us(i + 1) * NS_PER_US);
		json_uint(json, "count", tally->buckets[i]);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_omissions(struct json *json, const struct smi_tally *tally)
{
	json_begin_object(json, "merged");
	json_uint(json, "count", tally->merged);
	json_uint(json, "windows", tally->merged_windows);
	json_uint(json, "total_ns", tally->merged_ns);
	json_end_object(json);

	json_begin_object(json, "unmeasured");
	for (int i = SMI_FAULT_NONE + 1; i < SMI_FAULTS; i++)
		if (tally->unmeasured[i])
			json_uint(json, faults[i].name, tally->unmeasured[i]);
	json_end_object(json);

	json_uint(json, "unrecorded", smi_tally_unrecorded(tally));
	json_uint(json, "lost_records", tally->lost_records);
}

static void write_durations(struct json *json, const struct smi_tally *tally)
{
	json_begin_object(json, "durations");
	json_uint(json, "total_ns", tally->total_ns);
	json_bool(json, "total_complete", smi_total_is_complete(tally));
	json_uint(json, "error_ns", tally->error_ns);
	json_uint(json, "longest_ns", tally->longest_ns);
	json_bool(json, "longest_complete", smi_longest_is_complete(tally));
	write_histogram(json, tally);
	write_omissions(json, tally);
	json_end_object(json);
}

static void write_cpu(struct json *json, const struct smi_cpu *cpu)
{
	json_begin_object(json, NULL);
	json_uint(json, "cpu", cpu->number);
	json_string(json, "state", state_names[cpu->state]);
	if (cpu->state != SMI_CPU_OFFLINE) {
		json_uint(json, "watched_ns", cpu->watched_ns);
		json_uint(json, "count", cpu->tally.count);
		json_bool(json, "count_complete", count_is_complete(cpu));
		json_uint(json, "invalid_windows", cpu->tally.invalid_windows);
		json_string(json, "reason", cpu->untimed);
		if (cpu->untimed)
			json_null(json, "durations");
		else
			write_durations(json, &cpu->tally);
	}
	json_end_object(json);
}

void smi_write_json(const struct smi_cpu *cpus)
{
	struct json json = begin_json_report();

	json_uint(&json, "elapsed_ns", elapsed_ns(cpus));
	json_begin_array(&json, "cpus");
	for (const struct smi_cpu *cpu = cpus; cpu; cpu = cpu->next)
		write_cpu(&json, cpu);
	json_end_array(&json);
	json_end_object(&json);
}
