/* SPDX-License-Identifier: GPL-2.0 */
/* RDI rounds of one return and one conditional branch.  tracer.h declares it. */
	.text
	.globl	returns_run
	.type	returns_run, @function
returns_run:
1:	call	2f
	dec	%rdi
	jnz	1b
2:	ret
	.size	returns_run, . - returns_run

	.section .note.GNU-stack, "", @progbits
