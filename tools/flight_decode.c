// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "flight_decode.h"
#include "flight_report.h"
#include "text.h"

static void read_log(struct flight_log *log, const char *path)
{
	FILE *in = path ? fopen(path, "re") : stdin;

	if (!path && isatty(STDIN_FILENO))
		text_say("reading the log from the terminal, until Ctrl-D");
	if (!in || !flight_log_read(log, in))
		text_fail("cannot read '%s': %m", path ?: "standard input");

	if (log->damaged)
		text_say("skipped %zu line%s of the recorder, cut short, wrapped or altered",
			 log->damaged, plural(log->damaged));
	if (log->foreign)
		text_say("skipped %zu line%s in another format, for a newer pmuext",
			 log->foreign, plural(log->foreign));
	if (!log->dumps)
		text_fail("the log has no dump of the flight recorder, whose lines hold 'pmuext-flight v1'");
}

static const char *place_dump(struct flight_report *report, const struct flight_image *image)
{
	const struct flight_dump *dump = report->dump;
	const char *mismatch;

	if (!dump->nr_traces || !dump->release)
		return xasprintf("the log has none of its three '%s' lines",
				 dump->release ? "fault" : "kernel");

	mismatch = flight_map_init(&report->map, image, dump);
	if (!mismatch)
		return NULL;
	return xasprintf("it is from Linux %s, build ID %s, but %s.  Name that kernel's files with --kernel.",
			 dump->release, *dump->build_id ? dump->build_id : "unknown", mismatch);
}

static struct flight_report decode_dump(const struct flight_dump *dump,
					const struct flight_image *image)
{
	struct flight_report report = { .dump = dump };

	report.error = place_dump(&report, image);
	if (report.error) {
		text_say("cannot decode dump %08" PRIx32 ": %s", dump->id, report.error);
		return report;
	}

	report.flows = xcalloc(dump->nr_traces, sizeof(*report.flows));
	for (size_t i = 0; i < dump->nr_traces; i++)
		report.flows[i] = flight_walk(&report.map, flight_ipt_packets(&dump->traces[i]),
					      i ? NULL : dump);
	return report;
}

static void write_json(const struct flight_log *log, const struct flight_report *reports,
		       size_t count)
{
	struct json json = begin_json_report();

	json_uint(&json, "skipped_lines", log->damaged + log->foreign);
	json_begin_array(&json, "dumps");
	for (size_t i = 0; i < count; i++)
		flight_write_report(&json, &reports[i]);
	json_end_array(&json);
	json_end_object(&json);
}

static void print_text(const struct flight_report *reports, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (i)
			putchar('\n');
		flight_print_report(&reports[i]);
	}
}

int flight_decode(const struct flight_request *request)
{
	struct flight_report *reports = NULL;
	struct flight_image image;
	struct flight_log log;
	bool failed = false;
	size_t count = 0;

	flight_ipt_load();
	read_log(&log, request->log);
	flight_image_open(&image, request->kernel, request->symbols);

	for (const struct flight_dump *dump = log.dumps; dump; dump = dump->next) {
		APPEND(reports, count, decode_dump(dump, &image));
		failed |= reports[count - 1].error != NULL;
	}
	if (request->json)
		write_json(&log, reports, count);
	else
		print_text(reports, count);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
