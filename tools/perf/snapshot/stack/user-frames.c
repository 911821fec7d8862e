// SPDX-License-Identifier: GPL-2.0
/* Walking a still's user stack, with the files that its process has mapped now. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "snapshot/base/id-map.h"
#include "snapshot/binaries/binary.h"
#include "snapshot/binaries/task-root.h"
#include "snapshot/events/stack-copy.h"
#include "snapshot/probe/executable.h"
#include "snapshot/probe/instruction.h"
#include "snapshot/stack/still.h"
#include "snapshot/stack/walk.h"

#define PROLOGUE_MAX	32

/* Readers show no more than a chain's most of both parts together, and the mark comes last. */
#define KERNEL_FRAMES	16

struct mapping {
	int fd;
	struct snapshot_cfi *cfi;
	char name[PATH_MAX];
};

struct process {
	pid_t pid;
	bool debug_frame;
	char *maps;
	struct hashmap mappings;	/* by their lines in that */
	const struct mapping *last;	/* that was found */
};

static int open_mapped(pid_t pid, u64 start, u64 end, const char *name)
{
	char path[PATH_MAX];
	int fd, root;

	scnprintf(path, sizeof(path), "/proc/%d/map_files/%llx-%llx", pid,
		  (unsigned long long)start, (unsigned long long)end);
	fd = open(path, O_PATH | O_CLOEXEC);
	if (fd >= 0)
		return snapshot_task_root__read(fd);

	/* That takes more privileges than this. */
	root = snapshot_task_root__open(pid);
	fd = snapshot_task_root__read(snapshot_task_root__below(root, name));
	close(root);
	return fd;
}

static struct mapping *open_mapping(struct process *process, const char *line, u64 start, u64 end)
{
	struct mapping *mapping = snapshot_id_map__findnew(&process->mappings, (long)line,
							   sizeof(*mapping));
	struct snapshot_binary vdso = { .fd = -1 };

	if (!mapping)
		return NULL;

	line += strcspn(line, "/[\n");
	scnprintf(mapping->name, sizeof(mapping->name), "%.*s", (int)strcspn(line, "\n"), line);
	if (!strcmp(mapping->name, "[vdso]"))
		snapshot_binary__open_vdso(&vdso);
	mapping->fd = *line == '/' ? open_mapped(process->pid, start, end, mapping->name) : vdso.fd;
	if (mapping->fd >= 0)
		mapping->cfi = snapshot_cfi__open(mapping->fd, process->debug_frame);
	return mapping;
}

static bool find_code(void *arg, u64 address, struct snapshot_code *code)
{
	struct process *process = arg;

	for (const char *line = process->maps; *line; line += strspn(line, "\n")) {
		char *at;
		u64 start = strtoull(line, &at, 16), end = strtoull(at + 1, &at, 16);
		const struct mapping *mapping;

		/* The offset follows the four letters of the mode. */
		if (address < start || address >= end || at[3] != 'x') {
			line = strchrnul(line, '\n');
			continue;
		}

		mapping = snapshot_id_map__find(&process->mappings, (long)line) ?:
			  open_mapping(process, line, start, end);
		if (!mapping)
			break;

		*code = (struct snapshot_code){
			mapping->name, !mapping->cfi && (mapping->fd >= 0 || *mapping->name != '/'),
			mapping->cfi, strtoull(at + 5, NULL, 16) + address - start,
		};
		process->last = mapping;
		return true;
	}
	return false;
}

/* How far the prologue at @addr leaves %rsp below %rbp; or -1. */
static s64 frame_size(const struct snapshot_executable *exe, u64 addr)
{
	struct snapshot_insn insn = { .next = addr };
	s64 size = -1;

	for (int i = 0; i < PROLOGUE_MAX && !snapshot_insn__decode(&insn, exe, insn.next); i++) {
		u64 left, len = insn.next - insn.addr;
		const u8 *code = snapshot_executable__bytes(exe, insn.addr, PF_X, &left);
		s32 immediate = (s8)code[len - 1];

		if (len == 7)
			memcpy(&immediate, code + 3, sizeof(immediate));

		if (len == 3 && !memcmp(code, "\x48\x89\xe5", 3))	/* mov %rsp, %rbp */
			size = 0;
		else if (size < 0)
			continue;
		else if (insn.kind != SNAPSHOT_INSN_PLAIN)
			break;
		else if ((len == 1 || (len == 2 && *code == 0x41)) &&
			 (code[len - 1] & 0xf8) == 0x50)
			size += sizeof(u64);				/* push */
		else if (len < 4 || code[0] != 0x48 || (code[1] & 0xfd) != 0x81)
			continue;
		else if (code[2] == 0xec || code[2] == 0xc4)		/* sub or add, to %rsp */
			size += code[2] == 0xec ? immediate : -immediate;
	}
	return size;
}

/* Direct calls, and the indirect ones of each length. */
static bool follows_call(pid_t pid, u64 pc)
{
	char path[48];
	u8 code[7];
	bool found = false;
	int fd;

	scnprintf(path, sizeof(path), "/proc/%d/mem", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (pread(fd, code, sizeof(code), pc - sizeof(code)) == sizeof(code)) {
		found = code[2] == 0xe8;
		for (unsigned int i = 0; i + 1 < sizeof(code); i++)
			found |= code[i] == 0xff && (code[i + 1] & 0x38) == 0x10;
	}
	close(fd);
	return found;
}

/*
 * Of a sleeping thread's registers only two are known. If no inner frame has saved %rbp,
 * it is still that of the frame at which the walk has stopped, whose prologue tells.
 */
static bool find_frame_pointer(struct snapshot_walk *walk, struct process *process)
{
	const u64 sp = walk->last.values[SNAPSHOT_REG_SP];
	u64 pc = walk->last.values[SNAPSHOT_REG_PC] - (sp != walk->stack.start), caller;
	struct snapshot_function function;
	struct snapshot_executable exe;
	struct snapshot_code code;
	const char *why;
	char path[32];
	s64 size = -1;

	if ((walk->last.known & BIT(SNAPSHOT_REG_BP)) || !find_code(process, pc, &code) ||
	    !code.cfi)
		return false;

	pc = snapshot_cfi__address(code.cfi, code.offset);
	scnprintf(path, sizeof(path), "/proc/self/fd/%d", process->last->fd);
	if (!snapshot_executable__open(&exe, path, &why) &&
	    snapshot_executable__frame(&exe, pc).reg == SNAPSHOT_REG_BP &&
	    snapshot_executable__function_at(&exe, pc, &function))
		size = frame_size(&exe, function.start);
	snapshot_executable__close(&exe);

	snapshot_registers__set(&walk->regs, SNAPSHOT_REG_BP, sp + size);
	return size >= 0 &&
	       snapshot_stack_bytes__read(&walk->stack, sp + size + sizeof(u64), &caller) &&
	       follows_call(process->pid, caller);
}

void snapshot_still__user_frames(struct snapshot_still *still)
{
	/* Go has no other tables than that, and needs none if %rbp is known. */
	struct process process = {
		.pid = still->pid, .debug_frame = !(still->regs.known & BIT(SNAPSHOT_REG_BP)),
	};
	struct snapshot_chain chain;
	struct snapshot_walk walk = {
		.find = find_code, .arg = &process, .regs = still->regs,
		.stack = { still->regs.values[SNAPSHOT_REG_SP], still->size, still->stack },
		.more = still->size >= SNAPSHOT_STILL_SAMPLED,
		.linked = (const __u64 *)still->user.ips, .nr_linked = still->user.nr,
		.ips = chain.ips, .max = SNAPSHOT_CHAIN_MAX - KERNEL_FRAMES,
	};
	struct hashmap_entry *entry;
	size_t len, bucket;
	char path[48];

	scnprintf(path, sizeof(path), "/proc/%d/task/%d/maps", still->pid, still->tid);
	if (!SNAPSHOT_UNWIND_REGS || !still->regs.known || !still->user.nr ||
	    filename__read_str(path, &process.maps, &len))
		return;

	snapshot_id_map__init(&process.mappings);
	if (len && snapshot_walk__run(&walk) && find_frame_pointer(&walk, &process))
		snapshot_walk__run(&walk);
	chain.nr = walk.nr;
	if (chain.nr)
		still->user = chain;

	hashmap__for_each_entry((&process.mappings), entry, bucket) {
		struct mapping *mapping = entry->pvalue;

		snapshot_cfi__close(mapping->cfi);
		if (mapping->fd >= 0)
			close(mapping->fd);
	}
	snapshot_id_map__clear(&process.mappings);
	free(process.maps);
}
