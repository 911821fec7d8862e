/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Functions for arm64 that are only decoded. A label "KIND.FUNCTION.N" is where a probe of that
 * kind must go, and a function whose name begins with "no_" must be refused.
 */
	.arch	armv8.3-a+pauth

.macro FUNCTION name
	.globl	\name
	.hidden	\name
	.type	\name, %function
\name:
	.cfi_startproc
.endm

.macro END name
	.cfi_endproc
	.size	\name, . - \name
.endm

.macro PUSH
	stp	x29, x30, [sp, -16]!
	.cfi_def_cfa_offset 16
.endm

.macro POP
	ldp	x29, x30, [sp], 16
	.cfi_def_cfa_offset 0
.endm

/* A function at the start of a segment has its address in the headers. */
	nop

FUNCTION shared
entry.shared.1:
return.shared.1:
	ret
END shared

FUNCTION no_instruction_of_its_own
	ret
END no_instruction_of_its_own

FUNCTION no_step_before_return
	cbz	x0, 1f
	str	xzr, [x0]
1:	ret
END no_step_before_return

/* Those two are like the first, but for being called through a pointer. */
FUNCTION points
entry.points.1:
	adrp	x0, no_step_before_return
	add	x0, x0, :lo12:no_step_before_return
return.points.1:
	ret
END points

	.pushsection .data
	.quad	no_instruction_of_its_own
	.popsection

FUNCTION signed
entry.signed.1:
	paciasp
	PUSH
	bl	shared
	POP
	autiasp
return.signed.1:
	ret
END signed

/* The kernel takes no probe on that return. */
FUNCTION authenticated
entry.authenticated.1:
	paciasp
	PUSH
	bl	shared
return.authenticated.1:
	POP
	retaa
END authenticated

FUNCTION tails
entry.tails.1:
	cmp	x0, 1
tail_call.tails.1:
	b.eq	shared
	tbz	x0, 1, 1f
tail_call.tails.2:
	b	elsewhere
1:	ldr	x16, [x0]
tail_call.tails.3:
	br	x16
END tails

/* Only the table leads to the returns. */
FUNCTION switches
entry.switches.1:
	adrp	x1, cases
	add	x1, x1, :lo12:cases
	ldrb	w1, [x1, w0, uxtw]
	adr	x2, 1f
	add	x1, x2, w1, sxtb 2
	br	x1
1:
return.switches.1:
	ret
return.switches.2:
	ret
END switches

/* Each constant looks like a return, and the first instruction cannot be probed. */
FUNCTION pooled
	ldr	x9, 2f
entry.pooled.1:
	adr	x2, 1f
	add	x1, x2, w0, sxtb 2
	br	x1
1:
return.pooled.1:
	ret
2:	.inst	0xd65f03c0, 0xd65f03c0
	.word	0xd65f03c0
END pooled

FUNCTION atomic
entry.atomic.1:
	mov	x2, x0
1:	ldaxr	x0, [x2]
	stlxr	w3, x1, [x2]
	cbnz	w3, 1b
return.atomic.1:
	ret
END atomic

FUNCTION no_exclusive_entry
	ldxr	x2, [x0]
	stxr	w3, x1, [x0]
	ret
END no_exclusive_entry

FUNCTION no_exit_in_pair
	mov	x2, x0
	ldxr	x0, [x2]
	cmp	x0, x1
	b.ne	shared
	stxr	w3, x1, [x2]
	ret
END no_exit_in_pair

FUNCTION no_unknown_jump
	ldr	x1, [x0]
	br	x1
	ret
END no_unknown_jump

FUNCTION no_exit_by_register
	mov	x1, x0
	cbz	x0, shared
	ret
END no_exit_by_register

FUNCTION no_end
	mov	x0, 1
	.word	0xd65f03c0
END no_end

	.section .rodata
cases:	.byte	0, 1
