/* SPDX-License-Identifier: GPL-2.0 */
/* From the BIOS's real mode to the flat 32-bit mode that a PVH entry expects. */
#include "boot.h"

#define LOADED(label)	(STUB_ADDRESS + label - boot_stub)
#define CODE_SELECTOR	0x08
#define DATA_SELECTOR	0x10

	.section .rodata
	.globl	boot_stub, boot_stub_end
	.hidden	boot_stub, boot_stub_end

	.code16
boot_stub:
	cli
	lgdtl	%cs:LOADED(descriptor)
	movl	$1, %eax
	movl	%eax, %cr0
	ljmpl	$CODE_SELECTOR, $LOADED(flat)

	.code32
flat:
	movl	$DATA_SELECTOR, %eax
	movl	%eax, %ds
	movl	%eax, %es
	movl	%eax, %ss
	movl	$START_INFO_ADDRESS, %ebx
	jmp	*ENTRY_ADDRESS

table:
	.quad	0
	.quad	0x00cf9b000000ffff
	.quad	0x00cf93000000ffff
descriptor:
	.word	descriptor - table - 1
	.long	LOADED(table)
boot_stub_end:

	.section .note.GNU-stack, "", @progbits
