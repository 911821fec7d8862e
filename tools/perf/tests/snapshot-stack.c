// SPDX-License-Identifier: GPL-2.0
/* The walk up a user stack: on stacks that are made up, and on this test's own. */
#include <fcntl.h>
#include <link.h>
#include <ucontext.h>
#include <unistd.h>
#include <linux/compiler.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "snapshot/stack/walk.h"
#include "tests.h"

#define STACK	0x7000
#define CODE	0x1000

static bool find_generated(void *arg __maybe_unused, u64 address, struct snapshot_code *code)
{
	code->name = "//anon";
	code->generated = true;
	return address >= CODE && address < 2 * CODE;
}

/* The code has no tables. Three frames point at each other, and the last at @outer_fp. */
static enum snapshot_cut walk_made_up(struct snapshot_walk *walk, u64 outer_fp, u64 third_return)
{
	const u64 words[] = {
		0xdead, STACK + 32, CODE + 0x11, 0xdead, STACK + 48, CODE + 0x21,
		outer_fp, third_return,
	};

	walk->arch = snapshot_arch__find_by_uname("x86_64")->frames;
	walk->find = find_generated;
	walk->stack = (struct snapshot_stack_bytes){ STACK, sizeof(words), words };
	snapshot_registers__set(&walk->regs, walk->arch->pc, CODE);
	snapshot_registers__set(&walk->regs, walk->arch->sp, STACK);
	snapshot_registers__set(&walk->regs, walk->arch->fp, STACK + 8);
	return snapshot_walk__run(walk);
}

static int test__frame_pointers(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const __u64 linked[] = { CODE, CODE + 0x11, CODE + 0x21, CODE + 0x31, CODE + 0x41 };
	u64 ips[8];
	const struct snapshot_walk blank = { .ips = ips, .max = ARRAY_SIZE(ips) };
	struct snapshot_walk walk = blank;

	TEST_ASSERT_VAL("ends in a JIT", walk_made_up(&walk, 0, CODE + 0x31) == SNAPSHOT_CUT_JIT);
	TEST_ASSERT_VAL("a caller is the last byte of its call",
			walk.nr == 5 && ips[0] == CODE && ips[1] == CODE + 0x10 &&
			ips[2] == CODE + 0x20 && ips[3] == CODE + 0x30);
	TEST_ASSERT_VAL("the cut is marked", ips[4] == snapshot_cut__address(SNAPSHOT_CUT_JIT));

	walk = blank;
	walk_made_up(&walk, 0, 0x5ec2e7);
	TEST_ASSERT_VAL("a word that is no code stays out", walk.nr == 4);

	walk = blank;
	walk_made_up(&walk, STACK + 8, CODE + 0x31);
	TEST_ASSERT_VAL("a frame pointer that leads back ends the walk", walk.nr == 5);

	walk = blank;
	walk.max = 3;
	TEST_ASSERT_VAL("too many frames",
			walk_made_up(&walk, 0, CODE + 0x31) == SNAPSHOT_CUT_FRAMES && walk.nr == 3);

	walk = blank;
	walk.more = true;
	walk.linked = linked;
	walk.nr_linked = ARRAY_SIZE(linked);
	TEST_ASSERT_VAL("the copy is too short",
			walk_made_up(&walk, STACK + 4096, CODE + 0x31) == SNAPSHOT_CUT_BYTES);
	TEST_ASSERT_VAL("the kernel's walk goes on past it", walk.nr == 6 && ips[4] == CODE + 0x40);
	return TEST_OK;
}

static int test__sampled_registers(struct test_suite *test __maybe_unused,
				   int subtest __maybe_unused)
{
	const struct snapshot_arch_frames *arch = snapshot_arch__find_by_uname("x86_64")->frames;
	struct snapshot_registers regs;
	u64 values[24];

	/* A user who asks for more registers gets the flags and the segments among them. */
	for (unsigned int i = 0; i < ARRAY_SIZE(values); i++)
		values[i] = 100 + i;
	snapshot_registers__from_sample(&regs, arch, GENMASK_ULL(23, 0), values);
	TEST_ASSERT_VAL("all are known", regs.known == GENMASK_ULL(16, 0));
	TEST_ASSERT_VAL("each is in its place",
			regs.values[arch->fp] == 106 && regs.values[arch->sp] == 107 &&
			regs.values[arch->pc] == 108 && regs.values[15] == 123);
	return TEST_OK;
}

#if defined(__x86_64__) && defined(HAVE_LIBDW_SUPPORT)
#define DEPTH	5

struct own_stack {
	struct snapshot_walk walk;
	struct snapshot_cfi *cfi;
	u64 returns[DEPTH];
	const void *top;
	u64 address, offset;	/* of a search among perf's segments */
};

/* The first object is perf itself. */
static int find_segment(struct dl_phdr_info *info, size_t size __maybe_unused, void *arg)
{
	struct own_stack *own = arg;

	for (int i = 0; i < info->dlpi_phnum; i++) {
		const Elf64_Phdr *phdr = &info->dlpi_phdr[i];
		const u64 into = own->address - info->dlpi_addr - phdr->p_vaddr;

		if (phdr->p_type == PT_LOAD && (phdr->p_flags & PF_X) && into < phdr->p_filesz)
			own->offset = phdr->p_offset + into;
	}
	return 1;
}

static bool find_own(void *arg, u64 address, struct snapshot_code *code)
{
	struct own_stack *own = arg;

	own->address = address;
	own->offset = 0;
	dl_iterate_phdr(find_segment, own);
	*code = (struct snapshot_code){ "perf", false, own->cfi, own->offset };
	return own->offset;
}

static noinline void descend(struct own_stack *own, int depth)
{
	struct snapshot_walk *walk = &own->walk;
	const void *caller = __builtin_return_address(0);
	ucontext_t context;
	u64 sp;

	own->returns[depth] = (u64)caller;
	if (depth) {
		descend(own, depth - 1);
		barrier(); /* or that would be a tail call */
		return;
	}

	getcontext(&context);
	sp = context.uc_mcontext.gregs[REG_RSP];
	snapshot_registers__set(&walk->regs, walk->arch->pc, context.uc_mcontext.gregs[REG_RIP]);
	snapshot_registers__set(&walk->regs, walk->arch->fp, context.uc_mcontext.gregs[REG_RBP]);
	snapshot_registers__set(&walk->regs, walk->arch->sp, sp);
	walk->stack = (struct snapshot_stack_bytes){ sp, (u64)own->top - sp, (void *)sp };
	snapshot_walk__run(walk);
}

static int test__tables(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	u64 ips[DEPTH + 2], room = 1 << 20;
	struct own_stack own = {
		.walk = {
			snapshot_arch__host()->frames, find_own, &own,
			.ips = ips, .max = ARRAY_SIZE(ips),
		},
		.cfi = snapshot_cfi__open(fd, &room), .top = __builtin_frame_address(0),
	};
	struct snapshot_code code;

	close(fd);
	TEST_ASSERT_VAL("perf's own tables", own.cfi);
	descend(&own, DEPTH - 1);
	TEST_ASSERT_VAL("enough frames", own.walk.nr > DEPTH);
	for (int i = 0; i < DEPTH; i++) {
		TEST_ASSERT_VAL("each caller", ips[i + 1] + 1 == own.returns[i]);
		TEST_ASSERT_VAL("by its rule", find_own(&own, ips[i], &code) &&
				snapshot_cfi__rule(code.cfi, code.offset)->described);
	}
	snapshot_cfi__close(own.cfi);
	return TEST_OK;
}
#else
static int test__tables(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return TEST_SKIP;
}
#endif

static struct test_case tests__snapshot_stack[] = {
	TEST_CASE("Frame pointers", frame_pointers),
	TEST_CASE("A sample's registers", sampled_registers),
	TEST_CASE_REASON("Unwind tables", tables, "it takes x86-64 and libdw"),
	{ }
};

struct test_suite suite__snapshot_stack = {
	.desc = "Snapshot stacks",
	.test_cases = tests__snapshot_stack,
};
