// SPDX-License-Identifier: GPL-2.0
/*
 * The flight recorder's dumps, gathered from the lines of a log.  A line is found
 * by its first word and its checksum, so what stands around it does not matter.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "flight_log.h"

#define MARKER		"pmuext-flight v"
#define FORMAT_VERSION	1
#define HEX_DIGITS	"0123456789abcdef"
#define CRC_DIGITS	8

/* Far above what the module writes, and low enough that a forged log takes little memory. */
#define MAX_LINES	999
#define MAX_TRACES	16
#define MAX_TRACE_SIZE	(128 << 10)

/* The log gives only the low half of the address of a function or a module. */
#define HIGH_HALF	0xffffffff00000000

/* libc has neither this nor the next. */
static uint32_t crc32_of(const char *text, size_t size)
{
	uint32_t crc = ~0U;

	while (size--) {
		crc ^= (uint8_t)*text++;
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return ~crc;
}

/* In place.  Returns the number of bytes. */
static size_t from_base64(char *text)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	size_t length = strspn(text, digits), size = 0;
	unsigned int bits = 0;

	for (size_t i = 0; i < length; i++) {
		bits = bits << 6 | (strchr(digits, text[i]) - digits);
		if (i % 4)
			text[size++] = bits >> (6 - i % 4 * 2);
	}
	return size;
}

static struct flight_dump *find_dump(struct flight_log *log, uint32_t id, size_t nr_lines)
{
	struct flight_dump **link = &log->dumps;

	while (*link && ((*link)->id != id || (*link)->nr_lines != nr_lines))
		link = &(*link)->next;
	if (!*link) {
		*link = xcalloc(1, sizeof(**link));
		(*link)->id = id;
		(*link)->nr_lines = nr_lines;
		(*link)->lines = xcalloc(nr_lines, sizeof(char *));
	}
	return *link;
}

/* @text follows the marker, and has passed its checksum. */
static void file_line(struct flight_log *log, const char *text)
{
	unsigned int number, total;
	struct flight_dump *dump;
	char *rest;
	int used = 0;
	uint32_t id;

	if (strtoul(text, &rest, 10) != FORMAT_VERSION) {
		log->foreign++;
		return;
	}
	if (sscanf(rest, " %8" SCNx32 " %4u/%4u %n", &id, &number, &total, &used) != 3 ||
	    !number || number > total || total > MAX_LINES) {
		log->damaged++;
		return;
	}
	dump = find_dump(log, id, total);
	if (!dump->lines[number - 1])
		dump->lines[number - 1] = xasprintf("%s", rest + used);
}

static bool checks_out(const char *line, const char *star)
{
	uint32_t crc;

	return star && strspn(star + 2, HEX_DIGITS) >= CRC_DIGITS &&
	       sscanf(star + 2, "%8" SCNx32, &crc) == 1 && crc == crc32_of(line, star - line);
}

/* Several lines may have become one, as they do with CR alone for a line's end. */
static void scan_text(struct flight_log *log, char *text)
{
	while ((text = strstr(text, MARKER))) {
		char *star = strstr(text, " *");

		if (checks_out(text, star)) {
			*star = '\0';
			file_line(log, text + strlen(MARKER));
			text = star;
		} else {
			log->damaged++;
		}
		text++;
	}
}

/* A serial line picks up NULs at a reset, and UTF-16 has one after each of our characters. */
static void drop_nuls(char *text, size_t size)
{
	char *to = text;

	for (size_t i = 0; i < size; i++) {
		if (text[i])
			*to++ = text[i];
	}
	*to = '\0';
}

static struct flight_range *find_holes(const bool *present, size_t size, size_t origin)
{
	struct flight_range *list = NULL;

	while (size--) {
		if (present[size])
			continue;
		if (!list || list->first != origin + size + 1) {
			struct flight_range *range = xcalloc(1, sizeof(*range));

			range->last = origin + size;
			range->next = list;
			list = range;
		}
		list->first = origin + size;
	}
	return list;
}

/* Cuts "NAME=VALUE" off the front of *@fields, and returns the name. */
static char *next_field(char **fields, char **value)
{
	char *name = strsep(fields, " ");

	if (name) {
		*value = strchrnul(name, '=');
		if (**value)
			*(*value)++ = '\0';
	}
	return name;
}

static void take_trace_sizes(struct flight_dump *dump, char *list)
{
	struct flight_trace trace = {};
	char *item;

	while ((item = strsep(&list, ",")) && dump->nr_traces < MAX_TRACES) {
		if (sscanf(item, "%u:%zu", &trace.cpu, &trace.size) != 2 ||
		    trace.size > MAX_TRACE_SIZE)
			continue;
		trace.bytes = xcalloc(trace.size + 1, 1);
		APPEND(dump->traces, dump->nr_traces, trace);
	}
}

/* Here and in the next two, a later module may add fields. */
static void take_fault(struct flight_dump *dump, char *fields)
{
	char *name, *value;

	dump->cause = "fault";
	while ((name = next_field(&fields, &value))) {
		if (!strcmp(name, "cause"))
			dump->cause = value;
		else if (!strcmp(name, "cpu"))
			dump->cpu = strtoul(value, NULL, 10);
		else if (!strcmp(name, "online"))
			dump->nr_online = strtoul(value, NULL, 10);
		else if (!strcmp(name, "hook"))
			dump->hook = strtoull(value, NULL, 16);
		else if (!strcmp(name, "ip"))
			dump->has_ip = sscanf(value, "%" SCNx64, &dump->ip) == 1;
		else if (!strcmp(name, "traces"))
			take_trace_sizes(dump, value);
		else if (!strcmp(name, "modules") &&
			 sscanf(value, "%u/%u", &dump->modules_listed, &dump->modules_loaded) != 2)
			dump->modules_listed = 0;
	}
}

static void take_kernel(struct flight_dump *dump, char *fields)
{
	char *name, *value;

	dump->release = "";
	dump->build_id = "";
	while ((name = next_field(&fields, &value))) {
		if (!strcmp(name, "release"))
			dump->release = value;
		else if (!strcmp(name, "build"))
			dump->build_id = value;
		else if (*name == '&')
			APPEND(dump->symbols, dump->nr_symbols, (struct flight_place){
				name + 1, HIGH_HALF | strtoul(value, NULL, 16), 0, 0
			});
	}
}

static void take_modules(struct flight_dump *dump, char *fields)
{
	struct flight_place module;
	char *value;

	while ((module.name = next_field(&fields, &value))) {
		if (sscanf(value, "%8" SCNx64 "+%8" SCNx32 "/%8" SCNx32, &module.address,
			   &module.size, &module.sum) != 3)
			continue;
		module.address |= HIGH_HALF;
		APPEND(dump->modules, dump->nr_modules, module);
	}
}

/* The fields of line @index if it is of that kind, or NULL. */
static char *fields_of(const struct flight_dump *dump, size_t index, const char *kind)
{
	char *line = dump->lines[index];
	size_t length = strlen(kind);

	return line && !strncmp(line, kind, length) && line[length] == ' ' ? line + length + 1 :
									     NULL;
}

static void fill_trace(const struct flight_dump *dump, struct flight_trace *trace)
{
	bool *present = xcalloc(trace->size + 1, sizeof(*present));

	for (size_t i = 0; i < dump->nr_lines; i++) {
		char *fields = fields_of(dump, i, "trace");
		size_t offset, size;
		unsigned int cpu;
		int used;

		if (!fields || sscanf(fields, "%u %zu %n", &cpu, &offset, &used) != 2 ||
		    cpu != trace->cpu || offset > trace->size)
			continue;
		size = from_base64(fields + used);
		if (size > trace->size - offset)
			continue;
		memcpy(trace->bytes + offset, fields + used, size);
		memset(present + offset, true, size);
	}
	trace->missing = find_holes(present, trace->size, 0);
	free(present);
}

static void assemble(struct flight_dump *dump)
{
	bool present[MAX_LINES];

	for (size_t i = 0; i < dump->nr_lines; i++) {
		present[i] = dump->lines[i];
		if (!dump->cause && fields_of(dump, i, "fault"))
			take_fault(dump, fields_of(dump, i, "fault"));
		else if (!dump->release && fields_of(dump, i, "kernel"))
			take_kernel(dump, fields_of(dump, i, "kernel"));
		else if (fields_of(dump, i, "modules"))
			take_modules(dump, fields_of(dump, i, "modules"));
	}
	dump->missing = find_holes(present, dump->nr_lines, 1);
	for (size_t i = 0; i < dump->nr_traces; i++)
		fill_trace(dump, &dump->traces[i]);
}

bool flight_log_read(struct flight_log *log, FILE *in)
{
	char *text = NULL;
	size_t room = 0;
	ssize_t size;

	*log = (struct flight_log){};
	while ((size = getline(&text, &room, in)) > 0) {
		drop_nuls(text, size);
		scan_text(log, text);
	}
	free(text);
	if (!feof(in))
		return false;

	for (struct flight_dump *dump = log->dumps; dump; dump = dump->next)
		assemble(dump);
	return true;
}
