// SPDX-License-Identifier: GPL-2.0
/* The fuzzer's calls on events and their buffers. */
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "fuzz.h"
#include "fuzz_attr.h"
#include "pt_config.h"

#define PAGE		4096UL
#define NR_SLOTS	12

/* A map can outlast its descriptor, and meet the next. */
static struct slot {
	int fd;
	/* What a sibling has to share with it. */
	pid_t task;
	int cpu;
	bool inherit;
	bool is_trace;
	struct perf_event_mmap_page *page;
	size_t size;
	void *aux;
	size_t aux_size;
} slots[NR_SLOTS] = { [0 ... NR_SLOTS - 1].fd = -1 };

static struct slot *some_slot(const char *call)
{
	struct slot *slot = &FUZZ_PICK(slots);

	fuzz_log("%s %td", call, slot - slots);
	return slot;
}

/* The next that holds an event, if any does. */
static struct slot *some_event(const char *call)
{
	size_t first = fuzz_below(NR_SLOTS), i = 0;

	while (i < NR_SLOTS && slots[(first + i) % NR_SLOTS].fd < 0)
		i++;
	fuzz_log("%s %zu", call, (first + i) % NR_SLOTS);
	return &slots[(first + i) % NR_SLOTS];
}

/* A call on an empty slot reaches no PMU, and does not count. */
static int counted(int fd)
{
	if (fd >= 0)
		fuzz_count(calls);
	return fd;
}

static void unmap(void *memory, size_t size)
{
	if (memory && !munmap(memory, size))
		fuzz_count(calls);
}

static void close_slot(struct slot *slot)
{
	close(counted(slot->fd));
	slot->fd = -1;
}

static void unmap_aux(struct slot *slot)
{
	unmap(slot->aux, slot->aux_size);
	slot->aux = NULL;
}

static void unmap_data(struct slot *slot)
{
	unmap(slot->page, slot->size);
	slot->page = NULL;
}

static void *map(int fd, size_t size, bool writable, off_t offset)
{
	void *memory = mmap(NULL, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED,
			    counted(fd), offset);

	return memory == MAP_FAILED ? NULL : memory;
}

static void map_slot(struct slot *slot)
{
	unmap_aux(slot);
	unmap_data(slot);
	slot->size = PAGE + (fuzz_one_in(6) ? 0 : PAGE << fuzz_below(3));
	slot->aux_size = fuzz_one_in(10) ? PAGE * fuzz_below(7) : PAGE << fuzz_below(6);
	slot->page = map(slot->fd, slot->size, true, 0);
	if (!slot->page)
		return;

	slot->page->aux_offset = slot->size;
	slot->page->aux_size = slot->aux_size;
	slot->aux = map(slot->fd, slot->aux_size, !fuzz_one_in(3), slot->size);
	if (slot->aux)
		fuzz_count(aux_maps);
}

/* One trace shuts out most others. */
static void end_traces(void)
{
	for (struct slot *slot = slots; slot < slots + NR_SLOTS; slot++) {
		if (!slot->is_trace)
			continue;
		close_slot(slot);
		unmap_aux(slot);
		unmap_data(slot);
	}
}

static void open_event(void)
{
	struct slot *slot = some_slot("open"), *leader = &FUZZ_PICK(slots);
	const pid_t tasks[] = { THIS_TASK, THIS_TASK, ANY_TASK, fuzz_some_child() };
	pid_t task = FUZZ_PICK(tasks);
	int cpu = task == ANY_TASK || fuzz_one_in(3) ? (int)fuzz_below(FUZZ_CPUS) : ANY_CPU;
	int group = fuzz_one_in(3) ? leader->fd : NO_GROUP;
	struct perf_event_attr attr;
	unsigned int pmu = fuzz_attr(&attr);
	int fd;

	/* If a leader's CPU has been replugged, perf frees it from under a later sibling. */
	if (leader->task == ANY_TASK && leader->cpu == FUZZ_REPLUGGED_CPU)
		group = NO_GROUP;
	if (group >= 0 && !fuzz_one_in(8)) {
		task = leader->task;
		cpu = leader->cpu;
		attr.inherit = leader->inherit;
		attr.pinned = 0;
		attr.exclusive = 0;
	}
	if (fuzz_is_trace(pmu) && fuzz_one_in(2))
		end_traces();

	/* A worker that waited for its own reading would never go on. */
	if (task == THIS_TASK)
		attr.config1 &= ~PT_LOSSLESS;
	fuzz_log("  %s config %#llx %#llx %#llx flags %#llx task %d cpu %d group %td",
		 fuzz_tally->pmus[pmu].name, attr.config, attr.config1, attr.config2,
		 (&attr.read_format)[1], task, cpu, group < 0 ? -1 : leader - slots);

	fuzz_count(calls);
	fd = event_try_open_in(&attr, task, cpu, group, 0);
	if (fd < 0) {
		fuzz_count(pmus[pmu].refused);
		return;
	}
	fuzz_count(pmus[pmu].opened);
	if (group >= 0)
		fuzz_count(grouped);
	close_slot(slot);
	slot->fd = fd;
	slot->task = task;
	slot->cpu = cpu;
	slot->inherit = attr.inherit;
	slot->is_trace = fuzz_is_trace(pmu);
	if (!fuzz_one_in(slot->is_trace ? 6 : 2))
		map_slot(slot);
}

static void close_event(void)
{
	close_slot(some_slot("close"));
}

static void map_event(void)
{
	map_slot(some_event("map"));
}

static void unmap_event(void)
{
	struct slot *slot = some_slot("unmap");

	if (!fuzz_one_in(3))
		unmap_aux(slot);
	if (!fuzz_one_in(3))
		unmap_data(slot);
}

static void read_event(void)
{
	struct pollfd ready = { some_event("read")->fd, POLLIN };
	uint64_t values[64];

	if (read(counted(ready.fd), values, fuzz_one_in(8) ? fuzz_below(32) : sizeof(values)) >= 0)
		poll(&ready, 1, 0);
}

static void move_tail(void)
{
	struct perf_event_mmap_page *page = some_slot("move the tail of")->page;

	if (!page)
		return;
	if (page->aux_head != page->aux_tail)
		fuzz_count(aux_bytes);
	page->data_tail = page->data_head;
	page->aux_tail = page->aux_head + (fuzz_one_in(4) ? fuzz_edge() : 0);
}

static void control_event(void)
{
	static const unsigned long requests[] = {
		PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_ENABLE,
		PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_RESET,
		PERF_EVENT_IOC_REFRESH, PERF_EVENT_IOC_PAUSE_OUTPUT,
	};
	int fd = some_event("ioctl")->fd;
	unsigned long request = FUZZ_PICK(requests);

	ioctl(counted(fd), request, fuzz_below(2));
}

static void redirect_event(void)
{
	int fd = some_event("redirect")->fd;

	ioctl(counted(fd), PERF_EVENT_IOC_SET_OUTPUT, some_event("  to")->fd);
}

/* Few slots hold a trace, and nothing else takes a filter. */
static struct slot *likely_trace(const char *call)
{
	struct slot *slot = some_slot(call);

	if (fuzz_one_in(4))
		return slot;
	for (int i = 0; i < NR_SLOTS; i++) {
		if (slots[i].is_trace && slots[i].fd >= 0) {
			fuzz_log("  or rather %d", i);
			return &slots[i];
		}
	}
	return slot;
}

static void filter_event(void)
{
	static const char *const actions[] = { "filter", "filter", "stop", "start" };
	/* Not /proc/self/exe: perf itself takes two locks in the wrong order to follow that. */
	static const char *const places[] = { "", "@fuzz", "@/bin/busybox" };
	int fd = likely_trace("filter")->fd, length = 0;
	char filter[512];

	for (unsigned int left = 1 + fuzz_below(3); left; left--) {
		const char *action = FUZZ_PICK(actions), *place = FUZZ_PICK(places);
		uint64_t start = fuzz_one_in(2) ? fuzz_edge() : fuzz_below(1 << 20);
		uint64_t size = fuzz_one_in(2) ? fuzz_edge() : fuzz_below(1 << 20);

		length += sprintf(filter + length, "%s %#lx/%#lx%s,", action, start, size, place);
	}
	filter[length - 1] = '\0';
	fuzz_log("  %s", filter);
	if (!ioctl(counted(fd), PERF_EVENT_IOC_SET_FILTER, filter))
		fuzz_count(filters);
}

static void switch_all(void)
{
	fuzz_log("prctl");
	prctl(fuzz_one_in(3) ? PR_TASK_PERF_EVENTS_DISABLE : PR_TASK_PERF_EVENTS_ENABLE);
}

void fuzz_close_events(void)
{
	for (int i = 0; i < NR_SLOTS; i++) {
		close_slot(&slots[i]);
		unmap_aux(&slots[i]);
		unmap_data(&slots[i]);
	}
}

/* An open can patch the kernel's text, so each event is put to a dozen uses. */
const struct fuzz_call fuzz_event_calls[] = {
	{ open_event, 1000 },
	{ close_event, 150 },
	{ map_event, 150 },
	{ unmap_event, 150 },
	{ read_event, 3000 },
	{ move_tail, 1000 },
	{ control_event, 4500 },
	{ redirect_event, 500 },
	{ filter_event, 400 },
	{ switch_all, 100 },
	{}
};
