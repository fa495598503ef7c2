// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "flight_report.h"
#include "text.h"

#define MAX_INDENT	40

static const struct {
	const char *name;
	/* For a step with no address. */
	const char *text;
} step_kinds[] = {
	[STEP_CALL] = { "call", NULL },
	[STEP_RETURN] = { "return", NULL },
	[STEP_JUMP] = { "jump", NULL },
	[STEP_INTERRUPT] = { "interrupt", NULL },
	[STEP_BEGIN] = { "begin", NULL },
	[STEP_GAP] = { "gap", NULL },
	[STEP_FAULT] = { "fault", NULL },
	[STEP_USER] = { "user", "(to user space)" },
	[STEP_GUEST] = { "guest", "(in a guest)" },
	[STEP_STOP] = { "stop", "(tracing stops)" },
	[STEP_LOST] = { "lost", NULL },
};

static bool has_address(const struct flight_step *step)
{
	return step->kind <= STEP_FAULT;
}

static size_t count_gaps(const struct flight_flow *flow)
{
	size_t gaps = 0;

	for (size_t i = 0; i < flow->nr_steps; i++)
		gaps += flow->steps[i].kind == STEP_GAP;
	return gaps;
}

static const struct flight_step *fault_step(const struct flight_report *report)
{
	const struct flight_flow *flow = report->flows;

	return flow && flow->nr_steps && flow->steps[flow->nr_steps - 1].kind == STEP_FAULT ?
	       &flow->steps[flow->nr_steps - 1] : NULL;
}

/* The addresses of the calls that were open at the fault, as far back as they were seen. */
static size_t list_open_calls(const struct flight_report *report, uint64_t **calls)
{
	const struct flight_step *fault = fault_step(report);
	const struct flight_frame *frame = fault ? fault->frame : NULL;
	size_t count = 0;

	*calls = NULL;
	for (; frame; frame = frame->return_address ? frame->caller : NULL)
		APPEND(*calls, count, frame->address);
	return count;
}

static bool enters(const struct flight_report *report, const struct flight_region *region)
{
	for (size_t trace = 0; trace < report->dump->nr_traces; trace++) {
		const struct flight_flow *flow = &report->flows[trace];

		for (size_t i = 0; i < flow->nr_steps; i++) {
			if (has_address(&flow->steps[i]) &&
			    flow->steps[i].to - region->traced < region->size)
				return true;
		}
	}
	return false;
}

static uint64_t fault_address(const struct flight_dump *dump)
{
	return dump->has_ip ? dump->ip : dump->hook;
}

static const char *place_name(const struct flight_map *map, uint64_t address, bool with_offset)
{
	struct flight_location location = flight_map_locate(map, address);
	const char *module = location.region ? location.region->module : NULL;
	const char *name;

	if (!location.function)
		return module ? xasprintf("[%s]+%#" PRIx64, module, location.offset) :
				xasprintf("0x%" PRIx64, address);
	name = location.function->name;
	if (with_offset && location.offset)
		name = xasprintf("%s+%#" PRIx64, name, location.offset);
	return module ? xasprintf("%s [%s]", name, module) : name;
}

static const char *range_names(const struct flight_range *range)
{
	const char *list = NULL;

	for (; range; range = range->next)
		list = list_append(list, range->first == range->last ?
				   xasprintf("%zu", range->first) :
				   xasprintf("%zu-%zu", range->first, range->last));
	return list;
}

static void print_missing_lines(const struct flight_dump *dump)
{
	bool head = !dump->lines[0], tail = !dump->lines[dump->nr_lines - 1];

	if (dump->missing)
		printf("Missing: lines %s of %zu%s\n", range_names(dump->missing), dump->nr_lines,
		       head && tail ? "; the log is cut off at both ends" :
		       head ? "; the log is cut off at its start" :
		       tail ? "; the log is cut off at its end" : "");
}

static void print_missing(const struct flight_dump *dump)
{
	print_missing_lines(dump);
	for (size_t i = 0; i < dump->nr_traces; i++) {
		const struct flight_trace *trace = &dump->traces[i];

		if (trace->missing)
			printf("Missing: bytes %s of the %zu from CPU %u\n",
			       range_names(trace->missing), trace->size, trace->cpu);
	}
	if (dump->nr_modules < dump->modules_listed)
		printf("Missing: the places of %zu of %u modules\n",
		       dump->modules_listed - dump->nr_modules, dump->modules_listed);
	if (dump->modules_listed < dump->modules_loaded)
		printf("The dump had no room for the places of %u modules.\n",
		       dump->modules_loaded - dump->modules_listed);
}

static void print_step(const struct flight_map *map, const struct flight_step *step)
{
	unsigned int depth = step->frame ? step->frame->depth : 0;

	printf("  %-10s%*s", step_kinds[step->kind].name,
	       2 * (depth < MAX_INDENT ? depth : MAX_INDENT), "");
	text_print(stdout, has_address(step) ? place_name(map, step->to, true) :
					       step->why ?: step_kinds[step->kind].text);
	putchar('\n');
}

static void print_flow(const struct flight_report *report, size_t index)
{
	const struct flight_trace *trace = &report->dump->traces[index];
	const struct flight_flow *flow = &report->flows[index];
	size_t gaps = count_gaps(flow);

	printf("\nCPU %u%s: %zu bytes of trace, %zu gap%s\n", trace->cpu,
	       index ? "" : ", which faulted", trace->size, gaps, plural(gaps));
	for (size_t i = 0; i < flow->nr_steps; i++)
		print_step(&report->map, &flow->steps[i]);
}

static void print_fault(const struct flight_report *report)
{
	const struct flight_dump *dump = report->dump;
	uint64_t *calls;
	size_t count = list_open_calls(report, &calls);

	if (!count) {
		text_line(stdout, "The trace does not reach the %s, in %s.", dump->cause,
			  place_name(&report->map, fault_address(dump), true));
		return;
	}
	text_line(stdout, "The calls that led to the %s:", dump->cause);
	while (count--)
		text_line(stdout, "  %s", place_name(&report->map, calls[count], false));
}

/* All that matters most comes last, where a terminal leaves it in sight. */
void flight_print_report(const struct flight_report *report)
{
	const struct flight_dump *dump = report->dump;

	if (report->error) {
		printf("Dump %08" PRIx32 ": not decoded\n", dump->id);
		print_missing(dump);
		return;
	}

	text_line(stdout, "Dump %08" PRIx32 ": %s on CPU %u of Linux %s, with %zu of %u CPUs",
		  dump->id, dump->cause, dump->cpu, dump->release, dump->nr_traces,
		  dump->nr_online);
	for (size_t i = dump->nr_traces; i--; )
		print_flow(report, i);

	putchar('\n');
	print_missing(dump);
	for (size_t i = 0; i < report->map.nr_regions; i++) {
		const struct flight_region *region = &report->map.regions[i];

		if (region->absent && enters(report, region))
			text_line(stdout, "Not decoded: [%s], since %s", region->module,
				  region->absent);
	}
	print_fault(report);
}

/* As a string, since many readers of JSON hold no number this large. */
static void write_address(struct json *json, const char *key, uint64_t address)
{
	char text[sizeof("0123456789abcdef")];

	sprintf(text, "%" PRIx64, address);
	json_string(json, key, text);
}

static void write_place(struct json *json, const struct flight_map *map, uint64_t address)
{
	struct flight_location location = flight_map_locate(map, address);

	write_address(json, "address", address);
	json_string(json, "function", location.function ? location.function->name : NULL);
	json_string(json, "module", location.region ? location.region->module : NULL);
	json_uint(json, "offset", location.offset);
}

static void write_ranges(struct json *json, const char *key, const struct flight_range *range)
{
	json_begin_array(json, key);
	for (; range; range = range->next) {
		json_begin_array(json, NULL);
		json_uint(json, NULL, range->first);
		json_uint(json, NULL, range->last);
		json_end_array(json);
	}
	json_end_array(json);
}

static void write_step(struct json *json, const struct flight_map *map,
		       const struct flight_step *step)
{
	json_begin_object(json, NULL);
	json_string(json, "kind", step_kinds[step->kind].name);
	if (step->kind <= STEP_INTERRUPT)
		write_address(json, "from", step->from);
	if (has_address(step)) {
		write_place(json, map, step->to);
		json_uint(json, "depth", step->frame->depth);
	}
	if (step->why)
		json_string(json, "reason", step->why);
	json_end_object(json);
}

static void write_trace(struct json *json, const struct flight_report *report, size_t index)
{
	const struct flight_trace *trace = &report->dump->traces[index];
	struct flight_flow flow = report->flows ? report->flows[index] : (struct flight_flow){};

	json_begin_object(json, NULL);
	json_uint(json, "cpu", trace->cpu);
	json_uint(json, "bytes", trace->size);
	write_ranges(json, "missing_bytes", trace->missing);
	json_uint(json, "gaps", count_gaps(&flow));
	json_begin_array(json, "steps");
	for (size_t i = 0; i < flow.nr_steps; i++)
		write_step(json, &report->map, &flow.steps[i]);
	json_end_array(json);
	json_end_object(json);
}

static void write_modules(struct json *json, const struct flight_report *report)
{
	const struct flight_dump *dump = report->dump;

	json_uint(json, "missing_modules", dump->modules_loaded > dump->nr_modules ?
					   dump->modules_loaded - dump->nr_modules : 0);
	json_begin_object(json, "undecoded_modules");
	for (size_t i = 0; !report->error && i < report->map.nr_regions; i++) {
		const struct flight_region *region = &report->map.regions[i];

		if (region->absent && enters(report, region))
			json_string(json, region->module, region->absent);
	}
	json_end_object(json);
}

static void write_open_calls(struct json *json, const struct flight_report *report)
{
	uint64_t *calls;
	size_t count = list_open_calls(report, &calls);

	json_begin_array(json, "calls");
	while (count--)
		json_string(json, NULL, place_name(&report->map, calls[count], false));
	json_end_array(json);
}

void flight_write_report(struct json *json, const struct flight_report *report)
{
	const struct flight_dump *dump = report->dump;

	json_begin_object(json, NULL);
	json_string(json, "id", xasprintf("%08" PRIx32, dump->id));
	json_string(json, "error", report->error);
	json_string(json, "cause", dump->cause);
	json_string(json, "release", dump->release);
	json_string(json, "build_id", dump->build_id && *dump->build_id ? dump->build_id : NULL);
	json_uint(json, "lines", dump->nr_lines);
	write_ranges(json, "missing_lines", dump->missing);
	write_modules(json, report);
	json_begin_array(json, "traces");
	for (size_t i = 0; i < dump->nr_traces; i++)
		write_trace(json, report, i);
	json_end_array(json);
	write_open_calls(json, report);
	json_end_object(json);
}
