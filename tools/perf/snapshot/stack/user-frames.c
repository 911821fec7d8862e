// SPDX-License-Identifier: GPL-2.0
/* Walking a task's user stack, with the files that its process has mapped now. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/mman.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/strbuf.h"
#include "snapshot/base/id-map.h"
#include "snapshot/arch/flow.h"
#include "snapshot/binaries/binary.h"
#include "snapshot/elf/extract.h"
#include "snapshot/binaries/task-root.h"
#include "snapshot/stack/task-stack.h"
#include "snapshot/stack/walk.h"

/* Readers show no more than a chain's most of both parts together, and the mark comes last. */
#define KERNEL_FRAMES	16

struct mapping {
	struct snapshot_image file;
	bool is_elf;
	struct snapshot_cfi *cfi;
	char name[PATH_MAX];
};

struct process {
	pid_t pid;
	bool debug_frame;
	u64 room;
	struct strbuf maps;		/* the lines that are of code */
	struct hashmap mappings;	/* by their lines in that */
	const struct mapping *last;	/* that was found */
};

static int open_mapped(pid_t pid, u64 start, u64 end, const char *name)
{
	char path[PATH_MAX];
	int fd;

	/* The first way takes more privileges than the second. */
	scnprintf(path, sizeof(path), "/proc/%d/map_files/%llx-%llx", pid,
		  (unsigned long long)start, (unsigned long long)end);
	fd = open(path, O_PATH | O_CLOEXEC);
	return fd >= 0 ? snapshot_task_root__read(fd) : snapshot_task_root__read_path(pid, name);
}

/* Given the file itself, libdw would inflate all of its DWARF for the sake of .debug_frame. */
static void read_tables(struct process *process, struct mapping *mapping)
{
	struct snapshot_binary binary = { .image = mapping->file };
	struct snapshot_image tables, debug;
	struct snapshot_elf elf;
	struct stat st = { };

	mapping->is_elf = !snapshot_elf__open(&elf, &mapping->file);
	fstat(mapping->file.fd, &binary.mapped.st);
	snapshot_image__build_id(&mapping->file, &binary.id);
	debug = snapshot_binary__debug_file(&binary, process->pid, mapping->name);

	tables = snapshot_image__of_file(memfd_create("perf-unwind-tables", MFD_CLOEXEC));
	if (mapping->is_elf &&
	    !snapshot_elf__extract_tables(&elf, &debug,
					  process->debug_frame ? SNAPSHOT_ELF_DEBUG_FRAME : 0,
					  process->room, &tables)) {
		fstat(tables.fd, &st);
		process->room -= min_t(u64, process->room, st.st_blocks * 512);
		mapping->cfi = snapshot_cfi__open(tables.fd, &process->room, /*confined=*/true);
	}
	snapshot_image__close(&debug);
	snapshot_image__close(&tables);
	snapshot_elf__close(&elf);
}

static struct mapping *open_mapping(struct process *process, const char *line, u64 start, u64 end)
{
	struct mapping *mapping = snapshot_id_map__findnew(&process->mappings, (long)line,
							   sizeof(*mapping));
	struct snapshot_binary vdso = { .image.fd = -1 };

	if (!mapping)
		return NULL;

	line += strcspn(line, "/[\n");
	scnprintf(mapping->name, sizeof(mapping->name), "%.*s", (int)strcspn(line, "\n"), line);
	if (!strcmp(mapping->name, "[vdso]"))
		snapshot_binary__open_vdso(&vdso);
	mapping->file = vdso.image;
	if (*line == '/')
		mapping->file = snapshot_image__of_file(open_mapped(process->pid, start, end,
								    mapping->name));
	read_tables(process, mapping);
	return mapping;
}

static bool find_code(void *arg, u64 address, struct snapshot_code *code)
{
	struct process *process = arg;

	for (const char *line = process->maps.buf; *line; line += strspn(line, "\n")) {
		char *at;
		u64 start = strtoull(line, &at, 16), end = strtoull(at + 1, &at, 16);
		const struct mapping *mapping;

		if (address < start || address >= end) {
			line = strchrnul(line, '\n');
			continue;
		}

		mapping = snapshot_id_map__find(&process->mappings, (long)line) ?:
			  open_mapping(process, line, start, end);
		if (!mapping)
			break;

		/* The offset follows the four letters of the mode. */
		*code = (struct snapshot_code){
			mapping->name,
			!mapping->is_elf && (mapping->file.fd >= 0 || *mapping->name != '/'),
			mapping->cfi, strtoull(at + 5, NULL, 16) + address - start,
		};
		process->last = mapping;
		return true;
	}
	return false;
}

static bool follows_call(const struct snapshot_arch_code *code, pid_t pid, u64 pc)
{
	char path[48];
	u8 bytes[SNAPSHOT_CALL_BYTES];
	bool found;
	int fd;

	scnprintf(path, sizeof(path), "/proc/%d/mem", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	found = pread(fd, bytes, sizeof(bytes), pc - sizeof(bytes)) == sizeof(bytes) &&
		code->ends_in_call(bytes);
	close(fd);
	return found;
}

/*
 * Of a sleeping thread's registers only two are known. If no inner frame has saved the frame
 * pointer, it is still that of the frame at which the walk has stopped, whose prologue tells.
 */
static bool find_frame_pointer(struct snapshot_walk *walk, struct process *process)
{
	const struct snapshot_arch_code *arch_code = snapshot_arch__host()->code;
	const struct snapshot_arch_frames *arch = walk->arch;
	const u64 sp = walk->last.values[arch->sp];
	u64 pc = walk->last.values[arch->pc] - (sp != walk->stack.start), caller;
	const struct snapshot_cfi_rule *rule;
	struct snapshot_code code;
	s64 size = -1;

	if (!arch_code->frame_size || snapshot_registers__has(&walk->last, arch->fp) ||
	    !find_code(process, pc, &code) || !code.cfi)
		return false;

	rule = snapshot_cfi__rule(code.cfi, code.offset, sp != walk->stack.start);
	pc = snapshot_cfi__function(code.cfi, code.offset);
	if (rule && rule->described && rule->cfa_reg == arch->fp && pc)
		size = arch_code->frame_size(&process->last->file, pc);

	snapshot_registers__set(&walk->regs, arch->fp, sp + size);
	return size >= 0 &&
	       snapshot_stack_bytes__read(&walk->stack, sp + size + sizeof(u64), &caller) &&
	       follows_call(arch_code, process->pid, caller);
}

static bool read_maps(struct process *process, const struct snapshot_task_stack *task)
{
	char line[PATH_MAX + 128];
	FILE *maps;

	scnprintf(line, sizeof(line), "/proc/%d/task/%d/maps", task->pid, task->tid);
	maps = fopen(line, "re");
	while (maps && fgets(line, sizeof(line), maps)) {
		const char *mode = strchr(line, ' ');

		if (mode && strlen(mode) > 5 && mode[3] == 'x')
			strbuf_addstr(&process->maps, line);
	}
	if (maps)
		fclose(maps);
	return process->maps.len;
}

static void walk_stack(struct snapshot_task_stack *task, const struct snapshot_arch_frames *arch,
		       u64 room)
{
	/* Go has no other tables than that, and needs none if the frame pointer is known. */
	struct process process = {
		.pid = task->pid, .debug_frame = !snapshot_registers__has(&task->regs, arch->fp),
		.room = room, .maps = STRBUF_INIT,
	};
	struct snapshot_chain chain;
	struct snapshot_walk walk = {
		.arch = arch, .find = find_code, .arg = &process, .regs = task->regs,
		.probes = task->probes,
		.stack = { task->regs.values[arch->sp], task->size, task->stack },
		.more = task->size >= SNAPSHOT_TASK_STACK_SAMPLED,
		.linked = (const __u64 *)task->user.ips, .nr_linked = task->user.nr,
		.ips = chain.ips, .max = SNAPSHOT_CHAIN_MAX - KERNEL_FRAMES,
	};
	struct hashmap_entry *entry;
	size_t bucket;

	if (!read_maps(&process, task))
		return;

	snapshot_id_map__init(&process.mappings);
	if (snapshot_walk__run(&walk) && find_frame_pointer(&walk, &process))
		snapshot_walk__run(&walk);
	chain.nr = walk.nr;
	if (chain.nr)
		task->user = chain;

	hashmap__for_each_entry((&process.mappings), entry, bucket) {
		struct mapping *mapping = entry->pvalue;

		snapshot_cfi__close(mapping->cfi);
		snapshot_image__close(&mapping->file);
	}
	snapshot_id_map__clear(&process.mappings);
	strbuf_release(&process.maps);
}

void snapshot_task_stack__user_frames(struct snapshot_task_stack *task, u64 room)
{
	if (task->regs.known && task->user.nr)
		walk_stack(task, snapshot_arch__host()->frames, room);
}
