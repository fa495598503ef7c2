// SPDX-License-Identifier: GPL-2.0
/*
 * ipt_branches TRACE ELF...: decode a raw trace with libipt, from its first PSB,
 * and print its branches as judge.sh describes.  Any decoder error is fatal.
 */
#include <elf.h>
#include <intel-pt.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "file.h"

static struct pt_insn_decoder *decoder;
/* Where this instruction led shows only in what comes next. */
static struct pt_insn last;

static void add_image(const char *path)
{
	struct file file = file_map(path);
	const Elf64_Ehdr *header = (const void *)file.data;
	const Elf64_Phdr *segments;

	if (file.size < sizeof(*header) || memcmp(header->e_ident, ELFMAG, SELFMAG))
		errx(EXIT_FAILURE, "%s is not an ELF file", path);

	segments = (const void *)(file.data + header->e_phoff);
	for (int i = 0; i < header->e_phnum; i++) {
		const Elf64_Phdr *segment = &segments[i];
		int status;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		status = pt_image_add_file(pt_insn_get_image(decoder), path,
					   segment->p_offset, segment->p_filesz,
					   NULL, segment->p_vaddr);
		if (status < 0)
			errx(EXIT_FAILURE, "%s: %s", path, pt_errstr(pt_errcode(status)));
	}
}

static void print_branch(uint64_t from, uint64_t to, bool taken)
{
	printf("%" PRIx64 " %" PRIx64 "%s\n", from, to, taken ? "" : " not_taken");
}

static void arrive(uint64_t ip)
{
	if (last.ip && last.iclass != ptic_other)
		print_branch(last.ip, ip, last.iclass != ptic_cond_jump ||
					  ip != last.ip + last.size);
	last.ip = 0;
}

static int take_event(void)
{
	struct pt_event event;
	int status = pt_insn_event(decoder, &event, sizeof(event));

	if (status < 0)
		return status;

	switch (event.type) {
	case ptev_enabled:
		/* A status update only repeats what a PSB says. */
		if (!event.status_update)
			print_branch(0, event.variant.enabled.ip, true);
		break;
	case ptev_disabled:
		print_branch(last.ip, 0, true);
		last.ip = 0;
		break;
	case ptev_async_disabled:
		arrive(event.variant.async_disabled.at);
		print_branch(event.variant.async_disabled.at, 0, true);
		break;
	case ptev_async_branch:
		arrive(event.variant.async_branch.from);
		print_branch(event.variant.async_branch.from,
			     event.variant.async_branch.to, true);
		break;
	case ptev_overflow:
		return -pte_overflow;
	default:
		break;
	}
	return status;
}

static int take_instruction(void)
{
	struct pt_insn insn;
	int status = pt_insn_next(decoder, &insn, sizeof(insn));

	if (status >= 0) {
		arrive(insn.ip);
		last = insn;
	}
	return status;
}

int main(int argc, char **argv)
{
	struct pt_config config;
	uint64_t offset = 0;
	struct file trace;
	int status;

	if (argc < 3)
		errx(EXIT_FAILURE, "usage: ipt_branches TRACE ELF...");

	trace = file_map(argv[1]);
	pt_config_init(&config);
	config.begin = trace.data;
	config.end = trace.data + trace.size;
	decoder = pt_insn_alloc_decoder(&config);
	if (!decoder)
		errx(EXIT_FAILURE, "cannot make a decoder");
	for (int i = 2; i < argc; i++)
		add_image(argv[i]);

	status = pt_insn_sync_forward(decoder);
	if (status == -pte_eos)
		errx(EXIT_FAILURE, "%s has no PSB", argv[1]);
	while (status >= 0)
		status = status & pts_event_pending ? take_event() : take_instruction();
	if (status == -pte_eos)
		return EXIT_SUCCESS;

	pt_insn_get_offset(decoder, &offset);
	errx(EXIT_FAILURE, "%s: %s, at offset %#" PRIx64 ", after address %" PRIx64,
	     argv[1], pt_errstr(pt_errcode(status)), offset, last.ip);
}
