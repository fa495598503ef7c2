// SPDX-License-Identifier: GPL-2.0
/* The decoder, on a toy kernel, with traces that the model does not make. */
#include <sys/mman.h>

#include "../../tools/flight_code.c"
#include "../../tools/flight_image.c"
#include "../../tools/flight_ipt.c"
#include "../../tools/flight_map.c"
#include "../../tools/flight_walk.c"
#include "../../tools/sysfs.c"
#include "../../tools/text.c"
#include "../../tools/util.c"
#include "seed.h"

/* In the image the code is at TEXT.  It ran at ffffffff92000000. */
#define TEXT		0xffffffff81000000
#define TRACED		0xffffffff92000000

/* Packets, with the low byte of an address. */
#define FUP(low)	"\x7d" low "\0\0\x92\xff\xff"
#define TIP(low)	"\x2d" low "\0"
#define SYNC(low)	PSB "\x7d" low "\0\0\x92\xff\xff\x02\x23"
#define TAKEN		"\x06"
#define NOT_TAKEN	"\x04"
#define TAKEN_TWICE	"\x0e"
#define OVERFLOW	"\x02\xf3"
#define PAGING(guest)	"\x02\x43" guest "\0\0\0\0\0"

static const char code[][16] = {
	/* 00 outer: jz 07; call leaf; 07: call *%rax; 09: call leaf; 0e: ud2 */
	"\x74\x05\xe8\x09\0\0\0\xff\xd0\xe8\x02\0\0\0\x0f\x0b",
	/* 10 leaf: a site of ftrace; 15: ret */
	"\x0f\x1f\x44\0\0\xc3",
	/* 20 chooser: jz 22; 22: ret */
	"\x74\x00\xc3",
	/* 30 tracer: ret */
	"\xc3",
};

static struct flight_symbol symbols[] = {
	{ TEXT, "outer" }, { TEXT + 0x10, "leaf" }, { TEXT + 0x20, "chooser" },
	{ TEXT + 0x30, "tracer" },
};

static Elf64_Phdr segment = { .p_type = PT_LOAD, .p_vaddr = TEXT, .p_filesz = sizeof(code) };
static struct flight_image toy = {
	.text_start = TEXT, .text_end = TEXT + sizeof(code), .segments = &segment, .nr_segments = 1,
	.symbols = symbols, .nr_symbols = ARRAY_SIZE(symbols),
};

static struct flight_place anchor = { "outer", TRACED };
static struct flight_dump fault = {
	.ip = TRACED + 0xe, .has_ip = true, .build_id = "", .symbols = &anchor, .nr_symbols = 1,
};

static struct flight_map toy_map;

const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}

static struct flight_flow decode(const char *bytes, size_t size)
{
	struct flight_trace trace = { .size = size, .bytes = (uint8_t *)bytes };

	return flight_walk(&toy_map, flight_ipt_packets(&trace), &fault);
}

/* @expected has a letter for each kind of step, and the low byte of any address. */
static void check_steps(const char *name, const char *bytes, size_t size, const char *expected)
{
	struct flight_flow flow = decode(bytes, size);
	const char *got = "";

	for (size_t i = 0; i < flow.nr_steps; i++) {
		const struct flight_step *step = &flow.steps[i];

		got = xasprintf("%s%s%c", got, i ? " " : "", "crjibgfuvsl"[step->kind]);
		if (step->to)
			got = xasprintf("%s%02x", got, (uint8_t)step->to);
	}
	if (!ktap_result(!strcmp(got, expected), "%s", name))
		ktap_diag("expected %s, got %s", expected, got);
}

#define check(name, bytes, expected)	check_steps(name, bytes, sizeof(bytes) - 1, expected)

/* From the indirect call's return to the fault: TIP 09, TIP 0e and FUP 0e. */
#define TO_FAULT	"\x2d\x09\0\x2d\x0e\0\x3d\x0e\0"

static void test_noise(void)
{
	static const char *const pieces[] = { TAKEN, NOT_TAKEN, OVERFLOW, "\x01", "\x2d", "\x3d" };
	bool framed = true;

	for (int round = 0; round < 2000; round++) {
		char bytes[512] = SYNC("\0");

		for (size_t at = sizeof(SYNC("\0")); at < sizeof(bytes) - 4; at += 3) {
			strcpy(bytes + at, pieces[random_below(ARRAY_SIZE(pieces))]);
			if (bytes[at] >= 0x2d)
				bytes[at + 1] = random_below(sizeof(code) + 8);
		}
		fault.hook = TRACED + random_below(sizeof(code));

		struct flight_flow flow = decode(bytes, sizeof(bytes));

		for (size_t i = 0; i < flow.nr_steps; i++)
			framed &= flow.steps[i].kind > STEP_FAULT || flow.steps[i].frame;
	}
	ktap_result(framed, "a random trace ends, and each step with an address has a frame");
}

int main(int argc, char **argv)
{
	seed_from_arguments(argc, argv);
	flight_ipt_load();
	toy.fd = memfd_create("code", 0);
	if (write(toy.fd, code, sizeof(code)) < 0 || flight_map_init(&toy_map, &toy, &fault))
		ktap_bail("cannot make the image");

	check("a trace is followed to the exception, and not into its handler",
	      SYNC("\0") NOT_TAKEN TIP("\x07") TIP("\x20") TAKEN TO_FAULT TIP("\x30"),
	      "b00 c10 r07 c20 r09 c10 r0e f0e");
	check("a target may be written after later conditional branches",
	      SYNC("\0") TAKEN_TWICE TIP("\x20") TO_FAULT, "b00 c20 r09 c10 r0e f0e");
	check("a branch that the code does not have makes a gap of one leg",
	      SYNC("\0") NOT_TAKEN TAKEN TIP("\x07") TIP("\x20") TAKEN TO_FAULT,
	      "b00 g07 c20 r09 c10 r0e f0e");
	check("a call that does not return to its place is not shown",
	      SYNC("\0") NOT_TAKEN TIP("\x09") TIP("\x0e") FUP("\x0e"), "b00 g09 c10 r0e f0e");
	check("nor is a return from a function into itself",
	      SYNC("\x20") TAKEN TIP("\x22") FUP("\x0e"), "b20 g22 g0e f0e");
	check("a live site of ftrace is a gap within its function",
	      SYNC("\x09") TAKEN TIP("\x30") TIP("\x15") TIP("\x0e") FUP("\x0e"),
	      "b09 c10 g15 r0e f0e");
	check("an interrupt is shown",
	      SYNC("\x09") FUP("\x15") TIP("\x30") TIP("\x15") TIP("\x0e") FUP("\x0e"),
	      "b09 c10 i30 r15 r0e f0e");
	check("a guest's addresses get no names",
	      SYNC("\0") PAGING("\x01") TIP("\x20") TAKEN FUP("\x22") PAGING("\0") TO_FAULT,
	      "b00 v b09 c10 r0e f0e");
	check("an overflow is marked, and the trace goes on after it",
	      SYNC("\0") OVERFLOW FUP("\x09") TIP("\x0e") FUP("\x0e"), "b00 l b09 c10 r0e f0e");
	check("so is a byte that begins no packet",
	      SYNC("\0") "\x02\xff" SYNC("\x09") TIP("\x0e") FUP("\x0e"), "b00 l b09 c10 r0e f0e");
	test_noise();
	ktap_finish();
}
