// SPDX-License-Identifier: GPL-2.0
/*
 * From the packets of a trace to the functions that it went through.
 *
 * The image is of another boot, so here and there its code is not what ran, and
 * its modules lie at other distances from the kernel.  libipt's own decoder would
 * stray unnoticed, and then wait for a sync point.  But the trace has the target
 * of every return.  So it is followed in legs, from one address to the next, and
 * a leg counts only if it fits: it uses up its conditional branches, ends in the
 * right kind of branch, and returns to where it was called from.  One that does
 * not is a gap, and the next begins at the address that the trace gives.
 */
#include <stdlib.h>
#include <string.h>

#include "flight_code.h"
#include "flight_walk.h"

/* Of instructions with no packet between them.  More is a loop that never ran. */
#define MAX_STRAIGHT	4096

/* Of addresses in the trace from an ftrace hook to its return, or to the recorder's stop. */
#define MAX_HOOK	24

struct walker {
	const struct flight_map *map;
	struct flight_packets packets;
	struct flight_flow flow;

	/* Where the flow is, if @following. */
	uint64_t ip;
	bool following;
	const struct flight_frame *frame;
	/* The first packet that may be a conditional branch still to come. */
	size_t bit;

	/*
	 * A CPU may write the conditional branches after an indirect one before its
	 * target.  Until they are used up, the legs since this are in doubt.
	 */
	struct {
		size_t packet, nr_steps;
		const struct flight_frame *frame;
	} sure;

	/* Legs from @tail on end at @hook, if they come to it. */
	uint64_t hook;
	size_t tail;
	bool at_hook;

	/* If not 0, the leg has been followed through ftrace, to this packet. */
	size_t after_ftrace;
};

static struct flight_location locate(const struct walker *walker, uint64_t address)
{
	return flight_map_locate(walker->map, address);
}

static bool in_same_function(const struct walker *walker, uint64_t a, uint64_t b)
{
	const struct flight_symbol *function = locate(walker, a).function;

	return function && function == locate(walker, b).function;
}

static bool is_inside_function(const struct walker *walker, uint64_t address)
{
	struct flight_location location = locate(walker, address);

	return location.function && location.offset;
}

static bool is_start_of_function(const struct walker *walker, uint64_t address)
{
	struct flight_location location = locate(walker, address);

	return location.function && !location.offset;
}

/* The calls that a switch of tasks returns from are another task's. */
static const struct flight_frame *new_frame(const struct walker *walker, uint64_t address,
					    uint64_t return_address,
					    const struct flight_frame *caller)
{
	const struct flight_symbol *function = locate(walker, address).function;
	struct flight_frame *frame = xcalloc(1, sizeof(*frame));

	frame->address = address;
	if (function && (!strcmp(function->name, "__switch_to_asm") ||
			 !strcmp(function->name, "__switch_to")))
		return frame;

	frame->return_address = return_address;
	frame->caller = caller;
	frame->depth = caller ? caller->depth + 1 : 0;
	return frame;
}

/* The frame for @address, with no branch to go by.  Any new one goes on top of @below. */
static const struct flight_frame *find_frame(const struct walker *walker, uint64_t address,
					     const struct flight_frame *below)
{
	const struct flight_frame *frame;

	for (frame = walker->frame; frame; frame = frame->caller) {
		if (frame->caller && frame->return_address == address)
			return frame->caller;
	}
	if (!is_start_of_function(walker, address)) {
		for (frame = walker->frame; frame; frame = frame->caller) {
			if (in_same_function(walker, frame->address, address))
				return frame;
		}
	}

	/* Code that the image lacks is all one function, for all that we know. */
	if (below && !below->return_address && !locate(walker, below->address).function)
		below = below->caller;
	return new_frame(walker, address, 0, below);
}

static void add_step(struct walker *walker, enum flight_step_kind kind, uint64_t to,
		     const struct flight_frame *frame)
{
	APPEND(walker->flow.steps, walker->flow.nr_steps,
	       (struct flight_step){ kind, walker->ip, to, frame, NULL });
	walker->ip = to;
	walker->frame = frame;
	walker->following = true;
}

static void land(struct walker *walker, enum flight_step_kind kind, uint64_t address)
{
	add_step(walker, kind, address, find_frame(walker, address, walker->frame));
}

/* Only a recorder that has paused comes back to the same calls. */
static void leave(struct walker *walker, enum flight_step_kind kind, const char *why)
{
	APPEND(walker->flow.steps, walker->flow.nr_steps,
	       (struct flight_step){ .kind = kind, .why = why });
	walker->following = false;
	if (kind != STEP_STOP)
		walker->frame = NULL;
}

static void call(struct walker *walker, uint64_t to, uint64_t return_address)
{
	add_step(walker, STEP_CALL, to, new_frame(walker, to, return_address, walker->frame));
}

static void jump(struct walker *walker, uint64_t to)
{
	const struct flight_frame *frame = walker->frame;

	if (in_same_function(walker, walker->ip, to))
		walker->ip = to;
	else
		add_step(walker, STEP_JUMP, to,
			 new_frame(walker, to, frame->return_address, frame->caller));
}

/* For a call that was not seen.  A tail call makes a true return look wrong, which is safe. */
static bool could_return_to(const struct walker *walker, uint64_t to)
{
	const struct flight_image *image = walker->map->image;
	uint64_t in_image = flight_map_to_image(walker->map, to);
	struct flight_insn before;

	if (is_start_of_function(walker, to) || in_same_function(walker, walker->ip, to))
		return false;
	if (!in_image)
		return true;

	before = flight_code_at(image, in_image - DIRECT_CALL_SIZE);
	return before.kind != INSN_CALL || flight_image_symbol(image, in_image + before.displacement) ==
					   locate(walker, walker->ip).function;
}

static bool return_to(struct walker *walker, uint64_t to)
{
	const struct flight_frame *frame = walker->frame;

	if (frame->return_address ? frame->return_address != to : !could_return_to(walker, to))
		return false;
	add_step(walker, STEP_RETURN, to, find_frame(walker, to, frame->caller));
	return true;
}

/* Whether a conditional branch is left before packet @end.  It is then at @walker->bit. */
static bool has_bit(struct walker *walker, size_t end)
{
	while (walker->bit < end && walker->packets.list[walker->bit].kind > PACKET_TAKEN)
		walker->bit++;
	return walker->bit < end;
}

/* Takes one instruction for which the trace needs no address. */
static bool pass(struct walker *walker, size_t end, struct flight_insn insn, uint64_t in_image)
{
	uint64_t next = walker->ip + insn.size, target;
	bool taken = insn.kind != INSN_PLAIN;

	if (insn.kind == INSN_CONDITIONAL) {
		if (!has_bit(walker, end))
			return false;
		taken = walker->packets.list[walker->bit++].kind == PACKET_TAKEN;
	}
	if (!taken) {
		walker->ip = next;
		return true;
	}

	target = flight_map_to_traced(walker->map, in_image + insn.size + insn.displacement);
	if (target && insn.kind == INSN_CALL)
		call(walker, target, next);
	else if (target)
		jump(walker, target);
	return target;
}

/* A walk that has strayed can come to panic() too, but then the recorder does not follow. */
static bool is_at_hook(const struct walker *walker, size_t end)
{
	const struct flight_packet *packet = &walker->packets.list[end];
	struct flight_location location;

	if (walker->ip != walker->hook || end < walker->tail)
		return false;
	location = locate(walker, packet->ip);
	return packet->kind != PACKET_TARGET || !location.function || location.region->module ||
	       strstr(location.function->name, "ftrace");
}

/* Nothing returns to just after a function's ftrace site, unless that was live. */
static bool skip_ftrace(struct walker *walker, size_t end)
{
	struct flight_location location = locate(walker, walker->ip);
	int left = location.function && location.offset <= FTRACE_MAX_OFFSET ? MAX_HOOK : 0;

	for (size_t i = end; left && i < walker->packets.count; i++) {
		const struct flight_packet *packet = &walker->packets.list[i];

		if (packet->kind > PACKET_PASSED)
			break;
		if (packet->kind == PACKET_TARGET && packet->ip == walker->ip + DIRECT_CALL_SIZE) {
			add_step(walker, STEP_GAP, packet->ip, walker->frame);
			walker->after_ftrace = i;
			return true;
		}
		left -= packet->kind > PACKET_TAKEN;
	}
	return false;
}

/*
 * Goes on to the instruction that packet @end is about, and returns it: a plain one
 * if the leg ends in no branch, or an unknown one if the code does not fit.
 */
static struct flight_insn follow(struct walker *walker, size_t end)
{
	const struct flight_packet *packet = &walker->packets.list[end];
	bool to_address = packet->kind == PACKET_PASSED || packet->kind == PACKET_INTERRUPTED;

	for (unsigned int straight = 0; straight < MAX_STRAIGHT; straight++) {
		uint64_t in_image = flight_map_to_image(walker->map, walker->ip);
		struct flight_insn insn;

		walker->at_hook = is_at_hook(walker, end);
		if (walker->at_hook ||
		    (to_address && walker->ip == packet->ip && !has_bit(walker, end)))
			return (struct flight_insn){ .kind = INSN_PLAIN };
		if (!in_image)
			break;

		insn = flight_code_at(walker->map->image, in_image);
		if (insn.kind == INSN_PLAIN && insn.size == DIRECT_CALL_SIZE &&
		    skip_ftrace(walker, end))
			return insn;
		if (insn.kind >= INSN_INDIRECT_CALL && !to_address)
			return insn;
		if (insn.kind == INSN_UNKNOWN || insn.kind >= INSN_INDIRECT_CALL ||
		    !pass(walker, end, insn, in_image))
			break;
		if (insn.kind == INSN_CONDITIONAL)
			straight = 0;
	}
	return (struct flight_insn){ .kind = INSN_UNKNOWN };
}

/* Returns whether the leg that ends with packet @end fits. */
static bool follow_to_target(struct walker *walker, size_t end)
{
	uint64_t target = walker->packets.list[end].ip;
	struct flight_insn insn = follow(walker, end);

	switch (insn.kind) {
	case INSN_INDIRECT_CALL:
		call(walker, target, walker->ip + insn.size);
		return !is_inside_function(walker, target);
	case INSN_INDIRECT_JUMP:
		jump(walker, target);
		return !is_inside_function(walker, target) ||
		       walker->flow.steps[walker->flow.nr_steps - 1].to != target;
	case INSN_RETURN:
		return !has_bit(walker, end) && return_to(walker, target);
	case INSN_FAR:
		land(walker, is_start_of_function(walker, target) ? STEP_INTERRUPT : STEP_RETURN,
		     target);
		return !has_bit(walker, end);
	default:
		return insn.kind == INSN_PLAIN;
	}
}

static void be_sure(struct walker *walker, size_t next)
{
	walker->bit = next;
	walker->after_ftrace = 0;
	walker->sure.packet = next;
	walker->sure.nr_steps = walker->flow.nr_steps;
	walker->sure.frame = walker->frame;
}

/* Of the legs in doubt, up to packet @end, only the addresses remain. */
static void give_up(struct walker *walker, size_t end)
{
	walker->flow.nr_steps = walker->sure.nr_steps;
	walker->frame = walker->sure.frame;
	for (size_t i = walker->sure.packet; i <= end; i++) {
		const struct flight_packet *packet = &walker->packets.list[i];

		if (packet->kind >= PACKET_TARGET && packet->kind <= PACKET_INTERRUPTED)
			land(walker, STEP_GAP, packet->ip);
	}
	be_sure(walker, end + 1);
}

static bool was_interrupted(const struct walker *walker, size_t index)
{
	return index && walker->packets.list[index - 1].kind == PACKET_INTERRUPTED;
}

static void take_address(struct walker *walker, size_t index)
{
	const struct flight_packet *packet = &walker->packets.list[index];

	if (!walker->following || packet->kind == PACKET_BEGIN) {
		land(walker, STEP_BEGIN, packet->ip);
		be_sure(walker, index + 1);
	} else if (packet->kind == PACKET_TARGET && was_interrupted(walker, index)) {
		add_step(walker, STEP_INTERRUPT, packet->ip,
			 new_frame(walker, packet->ip, walker->ip, walker->frame));
	} else if (packet->kind == PACKET_TARGET ? !follow_to_target(walker, index) :
						   follow(walker, index).kind != INSN_PLAIN) {
		give_up(walker, index);
	}
}

/* With no address to check it by, a leg into user space or a guest is not shown. */
static void take_end(struct walker *walker, size_t index)
{
	const struct flight_packet *packet = &walker->packets.list[index];

	give_up(walker, index);
	if (packet->kind == PACKET_LOST)
		leave(walker, STEP_LOST, packet->why);
	else if (packet->kind == PACKET_GUEST)
		leave(walker, STEP_GUEST, NULL);
	else
		leave(walker, was_interrupted(walker, index) ? STEP_STOP : STEP_USER, NULL);
}

static void walk(struct walker *walker)
{
	for (size_t i = 0; i < walker->packets.count && !walker->at_hook; i++) {
		enum flight_packet_kind kind = walker->packets.list[i].kind;

		if (kind <= PACKET_TAKEN)
			continue;
		if (kind <= PACKET_BEGIN)
			take_address(walker, i);
		else
			take_end(walker, i);
		if (walker->after_ftrace)
			i = walker->after_ftrace;
		if (walker->after_ftrace || !has_bit(walker, i))
			be_sure(walker, i + 1);
	}
}

/* Drops the handling of the exception at @ip, which is no news.  Returns whether it is there. */
static bool cut_at_exception(struct flight_packets *packets, uint64_t ip)
{
	for (size_t i = packets->count; i-- && packets->list[i].kind != PACKET_LOST; ) {
		if (packets->list[i].kind == PACKET_INTERRUPTED && packets->list[i].ip == ip) {
			packets->count = i + 1;
			return true;
		}
	}
	return false;
}

/* The first of the last MAX_HOOK addresses after any loss; or the end, if that is lost. */
static size_t find_tail(struct flight_packets packets)
{
	size_t tail = packets.count;

	for (int left = MAX_HOOK; left && tail && packets.list[tail - 1].kind != PACKET_LOST; )
		left -= packets.list[--tail].kind > PACKET_TAKEN;
	return tail;
}

struct flight_flow flight_walk(const struct flight_map *map, struct flight_packets packets,
			       const struct flight_dump *fault)
{
	struct walker walker = { .map = map, .packets = packets, .tail = packets.count };
	bool at_exception = fault && fault->has_ip && cut_at_exception(&walker.packets, fault->ip);

	if (fault && !at_exception) {
		walker.hook = fault->hook;
		walker.tail = find_tail(packets);
	}
	walk(&walker);

	if (at_exception || walker.at_hook) {
		add_step(&walker, STEP_FAULT, walker.ip, walker.frame);
	} else if (walker.tail < packets.count) {
		land(&walker, STEP_GAP, walker.hook);
		add_step(&walker, STEP_FAULT, walker.hook, walker.frame);
	}
	return walker.flow;
}
