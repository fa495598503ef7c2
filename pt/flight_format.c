// SPDX-License-Identifier: GPL-2.0
/* A dump of the flight recorder as lines of text. */
#include <linux/crc32.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "compat/crash.h"
#include "flight_format.h"

#define BYTES_PER_LINE	144

/* What is left of a line for its fields, and the most that a module adds to its name. */
#define FIELDS_SIZE	(PT_FLIGHT_LINE_SIZE - sizeof(" *01234567"))
#define PLACE_SIZE	(sizeof(" =01234567+01234567/01234567") - 1)

/**
 * struct writer - one pass over a dump. The first only counts.
 * @dump: the dump
 * @print: NULL in the first pass
 * @number: of the line in @line, from 1
 * @total: the lines of the first pass
 * @listed: the modules for which that had room
 * @length: of @line
 * @line: the text so far
 */
struct writer {
	const struct pt_flight_dump *dump;
	void (*print)(const char *line);
	unsigned int number;
	unsigned int total;
	unsigned int listed;
	size_t length;
	char line[PT_FLIGHT_LINE_SIZE];
};

/* Not on the stack, which may be what has run out. */
static struct writer out;

#define add(...) \
	(out.length += scnprintf(out.line + out.length, FIELDS_SIZE - out.length, __VA_ARGS__))

/* A name must not look like the end of its field, or of the line. */
static void add_name(const char *name)
{
	for (; *name; name++)
		add("%c", *name > ' ' && *name <= '~' && !strchr("*=", *name) ? *name : '?');
}

/* The width is fixed, so that both passes break their lines alike. */
static void begin_line(const char *kind)
{
	out.length = 0;
	add("pmuext-flight v1 %08x %03u/%03u %s", out.dump->id, ++out.number, out.total, kind);
}

static void end_line(void)
{
	if (!out.print)
		return;

	scnprintf(out.line + out.length, sizeof(out.line) - out.length, " *%08x",
		  ~crc32_le(~0U, (const u8 *)out.line, out.length));
	out.print(out.line);
}

static void write_fault(const struct pt_flight_dump *dump)
{
	unsigned int i;

	begin_line("fault");
	add(" cause=%s cpu=%u online=%u hook=%llx", dump->cause, dump->cpu, dump->nr_cpus,
	    dump->hook);
	if (dump->has_ip)
		add(" ip=%llx", dump->ip);
	add(" modules=%u/%u", out.listed, dump->nr_modules);
	for (i = 0; i < dump->nr_traces; i++)
		add("%s%u:%u", i ? "," : " traces=", dump->traces[i].cpu, dump->traces[i].size);
	end_line();
}

static void write_kernel(const struct pt_flight_dump *dump)
{
	unsigned int i;

	begin_line("kernel release=");
	add_name(dump->release);
	add(" build=%s", dump->build_id);
	for (i = 0; i < PT_FLIGHT_NR_SYMBOLS; i++)
		add(" &%s=%x", dump->symbols[i].name, (u32)dump->symbols[i].address);
	end_line();
}

static void write_trace(const struct pt_flight_trace *trace)
{
	unsigned int offset, size;

	for (offset = 0; offset < trace->size; offset += size) {
		size = trace->size - offset;
		if (size > BYTES_PER_LINE)
			size = BYTES_PER_LINE;

		begin_line("trace");
		add(" %u %u ", trace->cpu, offset);
		if (out.print)
			out.length += base64_encode(trace->data + offset, size,
						    out.line + out.length);
		end_line();
	}
}

static bool has_room_for(const struct pt_flight_module *module)
{
	char place[PLACE_SIZE + 1];

	return out.length + strlen(module->name) +
	       scnprintf(place, sizeof(place), " =%x+%x/%x", module->base, module->size,
			 module->sum) < FIELDS_SIZE;
}

static void write_modules(const struct pt_flight_dump *dump)
{
	const struct pt_flight_module *module = dump->modules, *end = module;
	unsigned int lines;

	end += dump->nr_modules < PT_FLIGHT_MAX_MODULES ? dump->nr_modules :
							  PT_FLIGHT_MAX_MODULES;
	for (lines = 0; module < end && lines < PT_FLIGHT_MODULE_LINES; lines++) {
		begin_line("modules");
		for (; module < end && has_room_for(module); module++) {
			add(" ");
			add_name(module->name);
			add("=%x+%x/%x", module->base, module->size, module->sum);
		}
		end_line();
	}
	out.listed = module - dump->modules;
}

static void write_header(const struct pt_flight_dump *dump)
{
	write_fault(dump);
	write_kernel(dump);
}

/*
 * Nothing decodes without the header, and a log may lose either end. So there is
 * one at each, and one beside what matters most, the end of the first trace.
 */
static void write_dump(const struct pt_flight_dump *dump)
{
	unsigned int i;

	out.number = 0;
	write_header(dump);
	write_trace(&dump->traces[0]);
	write_header(dump);
	write_modules(dump);
	for (i = 1; i < dump->nr_traces; i++)
		write_trace(&dump->traces[i]);
	write_header(dump);
	out.total = out.number;
}

void pt_flight_format(const struct pt_flight_dump *dump, void (*print)(const char *line))
{
	out.dump = dump;
	out.print = NULL;
	write_dump(dump);

	out.print = print;
	write_dump(dump);
}
