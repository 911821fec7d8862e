/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Functions for exits.c whose shape no compiler can be relied on to keep. Each is
 * long f(long us): it spends that long, and returns something that is checked.
 */
.macro FUNCTION name
	.type	\name, @function
	.p2align 4
\name:
	.cfi_startproc
.endm

.macro END name
	.cfi_endproc
	.size	\name, . - \name
.endm

.macro SPEND
	push	%rdi
	.cfi_adjust_cfa_offset 8
	call	spend@PLT
	pop	%rdi
	.cfi_adjust_cfa_offset -8
.endm

	.text
	.globl	cold_return, cold_case, tail_if, tail_unless, only_tail, vector_entry
	.globl	data_in_code, loop_at_entry, only_vectors
	.globl	data_and_switch, unknown_jump, runs_on, mid_instruction, in_data, only_trap

/* Its only return is in another part, and so is its frame. */
FUNCTION cold_return
	push	%rbx
	.cfi_adjust_cfa_offset 8
	jmp	cold_return.cold
END cold_return

/* Only the jump table leads to the part that returns. */
FUNCTION cold_case
	push	%rbx
	.cfi_adjust_cfa_offset 8
	call	spend@PLT
	lea	cases(%rip), %rdx
	movslq	4(%rdx), %rax
	add	%rdx, %rax
	jmp	*%rax
.Lhot:	ud2
END cold_case

FUNCTION tail_if
	SPEND
	xor	%edi, %edi
	jz	shared_tail
	ud2
END tail_if

/* The tail call is not taken, so the time after it counts. */
FUNCTION tail_unless
	cmp	$0, %rdi
	jl	shared_tail
	SPEND
	mov	$4, %eax
	ret
END tail_unless

FUNCTION only_tail
	jmp	shared_tail
END only_tail

FUNCTION shared_tail
	SPEND
	mov	$3, %eax
	ret
END shared_tail

/* The kernel would take the first for a jump, and the store would not happen. */
FUNCTION vector_entry
	vmovdqu	%xmm0, stored(%rip)
	SPEND
	mov	stored(%rip), %rax
	not	%rax
	ret
END vector_entry

/* A kernel that runs them rightly would hide a probe on one, so this has to be refused. */
FUNCTION only_vectors
	.rept	64
	vmovdqu	%xmm0, stored(%rip)
	.endr
	ret
END only_vectors

/* A probe on what looks like a return would change the result. */
FUNCTION data_in_code
	jmp	2f
1:	.byte	0xc3, 0xc3, 0x90, 0xc3
2:	SPEND
	mov	1b(%rip), %eax
	ret
END data_in_code

/* Each round spends a millisecond, and begins at the entry. */
FUNCTION loop_at_entry
	mov	%rdi, %rax
	push	%rax
	.cfi_adjust_cfa_offset 8
	mov	$1000, %edi
	call	spend@PLT
	pop	%rdi
	.cfi_adjust_cfa_offset -8
	sub	$1000, %rdi
	jg	loop_at_entry
	xor	%eax, %eax
	ret
END loop_at_entry

/* The rest must be refused, and are never called. */
FUNCTION data_and_switch
	push	%rbx
	.cfi_adjust_cfa_offset 8
	call	shared_tail
	lea	1f(%rip), %rax
	add	%rdi, %rax
	jmp	*%rax
1:	.byte	0xc3, 0xc3
END data_and_switch

FUNCTION unknown_jump
	mov	(%rdi), %rax
	jmp	*%rax
	xor	%eax, %eax
	ret
END unknown_jump

FUNCTION runs_on
	movabs	$0xc3c3c3c3c3c3c3c3, %rax
END runs_on

	.type	mid_instruction, @function
	.set	mid_instruction, runs_on + 2
	.size	mid_instruction, 1

FUNCTION only_trap
	ud2
END only_trap

	.section .text.unlikely, "ax", @progbits
FUNCTION cold_return.cold
	.cfi_adjust_cfa_offset 8
	call	spend@PLT
	mov	$1, %eax
	pop	%rbx
	.cfi_adjust_cfa_offset -8
	ret
END cold_return.cold

FUNCTION cold_case.cold
	.cfi_adjust_cfa_offset 8
	ud2
.Lcold:	mov	$2, %eax
	pop	%rbx
	.cfi_adjust_cfa_offset -8
	ret
END cold_case.cold

	.section .rodata
	.p2align 2
cases:	.long	.Lhot - cases, .Lcold - cases, 0

	.data
stored:	.quad	0x1234, 0

	.type	in_data, @function
in_data:
	ret
	.size	in_data, 1

	.section .note.GNU-stack, "", @progbits
