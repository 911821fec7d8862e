// SPDX-License-Identifier: GPL-2.0
/*
 * The program first finds which site it is at, and puts the arguments on its stack. Then it works
 * out every term, with no branch but to skip one instruction.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/filter.h>
#include <linux/kernel.h>
#include <linux/string.h>
#ifdef HAVE_LIBBPF_SUPPORT
#include <bpf/bpf.h>
#endif

#include "util/debug.h"
#include "snapshot/base/array.h"
#include "snapshot/base/escape.h"
#include "snapshot/arch/arch.h"
#include "snapshot/probe/operand-filter.h"

/* Wherever a file is loaded, these bits of an address stay. */
#define PAGE_BITS	0xfff

#define DEPTH_MAX	32
#define ARGUMENT(nr)	(-8 * (nr))
#define RESULT(depth)	ARGUMENT(SNAPSHOT_ARGUMENTS_MAX + 1 + (depth))

/* The next character of @text that is outside quotes. */
static const char *step(const char *text)
{
	return (*text == '"' || *text == '\'' ? strchr(text + 1, *text) ?: text : text) + 1;
}

/* The bits of the arguments that the text up to @end names. */
static unsigned int arguments_in(const char *text, const char *end)
{
	unsigned int arguments = 0;

	for (; text < end; text = step(text)) {
		if (strstarts(text, "arg") && isdigit(text[3]))
			arguments |= 1U << min(strtoul(text + 3, NULL, 10), 31UL);
	}
	return arguments;
}

/* The first @token before @end that is outside brackets, or @end. */
static const char *find_outside(const char *text, const char *end, const char *token)
{
	for (int depth = 0; text < end; text = step(text)) {
		if (!depth && strstarts(text, token))
			return text;
		depth += (*text == '(') - (*text == ')');
	}
	return end;
}

/* Add each of the terms that must all hold to one of the two @parts. */
static int split(const char *text, const char *end, unsigned int fetched, struct strbuf *parts)
{
	const bool needs_bpf = arguments_in(text, end) & ~fetched;
	const char *and = find_outside(text, end, "&&");

	text += strspn(text, " \t");
	while (end > text && isspace(end[-1]))
		end--;

	if (needs_bpf && and < end && find_outside(text, end, "||") == end)
		return split(text, and, fetched, parts) ?: split(and + 2, end, fetched, parts);
	if (needs_bpf && *text == '(' && find_outside(text + 1, end, ")") == end - 1)
		return split(text + 1, end - 1, fetched, parts);

	return strbuf_addf(&parts[needs_bpf], "%s(%.*s)", parts[needs_bpf].len ? " && " : "",
			   (int)(end - text), text);
}

int snapshot_operand_filter__split(char **filter, unsigned int fetched, char **rest)
{
	struct strbuf parts[2] = { STRBUF_INIT, STRBUF_INIT };
	const int err = split(*filter, strchr(*filter, '\0'), fetched, parts);

	free(*filter);
	*filter = parts[0].len ? strbuf_detach(&parts[0], NULL) : NULL;
	*rest = parts[1].len ? strbuf_detach(&parts[1], NULL) : NULL;
	return err ? -ENOMEM : 0;
}

struct compiler {
	struct strbuf code;
	const char *at;		/* in the filter; NULL once it has turned out not to fit */
	const int *sizes;
	bool sleepable;
	int err;
};

#define emit(cc, ...) do {								\
	const struct bpf_insn __insns[] = { __VA_ARGS__ };				\
											\
	(cc)->err = (cc)->err ?: strbuf_add(&(cc)->code, __insns, sizeof(__insns));	\
} while (0)

static size_t nr_insns(const struct compiler *cc)
{
	return cc->code.len / sizeof(struct bpf_insn);
}

/* Keep @size bytes of a register, with their sign if it is negative. */
static void extend(struct compiler *cc, int reg, int size)
{
	const int unused = 64 - 8 * abs(size);

	emit(cc, BPF_ALU64_IMM(BPF_LSH, reg, unused),
	     BPF_ALU64_IMM(size < 0 ? BPF_ARSH : BPF_RSH, reg, unused));
}

/* R6 has the registers. A hit whose memory cannot be read does not count. */
static void load_argument(struct compiler *cc, int nr, const struct snapshot_operand *operand,
			  int size)
{
	const struct snapshot_operand_reg *base = &operand->base, *index = &operand->index;

	emit(cc, BPF_LD_IMM64(BPF_REG_3, operand->offset));
	if (*base->name)
		emit(cc, BPF_LDX_MEM(BPF_DW, BPF_REG_1, BPF_REG_6, base->offset),
		     BPF_ALU64_IMM(BPF_RSH, BPF_REG_1, base->shift),
		     BPF_ALU64_REG(BPF_ADD, BPF_REG_3, BPF_REG_1));
	if (*index->name) {
		emit(cc, BPF_LDX_MEM(BPF_DW, BPF_REG_1, BPF_REG_6, index->offset));
		extend(cc, BPF_REG_1, index->size);
		emit(cc, BPF_ALU64_IMM(BPF_MUL, BPF_REG_1, operand->scale),
		     BPF_ALU64_REG(BPF_ADD, BPF_REG_3, BPF_REG_1));
	}
	if (operand->in_memory)
		emit(cc, BPF_ST_MEM(BPF_DW, BPF_REG_10, ARGUMENT(nr), 0),
		     BPF_MOV64_REG(BPF_REG_1, BPF_REG_10),
		     BPF_ALU64_IMM(BPF_ADD, BPF_REG_1, ARGUMENT(nr)),
		     BPF_MOV64_IMM(BPF_REG_2, abs(size)),
		     BPF_RAW_INSN(BPF_JMP | BPF_CALL, 0, 0, 0, cc->sleepable ?
				  BPF_FUNC_copy_from_user : BPF_FUNC_probe_read_user),
		     BPF_JMP_IMM(BPF_JEQ, BPF_REG_0, 0, 2), BPF_MOV64_IMM(BPF_REG_0, 0),
		     BPF_EXIT_INSN(), BPF_LDX_MEM(BPF_DW, BPF_REG_3, BPF_REG_10, ARGUMENT(nr)));
	extend(cc, BPF_REG_3, size);
	emit(cc, BPF_STX_MEM(BPF_DW, BPF_REG_10, BPF_REG_3, ARGUMENT(nr)));
}

static bool accept_token(struct compiler *cc, const char *token)
{
	const char *at = cc->at ? cc->at + strspn(cc->at, " \t\n") : "";

	if (!*at || !strstarts(at, token))
		return false;

	cc->at = at + strlen(token);
	return true;
}

static void compile_comparison(struct compiler *cc, int depth)
{
	static const struct {
		const char *token;
		u8 jumps[2];	/* if it holds, without and with a sign */
	} tests[] = {
		{ "==", { BPF_JEQ, BPF_JEQ } }, { "!=", { BPF_JNE, BPF_JNE } },
		{ "<=", { BPF_JLE, BPF_JSLE } }, { ">=", { BPF_JGE, BPF_JSGE } },
		{ "<", { BPF_JLT, BPF_JSLT } }, { ">", { BPF_JGT, BPF_JSGT } },
		{ "&", { BPF_JSET, BPF_JSET } },
	};
	unsigned int test = 0;
	const char *number;
	unsigned long nr = 0;
	u64 value = 0;

	if (accept_token(cc, "arg"))
		nr = strtoul(cc->at, (char **)&cc->at, 10);
	while (test < ARRAY_SIZE(tests) && !accept_token(cc, tests[test].token))
		test++;
	number = cc->at;
	if (number)
		value = strtoull(number, (char **)&cc->at, 0);
	if (nr - 1 >= SNAPSHOT_ARGUMENTS_MAX || test == ARRAY_SIZE(tests) || cc->at == number) {
		cc->at = NULL;
		return;
	}

	emit(cc, BPF_LDX_MEM(BPF_DW, BPF_REG_1, BPF_REG_10, ARGUMENT(nr)),
	     BPF_LD_IMM64(BPF_REG_2, value), BPF_MOV64_IMM(BPF_REG_0, 1),
	     BPF_JMP_REG(tests[test].jumps[cc->sizes[nr - 1] < 0], BPF_REG_1, BPF_REG_2, 1),
	     BPF_MOV64_IMM(BPF_REG_0, 0),
	     BPF_STX_MEM(BPF_DW, BPF_REG_10, BPF_REG_0, RESULT(depth)));
}

/* This leaves 0 or 1 at RESULT(@depth). @level is 0 for terms with "||" between, 1 for "&&". */
static void compile(struct compiler *cc, int depth, int level)
{
	if (depth == DEPTH_MAX) {
		cc->at = NULL;
	} else if (level < 2) {
		compile(cc, depth, level + 1);
		while (accept_token(cc, level ? "&&" : "||")) {
			compile(cc, depth + 1, level + 1);
			emit(cc, BPF_LDX_MEM(BPF_DW, BPF_REG_1, BPF_REG_10, RESULT(depth)),
			     BPF_ALU64_REG(level ? BPF_AND : BPF_OR, BPF_REG_0, BPF_REG_1),
			     BPF_STX_MEM(BPF_DW, BPF_REG_10, BPF_REG_0, RESULT(depth)));
		}
	} else if (accept_token(cc, "!")) {
		compile(cc, depth, level);
		emit(cc, BPF_ALU64_IMM(BPF_XOR, BPF_REG_0, 1),
		     BPF_STX_MEM(BPF_DW, BPF_REG_10, BPF_REG_0, RESULT(depth)));
	} else if (accept_token(cc, "(")) {
		compile(cc, depth, 0);
		cc->at = accept_token(cc, ")") ? cc->at : NULL;
	} else {
		compile_comparison(cc, depth);
	}
}

/* Each site has a whole copy of the filter, which the hits of the others jump over. */
static void compile_site(struct compiler *cc, const struct snapshot_usdt_site *site,
			 const char *filter)
{
	const unsigned int arguments = arguments_in(filter, strchr(filter, '\0'));
	const size_t jump = nr_insns(cc);

	emit(cc, BPF_JMP_IMM(BPF_JNE, BPF_REG_7, site->addr & PAGE_BITS, 0));
	for (int i = 0; i < SNAPSHOT_ARGUMENTS_MAX; i++) {
		if (arguments & 2U << i)
			load_argument(cc, i + 1, &site->operands[i], site->sizes[i]);
	}
	cc->at = filter;
	cc->sizes = site->sizes;
	compile(cc, 0, 0);
	emit(cc, BPF_EXIT_INSN());
	if (!cc->err)
		((struct bpf_insn *)cc->code.buf)[jump].off = nr_insns(cc) - jump - 1;
}

/* Returns the number of an argument that the program could not read at some site, or 0. */
static int find_unreadable(const char *filter, const struct strbuf *sites)
{
	const unsigned int arguments = arguments_in(filter, strchr(filter, '\0'));
	const struct snapshot_usdt_site *site, *other;

	snapshot_array__for_each(sites, site) {
		if (arguments & ~site->readable)
			return __builtin_ctz(arguments & ~site->readable) ?: -1;

		for (int i = 0; i < SNAPSHOT_ARGUMENTS_MAX; i++) {
			const struct snapshot_operand *operand = &site->operands[i];
			bool bad = operand->base.offset < 0 || operand->index.offset < 0;

			snapshot_array__for_each(sites, other)
				bad |= !((other->addr ^ site->addr) & PAGE_BITS) &&
				       (site->sizes[i] != other->sizes[i] ||
					memcmp(operand, &other->operands[i], sizeof(*operand)));
			if (bad && (arguments & 2U << i))
				return i + 1;
		}
	}
	return 0;
}

static int load(const struct compiler *cc __maybe_unused)
{
#ifdef HAVE_LIBBPF_SUPPORT
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .prog_flags = cc->sleepable ? BPF_F_SLEEPABLE : 0);

	return bpf_prog_load(BPF_PROG_TYPE_KPROBE, "snapshot_filter", "GPL",
			     (const void *)cc->code.buf, nr_insns(cc), &opts);
#else
	return -EOPNOTSUPP;
#endif
}

static int try_load(const char *filter, const struct strbuf *sites, bool sleepable)
{
	struct compiler cc = { STRBUF_INIT, .sleepable = sleepable };
	const struct snapshot_usdt_site *site;
	int fd;

	emit(&cc, BPF_MOV64_REG(BPF_REG_6, BPF_REG_1),
	     BPF_LDX_MEM(BPF_DW, BPF_REG_7, BPF_REG_6, snapshot_arch__host()->pt_regs_pc),
	     BPF_ALU64_IMM(BPF_AND, BPF_REG_7, PAGE_BITS));
	snapshot_array__for_each(sites, site)
		compile_site(&cc, site, filter);
	emit(&cc, BPF_MOV64_IMM(BPF_REG_0, 0), BPF_EXIT_INSN());

	fd = cc.err ?: !cc.at || *cc.at ? -EDOM : load(&cc);
	strbuf_release(&cc.code);
	return fd;
}

int snapshot_operand_filter__load(const char *filter, const struct strbuf *sites)
{
	int fd = find_unreadable(filter, sites);

	if (fd) {
		pr_err("--filter: arg%d in %s cannot be read; 'readelf -n' shows the probe's arguments. Use another\n",
		       max(fd, 0), snapshot_escaped(filter).s);
		return -EINVAL;
	}

	/* Before Linux 6.0, the program cannot bring a page in. */
	fd = try_load(filter, sites, /*sleepable=*/true);
	if (fd < 0)
		fd = try_load(filter, sites, /*sleepable=*/false);
	if (fd == -EDOM)
		pr_err("--filter: %s reads an array's element, so it may only compare arguments with numbers; join other terms to it with &&\n",
		       snapshot_escaped(filter).s);
	else if (fd < 0)
		pr_err("--filter: %s reads an array's element, which takes a BPF program: %s\n",
		       snapshot_escaped(filter).s, strerror(-fd));
	return fd < 0 ? -EINVAL : fd;
}
