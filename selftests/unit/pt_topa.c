// SPDX-License-Identifier: GPL-2.0
/* The ToPA layout and its markers, against a walker that sees only the tables. */
#include <string.h>

#include "../../pt/topa.c"
#include "ktap.h"
#include "seed.h"

#define BUFFERS		1500
#define TRANSACTIONS	200
#define PAGE		4096UL
#define KIB		1024UL
#define MAX_PAGES	16384
#define MAX_CHUNK_ORDER	10
#define COUNT(array)	(sizeof(array) / sizeof((array)[0]))

/* Pages are never touched, so their addresses are made up. */
static void *pages[MAX_PAGES];

/* Chunks as perf allocates them: aligned, and now and then smaller than asked. */
static void make_pages(unsigned long nr_pages, unsigned int order, bool fragmented)
{
	unsigned long frame = 1UL << 20, i = 0;

	while (i < nr_pages) {
		unsigned int got = fragmented && !random_below(4) ?
				   random_below(order + 1) : order;

		while (i + (1UL << got) > nr_pages)
			got--;
		frame = (frame + ((1 + random_below(3)) << got)) & -(1UL << got);
		if (!fragmented)
			frame += 1UL << got;
		for (unsigned long end = i + (1UL << got); i < end; i++)
			pages[i] = (void *)(frame++ * PAGE);
	}
}

static struct pt_table *new_table(void)
{
	return memset(aligned_alloc(PAGE, PAGE), 0, PAGE);
}

static bool create(struct pt_topa *topa, const struct pt_topa_request *request)
{
	if (!pt_topa_plan(topa, request))
		return false;

	topa->tables = calloc(topa->nr_tables, sizeof(*topa->tables));
	for (unsigned int i = 0; i < topa->nr_tables; i++)
		topa->tables[i] = new_table();
	if (pt_topa_needs_window(request))
		topa->window = new_table();
	pt_topa_build(topa, request->pages);
	return true;
}

static void destroy(struct pt_topa *topa)
{
	for (unsigned int i = 0; i < topa->nr_tables; i++)
		free(topa->tables[i]);
	free(topa->tables);
	free(topa->window);
}

/* The output registers, and what the hardware has done since it was started. */
struct walker {
	bool single_entry;
	const u64 *table;
	unsigned long index, offset;
	unsigned long position;
	unsigned long first_interrupt;
	bool interrupted, stopped;
};

static struct {
	unsigned int malformed, misplaced, overwrote, miscounted, wrong_room, misjudged;
	unsigned int wasted, late_wakeup, no_warning, silent_stop, marked_snapshot;
	unsigned int stops, whole_buffers, chains, windows, refusals;
} seen;

static void start(struct walker *walker, const struct pt_topa *topa,
		  unsigned long head, bool single_entry)
{
	u64 mask;
	const struct pt_table *table = pt_topa_seek(topa, head, &mask);

	*walker = (struct walker){
		.single_entry = single_entry,
		.table = (const u64 *)table->address,
		.index = (u32)mask >> 7,
		.offset = mask >> 32,
		.position = head,
	};
}

static unsigned long read_offset(const struct walker *walker,
				 const struct pt_topa *topa)
{
	return pt_topa_offset(topa, (const struct pt_table *)walker->table,
			      walker->offset << 32 | walker->index << 7 | 0x7f);
}

static void leave_region(struct walker *walker, u64 entry)
{
	if (entry & PT_TOPA_INT && !walker->interrupted) {
		walker->interrupted = true;
		walker->first_interrupt = walker->position;
	}
	if (entry & PT_TOPA_STOP) {
		walker->stopped = true;
		seen.silent_stop += !(entry & PT_TOPA_INT);
		return;
	}

	walker->offset = 0;
	entry = walker->table[++walker->index];
	if (entry & PT_TOPA_END) {
		walker->table = (const u64 *)(entry - PT_TOPA_END);
		walker->index = 0;
	}
}

static bool is_at(u64 address, unsigned long position, unsigned long size)
{
	return address == (u64)pages[position % size / PAGE] + position % PAGE;
}

static void output(struct walker *walker, unsigned long bytes, unsigned long size)
{
	while (bytes && !walker->stopped) {
		u64 entry = walker->table[walker->index], address = entry & -PAGE;
		unsigned long region = PAGE << (entry >> 6 & 15);
		unsigned long part = region - walker->offset;

		if (entry & 0xc2b || address % region || walker->offset >= region ||
		    (walker->single_entry &&
		     (walker->index || walker->table[1] != ((u64)walker->table | 1)))) {
			seen.malformed++;
			return;
		}

		part = part < bytes ? part : bytes;
		address += walker->offset;
		seen.misplaced += !is_at(address, walker->position, size) ||
				  !is_at(address + part - 1, walker->position + part - 1, size);
		walker->position += part;
		walker->offset += part;
		bytes -= part;
		if (walker->offset == region)
			leave_region(walker, entry);
	}
}

/* Small amounts, amounts near a region's size, and more than fits. */
static unsigned long random_bytes(const struct pt_topa *topa)
{
	switch (random_below(8)) {
	case 0:
		return 2 * topa->size;
	case 1:
	case 2:
		return (1UL << topa->shift) * random_below(3) + random_below(3);
	default:
		return random_below(1UL << random_below(topa->shift + 3));
	}
}

struct stream {
	unsigned long head, tail, watermark;
};

static void check_markers(const struct walker *walker, const struct pt_topa *topa,
			  unsigned long head, unsigned long room, unsigned long wakeup)
{
	unsigned long region = 1UL << topa->shift;
	unsigned long until = walker->interrupted ? walker->first_interrupt :
			      walker->position;

	seen.late_wakeup += (long)(until - wakeup) >= (long)region;
	if (!walker->stopped)
		return;

	seen.stops++;
	seen.whole_buffers += room == topa->size;
	seen.wrong_room += walker->position - head != room;
	seen.no_warning += room > region && until == walker->position;
}

static void transaction(struct pt_topa *topa, struct stream *stream, bool single_entry)
{
	unsigned long head = stream->head, region = 1UL << topa->shift;
	unsigned long free = topa->size - (head - stream->tail), room;
	unsigned long wakeup = head - head % stream->watermark + stream->watermark;
	struct walker walker;

	/* perf does not begin with less. */
	room = free < 2 ? 0 : pt_topa_mark(topa, head, free - 1, wakeup);
	seen.misjudged += pt_topa_is_full(topa, head, stream->tail) != !room;
	if (free < 2)
		return;

	if (!room || !single_entry)
		seen.wasted += room ? free - room >= region : free >= region - head % region;
	if (!room) {
		seen.refusals++;
		return;
	}

	start(&walker, topa, head, single_entry);
	output(&walker, random_bytes(topa), topa->size);
	check_markers(&walker, topa, head, room, wakeup);
	seen.overwrote += walker.position - head > free;
	seen.miscounted += pt_topa_written(topa, head, room, read_offset(&walker, topa),
					   walker.stopped) != walker.position - head;
	stream->head = walker.position;
}

static void run_stream(struct pt_topa *topa, const struct pt_topa_request *request)
{
	struct stream stream = { .watermark = request->watermark ?: topa->size / 2 };

	/* Positions are free to wrap. */
	if (!request->watermark && random_below(2))
		stream.head = -topa->size * random_below(3);
	stream.tail = stream.head;

	for (int i = 0; i < TRANSACTIONS; i++) {
		transaction(topa, &stream, request->single_entry);
		if (!random_below(3))
			stream.tail = stream.head;
		else if (random_below(2))
			stream.tail += random_below(stream.head - stream.tail + 1);
	}
}

static void run_snapshot(struct pt_topa *topa, const struct pt_topa_request *request)
{
	unsigned long head = 0;
	struct walker walker;

	for (int i = 0; i < TRANSACTIONS / 10; i++) {
		start(&walker, topa, head, request->single_entry);
		output(&walker, random_bytes(topa), topa->size);
		head = read_offset(&walker, topa);
		seen.miscounted += head != walker.position % topa->size;
		seen.marked_snapshot += walker.interrupted || walker.stopped;
	}
}

static void random_buffer(void)
{
	unsigned int order = random_below(random_below(8) ? 11 : 15);
	struct pt_topa_request request = {
		.pages = pages,
		.nr_pages = 1UL << order,
		.snapshot = !random_below(4),
		.single_entry = !random_below(4),
	};
	struct pt_topa topa;

	if (!random_below(3))
		request.watermark = 1 + random_below(2 * PAGE << order);
	make_pages(request.nr_pages, random_below(MAX_CHUNK_ORDER + 1), random_below(2));

	/* Pages can also be neighbours by chance, with no alignment. */
	if (!random_below(8)) {
		for (unsigned long i = 0; i < request.nr_pages; i++)
			pages[i] = (void *)((u64)pages[i] + 6 * PAGE);
	}
	if (!create(&topa, &request))
		return;

	seen.chains += topa.nr_tables > 1;
	seen.windows += !!topa.window;
	if (request.snapshot)
		run_snapshot(&topa, &request);
	else
		run_stream(&topa, &request);
	destroy(&topa);
}

/* A region of 0 bytes means that the buffer is refused. */
static const struct example {
	const char *name;
	struct pt_topa_request request;
	unsigned int chunk_order;
	unsigned long region;
	unsigned int nr_tables;
} examples[] = {
	{ "one page is one region", { pages, 1 }, 0, PAGE, 1 },
	{ "a stream has 16 regions", { pages, 1024 }, 9, 256 * KIB, 1 },
	{ "64 MiB in large chunks need one table", { pages, 16384 }, 10, 4096 * KIB, 1 },
	{ "1 MiB in single pages needs one table", { pages, 256 }, 0, PAGE, 1 },
	{ "64 MiB in single pages need a chain", { pages, 16384 }, 0, PAGE, 64 },
	{ "a region is within the watermark", { pages, 1024, 40 * KIB }, 9, 32 * KIB, 1 },
	{ "a watermark of 1 gives pages", { pages, 64, 1 }, 5, PAGE, 1 },
	{ "a snapshot takes whole chunks", { pages, 64, 0, true }, 5, 128 * KIB, 1 },
	{ "a window shows half a stream", { pages, 64, 0, false, true }, 5, 128 * KIB, 1 },
	{ "a single-entry snapshot is one chunk", { pages, 64, 0, true, true }, 6, 256 * KIB, 1 },
	{ "and is refused in two", { pages, 64, 0, true, true }, 5, 0 },
};

static void test_example(const struct example *example)
{
	struct pt_topa topa;
	bool ok;

	make_pages(example->request.nr_pages, example->chunk_order, false);
	if (pt_topa_plan(&topa, &example->request))
		ok = 1UL << topa.shift == example->region &&
		     topa.nr_tables == example->nr_tables;
	else
		ok = !example->region;
	ktap_result(ok, "%s", example->name);
}

/* After an operational error the registers may hold anything. */
static void test_wild_registers(void)
{
	const struct pt_topa_request request = { pages, 64 };
	struct pt_topa topa;
	bool ok = true;

	make_pages(request.nr_pages, 5, false);
	create(&topa, &request);
	for (int i = 0; i < 10000; i++) {
		unsigned long offset = pt_topa_offset(&topa, topa.tables[0],
						      (u64)random() << 33 ^ random());

		ok &= offset < topa.size &&
		      pt_topa_written(&topa, random(), 5000, offset, i & 1) <= 5000;
	}
	destroy(&topa);
	ktap_result(ok, "wild registers claim no byte beyond STOP");
}

int main(int argc, char **argv)
{
	ktap_plan(COUNT(examples) + 13);
	seed_from_arguments(argc, argv);
	for (unsigned int i = 0; i < COUNT(examples); i++)
		test_example(&examples[i]);
	test_wild_registers();

	for (unsigned int i = 0; i < BUFFERS; i++)
		random_buffer();
	ktap_result(seen.stops && seen.whole_buffers && seen.chains && seen.windows &&
		    seen.refusals,
		    "the buffers had %u chains, %u windows, %u stops, %u whole laps and %u refusals",
		    seen.chains, seen.windows, seen.stops, seen.whole_buffers, seen.refusals);
	ktap_result(!seen.malformed, "every table is well formed");
	ktap_result(!seen.misplaced, "every byte goes to its place in the buffer");
	ktap_result(!seen.overwrote, "no unread byte is overwritten");
	ktap_result(!seen.miscounted, "the registers tell how much was written");
	ktap_result(!seen.wrong_room, "STOP is where it was said to be");
	ktap_result(!seen.misjudged, "a buffer is full just if output cannot begin");
	ktap_result(!seen.wasted, "less than a region of free space goes unused");
	ktap_result(!seen.late_wakeup, "a PMI comes within a region of the wake-up");
	ktap_result(!seen.no_warning, "a PMI comes before STOP wherever one can");
	ktap_result(!seen.silent_stop, "STOP always interrupts");
	ktap_result(!seen.marked_snapshot, "a snapshot has no markers");
	ktap_finish();
}
