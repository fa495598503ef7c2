// SPDX-License-Identifier: GPL-2.0
/*
 * libipt is loaded only to decode, so that the rest of the command runs without
 * it.  Where its header is missing, the command is built without it too.
 */
#include <dlfcn.h>
#include <string.h>

#include "flight_ipt.h"
#include "text.h"

#if __has_include("intel-pt.h")
#include <intel-pt.h>

#define LIBRARY		"libipt.so.2"
#define PSB		"\2\202\2\202\2\202\2\202\2\202\2\202\2\202\2\202"
#define MODE_64		"\x99\x01"
#define FUP_ZERO	"\x7d\0\0\0\0\0\0"
#define PSB_END		"\x02\x23"

#define RESOLVE(function)	(ipt.function = resolve(library, #function))

static struct {
	typeof(&pt_pkt_alloc_decoder) pt_pkt_alloc_decoder;
	typeof(&pt_pkt_free_decoder) pt_pkt_free_decoder;
	typeof(&pt_pkt_sync_forward) pt_pkt_sync_forward;
	typeof(&pt_pkt_get_offset) pt_pkt_get_offset;
	typeof(&pt_pkt_next) pt_pkt_next;
	typeof(&pt_insn_alloc_decoder) pt_insn_alloc_decoder;
	typeof(&pt_insn_get_image) pt_insn_get_image;
	typeof(&pt_image_set_callback) pt_image_set_callback;
	typeof(&pt_insn_sync_set) pt_insn_sync_set;
	typeof(&pt_insn_event) pt_insn_event;
	typeof(&pt_insn_next) pt_insn_next;
} ipt;

/*
 * libipt decodes an instruction only in the course of a trace.  This one says
 * "64-bit code runs at address 0", and @shown is what it finds there.
 */
static uint8_t one_insn_trace[] = PSB MODE_64 FUP_ZERO PSB_END;
static struct pt_insn_decoder *insn_decoder;
static struct {
	const uint8_t *bytes;
	size_t size;
} shown;

static void *resolve(void *library, const char *name)
{
	void *function = library ? dlsym(library, name) : NULL;

	if (!function)
		text_fail("decoding needs libipt, which is in the package libipt2 or libipt: %s",
			  dlerror());
	return function;
}

static int read_shown(uint8_t *buffer, size_t size, const struct pt_asid *asid, uint64_t ip,
		      void *context)
{
	(void)asid;
	(void)context;
	if (ip >= shown.size)
		return -pte_nomap;
	if (size > shown.size - ip)
		size = shown.size - ip;
	memcpy(buffer, shown.bytes + ip, size);
	return size;
}

static struct pt_config config_for(uint8_t *bytes, size_t size)
{
	return (struct pt_config){
		.size = sizeof(struct pt_config), .begin = bytes, .end = bytes + size,
	};
}

void flight_ipt_load(void)
{
	struct pt_config config = config_for(one_insn_trace, sizeof(one_insn_trace) - 1);
	void *library = dlopen(LIBRARY, RTLD_NOW);

	RESOLVE(pt_pkt_alloc_decoder);
	RESOLVE(pt_pkt_free_decoder);
	RESOLVE(pt_pkt_sync_forward);
	RESOLVE(pt_pkt_get_offset);
	RESOLVE(pt_pkt_next);
	RESOLVE(pt_insn_alloc_decoder);
	RESOLVE(pt_insn_get_image);
	RESOLVE(pt_image_set_callback);
	RESOLVE(pt_insn_sync_set);
	RESOLVE(pt_insn_event);
	RESOLVE(pt_insn_next);

	insn_decoder = ipt.pt_insn_alloc_decoder(&config);
	if (!insn_decoder ||
	    ipt.pt_image_set_callback(ipt.pt_insn_get_image(insn_decoder), read_shown, NULL) < 0)
		text_fail("libipt cannot make a decoder");
}

/* libipt has said that it is a near branch, so the first byte that is no prefix tells which. */
static const uint8_t *opcode_of(const struct pt_insn *insn)
{
	static const uint8_t prefixes[] = {
		0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3,
	};
	const uint8_t *byte = insn->raw;

	while (memchr(prefixes, *byte, sizeof(prefixes)) || *byte >> 4 == 4)
		byte++;
	return byte;
}

static struct flight_insn near_branch(const struct pt_insn *insn, enum flight_insn_kind direct,
				      enum flight_insn_kind indirect)
{
	const uint8_t *opcode = opcode_of(insn), *end = insn->raw + insn->size;
	int32_t displacement = (int8_t)end[-1];

	if (*opcode == 0xff)
		return (struct flight_insn){ indirect, insn->size, 0 };
	if (end - opcode > (int)sizeof(displacement))
		memcpy(&displacement, end - sizeof(displacement), sizeof(displacement));
	return (struct flight_insn){ direct, insn->size, displacement };
}

struct flight_insn flight_ipt_insn(const uint8_t *bytes, size_t size)
{
	struct pt_insn insn = { .iclass = ptic_error };
	struct pt_event event;
	int status;

	shown.bytes = bytes;
	shown.size = size;
	status = ipt.pt_insn_sync_set(insn_decoder, 0);
	while (status >= 0 && status & pts_event_pending)
		status = ipt.pt_insn_event(insn_decoder, &event, sizeof(event));

	/* At a branch it fails for want of trace, but has given the instruction. */
	ipt.pt_insn_next(insn_decoder, &insn, sizeof(insn));
	switch (insn.iclass) {
	case ptic_error:
		return (struct flight_insn){ INSN_UNKNOWN, 0, 0 };
	case ptic_cond_jump:
		return near_branch(&insn, INSN_CONDITIONAL, INSN_UNKNOWN);
	case ptic_call:
		return near_branch(&insn, INSN_CALL, INSN_INDIRECT_CALL);
	case ptic_jump:
		return near_branch(&insn, INSN_JUMP, INSN_INDIRECT_JUMP);
	case ptic_return:
		return (struct flight_insn){ INSN_RETURN, insn.size, 0 };
	case ptic_far_call:
	case ptic_far_return:
	case ptic_far_jump:
		return (struct flight_insn){ INSN_FAR, insn.size, 0 };
	default:
		return (struct flight_insn){ INSN_PLAIN, insn.size, 0 };
	}
}

/* What one packet means depends on those before it. */
struct reader {
	struct flight_packets packets;
	uint64_t last_ip;
	/* The next FUP only says where the flow is. */
	bool status_follows;
	bool in_guest;
};

static void add(struct reader *reader, enum flight_packet_kind kind, uint64_t ip)
{
	if (!reader->in_guest)
		APPEND(reader->packets.list, reader->packets.count,
		       (struct flight_packet){ kind, ip, NULL });
}

static void add_loss(struct reader *reader, const char *why)
{
	APPEND(reader->packets.list, reader->packets.count,
	       (struct flight_packet){ PACKET_LOST, 0, why });
}

static void add_ip(struct reader *reader, enum flight_packet_kind kind,
		   const struct pt_packet_ip *packet)
{
	static const uint64_t kept[] = {
		[pt_ipc_update_16] = ~0ULL << 16,
		[pt_ipc_update_32] = ~0ULL << 32,
		[pt_ipc_update_48] = ~0ULL << 48,
		[pt_ipc_full] = 0,
	};

	if (packet->ipc == pt_ipc_sext_48)
		reader->last_ip = (int64_t)(packet->ip << 16) >> 16;
	else if (packet->ipc != pt_ipc_suppressed)
		reader->last_ip = (reader->last_ip & kept[packet->ipc]) | packet->ip;

	if (kind == PACKET_END || packet->ipc != pt_ipc_suppressed)
		add(reader, kind, reader->last_ip);
}

/* A guest's kernel is traced too, and may well have the host's addresses. */
static void take_paging(struct reader *reader, bool in_guest)
{
	if (in_guest)
		add(reader, PACKET_GUEST, 0);
	reader->in_guest = in_guest;
}

static void take_packet(struct reader *reader, const struct pt_packet *packet)
{
	switch (packet->type) {
	case ppt_tnt_8:
	case ppt_tnt_64:
		for (int bit = packet->payload.tnt.bit_size; bit--; )
			add(reader, packet->payload.tnt.payload >> bit & 1 ? PACKET_TAKEN :
									    PACKET_NOT_TAKEN, 0);
		break;
	case ppt_tip:
		add_ip(reader, PACKET_TARGET, &packet->payload.ip);
		break;
	case ppt_tip_pge:
		add_ip(reader, PACKET_BEGIN, &packet->payload.ip);
		reader->status_follows = false;
		break;
	case ppt_tip_pgd:
		add_ip(reader, PACKET_END, &packet->payload.ip);
		break;
	case ppt_fup:
		add_ip(reader, reader->status_follows ? PACKET_PASSED : PACKET_INTERRUPTED,
		       &packet->payload.ip);
		reader->status_follows = false;
		break;
	case ppt_psb:
		reader->last_ip = 0;
		reader->status_follows = true;
		break;
	case ppt_psbend:
		reader->status_follows = false;
		break;
	case ppt_mode:
		if (packet->payload.mode.leaf == pt_mol_tsx && !packet->payload.mode.bits.tsx.abrt)
			reader->status_follows = true;
		break;
	case ppt_ovf:
		add_loss(reader, "the CPU made trace faster than it could store it");
		reader->status_follows = true;
		break;
	case ppt_pip:
		take_paging(reader, packet->payload.pip.nr);
		break;
	default:
		break;
	}
}

/* From each sync point in bytes @start to @end, for as long as there are packets. */
static void read_piece(struct reader *reader, uint8_t *bytes, size_t start, size_t end)
{
	struct pt_config config = config_for(bytes + start, end - start);
	struct pt_packet_decoder *decoder = ipt.pt_pkt_alloc_decoder(&config);
	struct pt_packet packet;
	int status = 0;

	if (!decoder)
		text_fail("libipt cannot make a decoder");
	while (status != -pte_eos && ipt.pt_pkt_sync_forward(decoder) >= 0) {
		uint64_t offset = 0;

		while ((status = ipt.pt_pkt_next(decoder, &packet, sizeof(packet))) >= 0)
			take_packet(reader, &packet);
		ipt.pt_pkt_get_offset(decoder, &offset);
		if (status != -pte_eos)
			add_loss(reader, xasprintf("byte %zu begins no packet", start + offset));
	}
	ipt.pt_pkt_free_decoder(decoder);
}

/* What follows a hole is of no use up to the next sync point. */
static size_t skip_hole(struct reader *reader, const struct flight_trace *trace,
			const struct flight_range *hole)
{
	size_t start = hole->last + 1, end = hole->next ? hole->next->first : trace->size;
	uint8_t *psb = memmem(trace->bytes + start, end - start, PSB, sizeof(PSB) - 1);
	size_t resume = psb ? (size_t)(psb - trace->bytes) : end;
	char *why = xasprintf("bytes %zu-%zu are not in the log", hole->first, hole->last);

	add_loss(reader, resume == start ? why :
		 xasprintf("%s, and the next %zu have no sync point", why, resume - start));
	return resume;
}

struct flight_packets flight_ipt_packets(const struct flight_trace *trace)
{
	const struct flight_range *hole = trace->missing;
	struct reader reader = {};
	size_t start = 0;

	for (;; hole = hole->next) {
		size_t end = hole ? hole->first : trace->size;

		if (start < end)
			read_piece(&reader, trace->bytes, start, end);
		if (!hole)
			return reader.packets;
		start = skip_hole(&reader, trace, hole);
	}
}

#else

void flight_ipt_load(void)
{
	text_fail("this pmuext was built without libipt, which decoding needs: install libipt-dev or libipt-devel, and run 'make -B tools'");
}

struct flight_packets flight_ipt_packets(const struct flight_trace *trace)
{
	(void)trace;
	abort();
}

struct flight_insn flight_ipt_insn(const uint8_t *bytes, size_t size)
{
	(void)bytes;
	(void)size;
	abort();
}

#endif
