/* SPDX-License-Identifier: GPL-2.0 */
/* The test guest.  The host copies this into each VM and never runs it. */
#include "guest_code.h"

.macro	label name
	.globl	\name
\name:
.endm

/* Not a branch, load or store, so that it adds to none of those counts. */
.macro	return_to_host
	mov	$GUEST_RETURN_PORT, %dx
	out	%al, %dx
.endm

	.section .rodata
label guest_code_start

/* Writes RSI to MSR number RDI. */
label guest_wrmsr
	mov	%edi, %ecx
	mov	%esi, %eax
	shr	$32, %rsi
	mov	%esi, %edx
	wrmsr
	return_to_host

/* Has KVM map the page at RDI for writing, and changes nothing in it. */
label guest_touch
	orb	$0, (%rdi)
	return_to_host

/* Takes RDI VM exits that KVM handles by itself. */
label guest_exits
	xor	%eax, %eax
	cpuid
	dec	%rdi
	jnz	guest_exits
	return_to_host

/* One load, one store and one branch, RDI times or until told to stop. */
label guest_workload
	dec	%rdi
label guest_load
	mov	MAILBOX_KEEP_GOING(%r15), %rax
label guest_store
	mov	%rdi, MAILBOX_REMAINING(%r15)
	test	%rax, %rdi
label guest_branch
	jnz	guest_workload
	return_to_host

/*
 * Loads until told to stop, in turns that each begin with an empty PEBS buffer
 * of RDI bytes, and with a call.  The host may change the mailbox's "stream"
 * meanwhile.  No load comes between the stores, so no record does either.
 */
label guest_stream
	mov	MAILBOX_STREAM_BUFFER(%r15), %rax
	mov	%rax, MAILBOX_DS + DS_PEBS_BASE(%r15)
	mov	%rax, MAILBOX_DS + DS_PEBS_INDEX(%r15)
	add	%rdi, %rax
	mov	%rax, MAILBOX_DS + DS_PEBS_MAXIMUM(%r15)
	call	*MAILBOX_STREAM_CALLEE(%r15)
	mov	MAILBOX_STREAM_LOADS(%r15), %rcx
1:	mov	MAILBOX_KEEP_GOING(%r15), %rax
	dec	%rcx
	jnz	1b
	test	%rax, %rax
	jnz	guest_stream
	return_to_host

label guest_return
	ret

/* Notes a PMI in the mailbox, moves the threshold on and asks for the next. */
label guest_nmi
	push	%rax
	push	%rcx
	push	%rdx

	incq	MAILBOX_PMIS(%r15)
	mov	MAILBOX_DS + DS_PEBS_INDEX(%r15), %rax
	mov	%rax, MAILBOX_PMI_INDEX(%r15)
	mov	MAILBOX_THRESHOLD_STEP(%r15), %rax
	add	%rax, MAILBOX_DS + DS_PEBS_THRESHOLD(%r15)

	mov	$MSR_GLOBAL_STATUS, %ecx
	rdmsr
	mov	%eax, MAILBOX_PMI_STATUS(%r15)
	mov	%edx, MAILBOX_PMI_STATUS + 4(%r15)
	mov	$MSR_GLOBAL_STATUS_RESET, %ecx
	wrmsr

	mov	$MSR_X2APIC_LVTPC, %ecx
	mov	$LVT_NMI, %eax
	xor	%edx, %edx
	wrmsr

	pop	%rdx
	pop	%rcx
	pop	%rax
	iretq

label guest_code_end

	.section .note.GNU-stack, "", @progbits
