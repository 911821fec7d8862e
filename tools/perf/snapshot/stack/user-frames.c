// SPDX-License-Identifier: GPL-2.0
/*
 * Walking a still's user stack with libdw.
 *
 * dwfl_linux_proc_find_elf() would stop the process to read a deleted file, and looks for
 * the others in our own root. So the files are given to it here, as the walk comes to them.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <elfutils/version.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "snapshot/binaries/task-root.h"
#include "snapshot/probe/executable.h"
#include "snapshot/probe/instruction.h"
#include "snapshot/stack/still.h"

#define PROLOGUE_MAX	32

struct walk {
	struct snapshot_still *still;
	char *maps;
	Dwfl *dwfl;
	struct snapshot_chain chain;
	u64 last_sp;			/* of the last frame, if its %rbp is not known */
};

static int open_mapped(pid_t pid, u64 start, u64 end, const char *line)
{
	char path[PATH_MAX];
	int fd, root;

	scnprintf(path, sizeof(path), "/proc/%d/map_files/%llx-%llx", pid,
		  (unsigned long long)start, (unsigned long long)end);
	fd = open(path, O_PATH | O_CLOEXEC);
	if (fd >= 0)
		return snapshot_task_root__read(fd);

	/* That takes more privileges than this. */
	line += strcspn(line, "/\n");
	scnprintf(path, sizeof(path), "%.*s", (int)strcspn(line, "\n"), line);
	root = snapshot_task_root__open(pid);
	fd = snapshot_task_root__read(snapshot_task_root__below(root, path));
	close(root);
	return fd;
}

/* What is added to the file's addresses, if it has @offset at @addr. */
static bool find_bias(int fd, u64 offset, u64 addr, u64 *bias)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	bool found = false;
	GElf_Phdr phdr;

	for (int i = 0; !found && gelf_getphdr(elf, i, &phdr); i++) {
		found = phdr.p_type == PT_LOAD && offset - phdr.p_offset < phdr.p_filesz;
		*bias = addr - (phdr.p_vaddr + offset - phdr.p_offset);
	}
	elf_end(elf);
	return found;
}

/* Returns the file that has @pc, or -1. */
static int open_code(const struct walk *walk, u64 pc, u64 *bias)
{
	for (const char *line = walk->maps; *line; line += strspn(line, "\n")) {
		char *at;
		u64 start = strtoull(line, &at, 16), end = strtoull(at + 1, &at, 16);
		int fd = pc >= start && pc < end ?
			 open_mapped(walk->still->pid, start, end, line) : -1;

		/* The offset follows the four letters of the mode. */
		if (fd >= 0 && find_bias(fd, strtoull(at + 5, NULL, 16) + pc - start, pc, bias))
			return fd;
		if (fd >= 0)
			close(fd);
		line = strchrnul(line, '\n');
	}
	return -1;
}

static void report_code(struct walk *walk, u64 pc)
{
	Dwfl_Module *module = dwfl_addrmodule(walk->dwfl, pc);
	Dwarf_Addr end = 0;
	char name[24];
	u64 bias;
	int fd;

	dwfl_module_info(module, NULL, NULL, &end, NULL, NULL, NULL, NULL);
	fd = pc < end ? -1 : open_code(walk, pc, &bias);
	if (fd < 0)
		return;

	scnprintf(name, sizeof(name), "%llx", (unsigned long long)pc);
	dwfl_report_begin_add(walk->dwfl);
	if (!dwfl_report_elf(walk->dwfl, name, name, fd, bias, /*add_p_vaddr=*/true))
		close(fd);
	dwfl_report_end(walk->dwfl, NULL, NULL);
}

static int no_debug_file(Dwfl_Module *module __maybe_unused, void **user __maybe_unused,
			 const char *name __maybe_unused, Dwarf_Addr base __maybe_unused,
			 const char *file __maybe_unused, const char *link __maybe_unused,
			 GElf_Word crc __maybe_unused, char **found __maybe_unused)
{
	return -1;
}

static pid_t next_thread(Dwfl *dwfl __maybe_unused, void *arg, void **thread)
{
	if (*thread)
		return 0;

	*thread = arg;
	return ((struct walk *)arg)->still->tid;
}

static bool read_word(Dwfl *dwfl __maybe_unused, Dwarf_Addr addr, Dwarf_Word *word, void *arg)
{
	const struct snapshot_still *still = ((struct walk *)arg)->still;
	u64 offset = addr - still->regs[SNAPSHOT_REG_SP];

	if (offset >= still->size || still->size - offset < sizeof(*word))
		return false;

	memcpy(word, still->stack + offset, sizeof(*word));
	return true;
}

static bool set_registers(Dwfl_Thread *thread, void *arg)
{
	const struct snapshot_still *still = ((struct walk *)arg)->still;

	for (int reg = 0; reg < SNAPSHOT_NR_REGS; reg++) {
		Dwarf_Word value = still->regs[reg];

		if (still->known & BIT(reg))
			dwfl_thread_state_registers(thread, reg, 1, &value);
	}
	return true;
}

static int add_frame(Dwfl_Frame *frame, void *arg)
{
	struct walk *walk = arg;
	Dwarf_Word value __maybe_unused;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, NULL) || !pc)
		return DWARF_CB_ABORT;

	report_code(walk, pc - !!walk->chain.nr);
	walk->chain.ips[walk->chain.nr++] = pc;
	walk->last_sp = 0;
#if _ELFUTILS_PREREQ(0, 188)
	if (dwfl_frame_reg(frame, SNAPSHOT_REG_BP, &value) &&
	    !dwfl_frame_reg(frame, SNAPSHOT_REG_SP, &value))
		walk->last_sp = value;
#endif
	return walk->chain.nr == SNAPSHOT_CHAIN_MAX ? DWARF_CB_ABORT : DWARF_CB_OK;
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
static bool follows_call(const struct walk *walk, u64 pc)
{
	char path[48];
	u8 code[7];
	bool found = false;
	int fd;

	scnprintf(path, sizeof(path), "/proc/%d/mem", walk->still->pid);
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
static bool find_frame_pointer(struct walk *walk)
{
	u64 bias, pc = walk->chain.ips[walk->chain.nr - 1] - (walk->chain.nr > 1);
	int fd = open_code(walk, pc, &bias);
	struct snapshot_function function;
	struct snapshot_executable exe;
	Dwarf_Word caller;
	const char *why;
	char path[32];
	s64 size = -1;

	if (fd < 0)
		return false;

	scnprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (!snapshot_executable__open(&exe, path, &why) &&
	    snapshot_executable__frame(&exe, pc - bias).reg == SNAPSHOT_REG_BP &&
	    snapshot_executable__function_at(&exe, pc - bias, &function))
		size = frame_size(&exe, function.start);
	snapshot_executable__close(&exe);
	close(fd);

	walk->still->regs[SNAPSHOT_REG_BP] = walk->last_sp + size;
	walk->still->known |= BIT(SNAPSHOT_REG_BP);
	return size >= 0 && read_word(NULL, walk->last_sp + size + sizeof(u64), &caller, walk) &&
	       follows_call(walk, caller);
}

static void walk_frames(struct walk *walk)
{
	walk->chain.nr = 0;
	walk->last_sp = 0;
	dwfl_getthread_frames(walk->dwfl, walk->still->tid, add_frame, walk);
	if (walk->chain.nr > walk->still->user.nr)
		walk->still->user = walk->chain;
}

static const Dwfl_Callbacks callbacks = { .find_debuginfo = no_debug_file };

static const Dwfl_Thread_Callbacks thread_callbacks = {
	.next_thread = next_thread,
	.memory_read = read_word,
	.set_initial_registers = set_registers,
};

void snapshot_still__user_frames(struct snapshot_still *still)
{
	struct walk walk = { .still = still };
	Dwfl_Module *first;
	Dwarf_Addr bias;
	GElf_Ehdr ehdr;
	char path[48];
	size_t len;
	Elf *elf;

	scnprintf(path, sizeof(path), "/proc/%d/task/%d/maps", still->pid, still->tid);
	if (!still->known || !still->user.nr || filename__read_str(path, &walk.maps, &len))
		return;

	elf_version(EV_CURRENT);
	walk.dwfl = len ? dwfl_begin(&callbacks) : NULL;
	if (!walk.dwfl) {
		free(walk.maps);
		return;
	}

	report_code(&walk, still->regs[SNAPSHOT_REG_PC]);
	first = dwfl_addrmodule(walk.dwfl, still->regs[SNAPSHOT_REG_PC]);
	elf = dwfl_module_getelf(first, &bias);

	if (gelf_getehdr(elf, &ehdr) && ehdr.e_machine == EM_X86_64 &&
	    dwfl_attach_state(walk.dwfl, elf, still->pid, &thread_callbacks, &walk)) {
		walk_frames(&walk);
		if (walk.last_sp && find_frame_pointer(&walk))
			walk_frames(&walk);
	}
	dwfl_end(walk.dwfl);
	free(walk.maps);
}
