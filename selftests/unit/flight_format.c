// SPDX-License-Identifier: GPL-2.0
/* What the module writes of a dump, the command reads back, whatever a log does to it. */
#include <linux/types.h>

#include "../../tools/flight_log.c"
#include "../../tools/util.c"
#include "seed.h"

#define ROUNDS	60

/* In place of compat/crash.h. */
#define PMUEXT_CRASH_H

static int base64_encode(const u8 *bytes, int size, char *text)
{
	const char *digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	int length = 0;

	for (int bit = 0; bit < 8 * size; bit += 6) {
		int pair = bytes[bit / 8] << 8 | (bit / 8 + 1 < size ? bytes[bit / 8 + 1] : 0);

		text[length++] = digits[pair >> (10 - bit % 8) & 63];
	}
	while (length % 4)
		text[length++] = '=';
	return length;
}

#include "pt/flight_format.c"

/* The command keeps what it reads until it exits. */
const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}

static struct pt_flight_dump sent;
static u8 bytes[PT_FLIGHT_MAX_TRACES][PT_FLIGHT_FIRST_BYTES];
static char *lines[MAX_LINES];
static size_t nr_lines;

static void keep_line(const char *line)
{
	lines[nr_lines++] = strdup(line);
}

static void random_name(char *name, unsigned int length)
{
	for (unsigned int i = 0; i < length; i++)
		name[i] = 'a' + random_below(26);
	name[length] = '\0';
}

static unsigned int up_to(unsigned int limit, bool largest)
{
	return largest ? limit : random_below(limit + 1);
}

static void make_dump(bool largest)
{
	sent = (struct pt_flight_dump){
		.id = random(), .cause = "panic", .cpu = up_to(8188, largest), .nr_cpus = 8192,
		.hook = ~0ULL - random(), .ip = ~0ULL - random(), .has_ip = up_to(1, largest),
		.build_id = "0123456789abcdef0123456789abcdef01234567",
		.symbols = { { "panic", ~1ULL }, { "kfree", ~2ULL }, { "fput", ~3ULL },
			     { "schedule", ~4ULL } },
		.nr_traces = 1 + up_to(PT_FLIGHT_MAX_TRACES - 1, largest),
		.nr_modules = up_to(2 * PT_FLIGHT_MAX_MODULES, largest),
	};
	random_name(sent.release, up_to(PT_FLIGHT_NAME_SIZE - 1, largest));

	for (unsigned int i = 0; i < sent.nr_traces; i++) {
		unsigned int size = up_to(i ? PT_FLIGHT_OTHER_BYTES : PT_FLIGHT_FIRST_BYTES,
					  largest);

		for (unsigned int at = 0; at < size; at++)
			bytes[i][at] = random();
		sent.traces[i] = (struct pt_flight_trace){ sent.cpu + i, size, bytes[i] };
	}
	for (unsigned int i = 0; i < PT_FLIGHT_MAX_MODULES; i++) {
		sent.modules[i] = (struct pt_flight_module){ "", ~random(), random(), random() };
		random_name(sent.modules[i].name, 1 + up_to(PT_FLIGHT_NAME_SIZE - 2, largest));
	}

	nr_lines = 0;
	pt_flight_format(&sent, keep_line);
}

static struct flight_log read_text(const char *text, size_t size)
{
	FILE *in = fmemopen((void *)text, size, "r");
	struct flight_log log;

	if (!in || !flight_log_read(&log, in))
		ktap_bail("reading a log: %m");
	fclose(in);
	return log;
}

/* The log that @write_line makes of the lines. */
static struct flight_log pass_through(void (*write_line)(FILE *file, size_t index))
{
	char *text;
	size_t size;
	FILE *file = open_memstream(&text, &size);
	struct flight_log log;

	fputs("Linux version 6.1\n", file);
	for (size_t i = 0; i < nr_lines; i++)
		write_line(file, i);
	fclose(file);
	log = read_text(text, size);
	free(text);
	return log;
}

static bool covers(const struct flight_range *range, size_t number)
{
	for (; range; range = range->next) {
		if (number >= range->first && number <= range->last)
			return true;
	}
	return false;
}

/* Every byte is right or said to be missing. */
static bool has_traces(const struct flight_dump *got)
{
	if (got->nr_traces != sent.nr_traces)
		return false;

	for (size_t i = 0; i < got->nr_traces; i++) {
		const struct flight_trace *trace = &got->traces[i];

		if (trace->cpu != sent.traces[i].cpu || trace->size != sent.traces[i].size)
			return false;
		for (size_t at = 0; at < trace->size; at++) {
			if (trace->bytes[at] != bytes[i][at] && !covers(trace->missing, at))
				return false;
		}
	}
	return true;
}

static bool has_modules(const struct flight_dump *got)
{
	for (size_t i = 0; i < got->nr_modules; i++) {
		const struct pt_flight_module *module = &sent.modules[i];
		const struct flight_place *place = &got->modules[i];

		if (strcmp(place->name, module->name) || place->size != module->size ||
		    place->address != (HIGH_HALF | module->base) || place->sum != module->sum)
			return false;
	}
	return got->nr_modules == got->modules_listed && got->modules_loaded == sent.nr_modules &&
	       got->nr_modules >= (sent.nr_modules < 96 ? sent.nr_modules : 96);
}

static bool is_whole(struct flight_log log)
{
	const struct flight_dump *got = log.dumps;

	if (!got || got->next || got->missing || log.damaged || !has_traces(got))
		return false;
	for (size_t i = 0; i < got->nr_traces; i++) {
		if (got->traces[i].missing)
			return false;
	}
	return has_modules(got) && got->id == sent.id && got->hook == sent.hook &&
	       got->has_ip == sent.has_ip && (!got->has_ip || got->ip == sent.ip) &&
	       !strcmp(got->release, sent.release) && !strcmp(got->build_id, sent.build_id) &&
	       got->nr_symbols == 4 && got->symbols[3].address == sent.symbols[3].address;
}

static void write_plain(FILE *file, size_t index)
{
	fprintf(file, "%s\n", lines[index]);
}

/* Backwards, with repeats, and dressed as various logs do it. */
static void write_untidy(FILE *file, size_t index)
{
	static const char *const starts[] = {
		"", "[  12.345678] ", "<4>[12.3][  T1] ", "4,1234,5678,-;", "{\"MESSAGE\":\"",
		"Dec 26 11:00:00 host kernel: ", "\033[33m", "eth0: link * up\n",
	};
	static const char *const ends[] = { "\n", "\r\n", "\r", "\"}\n", "\033[0m\n", "abc\n", "" };

	for (int repeats = 1 + random_below(2); repeats--; ) {
		fprintf(file, "%s%s%s", starts[random_below(ARRAY_SIZE(starts))],
			lines[nr_lines - 1 - index], ends[random_below(ARRAY_SIZE(ends))]);
		if (!random_below(8))
			fputc('\0', file);
	}
}

static bool lost[MAX_LINES];

/* A lost line is left out, cut short, or has one character changed. */
static void write_lossy(FILE *file, size_t index)
{
	char *line = strdupa(lines[index]);
	size_t at = random_below(strlen(line));

	lost[index] = !random_below(4);
	if (lost[index])
		line[at] = random_below(2) ? '\0' : line[at] ^ 1;
	fprintf(file, "%s\n", line);
}

static bool names_losses(struct flight_log log)
{
	const struct flight_dump *got = log.dumps;

	for (size_t i = 0; i < nr_lines; i++) {
		unsigned int cpu, offset;

		if (lost[i] != (!got || covers(got->missing, i + 1)))
			return false;
		if (got && got->cause &&
		    sscanf(lines[i], "%*s %*s %*s %*s trace %u %u", &cpu, &offset) == 2 &&
		    lost[i] != covers(got->traces[cpu - sent.cpu].missing, offset))
			return false;
	}
	return !got || !got->cause || has_traces(got);
}

/* Nonsense with a good checksum, for the sanitizers to judge. */
static void write_forged(FILE *file, size_t index)
{
	static const char noise[] = "0123456789 =:,/+-&f";
	char *line = strdupa(lines[index]);
	size_t length = strlen(line) - strlen(" *01234567");

	line[length] = '\0';
	for (int changes = random_below(4); changes--; )
		line[random_below(length)] = noise[random_below(sizeof(noise))];
	fprintf(file, "%s *%08x\n", line, crc32_of(line, strlen(line)));
}

static bool stays_in_bounds(struct flight_log log)
{
	for (const struct flight_dump *got = log.dumps; got; got = got->next) {
		for (size_t i = 0; i < got->nr_traces; i++) {
			if (got->traces[i].size > MAX_TRACE_SIZE ||
			    covers(got->traces[i].missing, got->traces[i].size))
				return false;
		}
	}
	return true;
}

static void check_property(void (*write_line)(FILE *file, size_t index),
			   bool (*holds)(struct flight_log log), const char *name)
{
	int round;

	for (round = 0; round < ROUNDS; round++) {
		make_dump(false);
		if (!holds(pass_through(write_line)))
			break;
	}
	if (!ktap_result(round == ROUNDS, "%s", name))
		ktap_diag("in round %d", round);
}

static void test_limits(void)
{
	size_t longest = 0;

	make_dump(true);
	for (size_t i = 0; i < nr_lines; i++)
		longest = strlen(lines[i]) > longest ? strlen(lines[i]) : longest;
	ktap_result(nr_lines == PT_FLIGHT_MAX_LINES && longest < PT_FLIGHT_LINE_SIZE,
		    "the largest dump has %zu lines of up to %zu characters", nr_lines, longest);
	ktap_result(is_whole(pass_through(write_plain)), "and is read back whole");
}

static void test_odd_name(void)
{
	make_dump(true);
	strcpy(sent.modules[0].name, "a b=c *\n\033");
	nr_lines = 0;
	pt_flight_format(&sent, keep_line);
	strcpy(sent.modules[0].name, "a?b?c????");
	ktap_result(is_whole(pass_through(write_plain)), "no name can end a field or a line");
}

/* The checksums are zlib's. */
static void test_samples(void)
{
	static const char text[] =
		"pmuext-flight v1 0000002a 001/003 fault cause=oops cpu=1 new=1 traces=1:5 *63655d60\n"
		"pmuext-flight v1 0000002a 002/003 trace 1 1 AoL//g== *eb8df682\n"
		"pmuext-flight v1 0000002b 001/001 novel kind *0c7e6376\n"
		"pmuext-flight v2 anything *30360290\n";
	struct flight_log log = read_text(text, sizeof(text) - 1);
	const struct flight_dump *got = log.dumps;

	ktap_result(got && got->nr_traces == 1 && !log.damaged &&
		    !memcmp(got->traces[0].bytes + 1, "\x02\x82\xff\xfe", 4) &&
		    got->traces[0].missing->last == 0 && got->missing->first == 3,
		    "standard base64 and CRC-32 are read, and a new field is passed over");
	ktap_result(got && got->next && got->next->id == 0x2b && !got->next->missing,
		    "dumps are kept apart, and a new kind of line is no loss");
	ktap_result(log.foreign == 1, "another version is told from damage");
}

int main(int argc, char **argv)
{
	seed_from_arguments(argc, argv);
	test_samples();
	test_limits();
	test_odd_name();
	check_property(write_plain, is_whole, "any dump is read back whole");
	check_property(write_untidy, is_whole, "so it is with prefixes, repeats and any order");
	check_property(write_lossy, names_losses, "exactly what is lost or altered is missing");
	check_property(write_forged, stays_in_bounds, "forged lines stay within bounds");
	ktap_finish();
}
