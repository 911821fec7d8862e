// SPDX-License-Identifier: GPL-2.0
/*
 * A probed ret must do what it does without a probe, and what "ret $0" does, which is always
 * stepped. A process gets its "[uprobes]" mapping at its first step, so that tells which it was.
 */
#define _GNU_SOURCE

#include <linux/hw_breakpoint.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "uprobe.h"

#ifdef __x86_64__

#define FLAG_TRAP	0x100
#define FLAGS_STATUS	0x8d5

/* jump_to(stack, code, flags). What is returned to ends in a signal, which has the registers. */
asm(".text\n"
"jump_to:	push %rdx\n"
"		mov %rdi, %rax\n"
"		popf\n"
"		mov %rax, %rsp\n"
"		jmp *%rsi\n"
"plain_ret:	ret\n"
"rep_ret:	rep ret\n"
"stepped_ret:	.byte 0xc2, 0, 0\n"
"branch_target:	.byte 0xf3, 0x0f, 0x1e, 0xfa\n"
"		ret\n"
"landing:	ud2\n");

typedef void jump_fn(void *stack, const void *code, unsigned long flags);
typedef void label_fn(void);

jump_fn jump_to;
label_fn plain_ret, rep_ret, stepped_ret, branch_target, landing;

static struct outcome {
	int signal, code, nr_traps;
	unsigned long address, ip, sp, flags;
} seen;

static sigjmp_buf back;

static void on_signal(int signal, siginfo_t *info, void *context)
{
	const greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;

	if (signal == SIGTRAP) {
		seen.nr_traps++;
		return;
	}
	seen = (struct outcome){
		signal, info->si_code, seen.nr_traps, (unsigned long)info->si_addr,
		regs[REG_RIP], regs[REG_RSP], regs[REG_EFL] & FLAGS_STATUS,
	};
	siglongjmp(back, 1);
}

/* A fault of the ret itself is at the address 0, so that those of all forms compare equal. */
static struct outcome run(void *stack, const void *code, unsigned long flags)
{
	seen = (struct outcome){ };
	if (!sigsetjmp(back, 1))
		jump_to(stack, code, flags);
	if (seen.ip == (unsigned long)code)
		seen.ip = 0;
	return seen;
}

static bool has_stepped(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	bool found = false;
	char line[512];

	while (fgets(line, sizeof(line), maps))
		found |= !!strstr(line, "[uprobes]");
	fclose(maps);
	return found;
}

FIXTURE(ret) {
	char *stack;	/* a page, and then one that cannot be read */
};

FIXTURE_VARIANT(ret) {
	void (*code)(void);
};

FIXTURE_VARIANT_ADD(ret, plain) { plain_ret };
FIXTURE_VARIANT_ADD(ret, rep) { rep_ret };

FIXTURE_SETUP(ret)
{
	static char handler_stack[1 << 16];
	const struct sigaction action = {
		.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK,
	};
	const int signals[] = { SIGILL, SIGSEGV, SIGBUS, SIGTRAP };

	sigaltstack(&(stack_t){ .ss_sp = handler_stack, .ss_size = sizeof(handler_stack) }, NULL);
	for (int i = 0; i < ARRAY_SIZE(signals); i++)
		ASSERT_EQ(0, sigaction(signals[i], &action, NULL));

	self->stack = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_EQ(0, mprotect(self->stack + 4096, 4096, PROT_NONE));
}

FIXTURE_TEARDOWN(ret)
{
}

static void expect_same(struct __test_metadata *_metadata, struct outcome a, struct outcome b)
{
	EXPECT_EQ(a.signal, b.signal);
	EXPECT_EQ(a.code, b.code);
	EXPECT_EQ(a.nr_traps, b.nr_traps);
	EXPECT_EQ(a.address, b.address);
	EXPECT_EQ(a.ip, b.ip);
	EXPECT_EQ(a.sp, b.sp);
	EXPECT_EQ(a.flags, b.flags);
}

static void compare(struct __test_metadata *_metadata, const void *code, void *stack,
		    unsigned long flags, int signal, bool stepped)
{
	const struct outcome alone = run(stack, code, flags);
	const int probe = open_uprobe(code, 0);

	if (probe < 0)
		SKIP(return, NO_UPROBES);

	EXPECT_EQ(signal, alone.signal);
	expect_same(_metadata, alone, run(stack, code, flags));
	EXPECT_EQ(1, hits_of(probe));
	EXPECT_EQ(stepped, has_stepped());

	ASSERT_LE(0, open_uprobe(stepped_ret, 0));
	expect_same(_metadata, alone, run(stack, stepped_ret, flags));
	EXPECT_TRUE(has_stepped());
}

static void *with_target(char *slot, unsigned long target)
{
	return memcpy(slot, &target, sizeof(target));
}

TEST_F(ret, returns_and_keeps_the_flags)
{
	compare(_metadata, variant->code, with_target(self->stack + 4088, (long)landing),
		FLAGS_STATUS, SIGILL, false);
}

TEST_F(ret, target_is_not_mapped)
{
	compare(_metadata, variant->code, with_target(self->stack, (long)self->stack + 4096), 0,
		SIGSEGV, false);
}

TEST_F(ret, target_is_the_kernels)
{
	compare(_metadata, variant->code, with_target(self->stack, -4096UL), 0, SIGSEGV, true);
}

TEST_F(ret, target_is_not_canonical)
{
	compare(_metadata, variant->code, with_target(self->stack, 1UL << 62), 0, SIGSEGV, true);
}

TEST_F(ret, stack_cannot_be_read)
{
	compare(_metadata, variant->code, self->stack + 4096, 0, SIGSEGV, true);
}

TEST_F(ret, stack_is_misaligned)
{
	compare(_metadata, variant->code, with_target(self->stack + 3, (long)landing), 0, SIGILL,
		true);
}

TEST_F(ret, program_steps_itself)
{
	compare(_metadata, variant->code, with_target(self->stack, (long)landing), FLAG_TRAP,
		SIGILL, false);
}

/* It is on no address that is used, since QEMU mishandles a hit during a step. */
TEST_F(ret, watchpoint_makes_it_step)
{
	void *stack = with_target(self->stack, (long)landing);
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT, .size = sizeof(attr), .exclude_kernel = 1,
		.bp_type = HW_BREAKPOINT_RW, .bp_addr = (long)stack + 4096, .bp_len = 8,
	};
	const int watchpoint = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	if (open_uprobe(variant->code, 0) < 0)
		SKIP(return, NO_UPROBES);

	ASSERT_LE(0, watchpoint);
	EXPECT_EQ((long)landing, run(stack, variant->code, 0).ip);
	EXPECT_TRUE(has_stepped());
}

TEST(endbr64_takes_no_step)
{
	const int entry = open_uprobe(branch_target, 0), exit = open_uprobe(branch_target + 4, 0);

	if (entry < 0)
		SKIP(return, NO_UPROBES);

	branch_target();
	EXPECT_EQ(1, hits_of(entry));
	EXPECT_EQ(1, hits_of(exit));
	EXPECT_FALSE(has_stepped());
}

#else

TEST(ret)
{
	SKIP(return, "this is about x86-64");
}

#endif

TEST_HARNESS_MAIN
