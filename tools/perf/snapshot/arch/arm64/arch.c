// SPDX-License-Identifier: GPL-2.0
/* arm64. Its stacks go by the kernel's frame pointers, and its functions cannot be timed. */
#include <elf.h>

#include "snapshot/arch/arm64/arm64.h"

/* perf's numbers. Its header for them has the same enum as every other architecture's. */
#define PERF_REG_X0	0
#define PERF_REG_SP	31
#define PERF_REG_PC	32

const struct snapshot_arch snapshot_arch_arm64 = {
	.e_machine		= EM_AARCH64,
	.unames			= (const char *const []){ "aarch64", "arm64", NULL },
	.word			= 8,
	.syscall_argument_reg	= BIT_ULL(PERF_REG_X0),
	.stack_pointer_reg	= BIT_ULL(PERF_REG_SP),
	.pc_reg			= BIT_ULL(PERF_REG_PC),
	.pt_regs_sp		= 31 * 8,
	.pt_regs_pc		= 32 * 8,
	.trap_entries		= (const char *const []){
		"el1h_64_sync", "el1h_64_irq", "el0t_64_irq", NULL
	},
	.arguments		= (const char *const []){
		"%x0", "%x1", "%x2", "%x3", "%x4", "%x5",
	},
	.parse_operand		= snapshot_arm64__parse_operand,
};
