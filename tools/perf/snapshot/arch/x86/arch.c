// SPDX-License-Identifier: GPL-2.0
/* x86, in 64 and in 32 bits. Only the former's stacks are unwound. */
#include <elf.h>

#include "snapshot/arch/x86/x86.h"

/* perf's numbers. Its header for them has the same enum as every other architecture's. */
#define PERF_REG_DI	5
#define PERF_REG_SP	7
#define PERF_REG_IP	8

#ifdef HAVE_SNAPSHOT_FUNCTIONS
#define CODE		(&snapshot_x86_code)
#else
#define CODE		NULL
#endif

static const char *const interrupt_entries[] = { "sysvec_*", "common_interrupt", NULL };
static const char *const trap_entries[] = {
	"asm_exc_*", "asm_sysvec_*", "asm_common_interrupt", "asm_fred_entrypoint_*",
	"end_repeat_nmi", NULL
};

const struct snapshot_arch snapshot_arch_x86_64 = {
	.e_machine		= EM_X86_64,
	.unames			= (const char *const []){ "x86_64", "x86", NULL },
	.word			= 8,
	.syscall_argument_reg	= BIT_ULL(PERF_REG_DI),
	.stack_pointer_reg	= BIT_ULL(PERF_REG_SP),
	.pc_reg			= BIT_ULL(PERF_REG_IP),
	.pt_regs_sp		= 19 * 8,
	.pt_regs_pc		= 16 * 8,
	.interrupt_entries	= interrupt_entries,
	.trap_entries		= trap_entries,
	.arguments		= (const char *const []){
		"%di", "%si", "%dx", "%cx", "%r8", "%r9",
	},
	.go_arguments		= (const char *const []){
		"%ax", "%bx", "%cx", "%di", "%si", "%r8",
	},
	.parse_operand		= snapshot_x86__parse_operand,
	.usdt_nop		= "\x90",
	.frames			= &snapshot_x86_64_frames,
	.code			= CODE,
};

const struct snapshot_arch snapshot_arch_i386 = {
	.e_machine		= EM_386,
	.unames			= (const char *const []){ "i386", "i586", "i686", NULL },
	.word			= 4,
	.interrupt_entries	= interrupt_entries,
	.trap_entries		= trap_entries,
	.arguments		= (const char *const []){
		"+4(%sp)", "+8(%sp)", "+12(%sp)", "+16(%sp)", "+20(%sp)", "+24(%sp)",
	},
	.parse_operand		= snapshot_x86__parse_operand,
	.usdt_nop		= "\x90",
	.code			= CODE,
};
