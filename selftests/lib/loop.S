/* SPDX-License-Identifier: GPL-2.0 */
#include "loop.h"

	.text
	.globl	loop_run, loop_load
	.type	loop_run, @function
loop_run:
	mov	%rdi, -8(%rsp)
loop_load:
	mov	-8(%rsp), %rax
	mov	%rax, -16(%rsp)
	jmp	1f
1:	mov	%rax, -24(%rsp)
	dec	%rdi
	jnz	loop_run
	ret
	.size	loop_run, . - loop_run

	.section .note.GNU-stack, "", @progbits
