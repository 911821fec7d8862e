// SPDX-License-Identifier: GPL-2.0
/* The walk up a user stack: on stacks that are made up, and on this test's own. */
#include <endian.h>
#include <fcntl.h>
#include <link.h>
#include <ucontext.h>
#include <unistd.h>
#include <sys/mman.h>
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

#ifdef HAVE_LIBDW_SUPPORT
#define LEAF		(CODE + 0x100)
#define SIGNS		(CODE + 0x200)
#define STUB		(CODE + 0x300)
#define FIRST		(CODE + 0x400)
#define VDSO		(3 * CODE)
#define SIGNATURE	(0x5aULL << 48)

/* An entry for 256 bytes from @start, with eight bytes of instructions. */
#define FDE(index, start, ...) {							\
	28, 20 + 32 * (index), start, 0x100, { __VA_ARGS__ }				\
}

/* The unwind tables of a program for arm64. Its STUB has none. */
static const struct arm64_file {
	Elf64_Ehdr header;
	Elf64_Phdr code;
	Elf64_Shdr sections[3];
	char names[16];
	u8 cie[16];
	struct {
		u32 size, cie;
		u64 start, length;
		u8 instructions[8];
	} fdes[3];
} arm64_file = {
	{
		.e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_DYN, .e_machine = EM_AARCH64, .e_version = EV_CURRENT,
		.e_phoff = offsetof(struct arm64_file, code), .e_phentsize = sizeof(Elf64_Phdr),
		.e_shoff = offsetof(struct arm64_file, sections), .e_shentsize = sizeof(Elf64_Shdr),
		.e_phnum = 1, .e_shnum = 3, .e_shstrndx = 1,
	},
	{ .p_type = PT_LOAD, .p_filesz = 2 * CODE },
	{
		{ },
		{ .sh_type = SHT_STRTAB, .sh_offset = offsetof(struct arm64_file, names),
		  .sh_size = 16 },
		{
			.sh_name = 1, .sh_type = SHT_PROGBITS, .sh_size = 16 + 3 * 32,
			.sh_offset = offsetof(struct arm64_file, cie),
		},
	},
	"\0.eh_frame",
	/* The return address is in x30, and the caller's stack pointer is sp. */
	{ 12, 0, 0, 0, 0, 0, 0, 0, 1, 0, 4, 0x78, 30, 0x0c, 31, 0 },
	{
		FDE(0, LEAF, 0),
		/* It signs its return address, and has its record at the bottom of 32 bytes. */
		FDE(1, SIGNS, 0x2d, 0x0e, 32, 0x80 + 29, 4, 0x80 + 30, 3),
		FDE(2, FIRST, 0x07, 30),
	},
};

static bool find_arm64(void *cfi, u64 address, struct snapshot_code *code)
{
	const bool in_vdso = address / CODE == VDSO / CODE;

	*code = (struct snapshot_code){ in_vdso ? "[vdso]" : "program", false, cfi, address };
	return in_vdso || address / CODE == 1;
}

/* The innermost frame has been called by SIGNS, and that from @outer. */
static bool walks_from(struct snapshot_cfi *cfi, u64 pc, u64 outer, const u64 *expected,
		       unsigned int nr)
{
	u64 words[80] = { 0, outer | SIGNATURE }, ips[8];
	struct snapshot_walk walk = {
		snapshot_arch__find_by_uname("aarch64")->frames, find_arm64, cfi,
		.stack = { STACK, sizeof(words), words }, .ips = ips, .max = ARRAY_SIZE(ips),
	};
	u64 *interrupted = &words[(32 + 312) / sizeof(u64)];

	interrupted[walk.arch->pc] = LEAF;
	interrupted[walk.arch->link] = FIRST + 8;
	interrupted[walk.arch->sp] = STACK + sizeof(words);
	snapshot_registers__set(&walk.regs, walk.arch->pc, pc);
	snapshot_registers__set(&walk.regs, walk.arch->link, SIGNS + 16);
	snapshot_registers__set(&walk.regs, walk.arch->sp, STACK);
	snapshot_registers__set(&walk.regs, walk.arch->fp, STACK);
	return !snapshot_walk__run(&walk) && walk.nr == nr &&
	       !memcmp(ips, expected, nr * sizeof(*ips));
}

static int test__arm64(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const u64 plain[] = { LEAF, SIGNS + 15, FIRST + 3 };
	static const u64 by_stub[] = { STUB, SIGNS + 15, FIRST + 3 };
	static const u64 by_signal[] = { LEAF, SIGNS + 15, VDSO + 3, LEAF, FIRST + 7 };
	const int fd = memfd_create("arm64", MFD_CLOEXEC);
	struct snapshot_cfi *cfi = NULL;
	u64 room = 1 << 20;

	if (htole16(1) != 1)
		return TEST_SKIP;
	if (write(fd, &arm64_file, sizeof(arm64_file)) > 0)
		cfi = snapshot_cfi__open(fd, &room, /*confined=*/false);
	close(fd);
	TEST_ASSERT_VAL("the tables", cfi);
	TEST_ASSERT_VAL("a leaf, and a signed return", walks_from(cfi, LEAF, FIRST + 4, plain, 3));
	TEST_ASSERT_VAL("a stub without tables", walks_from(cfi, STUB, FIRST + 4, by_stub, 3));
	TEST_ASSERT_VAL("a signal in a leaf", walks_from(cfi, LEAF, VDSO + 4, by_signal, 5));
	snapshot_cfi__close(cfi);
	return TEST_OK;
}
#else
static int test__arm64(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return TEST_SKIP;
}
#endif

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
		.cfi = snapshot_cfi__open(fd, &room, /*confined=*/false),
		.top = __builtin_frame_address(0),
	};
	struct snapshot_code code;

	close(fd);
	TEST_ASSERT_VAL("perf's own tables", own.cfi);
	descend(&own, DEPTH - 1);
	TEST_ASSERT_VAL("enough frames", own.walk.nr > DEPTH);
	for (int i = 0; i < DEPTH; i++) {
		TEST_ASSERT_VAL("each caller", ips[i + 1] + 1 == own.returns[i]);
		TEST_ASSERT_VAL("by its rule", find_own(&own, ips[i], &code) &&
				snapshot_cfi__rule(code.cfi, code.offset, i > 0)->described);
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
	TEST_CASE_REASON("The frames of arm64", arm64,
			 "it takes libdw, on a little-endian machine"),
	{ }
};

struct test_suite suite__snapshot_stack = {
	.desc = "Snapshot stacks",
	.test_cases = tests__snapshot_stack,
};
