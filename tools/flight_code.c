// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "flight_code.h"

#define CACHE_SIZE	(1 << 16)

static struct flight_insn read_insn(const struct flight_image *image, uint64_t address)
{
	uint8_t bytes[FLIGHT_MAX_INSN_SIZE];

	return flight_ipt_insn(bytes, flight_image_read(image, address, bytes, sizeof(bytes)));
}

static bool is_named(const struct flight_symbol *symbol, const char *pattern)
{
	return symbol && !fnmatch(pattern, symbol->name, FNM_EXTMATCH);
}

/* Most of these were not live in the traced boot, and those that were went elsewhere. */
static bool calls_ftrace(const struct flight_image *image, uint64_t address, uint64_t target)
{
	const struct flight_symbol *caller = flight_image_symbol(image, address);
	const struct flight_symbol *callee = flight_image_symbol(image, target);

	return caller && address - caller->address <= FTRACE_MAX_OFFSET &&
	       (!callee || callee->address < target ||
		is_named(callee, "@(__fentry__|ftrace_*caller|@(ftrace|bpf)_trampoline*)"));
}

/* The thunks against Indirect Target Selection are made at boot, and have no names. */
static bool is_indirect_thunk(const struct flight_image *image, uint64_t target)
{
	const struct flight_symbol *symbol = flight_image_symbol(image, target);

	return is_named(symbol, "__x86_indirect_*") ||
	       (target > image->text_end && read_insn(image, target).kind == INSN_INDIRECT_JUMP);
}

static enum flight_insn_kind kind_of_branch(const struct flight_image *image, uint64_t address,
					    const struct flight_insn *insn)
{
	uint64_t target = address + insn->size + insn->displacement;
	const struct flight_symbol *symbol = flight_image_symbol(image, target);
	bool call = insn->kind == INSN_CALL;

	if (is_indirect_thunk(image, target))
		return call ? INSN_INDIRECT_CALL : INSN_INDIRECT_JUMP;
	if (call && calls_ftrace(image, address, target))
		return INSN_PLAIN;
	if (!call && is_named(symbol, "@(__x86|its)_return_thunk"))
		return INSN_RETURN;

	/* The file has only the first target of a static call. */
	if (image->unpatched && is_named(symbol, "__SCT__*"))
		return INSN_UNKNOWN;
	return insn->kind;
}

struct flight_insn flight_code_at(const struct flight_image *image, uint64_t address)
{
	static struct cached {
		uint64_t address;
		struct flight_insn insn;
	} cache[CACHE_SIZE];
	struct cached *slot = &cache[address % CACHE_SIZE];

	if (slot->address != address) {
		slot->address = address;
		slot->insn = read_insn(image, address);
		if (slot->insn.kind == INSN_CALL || slot->insn.kind == INSN_JUMP)
			slot->insn.kind = kind_of_branch(image, address, &slot->insn);
	}
	return slot->insn;
}
