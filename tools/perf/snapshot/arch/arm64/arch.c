// SPDX-License-Identifier: GPL-2.0
/* arm64 */
#include <elf.h>

#include "snapshot/arch/arm64/arm64.h"

/* Go passes its first arguments as C does. */
static const char *const arguments[] = { "%x0", "%x1", "%x2", "%x3", "%x4", "%x5" };

const struct snapshot_arch snapshot_arch_arm64 = {
	.e_machine		= EM_AARCH64,
	.unames			= (const char *const []){ "aarch64", "arm64", NULL },
	.word			= 8,
	.syscall_argument_reg	= BIT_ULL(0),
	.stack_pointer_reg	= BIT_ULL(ARM64_SP),
	.pc_reg			= BIT_ULL(ARM64_PC),
	.pt_regs_sp		= ARM64_SP * 8,
	.pt_regs_pc		= ARM64_PC * 8,
	/* The entries themselves also preempt, and deliver signals. */
	.interrupt_entries	= (const char *const []){
		"gic_handle_irq*", "do_interrupt_handler", "irq_exit_rcu", NULL
	},
	.trap_entries		= (const char *const []){
		"el1h_64_sync", "el1h_64_irq", "el0t_64_irq", NULL
	},
	.arguments		= arguments,
	.go_arguments		= arguments,
	.parse_operand		= snapshot_arm64__parse_operand,
	.usdt_nop		= "\x1f\x20\x03\xd5",
	.frames			= &snapshot_arm64_frames,
#ifdef HAVE_SNAPSHOT_FUNCTIONS
	.code			= &snapshot_arm64_code,
#endif
};
